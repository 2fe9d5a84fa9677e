"""What the packages, the image and the charts say about themselves."""

import re

import pytest
import yaml
from installed import ARCHITECTURES, VERSION, deb, rpm

from documents import PROJECT
from nodelab import image
from nodelab.commands import run
from nodelab.oci import Image

# With what CPack, rpm and `helm create` fill in by themselves.
PLACEHOLDER = re.compile(
    r"example\.(com|org|net)|unknown|unspecified|humanity|\(none\)|todo|fixme|change.?me|cpack|cmake|a helm chart",
    re.IGNORECASE,
)
RPM_TAGS = ["Name", "Version", "Summary", "Description", "Vendor", "License", "Group"]


def check(fields, *required):
    assert [name for name in required if not fields.get(name)] == []
    assert {name: value for name, value in fields.items() if PLACEHOLDER.search(str(value))} == {}


def fields_of_deb(path):
    return dict(re.findall(r"^(\S+): (.*(?:\n .*)*)", run(["dpkg-deb", "--field", path]).stdout, re.MULTILINE))


def query(path, form):
    return run(["rpm", "--query", "--package", f"--queryformat={form}", path]).stdout


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_deb_has_no_placeholder(arch):
    check(fields_of_deb(deb(arch)), "Maintainer", "Description", "Section")


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_rpm_has_no_placeholder(arch):
    fields = {tag: query(rpm(arch), f"%{{{tag}}}") for tag in RPM_TAGS}
    check({**fields, "Changelog": query(rpm(arch), "[%{CHANGELOGNAME} %{CHANGELOGTEXT}]")}, *RPM_TAGS)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_image_has_no_placeholder(arch):
    labels = Image.load(image.as_published(arch)).settings["Labels"]
    check(labels, "org.opencontainers.image.title", "org.opencontainers.image.description")
    assert labels["org.opencontainers.image.version"] == VERSION


@pytest.mark.parametrize("chart", ["deploy/chart", "deploy/chart/charts/bke-crds"])
def test_the_chart_has_no_placeholder(chart):
    check(yaml.safe_load((PROJECT / chart / "Chart.yaml").read_text()), "name", "description", "version")


def test_a_release_gives_the_packages_its_homepage(root):
    homepage = "https://forge.test/team/nodesmith"
    argv = ["cpack", "--config", PROJECT / "build/CPackConfig.cmake", "-G", "DEB;RPM", "-B", root]
    run(argv, env={"NODESMITH_HOMEPAGE": homepage})
    assert fields_of_deb(root / deb("amd64").name)["Homepage"] == homepage
    assert query(root / rpm("amd64").name, "%{URL}") == homepage

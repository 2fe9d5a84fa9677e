"""nodesmith as a user gets it: from the .deb, from the tarball, and from a clone."""

import os
import shutil
import socket

import pytest
from installed import (
    ARCHITECTURES,
    PROGRAMS,
    VERSION,
    deb,
    do_the_main_job,
    files_under,
    inside,
    libraries_of,
    names_under,
    unpack_tarball,
)

from documents import PROJECT
from emulation import QEMU_OPTIONS
from nodelab import debian
from nodelab.commands import run


def debian_sources():
    """This machine's, with the security updates that the package may have been built against."""
    line = "deb $(REPO_URI) $(RELEASE) $(COMPONENT)"
    listed = run(["apt-get", "indextargets", "--no-release-info", "--format", line, "Identifier: Packages"]).stdout
    return "".join({one for one in listed.splitlines(True) if one.split()[2].startswith(debian.RELEASE)})


def test_the_deb_installs_in_a_clean_debian_does_its_job_and_leaves_nothing(root):
    run(["tar", "--extract", "--file", debian.bootstrap("image-base", ["ca-certificates"]), "--directory", root])
    for name in ("/etc/resolv.conf", "/etc/hosts"):
        shutil.copy(name, root / "etc")
    (root / "etc/apt/sources.list").write_text(debian_sources())
    shutil.copy(deb("amd64"), root / "tmp/package.deb")
    apt = [*inside(root, network=True), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes"]
    run([*apt, "update"])
    before = names_under(root)
    run([*apt, "install", "--no-install-recommends", "/tmp/package.deb"])

    # With no script of its own and no unit, it can start no service.
    assert {path.suffix for path in root.glob("var/lib/dpkg/info/nodesmith.*")} == {".list", ".md5sums"}
    listed = run([*inside(root), "dpkg", "--listfiles", "nodesmith"]).stdout.split()
    assert {name for name in listed if not name.startswith("/usr/share")} == {
        *("/usr", "/usr/bin", "/usr/bin/kubectl-nodesmith"),
        *(f"/usr/bin/{name}" for name in PROGRAMS),
    }
    assert "/usr/share/zsh/vendor-completions/_nodesmith" in listed
    assert "kubectl nodesmith" in run([*inside(root), "kubectl-nodesmith", "--help"]).stdout
    do_the_main_job([*inside(root), "nodesmith"], root / "work", "/work", root / "usr/bin")
    assert libraries_of([*inside(root), "ld.so"], "/usr/bin/nodesmith")

    run([*apt, "purge", "nodesmith"])
    shutil.rmtree(root / "work")
    assert [path for path in names_under(root) - before if "nodesmith" in str(path.relative_to(root))] == []


def test_the_arm64_deb_depends_on_all_that_it_loads(root):
    system = root / "system"
    run([PROJECT / "tools/sysroot.sh", "arm64", system, deb("arm64")])
    run(["dpkg-deb", "--extract", deb("arm64"), system])
    assert run(["dpkg-deb", "--field", deb("arm64"), "Architecture"]).stdout == "arm64\n"
    started = run(["qemu-aarch64", *QEMU_OPTIONS, "-L", system, system / "usr/bin/nodesmith", "--version"])
    assert started.stdout == f"nodesmith {VERSION}\n"


def test_the_tarball_does_its_job_on_a_system_with_no_library_at_all(root):
    home = unpack_tarball("amd64", root / "opt/any where")
    (root / "bin").mkdir()
    # The last three, and the host's name, are for the examples' expressions.
    for name in ("sh", "readlink", "hostname", "awk", "nproc"):
        shutil.copy(shutil.which("busybox"), root / "bin" / name)
    (root / "etc").mkdir()
    (root / "etc/hosts").write_text(f"192.0.2.1 {socket.gethostname()}\n")
    for name in ("nodesmith", "kubectl-nodesmith"):
        (root / "bin" / name).symlink_to(f"/{home.relative_to(root)}/bin/{name}")
    assert "kubectl nodesmith" in run([*inside(root), "kubectl-nodesmith", "--help"]).stdout
    do_the_main_job([*inside(root), "nodesmith"], root / "work", "/work", home / "lib/nodesmith")
    own = f"/{home.relative_to(root)}/lib/nodesmith"
    assert libraries_of([*inside(root), f"{own}/ld.so", "--library-path", own], f"{own}/nodesmith")


def test_the_arm64_tarball_does_its_job_with_pages_of_64_kib(root):
    home = unpack_tarball("arm64", root / "opt") / "lib/nodesmith"
    qemu = ["qemu-aarch64", *QEMU_OPTIONS, "-p", "65536"]
    assert "AT_PAGESZ:            65536" in run([*qemu, "-E", "LD_SHOW_AUXV=1", home / "ld.so", "--version"]).stdout
    command = [*qemu, home / "ld.so", "--library-path", home, home / "nodesmith"]
    do_the_main_job(command, root / "work", root / "work", home)
    run([*qemu, home / "nodesmith-guard", "boot", "--root", root / "work/node"])
    assert "starts envd" in run([*qemu, home / "nodesmith-envd", "--help"]).stdout


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_both_kinds_of_package_have_the_schemas_that_the_project_has(root, arch):
    run(["dpkg-deb", "--extract", deb(arch), root / "deb"])
    for prefix in (root / "deb/usr", unpack_tarball(arch, root / "tarball")):
        assert files_under(prefix / "share/nodesmith/schemas") == files_under(PROJECT / "deploy/schemas")
        assert os.readlink(prefix / "bin/kubectl-nodesmith") == "nodesmith"


def test_what_a_clone_installs_does_its_job_once_the_clone_is_gone(root):
    clone, prefix = root / "clone", root / "prefix"
    run(["git", "clone", "--depth=1", PROJECT.as_uri(), clone])
    run(["cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DBUILD_TESTING=OFF"], cwd=clone)
    run(["cmake", "--build", "build", "--parallel", str(os.cpu_count())], cwd=clone, timeout=3600)
    run(["cmake", "--install", "build", "--prefix", prefix], cwd=clone)
    shutil.rmtree(clone)
    assert sorted(os.listdir(prefix / "bin")) == ["kubectl-nodesmith", *PROGRAMS]
    do_the_main_job([prefix / "bin/nodesmith"], root / "work", root / "work", prefix / "bin")


def test_a_release_needs_the_tag_that_the_programs_the_chart_and_the_image_have():
    assert run([PROJECT / "tools/version.sh", f"v{VERSION}"]).stdout == f"{VERSION}\n"
    refused = run([PROJECT / "tools/version.sh", f"v{VERSION}1"], check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    places = [line.split(":")[0] for line in refused.stderr.splitlines()]
    assert places == ["CMakeLists.txt", "deploy/chart/Chart.yaml", "deploy/chart/Chart.yaml", "Dockerfile"]

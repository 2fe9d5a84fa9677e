"""The packages carry the licence texts of what is in them. test_image.py has the image's."""

import os
from pathlib import Path

import pytest
from installed import ARCHITECTURES, PROGRAMS, deb, unpack_tarball
from licenses import LICENSES, check_licenses, index_of

from documents import PROJECT
from nodelab.commands import run


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_deb_has_those_of_what_is_compiled_in(tmp_path, arch):
    run(["dpkg-deb", "--extract", deb(arch), tmp_path])
    check_licenses(tmp_path / "usr", set())


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_tarball_has_that_of_each_library_too(tmp_path, arch):
    prefix = unpack_tarball(arch, tmp_path)
    rows = check_licenses(prefix, set(os.listdir(prefix / "lib/nodesmith")) - set(PROGRAMS))
    assert [rows[name]["source"] for name in ("ld.so", "libcurl.so.4")] == ["glibc", "curl"]


def test_the_index_names_the_source_of_the_very_bytes_that_are_shipped(tmp_path):
    prefix = unpack_tarball("amd64", tmp_path)
    index = index_of(prefix / LICENSES)
    for library in (prefix / "lib/nodesmith").glob("lib*"):
        [row] = [row for row in index.values() if library.name in row["files"].split()]
        package = f"{row['package']}:amd64"
        listed = map(Path, run(["dpkg-query", "--listfiles", package]).stdout.splitlines())
        assert library.read_bytes() in [path.read_bytes() for path in listed if path.name == library.name], library.name
        source = run(["dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}", package]).stdout
        assert source.split() == [row["source"], row["source version"]]


@pytest.mark.parametrize(
    ("text", "listed", "complaint"),
    [
        ("See /usr/share/common-licenses/BSD.", True, None),
        ("See /usr/share/common-licenses/BSD.", False, "no Debian package has"),
        (None, True, "libnew1/copyright is missing"),
        ("See /usr/share/common-licenses/New-1.0.", True, "common-licenses/New-1.0, which is missing"),
    ],
)
def test_a_new_library_gets_its_text_or_stops_the_install(tmp_path, text, listed, complaint):
    root, folder = tmp_path / "root", tmp_path / "licenses"
    files = {
        "usr/lib/libnew.so.1": "",
        "usr/share/doc/libnew1/copyright": text,
        "var/lib/dpkg/info/libnew1.list": "/usr/lib/libnew.so.1\n" if listed else "",
        "var/lib/dpkg/status": "Package: libnew1\nSource: new (1.0)\nVersion: 1.0+b1\nStatus: install ok unpacked\n",
    }
    for name, content in files.items():
        if content is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content)
    argv = [PROJECT / "packaging/licenses.sh", PROJECT / "build", root, folder, f"new.so={root}/usr/lib/libnew.so.1"]
    result = run(argv, check=False)
    if complaint:
        assert (result.returncode, complaint in result.stderr) == (1, True), result.stderr
    else:
        assert result.returncode == 0, result.stderr
        assert list(index_of(folder)["libnew1"].values()) == ["libnew1", "new", "1.0", "", "new.so"]
        assert (folder / "copyright/libnew1").read_text() == text

"""What the licence texts of a package or an image must cover."""

import csv
import re
from pathlib import Path

from documents import PROJECT
from nodelab.commands import run

LICENSES = "share/nodesmith/licenses"
# The build asks for none of these by name.
RUNTIME = {"libc.a": "glibc", "libstdc++.a": "gcc-12", "libgcc.a": "gcc-12"}
COMMON = re.compile(r"common-licenses/\s*\{?([-.,\w]*\w)")


def index_of(folder):
    with (folder / "index.tsv").open() as lines:
        return {row["package"]: row for row in csv.DictReader(lines, delimiter="\t")}


def check_licenses(prefix, shipped):
    """`shipped` names the files of others that lie beside the programs. Returns the index's row for each file."""
    folder = prefix / LICENSES
    index = index_of(folder)
    texts = {path.name: path.read_text() for path in (folder / "copyright").iterdir()}
    assert texts.keys() == index.keys()
    for package, row in index.items():
        assert re.search("copyright|licen[cs]e", texts[package], re.IGNORECASE), package
        assert row["source"], package
        assert row["source version"][0].isdigit(), package

    rows = {name: row for row in index.values() for name in row["files"].split()}
    assert {name for name in rows if name != "headers" and not name.endswith((".a", ".o"))} == shipped
    assert set(run([PROJECT / "tools/packages.sh", "libraries"]).stdout.split()) <= index.keys()
    assert "catch2" not in index
    for name, source in RUNTIME.items():
        assert rows[name]["source"].startswith(source)
    assert "Tim Kientzle" in texts[rows["libarchive.a"]["package"]]
    assert "Niels Lohmann" in texts["nlohmann-json3-dev"]
    # Only spdlog asks for it.
    assert index["libfmt-dev"]["files"] == "headers"

    referred = {name for text in texts.values() for names in COMMON.findall(text) for name in names.split(",")}
    assert {"LGPL-2.1", "Apache-2.0"} <= referred
    for name in referred:
        assert (folder / "common-licenses" / name).read_bytes() == Path("/usr/share/common-licenses", name).read_bytes()
    return rows

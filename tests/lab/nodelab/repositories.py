"""Repositories of tiny real packages, for a node's own apt and dnf. A node has no other repository.

Each package has the version 1.0 and one file, which `file_of` names.
"""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .commands import run
from .node import Node
from .web import WebServer

_APT_SOURCE = "/etc/apt/sources.list.d/lab.list"
_DNF_SOURCE = "/etc/yum.repos.d/lab.repo"
_DEBIAN_PROGRAMS = "/usr/bin/apt-get /usr/bin/dpkg-query"

_CONTROL = """\
Package: {name}
Version: 1.0
Architecture: all
Maintainer: The lab <root@lab.test>
Description: One file, for tests
"""

_SPEC = """\
Name: {name}
Version: 1.0
Release: 1
BuildArch: noarch
License: None
Summary: One file, for tests

%description

%install
mkdir -p $(dirname %{{buildroot}}{file})
echo {name} > %{{buildroot}}{file}

%files
{file}
"""


def file_of(package: str) -> str:
    return f"/usr/share/{package}.installed"


@contextmanager
def apt_repository(node: Node, server: WebServer, packages: Sequence[str]) -> Iterator[None]:
    """Offers the packages to the node's apt, which has yet to fetch the list. They are purged at the end."""
    folder = server.root / "apt"
    folder.mkdir()
    (folder / "Packages").write_text("\n".join(_build_deb(name, folder) for name in packages))
    node.write(_APT_SOURCE, f"deb [trusted=yes] {server.url}/apt ./\n")
    try:
        yield
    finally:
        node.run(f"rm -rf {_APT_SOURCE} /var/lib/apt/lists/*_Packages* /var/cache/apt/*.bin")
        node.run(["dpkg", "--purge", *packages])


@contextmanager
def as_rpm_system(node: Node, server: WebServer, packages: Sequence[str]) -> Iterator[None]:
    """Hides the node's apt, and offers the packages to its dnf. They are erased at the end."""
    folder = server.root / "rpm"
    for name in packages:
        _build_rpm(name, folder)
    run(["createrepo_c", "--no-database", folder])
    node.write(_DNF_SOURCE, f"[lab]\nname=The lab\nbaseurl={server.url}/rpm\ngpgcheck=0\n")
    node.run(f"for program in {_DEBIAN_PROGRAMS}; do mv $program $program.hidden; done")
    try:
        yield
    finally:
        node.run(f"for program in {_DEBIAN_PROGRAMS}; do mv $program.hidden $program; done")
        node.run(f"rpm --query --all | xargs --no-run-if-empty rpm --erase && rm -rf {_DNF_SOURCE} /var/cache/dnf")


def _build_deb(name: str, folder: Path) -> str:
    """Returns the package's paragraph of the repository's index."""
    control, archive = _CONTROL.format(name=name), folder / f"{name}_1.0_all.deb"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, name)
        run(["install", "-D", "--mode=0644", "/dev/stdin", root / "DEBIAN/control"], input=control)
        run(["install", "-D", "--mode=0644", "/dev/stdin", f"{root}{file_of(name)}"], input=f"{name}\n")
        run(["dpkg-deb", "--build", "--root-owner-group", "-Znone", root, archive])
    content = archive.read_bytes()
    return f"{control}Filename: ./{archive.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"


def _build_rpm(name: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        spec = Path(scratch, f"{name}.spec")
        spec.write_text(_SPEC.format(name=name, file=file_of(name)))
        # Debian's rpm keeps its database in the home folder.
        run(["rpmbuild", "-bb", f"--define=_rpmdir {folder}", spec], env={"HOME": scratch})

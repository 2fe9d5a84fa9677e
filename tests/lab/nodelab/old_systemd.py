"""Gives a node the systemd of Debian 11, which is 247, in place of its own.

The rest stays Debian 12, whose C library containerd and nodesmith need. The node's dpkg is not told.
"""

from pathlib import Path

from . import cache, debian, trimming
from .commands import run
from .node import Node

_RELEASE = "bullseye"
_PACKAGES = ("systemd", "systemd-sysv", "libsystemd0", "udev")
# 247 cannot read the journal that a later release has written.
_REPLACE = f"""\
set -e
cat > /run/old-systemd.tar
dpkg --listfiles {" ".join(_PACKAGES)} libsystemd-shared | while read -r path; do
  [ -d "$path" ] || [ ! -e "$path" ] || echo "$path"
done | xargs --delimiter='\\n' rm
tar --extract --touch --file=/run/old-systemd.tar --directory=/
rm -r /var/log/journal/*
sync
"""


def _files() -> Path:
    def fetch(folder: Path) -> None:
        root = folder / "root"
        for package in _PACKAGES:
            debian.unpack(package, _RELEASE, root)
        # On the node, these are links into /usr.
        run(["cp", "--archive", "bin", "lib", "sbin", "usr"], cwd=root)
        run(["rm", "--recursive", "bin", "lib", "sbin"], cwd=root)
        trimming.trim(root)
        run(["tar", "--create", "--file", folder / "systemd.tar", "--directory", root, "etc", "usr"])

    key = cache.key(Path(__file__).read_bytes(), Path(trimming.__file__).read_bytes())
    return cache.entry("old-systemd", key, fetch, keep=1) / "systemd.tar"


def install(node: Node) -> None:
    """Returns once the node has booted with it, and is Ready."""
    node.run(_REPLACE, input=_files().read_bytes())
    # The systemd that runs has lost the programs that it would shut down with.
    node.power_cut()
    node.boot()
    node.wait_ready()

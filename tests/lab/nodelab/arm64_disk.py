"""Builds the disk of an ARM64 node. It has systemd and containerd, and no kubelet.

No ARM64 program runs on this machine, so the packages are only unpacked, and this file does what their installation
scripts would have. The node's dpkg therefore knows of no package.
"""

import shutil
from pathlib import Path

from . import busybox, cache, debian, initrd, programs, trimming
from .commands import run
from .disk import SHARED_RECIPE, Disk

_PACKAGES = [
    "?essential",
    "linux-image-cloud-arm64",
    "systemd",
    "systemd-sysv",
    "udev",
    "dbus",
    "kmod",
    "mawk",
    "containerd",
    "runc",
    "containernetworking-plugins",
    "iproute2",
    "procps",
    "openssh-server",
]
_FILES = Path(__file__).parent / "node_files"
_ENABLED = ("lab-identity.service", "lab-network.service", "ssh.service", "containerd.service")
_DEFAULT_FILES = {
    "usr/share/base-passwd/passwd.master": "etc/passwd",
    "usr/share/base-passwd/group.master": "etc/group",
    "usr/share/libc-bin/nsswitch.conf": "etc/nsswitch.conf",
    "usr/share/openssh/sshd_config": "etc/ssh/sshd_config",
}
_SIZE = "6G"


def build(series: str) -> Disk:
    """The disk of a node that runs this series of containerd."""
    archive = debian.extract("node-system-arm64", _PACKAGES, "arm64")
    containerd, shell = programs.containerd(series, "arm64"), busybox.program("arm64")
    files = sorted(
        path for path in _FILES.rglob("*") if path.is_file() and "kubelet" not in str(path.relative_to(_FILES))
    )
    recipe: list[str | bytes] = [Path(__file__).read_bytes(), *SHARED_RECIPE, str(archive), str(containerd)]
    for path in files:
        recipe += [str(path.relative_to(_FILES)), path.read_bytes()]

    def fill(folder: Path) -> None:
        root = folder / "root"
        root.mkdir()
        run(["tar", "--extract", "--numeric-owner", "--file", archive, "--directory", root])
        run(["install", *containerd.iterdir(), root / "usr/bin"])
        for path in files:
            run(["install", "-D", "--mode=0644", path, root / path.relative_to(_FILES)])
        (version,) = (path.name for path in root.glob("usr/lib/modules/*"))
        _configure(root, version)
        shutil.copy(root / f"boot/vmlinuz-{version}", folder / "kernel")
        initrd.write(root, version, shell, folder / "initrd")
        run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0", "-d", root, folder / "disk.raw", _SIZE])
        shutil.rmtree(root)

    folder = cache.entry(f"node-disk-arm64-{series}", cache.key(*recipe), fill, keep=1)
    return Disk(folder / "disk.raw", folder / "kernel", folder / "initrd")


def _configure(root: Path, kernel_version: str) -> None:
    for default, place in _DEFAULT_FILES.items():
        shutil.copy(root / default, root / place)
    (root / "usr/lib/sysusers.d/sshd.conf").write_text("u sshd - - /run/sshd\n")
    run(["systemd-sysusers", f"--root={root}"])
    # systemctl would run the system's own programs to enable these too.
    shutil.rmtree(root / "etc/init.d")
    run(["systemctl", f"--root={root}", "enable", *_ENABLED])
    trimming.trim(root)
    run(["depmod", "--basedir", root, kernel_version])
    run(["install", "--directory", root / "var/log/journal", root / "usr/local/bin", root / "opt/cni"])
    (root / "opt/cni/bin").symlink_to("../../usr/lib/cni")
    (root / "usr/bin/awk").symlink_to("mawk")
    (root / "etc/machine-id").write_text("")
    # Nothing of the machine that built the disk.
    for name in ("hostname", "resolv.conf", "apt/sources.list", "apt/apt.conf.d/99mmdebstrap"):
        (root / "etc" / name).unlink(missing_ok=True)

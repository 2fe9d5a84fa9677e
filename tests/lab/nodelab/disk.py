"""Builds the disk that nodes start from: all that is the same on every node."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from . import busybox, cache, debian, initrd, programs, trimming
from .commands import run

_PACKAGES = [
    "linux-image-cloud-amd64",
    "systemd",
    "systemd-sysv",
    "udev",
    "dbus",
    "kmod",
    "containerd",
    "runc",
    "containernetworking-plugins",
    "iptables",
    "iproute2",
    "procps",
    "openssh-server",
    "ca-certificates",
    "zstd",
    # A second package manager, which `as_rpm_system` makes the only one.
    "dnf",
    "rpm",
]
_FILES = Path(__file__).parent / "node_files"
_ENABLED = ("lab-identity.service", "lab-network.service", "kubelet.service")
_SIZE = "6G"
# The code that shapes the disks of both architectures, for their keys in the cache.
SHARED_RECIPE = [Path(__file__).with_name(name).read_bytes() for name in ("initrd.py", "trimming.py")]


@dataclass(frozen=True)
class Disk:
    """Shared by every node and never written to."""

    image: Path
    kernel: Path
    initrd: Path


def system() -> Path:
    return debian.bootstrap("node-system", _PACKAGES)


def build(series: str) -> Disk:
    """The disk of a node that runs this series of containerd."""
    archive, containerd, kubelet = system(), programs.containerd(series), programs.kubernetes() / "kubelet"
    files = sorted(path for path in _FILES.rglob("*") if path.is_file())
    recipe: list[str | bytes] = [Path(__file__).read_bytes(), *SHARED_RECIPE, *map(str, (archive, containerd, kubelet))]
    for path in files:
        recipe += [str(path.relative_to(_FILES)), path.read_bytes()]

    def fill(folder: Path) -> None:
        root = folder / "root"
        root.mkdir()
        run(["tar", "--extract", "--xattrs", "--numeric-owner", "--file", archive, "--directory", root])
        for program in [*containerd.iterdir(), kubelet]:
            run(["install", program, root / "usr/bin"])
        for path in files:
            run(["install", "-D", "--mode=0644", path, root / path.relative_to(_FILES)])
        _prepare_first_boot(root)
        (version,) = (path.name for path in root.glob("usr/lib/modules/*"))
        shutil.copy(root / f"boot/vmlinuz-{version}", folder / "kernel")
        initrd.write(root, version, busybox.program("amd64"), folder / "initrd")
        run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0", "-d", root, folder / "disk.raw", _SIZE])
        shutil.rmtree(root)

    folder = cache.entry(f"node-disk-{series}", cache.key(*recipe), fill, keep=2)
    return Disk(folder / "disk.raw", folder / "kernel", folder / "initrd")


def _prepare_first_boot(root: Path) -> None:
    run(["systemctl", f"--root={root}", "enable", *_ENABLED])
    trimming.trim(root)
    run(["install", "--directory", root / "var/log/journal", root / "etc/kubernetes/manifests", root / "opt/cni"])
    # Debian's containerd looks for plugins in the second place and upstream's in the first, so both work.
    (root / "opt/cni/bin").symlink_to("../../usr/lib/cni")
    # Each node gets an identity of its own, and nothing of the machine that built the disk.
    (root / "etc/machine-id").write_text("")
    for inherited in [*root.glob("etc/ssh/ssh_host_*"), root / "etc/hostname", root / "etc/resolv.conf"]:
        inherited.unlink(missing_ok=True)
    # That machine's mirror and proxy are out of a node's reach, and would fail each `apt-get update`.
    for name in ("sources.list", "apt.conf.d/99mmdebstrap"):
        (root / "etc/apt" / name).unlink(missing_ok=True)

"""One QEMU virtual machine."""

from dataclasses import dataclass
from pathlib import Path

from . import arm64_disk, disk
from .commands import run
from .daemon import Daemon
from .network import Network

_KERNEL_OPTIONS = " ".join(
    (
        "root=/dev/vda rw quiet systemd.show_status=error net.ifnames=0 8250.nr_uarts=1",
        # QEMU translates a program anew for each address that it is loaded at, so random ones make every start slow.
        "norandmaps",
        # It also forgets what it has looked up at each switch of process, and Go programs sleep for microseconds.
        "highres=off preempt=none",
        # Hardening and accounting that every system call would pay for.
        "mitigations=off init_on_alloc=0 hardened_usercopy=off randomize_kstack_offset=off audit=0 psi=0 nowatchdog",
    )
)
# QEMU's command, and the serial console. These CPUs lack what is slow to emulate: string instructions for every copy,
# five levels of page tables, SMAP, protection keys, wide registers to save, and pointer authentication.
_X86 = "max,erms=off,la57=off,smap=off,pku=off,mpx=off,xsave=off,avx=off,avx2=off"
_BOARDS = {
    "amd64": (["qemu-system-x86_64", "-cpu", _X86], "ttyS0"),
    "arm64": (["qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"], "ttyAMA0"),
}
ARCHITECTURES = tuple(_BOARDS)


@dataclass(frozen=True)
class Model:
    """What kind of node a machine is."""

    containerd: str
    arch: str
    kernel_options: str

    @property
    def has_kubelet(self) -> bool:
        return self.arch == "amd64"


def create(folder: Path, network: Network, number: int, model: Model, identity: bytes) -> Daemon:
    """A machine that is switched off. Its output is the serial console, and killing it cuts the power.

    `identity` is a tar archive that the machine unpacks over its root at the first boot.
    """
    base = (disk.build if model.arch == "amd64" else arm64_disk.build)(model.containerd)
    qemu, console = _BOARDS[model.arch]
    overlay, tap = folder / "disk.qcow2", f"tap{number}"
    run(["qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", base.image, overlay])
    (folder / "identity.tar").write_bytes(identity)
    network.add_tap(tap)
    options = [
        ("-accel", "tcg"),
        ("-smp", "1"),
        ("-m", "2048"),
        ("-display", "none"),
        ("-serial", "stdio"),
        ("-kernel", str(base.kernel)),
        ("-initrd", str(base.initrd)),
        ("-append", f"{_KERNEL_OPTIONS} console={console} systemd.hostname={folder.name} {model.kernel_options}"),
        # `unsafe` skips only this machine's fsync. What the guest has flushed still outlives QEMU.
        ("-drive", f"file={overlay},format=qcow2,if=virtio,cache=unsafe"),
        ("-drive", f"file={folder}/identity.tar,format=raw,if=virtio,readonly=on"),
        ("-netdev", f"tap,id=lab,ifname={tap},script=no,downscript=no"),
        ("-device", f"virtio-net-pci,netdev=lab,mac=52:54:00:77:00:{number:02x},romfile="),
        ("-device", "virtio-rng-pci"),
    ]
    # An emulated machine boots several times as slowly after a reset as in a new process, so a reboot ends this one.
    argv = [*qemu, "-nodefaults", "-no-reboot", *(word for option in options for word in option)]
    return Daemon(folder.name, network.inside(argv), folder / "console.log")

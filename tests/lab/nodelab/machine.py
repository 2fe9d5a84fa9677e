"""One QEMU virtual machine."""

from pathlib import Path

from .commands import run
from .daemon import Daemon
from .disk import Disk
from .network import Network

_KERNEL_OPTIONS = "root=/dev/vda rw console=ttyS0 quiet systemd.show_status=1 net.ifnames=0 mitigations=off"


def create(folder: Path, network: Network, number: int, disk: Disk, identity: bytes) -> Daemon:
    """A machine that is switched off. Its output is the serial console, and killing it cuts the power.

    `identity` is a tar archive that the machine unpacks over its root at the first boot.
    """
    overlay, tap = folder / "disk.qcow2", f"tap{number}"
    run(["qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", disk.image, overlay])
    (folder / "identity.tar").write_bytes(identity)
    network.add_tap(tap)
    options = [
        ("-accel", "tcg"),
        ("-cpu", "max"),
        ("-smp", "1"),
        ("-m", "2048"),
        ("-display", "none"),
        ("-serial", "stdio"),
        ("-kernel", str(disk.kernel)),
        ("-initrd", str(disk.initrd)),
        ("-append", f"{_KERNEL_OPTIONS} systemd.hostname={folder.name}"),
        # `unsafe` skips only this machine's fsync. What the guest has flushed still outlives QEMU.
        ("-drive", f"file={overlay},format=qcow2,if=virtio,cache=unsafe"),
        ("-drive", f"file={folder}/identity.tar,format=raw,if=virtio,readonly=on"),
        ("-netdev", f"tap,id=lab,ifname={tap},script=no,downscript=no"),
        ("-device", f"virtio-net-pci,netdev=lab,mac=52:54:00:77:00:{number:02x},romfile="),
        ("-device", "virtio-rng-pci"),
    ]
    # An emulated machine boots several times as slowly after a reset as in a new process, so a reboot ends this one.
    argv = ["qemu-system-x86_64", "-nodefaults", "-no-reboot", *(word for option in options for word in option)]
    return Daemon(folder.name, network.inside(argv), folder / "console.log")

"""A node's initrd. Debian's own starts udev, which takes an emulated machine many seconds."""

import shutil
import tempfile
from pathlib import Path

from .commands import run

_MODULES = ("virtio_pci", "virtio_blk", "virtio_rng", "crc32c", "ext4")
_INIT = """\
#!/busybox sh
set -e
for module in /modules/*; do /busybox insmod "$module"; done
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 /dev/vda /root
/busybox umount /dev
exec /busybox switch_root /root /sbin/init
"""


def write(root: Path, kernel_version: str, busybox: Path, initrd: Path) -> None:
    """It loads the drivers of the root file system, and hands over to systemd."""
    lookup = ["modprobe", f"--dirname={root}", f"--set-version={kernel_version}", "--config=/dev/null"]
    listed = run([*lookup, "--show-depends", "--all", *_MODULES]).stdout.splitlines()
    modules = dict.fromkeys(Path(line.split()[1]) for line in listed if line.startswith("insmod "))
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        run(["mkdir", "dev", "modules", "root"], cwd=top)
        run(["install", busybox, "busybox"], cwd=top)
        run(["install", "/dev/stdin", "init"], cwd=top, input=_INIT)
        for position, module in enumerate(modules):
            shutil.copy(module, top / f"modules/{position:02}-{module.name}")
        run(["busybox", "cpio", "-o", "-H", "newc", "-F", initrd], cwd=top, input=run(["find", "."], cwd=top).stdout)

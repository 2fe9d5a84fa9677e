"""Takes out of a node's system what no test needs, and what emulation would pay for at each boot and each reload."""

import re
from pathlib import Path

from .commands import run

_MASKED = (
    # Housekeeping, which would also start in the middle of a test.
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
    "dpkg-db-backup.timer",
    "e2scrub_all.timer",
    "e2scrub_reap.service",
    "fstrim.timer",
    "systemd-tmpfiles-clean.timer",
    # Nobody sits at the console.
    "getty.target",
    "systemd-ask-password-console.path",
    "systemd-ask-password-wall.path",
    "systemd-firstboot.service",
    "systemd-update-utmp.service",
    "systemd-update-utmp-runlevel.service",
    # The initrd and lab-network.service load the drivers. udev still sees the devices that come later.
    "systemd-hwdb-update.service",
    "systemd-udev-trigger.service",
    "modprobe@.service",
    "systemd-pstore.service",
    # File systems that nothing reads.
    "proc-sys-fs-binfmt_misc.automount",
    "systemd-binfmt.service",
    "sys-fs-fuse-connections.mount",
    "sys-kernel-config.mount",
    "sys-kernel-debug.mount",
    "sys-kernel-tracing.mount",
)


def trim(root: Path) -> None:
    run(["systemctl", f"--root={root}", "mask", *_MASKED])
    systemd = root / "usr/lib/systemd"
    # With no fstab, no encrypted disk and no init script, they have nothing to generate.
    for generator in (systemd / "system-generators").iterdir():
        generator.unlink()
    # logind has systemd announce every unit after a reload. D-Bus still starts it for a reboot.
    (systemd / "system/multi-user.target.wants/systemd-logind.service").unlink()
    # A reload looks up each name in these lists again.
    for unit in systemd.glob("system/systemd-*.service"):
        if not unit.is_symlink():
            unit.write_text(re.sub(r"(?m)^SystemCallFilter=.*\n", "", unit.read_text()))

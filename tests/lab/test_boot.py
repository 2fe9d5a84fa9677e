"""A node that boots through Debian's GRUB tries new kernel arguments once, and comes back from bad ones unaided."""

import pytest

from documents import profile
from driving import Shell, assert_healthy
from nodelab import grub, wait_for
from pools import POOL_LABEL, Operator, Pool, report_of, taints_of

GOOD = {"add": ["hugepagesz=2M", "hugepages=8", "lab.mark=1"], "remove": ["quiet"]}
# The kernel finds no init in its initrd, and has no driver for its root.
PANICS = {"add": [*GOOD["add"], "rdinit=/absent"], "remove": ["quiet"]}
# systemd gives this variable to each service, and the kubelet's unit puts it on its command line.
BAD_FLAG = "systemd.setenv=KUBELET_EXTRA_ARGS=--no-such-flag"
KILLS_KUBELET = {"add": [BAD_FLAG], "timeout": "2m"}


@pytest.fixture(scope="module")
def machine(lab):
    node = lab.add_node()
    grub.install(node)
    yield node
    lab.remove_node(node)


def running(node):
    return node.read("/proc/cmdline").split()


def boot_files(node):
    """GRUB itself writes grubenv."""
    return node.run("find /boot/grub/*.cfg /etc/default/grub* -type f -exec sha256sum {} + | sort").stdout


def wait_for_verdict(node):
    wait_for("the trial to end", lambda: not node.exists("/boot/grub/custom.cfg"), 420)
    busy = "pgrep --exact nodesmith"
    wait_for("nodesmith to end", lambda: node.run(busy, check=False).returncode == 1, 120)


def test_in_a_pool_an_argument_that_leaves_the_kubelet_dead_is_taken_back_and_a_good_one_stays(lab, machine, image):
    operator = Operator(lab, 900)
    pool, before, own = Pool(operator, "boot"), boot_files(machine), running(machine)
    operator.move(machine, "boot")
    repository, tag = image.split(":")
    rollout = {"reboot": "IfRequired", "soak": "0s"}
    operator.install(
        image={"repository": repository, "tag": tag, "pullPolicy": "Never"},
        agent={"args": ["--settle", "5s"]},
        pools={"boot": {"nodeSelector": {POOL_LABEL: "boot"}, "kernelArgs": KILLS_KUBELET, "rollout": rollout}},
    )
    try:
        pool.wait_for_phase("Halted")
        standing = pool.standings()[machine.name]
        assert (standing["outcome"], standing["reason"]) == ("Failed", "BootFailed")
        assert BAD_FLAG in standing["why"]
        assert_healthy(machine)
        assert (running(machine), boot_files(machine)) == (own, before)
        assert "unknown flag: --no-such-flag" in machine.run("journalctl --boot=-1 --unit=kubelet --lines=200").stdout

        pool.patch(kernelArgs={"add": ["lab.mark=2"], "timeout": "8m"})
        pool.wait_rolled_out(1)
        assert "lab.mark=2" in running(machine)
        assert "lab.mark=2" in machine.read("/boot/grub/grub.cfg")
        assert not report_of(operator.node(machine), "boot").get("needsReboot")
        operator.wait_for("the taint to go", lambda: taints_of(operator.node(machine)) == [])

        # Leaving the pool takes one more reboot.
        pool.patch(deletionPolicy="Revert")
        boot = machine.boot_id()
        operator.move(machine, None)
        machine.wait_rebooted(boot)
        boot = machine.boot_id()
        operator.wait_for("the node to have left", lambda: not report_of(operator.node(machine), "boot"))
        assert (running(machine), boot_files(machine), machine.boot_id()) == (own, before, boot)
        assert not machine.exists("/var/lib/nodesmith")
        # Its finalizer would outlast the controller.
        pool.patch(deletionPolicy="Retain")
        operator.wait_for("the finalizer to go", lambda: not operator.api.get(pool.path)["metadata"].get("finalizers"))
    finally:
        operator.uninstall()
        operator.unmark(machine)


def test_a_good_argument_is_kept_and_one_that_panics_the_kernel_is_not(machine):
    machine.install_programs()
    shell, before = Shell(machine), boot_files(machine)
    needs_it = [{"command": ["grep", "-q", "lab.mark=1", "/proc/cmdline"]}]
    good = profile(kernelArgs=GOOD, healthChecks=needs_it)
    report = shell.run("apply", good)
    assert "RebootRequired" in [warning["reason"] for warning in report["warnings"]]
    assert "lab.mark" not in machine.read("/boot/grub/grub.cfg")
    machine.reboot()
    wait_for_verdict(machine)
    assert machine.run("systemctl is-active nodesmith-boot-deadline", check=False).stdout == "inactive\n"
    assert machine.read("/proc/sys/vm/nr_hugepages") == "8\n"
    assert {setting["state"] for setting in shell.run("status")["settings"]} == {"InEffect"}

    # As for a new kernel.
    machine.run("cp /boot/grub/grub.cfg /root/grub.cfg && update-grub", timeout=600)
    assert shell.run("apply", good)["outcome"] == "Unchanged"
    machine.run("cp /root/grub.cfg /boot/grub/grub.cfg")
    proven = boot_files(machine)

    shell.run("apply", profile(kernelArgs=PANICS, healthChecks=needs_it))
    machine.reboot()
    assert "Kernel panic" in machine.console(3000)
    wait_for_verdict(machine)
    assert_healthy(machine)
    assert running(machine)[-3:] == GOOD["add"]
    assert "quiet" not in running(machine)
    assert boot_files(machine) == proven
    assert "BootFailed" in str(shell.run("status")["lastFailure"])
    assert shell.run("plan", good)["outcome"] == "Unchanged"

    shell.run("remove", flags="--all")
    assert boot_files(machine) == before


def test_a_node_that_grub_has_not_booted_is_refused(shell):
    [error] = shell.run("apply", profile(kernelArgs=GOOD), expect=1)["errors"]
    assert error["reason"] == "NoTrialBoot"

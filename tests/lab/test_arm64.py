"""The cross-built programs on a real ARM64 kernel, with systemd and containerd. See docs/develop/testing.md."""

import os

import pytest

import layouts
import nodelab.image
from documents import CRI, cct, profile
from driving import Shell, managed_files
from nodelab import BUSYBOX_IMAGE

pytestmark = pytest.mark.skipif(not os.environ.get("NODESMITH_LAB_ARM64"), reason="set NODESMITH_LAB_ARM64=1 to run it")

CTR = "ctr --namespace k8s.io"
HANDLER = f'[{CRI}.containerd.runtimes.second]\nruntime_type = "io.containerd.runc.v2"\n'


@pytest.fixture(scope="module")
def node(lab):
    archive = nodelab.image.build(arch="arm64")
    arm = lab.add_node(arch="arm64")
    arm.import_image(archive)
    arm.install_programs(archive)
    arm.run(f"{CTR} run --detach --null-io {BUSYBOX_IMAGE} bystander")
    yield arm
    lab.remove_node(arm)


def containerd_start(node):
    return node.run("systemctl show --value --property=InvocationID containerd").stdout


def assert_cri_and_the_container_run(node):
    plugins = [line.split() for line in node.run("ctr plugins list").stdout.splitlines()]
    assert [line[-1] for line in plugins if line[:2] == ["io.containerd.grpc.v1", "cri"]] == ["ok"]
    assert node.run(f"{CTR} tasks exec --exec-id ask bystander uname -m").stdout == "aarch64\n"


def test_the_image_runs_in_a_container(node):
    in_container = node.run(f"{CTR} run --rm {nodelab.image.TAG} version /usr/bin/nodesmith --version").stdout
    assert in_container == node.run("nodesmith --version").stdout != ""


def test_a_good_change_restarts_containerd_and_a_bad_one_is_undone(node):
    shell, original, started = Shell(node), managed_files(node), containerd_start(node)
    report = shell.run("apply", cct(main={"rawTOML": HANDLER}))
    assert (report["outcome"], report["restarts"], report["warnings"]) == ("Applied", ["containerd.service"], [])
    assert containerd_start(node) != started
    assert "runtimes.second" in node.run("containerd config dump").stdout
    assert_cri_and_the_container_run(node)

    good = managed_files(node)
    no_cri = f'{HANDLER}[{CRI}.containerd]\ndefault_runtime_name = "absent"\n'
    report = shell.run("apply", cct(main={"rawTOML": no_cri}), flags="--force", expect=1)
    assert (report["outcome"], report["errors"][0]["reason"]) == ("Undone", "CriUnhealthy")
    assert managed_files(node) == good
    assert_cri_and_the_container_run(node)

    shell.run("remove", flags="--all")
    assert managed_files(node) == original


def test_the_guard_undoes_the_change_of_a_command_that_is_killed(lab, node):
    shell, before = Shell(node), managed_files(node)
    strike = {"ExecStartPost": "-/usr/bin/pkill -KILL --full '^nodesmith apply'"}
    shell.run("apply", cct(main={"rawTOML": HANDLER}, service={"customExtra": strike}), expect=137)
    failure = shell.wait_for_undo(lab)
    assert (failure["outcome"], failure["error"]["reason"]) == ("Undone", "Interrupted")
    assert "guard: Undone" in node.run(f"journalctl -t nodesmith NODESMITH_CHANGE={failure['id']}").stdout
    assert managed_files(node) == before
    assert_cri_and_the_container_run(node)


def test_doctor_explains_why_there_is_no_kvm(node):
    found = layouts.Findings(Shell(node).run("doctor", profile(kata={}), expect=1))
    assert found.says("kata virtualisation", "fail", "/dev/kvm", "EL2")
    assert found.says("node cri", "pass")

"""Changes after which containerd and the kubelet are well, and yet no pod could start."""

import json

import pytest

from documents import cct, mirror, profile
from driving import managed_files
from nodelab import BUSYBOX_IMAGE

MISTYPED = "localhost/puase:lab"
HARMS = {
    "a mistyped sandbox image": (cct(main={"sandboxImage": MISTYPED}), "ImageFailed", "puase"),
    "the same beside a new mirror": (
        cct(main={"sandboxImage": MISTYPED}, **mirror("mirror.example.com")["spec"]),
        "SandboxFailed",
        "puase",
    ),
    "no network namespaces": (profile(sysctls={"user.max_net_namespaces": "0"}), "SandboxFailed", "No space left"),
}


def sandbox_check(node):
    checks = json.loads(node.run("nodesmith doctor --host -o json", check=False, timeout=300).stdout)["checks"]
    return next(check for check in checks if check["name"] == "sandbox")


@pytest.mark.parametrize("harm", HARMS)
def test_a_change_that_keeps_pods_from_starting_is_undone(lab, node, shell, harm):
    document, reason, cause = HARMS[harm]
    before = managed_files(node)

    report = shell.run("apply", document, expect=1)
    [error] = report["errors"]
    assert (report["outcome"], error["reason"], report["warnings"]) == ("Undone", reason, [])
    assert cause in error["message"]
    assert managed_files(node) == before

    spec = {"nodeName": node.name, "containers": [{"name": "main", "image": BUSYBOX_IMAGE}]}
    lab.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "afterwards"}, "spec": spec})
    try:
        lab.kubectl("wait", "--for=condition=Ready", "pod/afterwards", "--timeout=200s")
    finally:
        lab.kubectl("delete", "pod/afterwards")


def test_doctor_makes_the_same_trial_and_leaves_no_sandbox(node, programs):
    assert sandbox_check(node)["verdict"] == "pass"
    limit = node.read("/proc/sys/user/max_net_namespaces")
    node.run("sysctl user.max_net_namespaces=0")
    try:
        assert sandbox_check(node)["verdict"] == "fail"
    finally:
        node.run(f"sysctl user.max_net_namespaces={limit}")
    trials = 'labels."io.kubernetes.pod.name"==nodesmith-trial'
    assert node.run(["ctr", "--namespace=k8s.io", "containers", "list", "--quiet", trials]).stdout == ""

"""Changes that would leave a kubelet unable to start, or without what its pods need."""

import pytest
from folder_node import KUBELET_CONFIG, UNITS

from documents import KUBELET_HEADER, kct, profile

DEMANDED = {"vm.overcommit_memory": "1", "kernel.panic": "10", "kernel.panic_on_oops": "1"}
PROTECT = {"patch": {"protectKernelDefaults": True}}
SWAP_UNIT = {"units": [{"name": "a.swap", "content": "[Swap]\nWhat=/a\n[Install]\nWantedBy=swap.target\n"}]}


def fstab(line):
    return {"files": [{"path": "/etc/fstab", "content": f"/dev/vda1 / ext4 defaults 0 1\n{line}\n"}]}


def with_kubelet(node, lines="", flags=""):
    node.write(KUBELET_CONFIG, KUBELET_HEADER + lines)
    command = f"/usr/bin/kubelet {flags} --config={KUBELET_CONFIG}"
    node.write(f"{UNITS}/kubelet.service", f"[Service]\nExecStart={command}\n")


def causes(node, *documents, command="apply"):
    before = node.snapshot(times=True)
    errors = node.run(command, *documents, expect=1)["errors"]
    assert node.snapshot(times=True) == before
    assert {error["reason"] for error in errors} == {"SettingsConflict"}
    return "\n".join(error["message"] for error in errors)


@pytest.mark.parametrize("swap", [SWAP_UNIT, fstab("/a\tnone  swap sw 0 0")], ids=["unit", "fstab"])
def test_swap_needs_a_kubelet_that_allows_it(node, swap):
    with_kubelet(node)
    assert "failSwapOn" in causes(node, profile(**swap))
    node.apply(profile(**swap, kubelet={"patch": {"failSwapOn": False}}))
    assert "failSwapOn" in causes(node, profile(**swap))


@pytest.mark.parametrize(
    ("lines", "flags", "allowed"),
    [("", "--fail-swap-on=false", True), ("failSwapOn: false\n", "--fail-swap-on", False)],
)
def test_the_flag_decides_about_swap_over_the_field(node, lines, flags, allowed):
    with_kubelet(node, lines, flags)
    node.run("plan", profile(**SWAP_UNIT), expect=0 if allowed else 1)


@pytest.mark.parametrize("line", ["#/a none swap sw 0 0", "/a none swap sw,noauto 0 0"])
def test_swap_that_stays_off_passes(node, line):
    with_kubelet(node)
    node.apply(profile(**fstab(line)))


def test_a_node_with_no_kubelet_may_have_swap(node):
    node.apply(profile(**SWAP_UNIT))


def test_protect_kernel_defaults_needs_its_sysctls_at_each_boot(node):
    with_kubelet(node)
    node.write("/usr/lib/sysctl.d/50-vendor.conf", "; the vendor's\n-kernel/panic=10\nvm.overcommit_memory = 2\n")
    found = causes(node, profile(kubelet=PROTECT))
    assert "vm.overcommit_memory = 1, and /usr/lib/sysctl.d/50-vendor.conf sets 2" in found
    assert "kernel.panic_on_oops = 1, and no file sets that at boot" in found
    assert "kernel.panic =" not in found
    node.apply(profile(kubelet=PROTECT, sysctls=DEMANDED))


@pytest.mark.parametrize("sysctl", [{"kernel.panic": "60"}, {"vm/panic_on_oom": "1"}], ids=str)
def test_a_sysctl_must_not_break_what_protect_kernel_defaults_demands(node, sysctl):
    with_kubelet(node, flags="--protect-kernel-defaults")
    assert "protectKernelDefaults" in causes(node, profile(sysctls=sysctl))
    node.apply(profile(sysctls={"vm.swappiness": "1"}))


def test_the_sysctls_cannot_be_removed_from_under_another_owner(node):
    with_kubelet(node)
    node.apply(profile("sysctls", sysctls=DEMANDED), profile("kubelet", kubelet=PROTECT))
    assert "protectKernelDefaults" in causes(node, command="remove nodeprofile/sysctls")
    node.run("remove --all")


@pytest.mark.parametrize(
    ("wrong", "cause", "cure"),
    [
        ({"imageGCHighThresholdPercent": 75}, "imageGCLowThresholdPercent is 80", {"imageGCLowThresholdPercent": 74}),
        (
            {"evictionSoft": {"memory.available": "1Gi"}},
            "evictionSoftGracePeriod",
            {"evictionSoftGracePeriod": {"memory.available": "1m"}},
        ),
    ],
)
def test_fields_that_go_together_are_judged_together(node, wrong, cause, cure):
    with_kubelet(node)
    assert cause in causes(node, profile(kubelet={"patch": wrong}))
    node.apply(profile(kubelet={"patch": wrong | cure}))


@pytest.mark.parametrize(
    ("field", "value", "flag", "nothing"),
    [
        ("clusterDNS", "[10.0.0.10]", "--cluster-dns=10.0.0.10", "[]"),
        ("staticPodPath", "/pods", "--pod-manifest-path /pods", "''"),
    ],
)
class TestWhatPodsNeed:
    @pytest.fixture(autouse=True)
    def _static_pod(self, node):
        node.write("/pods/kube-apiserver.yaml", "kind: Pod\n")

    def test_a_whole_config_keeps_it_or_says_that_it_goes(self, node, field, value, flag, nothing):
        with_kubelet(node, f"{field}: {value}\n")
        whole_file = profile(files=[{"path": KUBELET_CONFIG, "content": KUBELET_HEADER}])
        for document in (kct(raw=KUBELET_HEADER), whole_file):
            assert node.refusal(document).startswith(
                f"SettingDropped {KUBELET_CONFIG}: the kubelet would lose its {field}"
            )
        node.apply(kct(raw=f"{KUBELET_HEADER}{field}: {value}\nmaxPods: 9\n"))
        node.apply(kct(raw=f"{KUBELET_HEADER}{field}: {nothing}\n"))

    def test_a_new_command_keeps_its_flag_or_moves_it_to_the_config(self, node, field, value, flag, nothing):
        with_kubelet(node, flags=flag)
        service = {"execStart": f"/usr/bin/kubelet --config={KUBELET_CONFIG}"}
        assert field in node.refusal(kct(service=service))
        node.apply(kct(service=service, raw=f"{KUBELET_HEADER}{field}: {value}\n"))

    def test_a_patch_may_take_it_out(self, node, field, value, flag, nothing):
        with_kubelet(node, f"{field}: {value}\n")
        node.apply(profile(kubelet={"patch": {field: None}}))
        assert node.read(KUBELET_CONFIG) == KUBELET_HEADER


def test_a_static_pod_path_with_no_pods_may_go(node):
    with_kubelet(node, "staticPodPath: /pods\n")
    node.write("/pods/.kubelet-keep", "")
    node.apply(kct(raw=KUBELET_HEADER))

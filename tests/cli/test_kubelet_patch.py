"""`kubelet.patch`: our keys in a config that is someone else's."""

import json

import pytest
import yaml
from folder_node import KUBELET_CONFIG, reasons

from documents import KUBELET_HEADER, kct, outside, patch, profile

ORIGINAL = f"{KUBELET_HEADER}# The image's own.\nmaxPods: 110  # pinned\nclusterDomain: cluster.local\n"


@pytest.fixture(autouse=True)
def _config(node):
    node.write(KUBELET_CONFIG, ORIGINAL)


def config(node):
    return yaml.safe_load(node.read(KUBELET_CONFIG))


@pytest.mark.parametrize("removal", [None, {"$patch": "delete"}])
def test_only_our_keys_change_and_one_can_be_taken_out(node, removal):
    assert "restart kubelet.service" in node.apply(patch(maxPods=200, clusterDomain=removal))["notDone"]
    assert node.read(KUBELET_CONFIG) == f"{KUBELET_HEADER}# The image's own.\nmaxPods: 200  # pinned\n"
    node.run("remove --all")
    assert node.read(KUBELET_CONFIG) == ORIGINAL


@pytest.mark.parametrize("keys", [{"$patch": "delete"}, {"evictionHard": {"$patch": "replace"}}])
def test_a_directive_that_takes_no_key_out_is_refused(node, keys):
    [error] = node.run("apply", patch(**keys), expect=2)["errors"]
    assert (error["reason"], "$patch" in error["place"]) == ("InvalidValue", True)


@pytest.mark.parametrize(
    ("name", "parse"), [("kubelet-eks.json", json.loads), ("kubelet-kubeadm.yaml", yaml.safe_load)]
)
def test_a_real_config_keeps_its_format_and_comes_back_byte_for_byte(node, name, parse):
    original = outside(f"hostfiles/{name}").read_text()
    node.write(KUBELET_CONFIG, original)
    keys = {"maxPods": 200, "clusterDNS": ["10.0.0.1"], "logging": {"verbosity": 2}}
    node.apply(patch(**keys, clusterDomain=None, authentication={"webhook": {"cacheTTL": "1m"}}))
    expected = {**parse(original), **keys}
    expected["authentication"]["webhook"]["cacheTTL"] = "1m"
    del expected["clusterDomain"]
    assert parse(node.read(KUBELET_CONFIG)) == expected
    node.run("remove --all")
    assert node.read(KUBELET_CONFIG) == original


def test_values_have_the_types_that_the_kubelet_reads_also_after_a_rollback(node):
    node.apply(patch(maxPods="200", podPidsLimit="${EXPR|echo 7|END}", failSwapOn="false", kubeReserved={"cpu": 1}))
    typed = {"maxPods": 200, "podPidsLimit": 7, "failSwapOn": False, "kubeReserved": {"cpu": "1"}}
    assert config(node) == {**yaml.safe_load(ORIGINAL), **typed}
    node.apply(patch(maxPods=1))
    node.run("rollback")
    assert config(node) == {**yaml.safe_load(ORIGINAL), **typed}


@pytest.mark.parametrize("keys", [{"maxPods": "many"}, {"clusterDNS": "10.0.0.1"}, {"syncFrequency": 10}], ids=str)
def test_a_value_of_the_wrong_type_is_refused(node, keys):
    name = next(iter(keys))
    assert f"spec.kubelet.patch.{name}: {name} must be" in node.refusal(patch(**keys), expect=2)


def test_a_patch_goes_on_top_of_its_own_kubelet_config_but_not_of_another_owners(node):
    whole = kct(raw=f"{KUBELET_HEADER}maxPods: 5  # ours\n")
    assert node.refusal(whole, patch(maxPods=9)).startswith("OwnerConflict")
    node.apply(whole, profile(kubeletConfigRef={"name": "k"}, kubelet={"patch": {"maxPods": 9}}))
    assert node.read(KUBELET_CONFIG) == f"{KUBELET_HEADER}maxPods: 9  # ours\n"
    node.run("remove --all")
    assert node.read(KUBELET_CONFIG) == ORIGINAL


def test_two_owners_share_a_mapping_but_not_a_key(node):
    node.apply(patch("a", kubeReserved={"cpu": "1"}), patch("b", kubeReserved={"memory": "1Gi"}))
    for rival in ({"cpu": "2"}, None):
        assert node.refusal(patch("c", kubeReserved=rival)).startswith("OwnerConflict")
    node.run("remove nodeprofile/a")
    assert config(node)["kubeReserved"] == {"memory": "1Gi"}


def test_a_mapping_that_we_added_goes_with_the_last_of_its_keys(node):
    """To the kubelet, an empty evictionHard means no thresholds, and an absent one means the defaults."""
    node.apply(patch(evictionHard={"memory.available": "1Gi", "nodefs.available": "5%"}))
    node.apply(patch(evictionHard={"nodefs.available": "5%"}))
    node.run("remove --all")
    assert node.read(KUBELET_CONFIG) == ORIGINAL


def test_only_a_change_of_our_keys_is_drift(node):
    node.apply(patch(maxPods=200))
    node.edit(KUBELET_CONFIG, "cluster.local", "theirs.local")
    assert node.run("status --exit-code")["drift"] == []
    node.edit(KUBELET_CONFIG, "200", "50")
    assert reasons(node.run("status --exit-code", expect=3)["drift"]) == ["Drift"]
    node.apply(patch(maxPods=200))
    assert (config(node)["maxPods"], config(node)["clusterDomain"]) == (200, "theirs.local")


THRESHOLDS = {
    "memory.available": "100Mi",
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}
MEMORY, DISK = {"memory.available": "200Mi"}, {"nodefs.available": "5%"}


def test_a_patch_of_one_eviction_signal_keeps_the_defaults_of_the_others(node):
    assert node.apply(patch(evictionHard=MEMORY))["warnings"] == []
    assert config(node)["evictionHard"] == THRESHOLDS | MEMORY
    node.apply(patch(evictionHard=DISK))
    assert config(node)["evictionHard"] == THRESHOLDS | DISK
    node.run("remove --all")
    assert node.read(KUBELET_CONFIG) == ORIGINAL


def test_the_eviction_signals_that_a_node_has_left_out_stay_out(node):
    node.write(KUBELET_CONFIG, ORIGINAL + "evictionHard: {nodefs.available: 5%}\n")
    node.apply(patch(evictionHard=MEMORY))
    assert config(node)["evictionHard"] == DISK | MEMORY


def test_a_patch_of_a_whole_config_keeps_the_eviction_defaults_too(node):
    document = profile(kubeletConfigRef={"name": "k"}, kubelet={"patch": {"evictionHard": MEMORY}})
    node.apply(document, kct(raw=KUBELET_HEADER))
    assert config(node)["evictionHard"] == THRESHOLDS | MEMORY


@pytest.mark.parametrize("together", [True, False])
def test_an_eviction_default_yields_to_another_owner_and_returns_when_that_goes(node, together):
    owners = patch("memory", evictionHard=MEMORY), patch("disk", evictionHard=DISK)
    for documents in [owners] if together else [[one] for one in owners]:
        node.apply(*documents)
    assert config(node)["evictionHard"] == THRESHOLDS | MEMORY | DISK
    assert node.run("status --exit-code")["drift"] == []
    assert node.refusal(patch("third", evictionHard={"nodefs.available": "6%"})).startswith("OwnerConflict")

    node.run("remove nodeprofile/disk")
    assert config(node)["evictionHard"] == THRESHOLDS | MEMORY
    assert node.run("status --exit-code")["drift"] == []
    node.run("remove nodeprofile/memory")
    assert node.read(KUBELET_CONFIG) == ORIGINAL

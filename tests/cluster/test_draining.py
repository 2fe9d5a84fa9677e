"""Drains, and the cordons that go with them."""

import pytest

from documents import KUBELET_HEADER, kct
from pools import annotation, turn_of

from .simulated import ORIGINAL, fault, file_on, image_on


def is_cordoned(node):
    return node["spec"].get("unschedulable", False)


def test_a_node_is_cordoned_and_empty_while_it_changes(site, pool, workload):
    node = pool.add_node(environment=fault("stop"))
    workload.start_on(node)
    evicted = workload.wait_running()
    pool.create(rollout={"drain": "Always"})
    site.wait_for("the change", pool.held)
    assert is_cordoned(site.node(node))
    assert [pod for pod in workload.pods() if "nodeName" in pod["spec"]] == []

    site.kubelets.release(node)
    pool.wait_rolled_out(1)
    assert workload.wait_running() != evicted
    assert not is_cordoned(site.node(node))
    assert "Draining" in site.events(node.name)


def test_only_a_change_that_disturbs_pods_drains_by_default(site, pool, workload):
    node = pool.add_node()
    state = file_on(node, "/var/lib/kubelet/cpu_manager_state")
    state.parent.mkdir(parents=True)
    state.write_text('{"policyName":"none"}')
    workload.start_on(node)
    first = workload.wait_running()
    pool.create(
        kct(pool.name, raw=KUBELET_HEADER + "maxPods: 77\n"),
        containerdConfigRef=None,
        kubeletConfigRef={"name": pool.name},
    )
    pool.wait_rolled_out(1)
    assert workload.wait_running() == first

    pool.edit(kct(pool.name, raw=KUBELET_HEADER + "cpuManagerPolicy: static\nkubeReserved: {cpu: 100m}\n"))
    pool.wait_rolled_out(1)
    assert workload.wait_running() != first


@pytest.mark.parametrize("cordoned", [False, True], ids=["a node in use", "a node that was cordoned"])
def test_a_drain_that_a_budget_denies_times_out_and_lifts_only_our_cordon(site, pool, workload, cordoned):
    """Field case 16."""
    node = pool.add_node()
    workload.start_on(node)
    pod, budget = workload.wait_running(), workload.protect()
    if cordoned:
        site.lab.kubectl("cordon", node.name)
    pool.create(rollout={"drain": "Always", "drainTimeout": "3s"})

    halt = pool.wait_for_phase("Halted")["halted"]
    assert (halt["node"], halt["reason"]) == (node.name, "DrainFailed")
    for story in (halt["message"], pool.command("status")):
        assert pod in story
        assert budget in story
    site.catch_up()
    assert (is_cordoned(site.node(node)), annotation(site.node(node), "nodesmith.dev/cordoned")) == (cordoned, "")
    assert (file_on(node).read_text(), workload.wait_running()) == (ORIGINAL, pod)
    site.wait_for("the Event", lambda: "DrainFailed" in site.events(node.name))

    workload.unprotect()
    pool.patch(rollout={"drainTimeout": "10m"})
    pool.command("retry")
    pool.wait_rolled_out(1)
    site.wait_for("the turn to end", lambda: not turn_of(site.node(node)))
    assert (image_on(node), is_cordoned(site.node(node))) == ("one", cordoned)

"""Where an operator sees how a pool stands."""

from nodelab.controller import Controller
from pools import NAMESPACE, NODESMITH, annotation, condition


def test_a_rollout_shows_on_the_profile_the_nodes_and_in_the_metrics(site, pool):
    nodes = pool.add_nodes(2)
    pool.create()
    site.lab.kubectl("wait", "--for=condition=RolledOut", f"nprof/{pool.name}", "--timeout=90s")
    assert pool.images() == ["one"] * 2
    status = pool.status()
    assert [status.get(count, 0) for count in ("nodes", "updated", "waiting", "failed")] == [2, 2, 0, 0]

    site.lab.kubectl("wait", "--for=condition=NodesmithApplied", *(f"node/{node.name}" for node in nodes))
    site.lab.kubectl("rollout", "status", f"--namespace={NAMESPACE}", f"daemonset/nodesmith-{pool.name}")
    site.catch_up()
    for node in nodes:
        assert annotation(site.node(node), "nodesmith.dev/revisions") == f"{pool.name}={status['revision']}"
        assert condition(site.node(node), "Ready")["status"] == "True"
        site.wait_for("the Event", lambda node=node: "Applied" in site.events(node.name))
    done = f'nodesmith_pool_done_nodes{{pool="{pool.name}"}} 2'
    site.wait_for("the pool's metrics", lambda: done in site.controller.metrics().splitlines())


def test_status_follows_a_rollout_and_works_as_a_kubectl_plugin(site, pool, tmp_path, monkeypatch):
    pool.add_nodes(2)
    pool.create()
    pool.command("status", "--watch", "--timeout=90s")
    assert pool.images() == ["one"] * 2

    (tmp_path / "kubectl-nodesmith").symlink_to(NODESMITH)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for words in (["status"], ["pool", "status", pool.name]):
        printed = site.lab.kubectl("nodesmith", *words).stdout
        assert pool.name in printed
        assert "RolledOut" in printed


def test_status_names_a_dead_node_that_holds_up_the_daemon_set(site, pool):
    pool.roll_out(2, rollout={"maxUnavailable": 1})
    dead = pool.nodes[0]
    site.kubelets.power_cut(dead)
    pool.change_to("two")
    site.wait_for("the node to be called stuck", lambda: pool.standings()[dead.name]["outcome"] == "Stuck")
    assert dead.name in pool.command("status")

    site.kubelets.remove_node(dead)
    pool.wait_rolled_out(1)
    assert pool.images() == ["two"]


def test_of_two_controllers_one_leads_and_the_other_takes_over(site, pool):
    def leader():
        lease = site.api.get(f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/nodesmith-controller")
        return lease["spec"]["holderIdentity"]

    site.catch_up()
    first, second = site.controller, Controller(site.lab, NODESMITH, NAMESPACE)
    holder = leader()
    try:
        site.wait_for("the second controller", second.metrics)
        pool.roll_out(1)
        site.wait_for("the leader's metrics", lambda: pool.name in first.metrics())
        assert (leader(), pool.name in second.metrics()) == (holder, False)
        assert "nodesmith_controller_leader 1" in first.metrics().splitlines()
        assert "nodesmith_controller_leader 0" in second.metrics().splitlines()
    finally:
        first.process.kill()
        site.controller = second
    pool.change_to("two")
    pool.wait_rolled_out(1)
    assert pool.images() == ["two"]
    assert leader() != holder

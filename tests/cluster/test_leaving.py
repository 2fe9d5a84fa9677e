"""`deletionPolicy`: a node leaves its pool, or the profile is deleted."""

from pools import NAMESPACE, annotation, most_at_once, report_of, turns

from .simulated import ORIGINAL, file_on

CONTROLLER = f"system:serviceaccount:{NAMESPACE}:nodesmith-controller"


def is_forgotten(site, pool, node):
    """Neither an agent nor a mark of the pool is left on it."""
    stored = site.node(node)
    return not (
        report_of(stored, pool.name)
        or annotation(stored, "nodesmith.dev/profiles")
        or f"revert.nodesmith.dev/{pool.name}" in stored["metadata"]["labels"]
        or node.name in [pod["spec"].get("nodeName") for pod in pool.objects("pods")]
    )


def test_under_revert_a_node_that_leaves_gets_its_own_files_back_in_a_turn(site, pool, recording):
    pool.roll_out(2, deletionPolicy="Revert")
    leaver = pool.nodes[0]
    site.move(leaver, None)
    site.wait_for("the node to be forgotten", lambda: is_forgotten(site, pool, leaver))
    assert (file_on(leaver).read_text(), pool.images()) == (ORIGINAL, ["one", "original"])
    assert turns(recording, pool.name)[2:] == [leaver.name]
    pool.wait_rolled_out(1)


def test_under_revert_a_deleted_profile_stays_until_each_node_is_rid_of_it(site, pool, recording):
    pool.roll_out(3, deletionPolicy="Revert", rollout={"maxUnavailable": 1})
    site.api.delete(pool.path)
    site.wait_for("the profile to go", lambda: not pool.exists())
    assert [file_on(node).read_text() for node in pool.nodes] == [ORIGINAL] * 3
    assert most_at_once(recording, pool.name) == 1
    site.wait_for("its objects to go", lambda: not pool.objects("daemonsets") and not pool.objects("secrets"))


def test_by_default_nodes_keep_what_they_have(site, pool):
    pool.roll_out(2)
    leaver, other = pool.nodes
    site.move(leaver, None)
    site.wait_for("the first node to be forgotten", lambda: is_forgotten(site, pool, leaver))
    site.api.delete(pool.path)
    site.wait_for("the second node to be forgotten", lambda: is_forgotten(site, pool, other))
    assert pool.images() == ["one"] * 2


def test_under_revert_a_deleted_profile_goes_only_after_its_marks_on_the_nodes(site, pool):
    """An uninstall stops the controller as soon as the profile has gone."""
    pool.roll_out(2, deletionPolicy="Revert")
    site.api.delete(pool.path)
    site.wait_for("the profile to go", lambda: not pool.exists())
    site.catch_up()
    paths = [write.path.partition("?")[0].removesuffix("/status") for write in site.lab.writes(CONTROLLER)]
    release = max(at for at, path in enumerate(paths) if path == pool.path)
    assert [node.name for node in pool.nodes if f"/api/v1/nodes/{node.name}" in paths[release:]] == []
    # Kubernetes deletes the agents' pods in its own time.
    site.wait_for("the nodes to be forgotten", lambda: all(is_forgotten(site, pool, node) for node in pool.nodes))

"""What a revision must pass on its canaries, and what becomes of them if it does not."""

import json

import pytest

from documents import config_map, profile
from nodelab.web import WebServer
from pools import INPUTS, NAMESPACE, Pool, as_input, condition, turn_of, turns

from .simulated import ORIGINAL, file_on

SMOKE = {"image": "registry.example.com/busybox:1", "command": ["true"]}


def wait_taken_back(pool):
    return pool.wait_until("taken back", lambda status: status["message"].startswith("The revision is taken back"))


def test_a_revision_whose_smoke_pod_fails_reaches_only_the_canary_and_is_taken_back(site, pool, recording):
    pool.roll_out(3, rollout={"smoke": SMOKE})
    [canary] = pool.status()["canaries"]
    for node in pool.nodes:
        node.task_state = {"terminated": {"exitCode": 3, "message": "no network"}}
    pool.change_to("two")
    halt = wait_taken_back(pool)["halted"]
    assert (halt["node"], halt["reason"], pool.images()) == (canary, "SmokeFailed", ["one"] * 3)
    assert "exit status 3: no network" in halt["message"]
    assert turns(recording, pool.name)[3:] == [canary] * 2
    assert len(site.api.get(f"/api/v1/namespaces/{NAMESPACE}/pods?labelSelector=nodesmith.dev/smoke")["items"]) == 1
    stored = site.api.get(pool.path)
    assert [condition(stored, kind)["status"] for kind in ("Ready", "Reconciling", "Stalled")] == [
        "False",
        "False",
        "True",
    ]

    for node in pool.nodes:
        node.task_state = {"terminated": {"exitCode": 0}}
    pool.command("retry")
    pool.wait_rolled_out(3)
    assert (pool.images(), turns(recording, pool.name)[5]) == (["two"] * 3, canary)


@pytest.mark.parametrize("status", ["False", "Unknown"])
def test_by_default_a_first_revision_whose_canary_goes_down_is_taken_off_it(site, pool, status):
    pool.add_nodes(2)
    pool.create(rollout={"soak": None})
    [name] = pool.wait_for_phase("Soaking")["canaries"]
    site.kubelets.set_ready(pool.named(name), status)
    assert wait_taken_back(pool)["halted"]["reason"] == "NodeNotReady"
    assert [file_on(node).read_text() for node in pool.nodes] == [ORIGINAL] * 2
    # It is still in the pool, so its history stays.
    history = json.loads(file_on(pool.named(name), "/var/lib/nodesmith/ledger.json").read_text())["history"]
    assert [one["action"] for one in history] == ["apply", "remove"]


def test_a_gate_on_an_object_holds_turns_back_and_fails_the_soak(site, pool):
    def set_health(value):
        site.lab.apply(as_input(config_map(f"{pool.name}-ceph", {"a.b": value})))

    target = {"apiVersion": "v1", "kind": "ConfigMap", "namespace": INPUTS, "name": f"{pool.name}-ceph"}
    gate = {"name": "ceph", "object": {**target, "namespace": "default"}, "path": r".data.a\.b", "equals": "OK"}
    pool.add_nodes(2)
    pool.create(rollout={"soak": "1h", "gates": [gate]})
    assert "needs a role" in pool.wait_for_phase("Gated")["message"]
    set_health("WARN")
    pool.patch(rollout={"gates": [{**gate, "object": target}]})
    pool.wait_until("closed", lambda status: "is WARN, not OK" in status["message"])
    assert pool.images() == ["original"] * 2

    set_health("OK")
    pool.wait_until("soaking", lambda status: status["trial"]["soaking"])
    set_health("ERR")
    assert wait_taken_back(pool)["halted"]["reason"] == "GateClosed"
    assert pool.images() == ["original"] * 2


def test_a_gate_on_a_query_holds_while_it_gives_no_series(site, pool, tmp_path):
    server = WebServer(tmp_path, site.lab.network, 9090)
    (server.root / "api/v1").mkdir(parents=True)

    def answer(*series):
        data = {"resultType": "vector", "result": [{"metric": one, "value": [0, "1"]} for one in series]}
        server.publish("api/v1/query", json.dumps({"status": "success", "data": data}).encode())

    pool.add_node()
    url = server.url.replace("://", "://me:hunter2@")
    pool.create(rollout={"gates": [{"name": "errors", "prometheus": {"url": url, "query": 'up{a="b"} == 0'}}]})
    assert "cannot be asked" in pool.wait_for_phase("Gated")["message"]
    assert "hunter2" not in json.dumps(pool.status()) + site.controller.process.output()
    answer({"job": "web"})
    server.start()
    try:
        pool.wait_until("closed", lambda status: '1 series, such as {"job":"web"}' in status["message"])
        assert pool.images() == ["original"]
        answer()
        pool.wait_rolled_out(1)
    finally:
        server.stop()
    assert "query=up%7Ba%3D%22b%22%7D%20%3D%3D%200" in (tmp_path / "web.log").read_text()


def test_a_renamed_profile_that_fails_does_not_strip_its_canary(site, pool):
    [node] = pool.add_nodes(1)
    [_, document] = pool.create()
    pool.wait_rolled_out(1)
    site.api.delete(pool.path)
    renamed = Pool(site, f"{pool.name}-new")
    spec = {**document["spec"], "files": [{"path": "/etc/a", "content": "a"}], "rollout": {"smoke": SMOKE}}
    node.task_state = {"terminated": {"exitCode": 1}}
    site.lab.apply(profile(renamed.name, **spec))
    try:
        assert renamed.wait_for_phase("Halted")["message"].startswith("The revision stays on 1 node")
        site.catch_up()
        assert (pool.images(), turn_of(site.node(node))) == (["one"], {})
    finally:
        site.api.delete(renamed.path)


def test_a_gates_path_picks_an_item_of_a_list(site, pool):
    pool.add_node()
    other = pool.add_node(member=False)
    site.kubelets.set_ready(other, "False")
    gate = {"name": "a", "object": {"apiVersion": "v1", "kind": "Node", "name": other.name}, "equals": "True"}
    pool.create(rollout={"gates": [{**gate, "path": ".status.conditions[7].status"}]})
    assert "no single value" in pool.wait_for_phase("Gated")["message"]
    pool.patch(rollout={"gates": [{**gate, "path": '{.status.conditions[?(@.type=="Ready")].status}'}]})
    pool.wait_until("closed", lambda status: "is False, not True" in status["message"])
    site.kubelets.set_ready(other, "True")
    pool.wait_rolled_out(1)

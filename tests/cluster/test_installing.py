"""Installing and uninstalling, on a control plane of their own."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from documents import config_map, profile, text_of
from nodelab.cluster import API_SERVER
from nodelab.commands import run
from nodelab.network import API_SERVICE_ADDRESS
from pools import NAMESPACE, NODESMITH, POOL_LABEL, PROFILES, Pool
from resource_sets import apply_key_by_key, payload_of

from .hooks import PODS, run_hook
from .simulated import file_on

DAEMON_SETS = f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets"
MARK = "/etc/mark"
VOID = "10.77.200.1"


@pytest.fixture(scope="module")
def lab(lab):
    lab.network.configure(f"neighbour add {VOID} lladdr 52:54:00:77:ff:ff dev bridge0")
    return lab


def spec_of(pool, **more):
    return {
        "nodeSelector": {POOL_LABEL: pool},
        "files": [{"path": MARK, "content": pool}],
        "rollout": {"soak": "0s"},
        **more,
    }


def test_a_resource_set_rolls_out_to_a_node_that_is_not_ready(lab, kubelets, operator, start_controller, tmp_path):
    taints = ["node.cloudprovider.kubernetes.io/uninitialized", "node.cluster.x-k8s.io/uninitialized"]
    node = kubelets.add_node("bare", labels={POOL_LABEL: "set"}, taints=taints)
    no_cni = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    operator.api.patch("/api/v1/nodes/bare/status", no_cni, "strategic-merge")
    # Past a megabyte, and full of what JSON spells at length.
    chart = [config_map(f"c{index}", {"text": 'a < "b"\n' * 10_000}) for index in range(12)]
    (tmp_path / "cni.yaml").write_text(text_of(chart))
    (tmp_path / "pool.yaml").write_text(text_of([profile("set", **spec_of("set"))]))
    flags = ["-f", tmp_path / "pool.yaml", "--include", tmp_path / "cni.yaml", "--image", "localhost/nodesmith:dev"]
    printed = operator.run("manifests", "--cluster-resource-set", "a=b", *flags)

    # The management cluster takes the resources, with the annotations of a client-side apply.
    lab.kubectl("apply", "--dry-run=server", "--filename=-", input=printed[: printed.rindex("\n---\n")])
    apply_key_by_key(lab, printed)
    start_controller()

    Pool(operator, "set").wait_rolled_out(1)
    assert file_on(node, MARK).read_text() == "set"
    scheduled = f"{PODS}?labelSelector=app.kubernetes.io/component=controller&fieldSelector=spec.nodeName=bare"
    operator.wait_for("the controller's pod to be scheduled", lambda: operator.api.get(scheduled)["items"])

    kubelets.remove_node(node)
    own = [text for key, text in payload_of(printed).items() if not key.startswith(("01", "02"))]
    lab.kubectl("delete", "--wait=false", "--filename=-", input="".join(own))


@pytest.mark.parametrize(
    ("usual", "noted", "complaint"),
    [
        # Nothing listens there; packets vanish there; and the certificate is not for that address.
        (f"https://{API_SERVICE_ADDRESS}:1", {"server": API_SERVER}, None),
        (f"https://{VOID}", {"server": API_SERVER}, None),
        ("https://127.0.0.1", {"server": API_SERVER}, None),
        ("https://127.0.0.1:1", {"server": "https://localhost", "tlsServerName": "kubernetes.default.svc"}, None),
        ("https://127.0.0.1:1", {"server": "https://localhost"}, "and at https://localhost: SSL"),
        ("https://127.0.0.1:1", {"server": API_SERVER.replace("https", "http")}, "https://127.0.0.1:1"),
    ],
)
def test_the_kubelets_address_serves_where_the_usual_one_does_not(lab, operator, tmp_path, usual, noted, complaint):
    (tmp_path / "kubeconfig").write_text(lab.kubeconfig.read_text().replace(API_SERVER, usual))
    (tmp_path / "address").write_text(json.dumps(noted))
    words = ["chart-hook", "pre-delete", "--release=none", "-n", NAMESPACE, "--timeout=1ms"]
    words += ["--kubeconfig", tmp_path / "kubeconfig", "--fallback-address", tmp_path / "address"]
    result = run(lab.network.inside([NODESMITH, *words]), check=False, env=lab.environment())
    assert result.returncode == (1 if complaint else 0), result.stderr
    assert (complaint or "") in result.stderr


def test_helm_uninstall_reverts_its_pools_and_leaves_nothing_stuck(lab, kubelets, operator, start_controller):
    nodes = {name: kubelets.add_node(name, labels={POOL_LABEL: name}) for name in ("reverts", "retains", "foreign")}
    for node in nodes.values():
        node.task_state = {"running": {}}
    operator.install(pools={"reverts": spec_of("reverts", deletionPolicy="Revert"), "retains": spec_of("retains")})
    lab.apply(profile("foreign", **spec_of("foreign", deletionPolicy="Revert")))
    start_controller()
    for name in nodes:
        Pool(operator, name).wait_rolled_out(1)

    def uninstall():
        return lab.helm("uninstall", "nodesmith", f"--namespace={NAMESPACE}", "--timeout=90s", check=False)

    with ThreadPoolExecutor(1) as helm:
        # A pool that cannot be reverted stops the uninstall while the controller is still there.
        Pool(operator, "reverts").command("pause")
        attempt = helm.submit(uninstall)
        assert "reverts is not reverted yet" in run_hook(operator, "pre-delete", "2s").stderr
        assert attempt.result().returncode != 0
        lab.get(f"--namespace={NAMESPACE}", "deployment/nodesmith-controller")

        attempt = helm.submit(uninstall)
        Pool(operator, "reverts").command("resume")
        assert run_hook(operator, "pre-delete").returncode == 0
        operator.wait_for("the last hook", lambda: lab.get(f"--namespace={NAMESPACE}", "job/nodesmith-post-delete"))
        # The controller would have deleted it, since no runtime asks for it.
        task = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}
        operator.api.create(PODS, {"metadata": {"name": "smoke", "labels": {"nodesmith.dev/smoke": "a"}}, "spec": task})
        assert "delete smoke" in run_hook(operator, "post-delete").stdout
        assert attempt.result().returncode == 0, attempt.result().stderr

    assert [name for name, node in nodes.items() if file_on(node, MARK).exists()] == ["retains", "foreign"]
    assert operator.api.get(DAEMON_SETS)["items"] == []
    operator.wait_for("all pods to go", lambda: not operator.api.get(PODS)["items"])
    [foreign] = operator.api.get(PROFILES)["items"]
    assert (foreign["metadata"]["name"], foreign["metadata"].get("finalizers")) == ("foreign", None)
    ours = "--selector=app.kubernetes.io/part-of=nodesmith"
    assert lab.get("--all-namespaces", ours, "clusterroles,clusterrolebindings,roles,serviceaccounts")["items"] == []
    secrets = lab.get(f"--namespace={NAMESPACE}", ours, "secrets")["items"]
    assert [one["metadata"]["labels"]["nodesmith.dev/profile"] for one in secrets] == ["foreign"]

"""What the chart renders. These need helm, and no cluster."""

import json

import pytest

from documents import config_map, profile, text_of
from nodelab import programs
from nodelab.commands import run
from pools import CHART, NODESMITH
from resource_sets import load_all, objects_of

HELMS_LABELS = ("app.kubernetes.io/instance", "app.kubernetes.io/managed-by")


def render(values, *flags):
    argv = [programs.helm(), "template", "nodesmith", CHART, "--kube-version=1.34.0", "--values=-", *flags]
    return run(argv, input=json.dumps(values), check=False)


def rendered(values, *flags):
    result = render(values, *flags)
    assert result.returncode == 0, result.stderr
    return load_all(result.stdout)


def pods(values):
    return [one["spec"]["template"]["spec"] for one in rendered(values) if one["kind"] in ("Deployment", "Job")]


def comparable(objects):
    for one in objects:
        for metadata in (one["metadata"], one.get("spec", {}).get("template", {}).get("metadata", {})):
            for label in HELMS_LABELS:
                metadata.get("labels", {}).pop(label, None)
    return {
        (one["kind"], one["metadata"].get("namespace"), one["metadata"]["name"]): one
        for one in objects
        if one["kind"] not in ("Namespace", "ConfigMap", "NodeProfile")
    }


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ({}, []),
        ({"apiServer": "https://api.example.com"}, ["--api-server", "https://api.example.com"]),
        (
            {"image": {"pullPolicy": "Never", "pullSecrets": [{"name": "a"}]}, "agent": {"args": ["$(A)"]}},
            ["--agent-settings", '{"imagePullPolicy": "Never", "imagePullSecrets": [{"name": "a"}], "args": ["$(A)"]}'],
        ),
    ],
)
def test_a_cluster_resource_set_installs_what_the_chart_does(values, flags):
    scripts = [{"name": name, "configMapRef": {"namespace": name, "name": "s"}} for name in ("one", "two")]
    documents = [profile(scripts=scripts), *(config_map("s", {"a.sh": "true"}, name) for name in ("one", "two"))]
    argv = [
        NODESMITH,
        "manifests",
        "--cluster-resource-set=a",
        "-f",
        "-",
        "--image=localhost/nodesmith:dev",
        "-n",
        "ops",
    ]
    printed = run([*argv, *flags], input=text_of(documents)).stdout
    chart = rendered({"inputNamespaces": ["one", "two"], **values}, "--namespace=ops", "--include-crds", "--no-hooks")
    assert comparable(objects_of(printed)) == comparable(chart), "installation.cpp must follow the chart's templates"


@pytest.mark.parametrize(
    ("values", "word"),
    [
        ({"imgae": {}}, "imgae"),
        ({"image": {"pullPolicy": "Sometimes"}}, "pullPolicy"),
        ({"image": {"tag": 1.10}}, "tag"),
        ({"image": {"registry": "https://mirror.example.com"}}, "registry"),
        ({"image": {"pullSecrets": ["login"]}}, "pullSecrets"),
        ({"inputNamespaces": ["Not_One"]}, "inputNamespaces"),
        ({"apiServer": "ftp://api.example.com"}, "apiServer"),
        ({"crds": {"bke": "no"}}, "bke"),
        ({"controller": {"metricsPort": 70000}}, "metricsPort"),
        ({"controller": {"replica": 2}}, "replica"),
        ({"controller": {"resources": {"limits": {"memory": "1GB"}}}}, "memory"),
        ({"agent": {"args": ["--settle", 5]}}, "args"),
        ({"agent": {"resources": {"limit": {}}}}, "limit"),
        ({"pools": {"Big_Pool": {}}}, "Big_Pool"),
        ({"pools": {"arm": "yes"}}, "arm"),
        ({"uninstall": {"timeout": "soon"}}, "timeout"),
        ({"gpuPolicy": {"action": "Refuse"}}, "action"),
        ({"dashboard": {"labels": {"grafana_dashboard": 1}}}, "grafana_dashboard"),
    ],
)
def test_bad_values_are_refused(values, word):
    result = render(values)
    assert result.returncode != 0
    assert "schema" in result.stderr
    assert word in result.stderr


def test_a_null_takes_a_default_or_a_pool_out():
    values = {"inputNamespaces": None, "controller": {"nodeSelector": None}, "pools": {"a": None, "b": {}}}
    assert [one["metadata"]["name"] for one in rendered(values) if one["kind"] == "NodeProfile"] == ["b"]


@pytest.mark.parametrize(
    ("values", "repository", "wanted"),
    [
        ({}, "registry.example.com/ops/nodesmith", "mirror.example.com:5000/all/ops/nodesmith"),
        ({}, "localhost/nodesmith", "mirror.example.com:5000/all/nodesmith"),
        ({}, "ops/nodesmith", "mirror.example.com:5000/all/ops/nodesmith"),
        ({"registry": "own.example.com"}, "host:5000/nodesmith", "own.example.com/nodesmith"),
    ],
)
def test_a_registry_takes_the_place_of_the_images_own_everywhere(values, repository, wanted):
    image = {"repository": repository, "tag": "1", **values}
    controller, *hooks = pods({"image": image, "global": {"imageRegistry": "mirror.example.com:5000/all/"}})
    images = [one["image"] for pod in (controller, *hooks) for one in pod["initContainers"] + pod["containers"]]
    arguments = controller["containers"][0]["args"]
    assert {*images, arguments[arguments.index("--image") + 1]} == {f"{wanted}:1"}


def resources_of_pods(given):
    """Those of the controller's and the hooks' containers, and those of an agent."""
    all_pods = pods({"controller": {"resources": given}, "agent": {"resources": given}})
    words = all_pods[0]["containers"][0]["args"]
    settings = words[words.index("--agent-settings") + 1]
    argv = [NODESMITH, "manifests", "-f", "-", "--image=a", "--agent-settings", settings]
    [agents] = [one for one in load_all(run(argv, input=text_of([profile()])).stdout) if one["kind"] == "DaemonSet"]
    return (
        [one["resources"] for pod in all_pods for one in pod["initContainers"] + pod["containers"]],
        agents["spec"]["template"]["spec"]["containers"][0]["resources"],
    )


@pytest.mark.parametrize(
    ("given", "requests", "limits"),
    [
        ({}, {}, {"memory": "512Mi"}),
        ({"requests": {"cpu": "1"}}, {"cpu": "1"}, {"memory": "512Mi"}),
        ({"limits": {"cpu": 2}}, {}, {"cpu": 2, "memory": "512Mi"}),
        ({"limits": {"memory": "1Gi"}}, {}, {"memory": "1Gi"}),
        ({"limits": {"memory": None}}, {}, {}),
        ({"requests": {"memory": "530M"}}, {"memory": "530M"}, {"memory": "512Mi"}),
        ({"requests": {"memory": "0.6Gi"}}, {"memory": "0.6Gi"}, {"memory": "0.6Gi"}),
        ({"requests": {"memory": "1e9"}}, {"memory": "1e9"}, {"memory": "1e9"}),
        ({"requests": {"memory": 2**30}}, {"memory": 2**30}, {"memory": 2**30}),
        (
            {"limits": {"memory": "24Mi", "cpu": 0.005}},
            {"memory": "24Mi", "cpu": 0.005},
            {"memory": "24Mi", "cpu": 0.005},
        ),
    ],
)
def test_one_amount_keeps_the_other_defaults_as_far_as_the_pod_stays_valid(given, requests, limits):
    others, agent = resources_of_pods(given)
    for resources, memory in [(agent, "32Mi"), *((one, "64Mi") for one in others)]:
        assert resources == {"requests": {"cpu": "10m", "memory": memory, **requests}, "limits": limits}


def test_a_key_is_removed_through_values_that_are_laid_over_others(tmp_path):
    delete = {"$patch": "delete"}
    earlier = {"maxPods": 50, "systemReserved": {"cpu": "1"}, "evictionHard": {"memory.available": "1Mi"}}
    later = {"maxPods": delete, "systemReserved": delete, "evictionHard": {"nodefs.available": delete}}
    (tmp_path / "later.json").write_text(json.dumps({"pools": {"a": {"kubelet": {"patch": later}}}}))
    objects = rendered({"pools": {"a": {"kubelet": {"patch": earlier}}}}, f"--values={tmp_path / 'later.json'}")

    root = tmp_path / "node"
    config = root / "var/lib/kubelet/config.yaml"
    unit = root / "etc/systemd/system/kubelet.service"
    head = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    theirs = {"maxPods": 9, "systemReserved": {"memory": "1Gi"}, "evictionHard": {"nodefs.available": "5%"}}
    for path, text in [
        (config, json.dumps({**head, **theirs})),
        (unit, "[Service]\nExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml\n"),
    ]:
        path.parent.mkdir(parents=True)
        path.write_text(text)
    profiles = [one for one in objects if one["kind"] == "NodeProfile"]
    run([NODESMITH, "apply", "--root", root, "-f", "-"], input=text_of(profiles))
    assert json.loads(config.read_text()) == {**head, "evictionHard": {"memory.available": "1Mi"}}


@pytest.mark.parametrize("home", ["nodesmith", "bke-system"])
def test_without_a_cluster_to_look_at_no_input_namespace_is_claimed_and_none_can_be_pruned(home):
    namespaces = [one["metadata"] for one in rendered({}, f"--namespace={home}") if one["kind"] == "Namespace"]
    assert "bke-system" not in [one["name"] for one in namespaces]
    for one in namespaces:
        assert one["annotations"]["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false"


def test_each_hook_brings_its_own_account_and_rights():
    hooks = {}
    for one in rendered({}):
        if event := one["metadata"].get("annotations", {}).get("helm.sh/hook"):
            hooks.setdefault(event, {})[one["kind"]] = one
    assert sorted(hooks) == ["post-delete", "pre-delete"]
    for objects in hooks.values():
        account = objects["Job"]["spec"]["template"]["spec"]["serviceAccountName"]
        assert account == objects["ServiceAccount"]["metadata"]["name"]
        for binding in (one for kind, one in objects.items() if kind.endswith("Binding")):
            assert binding["subjects"][0]["name"] == account
            assert binding["roleRef"]["name"] == objects[binding["roleRef"]["kind"]]["metadata"]["name"]
    rights = {name: rule["verbs"] for rule in hooks["post-delete"]["Role"]["rules"] for name in rule["resources"]}
    cleared = ["pods", "daemonsets", "secrets", "serviceaccounts", "roles", "rolebindings"]
    assert rights == {name: ["list", "delete"] for name in cleared} | {"leases": ["delete"]}


@pytest.mark.parametrize(
    ("values", "namespace", "label"),
    [
        ({}, "ops", "grafana_dashboard"),
        ({"namespace": "grafana", "labels": {"grafana_dashboard": None, "board": "1"}}, "grafana", "board"),
    ],
)
def test_the_dashboard_comes_on_request_as_a_config_map_for_grafanas_sidecar(values, namespace, label):
    def dashboards(given):
        objects = rendered({"dashboard": given}, "--namespace=ops")
        return [one for one in objects if one["metadata"]["name"] == "nodesmith-dashboard"]

    assert dashboards(values) == dashboards(None) == []
    [made] = dashboards({"enabled": True, "annotations": {"grafana_folder": "Nodes"}, **values})
    assert made["data"] == {"nodesmith.json": (CHART / "dashboard.json").read_text()}
    metadata = made["metadata"]
    assert (metadata["namespace"], metadata["annotations"]) == (namespace, {"grafana_folder": "Nodes"})
    assert {name: value for name, value in metadata["labels"].items() if "/" not in name} == {label: "1"}


def test_no_pod_mounts_the_node_if_it_is_not_to_read_the_kubelets_address():
    assert not any("volumes" in pod for pod in pods({"controller": {"readKubeletAddress": False}}))


def test_the_controller_may_get_the_objects_of_the_pools_gates_but_no_secret():
    def gate(version, kind):
        return {"name": "a", "object": {"apiVersion": version, "kind": kind, "name": "it"}}

    gates = [gate("ceph.rook.io/v1", "CephCluster"), gate("v1", "Secret"), {"name": "b", "prometheus": {}}]
    objects = rendered({"pools": {"a": {"rollout": {"gates": gates}}, "b": {}}})
    [rule] = next(one["rules"] for one in objects if one["metadata"]["name"] == "nodesmith-controller-gates")
    assert (rule["apiGroups"], rule["resourceNames"], rule["verbs"]) == (["ceph.rook.io"], ["it"], ["get"])
    assert "cephclusters" in rule["resources"]

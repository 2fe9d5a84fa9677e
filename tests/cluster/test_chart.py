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


def test_a_large_request_does_not_meet_the_default_limit():
    controller, *_ = pods({"controller": {"resources": {"requests": {"memory": "1Gi"}}}})
    assert controller["containers"][0]["resources"] == {"requests": {"cpu": "10m", "memory": "1Gi"}}


def test_no_pod_mounts_the_node_if_it_is_not_to_read_the_kubelets_address():
    assert not any("volumes" in pod for pod in pods({"controller": {"readKubeletAddress": False}}))

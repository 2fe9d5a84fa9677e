"""What needs no cluster: `manifests`, and the usage of the commands that do need one."""

import base64
import json

import pytest
import yaml
from folder_node import PROGRAMS, nodesmith

from documents import cct, profile, text_of

IMAGE = "registry.example/nodesmith:1"
AGENT = ["agent", "--root", "absent"]


def manifests(*documents, flags=(), expect=0):
    return nodesmith("manifests", "-f", "-", "--image", IMAGE, *flags, input=text_of(documents), expect=expect)


def objects(*documents, flags=()):
    return list(yaml.safe_load_all(manifests(*documents, flags=flags).stdout))


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["manifests"], "or --crds"),
        (["manifests", "-f", "x"], "--image is required"),
        (["manifests", "-f", "x", "--crds"], "excludes"),
        (["manifests", "--crds", "-o", "text"], "yaml, json"),
        (["manifests", "-f", "x", "--image", IMAGE, "--agent-settings", "[]"], "a JSON object"),
        (["manifests", "-f", "x", "--image", IMAGE, "--agent-settings", '{"colour": 1}'], "Usage"),
        (["controller"], "--image is required"),
        (["controller", "--image", IMAGE, "--input-namespace", "a/b"], "not a Kubernetes name"),
        (["pool"], "One of status"),
        (["pool", "stauts"], 'did you mean "status"'),
        (["pool", "pause"], "NAME is required"),
        (["pool", "undo", "a/b"], "not a Kubernetes name"),
        (["pool", "status", "--timeout", "1m"], "requires --watch"),
        (AGENT, "--filename is required"),
        ([*AGENT, "-f", "x", "--pool", "p"], "requires --node"),
        ([*AGENT, "-f", "x", "--node", "n"], "requires --pool"),
        ([*AGENT, "--revert"], "requires --pool"),
        ([*AGENT, "-f", "x", "--revert", "--pool", "p", "--node", "n"], "excludes"),
    ],
)
def test_bad_usage_exits_with_2(words, complaint, tmp_path):
    assert complaint in nodesmith(*words, env={"KUBECONFIG": str(tmp_path / "absent")}, expect=2).stderr


@pytest.mark.parametrize("words", [["status"], ["pool", "status"], ["pause", "p"], ["--context", "c", "retry", "p"]])
def test_as_a_kubectl_plugin_the_word_pool_is_optional(words, tmp_path):
    plugin = tmp_path / "kubectl-nodesmith"
    plugin.symlink_to(PROGRAMS / "nodesmith")
    assert "NoCluster" in nodesmith(*words, "--kubeconfig", tmp_path / "absent", program=plugin, expect=1).stderr


def test_a_profile_becomes_a_secret_and_a_daemon_set_that_mounts_it():
    secret, daemon_set = objects(profile(nodeSelector={"pool": "arm"}), flags=["--namespace", "ops"])
    assert (secret["kind"], secret["immutable"], daemon_set["kind"]) == ("Secret", True, "DaemonSet")
    assert secret["metadata"]["namespace"] == daemon_set["metadata"]["namespace"] == "ops"
    pod = daemon_set["spec"]["template"]["spec"]
    assert pod["containers"][0]["image"] == IMAGE
    assert secret["metadata"]["name"] in json.dumps(pod["volumes"])


def test_the_secret_holds_the_revision_that_names_it():
    secret, _ = objects(profile(nodeSelector={"pool": "arm"}))
    text = base64.b64decode(secret["data"]["documents.yaml"]).decode()
    (owner,) = json.loads(nodesmith("validate", "-f", "-", "-o", "json", input=text).stdout)["owners"]
    assert secret["metadata"]["name"] == f"nodesmith-p-{owner['revision']}"


def test_json_is_a_list_of_the_same_objects():
    pools = [profile("a"), profile("b", deletionPolicy="Revert")]
    listed = json.loads(manifests(*pools, flags=["-o", "json"]).stdout)
    assert (listed["kind"], listed["items"]) == ("List", objects(*pools))
    daemon_sets = [one["metadata"]["name"] for one in listed["items"] if one["kind"] == "DaemonSet"]
    assert daemon_sets == ["nodesmith-a", "nodesmith-b", "nodesmith.revert-b"]


def test_a_warning_stays_out_of_the_manifests():
    result = manifests(profile(), {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}})
    assert "skipped a Service" in result.stderr
    assert "skipped" not in result.stdout


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        (profile(rollout={"revision": "abc"}), "pinned to revision abc"),
        (cct(main={"sandboxImage": "new.example/pause:2"}), "no NodeProfile references it"),
    ],
)
def test_what_is_no_pool_of_these_documents_is_refused(document, complaint):
    result = manifests(profile("a"), document, expect=2)
    assert complaint in result.stderr
    assert result.stdout == ""


def test_the_crds_need_no_documents():
    crds = yaml.safe_load_all(nodesmith("manifests", "--crds").stdout)
    assert {crd["spec"]["names"]["kind"] for crd in crds} == {"NodeProfile", "KubeletConfig", "ContainerdConfig"}

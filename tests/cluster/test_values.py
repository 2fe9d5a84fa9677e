"""Helm, the controller and `nodesmith pool` write to the same objects. Under Helm 4, each field has an owner."""

import json
import shutil

import pytest
import yaml

from nodelab.controller import Controller
from pools import CHART, NAMESPACE, NODESMITH, POOL_LABEL, Pool

from .simulated import file_on

MARK = "/etc/mark"
DEFINITION = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/nodeprofiles.nodesmith.dev"


def values_of(content, **rollout):
    spec = {"nodeSelector": {POOL_LABEL: "a"}, "files": [{"path": MARK, "content": content}]}
    return {"pools": {"a": {**spec, "deletionPolicy": "Revert", "rollout": {"soak": "0s", **rollout}}}}


def helm(lab, verb, *flags, values):
    lab.helm(verb, "nodesmith", CHART, f"--namespace={NAMESPACE}", "--values=-", *flags, input=json.dumps(values))


@pytest.fixture(scope="module")
def node(kubelets):
    return kubelets.add_node("a", labels={POOL_LABEL: "a"})


@pytest.fixture(scope="module")
def controller(lab, operator):
    operator.install(**values_of("first"))
    process = Controller(lab, NODESMITH, NAMESPACE).process
    yield process
    process.kill()
    print(process.output())


@pytest.fixture(scope="module")
def pool(operator, node, controller):
    made = Pool(operator, "a")
    made.wait_rolled_out(1)
    return made


def test_an_upgrade_rolls_out_and_keeps_what_the_controller_has_written(lab, operator, pool, node):
    helm(lab, "upgrade", "--wait", "--timeout=60s", values=values_of("second"))
    pool.wait_rolled_out(1)
    assert file_on(node, MARK).read_text() == "second"
    assert operator.api.get(pool.path)["metadata"]["finalizers"] == ["nodesmith.dev/revert"]
    assert [one["name"] for one in lab.get("clusterrolebinding/nodesmith-agent")["subjects"]] == ["nodesmith-agent-a"]


def test_a_pause_and_a_pin_outlast_an_upgrade(lab, pool, node):
    good = pool.status()["revision"]
    kept = file_on(node, MARK).read_text()
    pool.command("retry")
    pool.command("pause")
    helm(lab, "upgrade", values=values_of("paused", maxUnavailable=2))
    assert pool.wait_for_phase("Paused")["revision"] != good

    pool.command("undo")
    pool.command("resume")
    helm(lab, "upgrade", values=values_of("pinned"))
    assert pool.wait_rolled_out(1)["revision"] == good
    assert file_on(node, MARK).read_text() == kept

    pool.command("undo", "--to=latest")
    pool.wait_rolled_out(1)
    assert file_on(node, MARK).read_text() == "pinned"


def test_the_values_can_pause_a_pool_that_a_command_has_resumed(lab, pool, node):
    pool.command("pause")
    pool.command("resume")
    helm(lab, "upgrade", values=values_of("held", paused=True))
    pool.wait_for_phase("Paused")
    helm(lab, "upgrade", values=values_of("held"))
    pool.wait_rolled_out(1)
    assert file_on(node, MARK).read_text() == "held"


def test_a_rollback_of_the_release_rolls_the_pool_back(lab, pool, node):
    for content in ("good", "bad"):
        helm(lab, "upgrade", values=values_of(content))
        pool.wait_rolled_out(1)
    lab.helm("rollback", "nodesmith", f"--namespace={NAMESPACE}")
    pool.wait_rolled_out(1)
    assert file_on(node, MARK).read_text() == "good"


def test_another_release_installs_over_a_definition_that_the_controller_has_upgraded(
    lab, operator, controller, tmp_path
):
    def columns():
        return [one["name"] for one in operator.api.get(DEFINITION)["spec"]["versions"][0]["additionalPrinterColumns"]]

    present = columns()
    [version] = operator.api.get(DEFINITION)["spec"]["versions"]
    version["additionalPrinterColumns"].pop()
    operator.api.patch(DEFINITION, {"spec": {"versions": [version]}})
    controller.kill()
    lab.kubectl("delete", "leases", "--all", f"--namespace={NAMESPACE}")
    controller.start()
    operator.wait_for("the controller to upgrade the definition", lambda: columns() == present)
    lab.helm("uninstall", "nodesmith", f"--namespace={NAMESPACE}", "--no-hooks")

    crds = shutil.copytree(CHART, tmp_path / "chart") / "crds/nodesmith.yaml"
    definition = yaml.safe_load(crds.read_text())
    definition["spec"]["versions"][0]["additionalPrinterColumns"].pop()
    crds.write_text(json.dumps(definition))
    operator.install(tmp_path / "chart")
    lab.get(f"--namespace={NAMESPACE}", "deployment/nodesmith-controller")

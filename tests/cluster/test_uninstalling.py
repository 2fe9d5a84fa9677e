"""`helm uninstall` under Revert leaves nothing behind. tests/lab/test_uninstalling.py has the same on a real node."""

import os
from concurrent.futures import ThreadPoolExecutor

from documents import KUBELET_HEADER
from leftovers import (
    WRITTEN,
    assert_only_the_documented_objects_stay,
    cluster_objects,
    node_marks,
    reverting,
    wide_spec,
    wide_values,
)
from nodelab.controller import Controller
from pools import NAMESPACE, NODESMITH, POOL_LABEL, Pool

from .hooks import run_hook
from .simulated import CONFIG, ORIGINAL, closed_window, fault, file_on

FILES = {CONFIG: ORIGINAL, "/var/lib/kubelet/config.yaml": KUBELET_HEADER}


def tree(node):
    return {
        str(path.relative_to(node.root)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in node.root.rglob("*")
    }


def test_nothing_is_left_on_the_nodes_or_in_the_cluster(lab, kubelets, operator):
    """One node has its pool's revision, one waits for it, and one has undone it."""
    web_server = lab.add_web_server()
    nodes = {
        name: kubelets.add_node(name, labels={POOL_LABEL: name}, files=FILES) for name in ("wide", "waits", "fails")
    }
    nodes["fails"].environment = fault("EIO", match=" to app.conf")
    for node in nodes.values():
        node.task_state = {"running": {}}
    values = wide_values(web_server)
    values["pools"] |= {name: reverting(name, wide_spec(web_server)) for name in ("waits", "fails")}
    values["pools"]["waits"]["rollout"]["window"] = closed_window()

    def state():
        return {name: (tree(node), node_marks(operator.node(node))) for name, node in nodes.items()}

    operator.wait_for("the nodes to take pods", lambda: not any(operator.node(one)["spec"] for one in nodes.values()))
    before, objects = state(), cluster_objects(lab)
    operator.install(**values)
    controller = Controller(lab, NODESMITH, NAMESPACE).process
    try:
        for name, phase in {"wide": "RolledOut", "waits": "OutsideWindow", "fails": "Halted"}.items():
            Pool(operator, name).wait_for_phase(phase)
        assert "IoError" in file_on(nodes["fails"], "/var/lib/nodesmith/ledger.json").read_text()
        assert file_on(nodes["waits"], "/var/lib/nodesmith/cache").exists()
        assert [path for path in WRITTEN if not os.path.lexists(file_on(nodes["wide"], path))] == []

        with ThreadPoolExecutor(1) as helm:
            attempt = helm.submit(lab.helm, "uninstall", "nodesmith", f"--namespace={NAMESPACE}", "--timeout=90s")
            assert run_hook(operator, "pre-delete").returncode == 0
            # Helm deletes its Deployment next.
            controller.kill()
            assert run_hook(operator, "post-delete").returncode == 0
            attempt.result()
    finally:
        controller.kill()
        print(controller.output(), *map(kubelets.log, nodes.values()), sep="\n---\n")

    assert state() == before
    assert_only_the_documented_objects_stay(operator, objects)

"""The lab itself, so that a fault in it is not taken for one in nodesmith."""

from nodelab import BUSYBOX_IMAGE, Lab, Node


def test_a_pod_runs_and_kubectl_reaches_it(lab: Lab, node: Node) -> None:
    container = {"name": "main", "image": BUSYBOX_IMAGE, "command": ["sh", "-c", "hostname; exec sleep 600"]}
    spec = {"nodeName": node.name, "hostNetwork": True, "terminationGracePeriodSeconds": 1, "containers": [container]}
    lab.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "greeter"}, "spec": spec})
    try:
        assert lab.wait_for("the pod's log", lambda: lab.kubectl("logs", "greeter").stdout) == f"{node.hostname}\n"
        assert lab.kubectl("exec", "greeter", "--", "cat", "/image-name").stdout == BUSYBOX_IMAGE
    finally:
        lab.kubectl("delete", "pod", "greeter")


def test_a_node_is_registered_under_its_only_address(lab: Lab, node: Node) -> None:
    addresses = node.run("ip -4 -oneline address show scope global | awk '{print $4}' | cut -d/ -f1").stdout
    assert addresses == node.run("hostname -i").stdout == f"{node.ip}\n"
    assert lab.get("node", node.ip)["status"]["addresses"][0] == {"type": "InternalIP", "address": node.ip}

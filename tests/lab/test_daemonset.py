"""The main job: the pod built from the Dockerfile configures the node that it runs on."""

import json

import pytest
import yaml

import nodelab.image
from documents import EXAMPLES, OUTSIDE, cct, profile, secret, text_of
from driving import KUBELET_CONFIG, assert_healthy, reloads, starts
from nodelab import BUSYBOX_IMAGE


@pytest.fixture
def run_pod(lab, node):
    """Starts a pod that idles, and returns a function that gives its container's status."""

    def run(name, image):
        container = {"name": "main", "image": image}
        spec = {"nodeName": node.name, "hostNetwork": True, "containers": [container]}
        lab.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
        lab.kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=200s")
        return lambda: lab.get("pod", name)["status"]["containerStatuses"][0]

    yield run
    lab.kubectl("delete", "pods", "--all")


@pytest.mark.core
def test_a_kubelet_config_is_applied_under_a_running_workload_and_then_left_alone(lab, node, daemon_set, run_pod):
    sample = OUTSIDE / "samples/my-kubelet.yaml"
    workload = run_pod("workload", BUSYBOX_IMAGE)
    container = workload()["containerID"]
    containerd_before, kubelet_before = starts(node)

    daemon_set.install((sample if sample.exists() else EXAMPLES / "kubelet.yaml").read_text())
    daemon_set.wait_ready()

    assert_healthy(node)
    assert starts(node)[0] == containerd_before
    assert starts(node)[1] != kubelet_before
    assert yaml.safe_load(node.read(KUBELET_CONFIG))["address"] == node.ip
    running = json.loads(lab.kubectl("get", f"--raw=/api/v1/nodes/{node.name}/proxy/configz").stdout)
    assert running["kubeletconfig"]["address"] == node.ip
    command = node.run("cat /proc/$(systemctl show --value --property=MainPID kubelet)/cmdline").stdout.split("\0")
    assert command[-2] in (f"--hostname-override={node.ip}", f"--node-ip={node.ip}")
    # The drop-in's command ends in the same way, but starts with --kubeconfig.
    assert command[1].startswith(("--bootstrap-kubeconfig=", "--hostname-override=")), "the drop-in's command runs"
    assert (workload()["containerID"], workload()["restartCount"], workload()["ready"]) == (container, 0, True)

    entries = [json.loads(line) for line in node.run("journalctl -t nodesmith -o json").stdout.splitlines()]
    written = next(entry for entry in reversed(entries) if entry.get("NODESMITH_PATH") == KUBELET_CONFIG)
    assert written["NODESMITH_OWNER"].startswith("kubeletconfig/")
    for story in (daemon_set.log(), "\n".join(entry["MESSAGE"] for entry in entries)):
        for line in (f"update {KUBELET_CONFIG}", "10-kubeadm.conf", "restart kubelet.service", "Applied: "):
            assert line in story

    # Field case 10: neither a new pod nor a new image touches a node that matches.
    def traces():
        files = "/etc/systemd/system /opt/nodesmith /var/lib/nodesmith " + KUBELET_CONFIG
        return node.run(f"find {files} -printf '%p %i %C@\\n'").stdout, starts(node), reloads(node)

    converged = traces()
    assert converged[2] > 0
    daemon_set.kubectl("delete", "pods", "--all")
    daemon_set.wait_for_log("Unchanged")
    node.import_image(nodelab.image.build("localhost/nodesmith:next"))
    daemon_set.kubectl("set", "image", "daemonset/nodesmith", "agent=localhost/nodesmith:next")
    daemon_set.wait_ready()
    assert "Unchanged" in daemon_set.log()
    assert traces() == converged


def test_a_rollout_does_not_count_a_node_whose_kubelet_was_restarted_for_a_change_that_fails(lab, node, daemon_set):
    since = node.run("date +@%s").stdout.strip()
    check = {"command": ["sh", "-c", f"! grep maxPods {KUBELET_CONFIG}"]}
    daemon_set.install(profile(kubelet={"patch": {"maxPods": 77}}, healthChecks=[check]))
    seen = []

    def undone():
        seen.append(lab.get("--namespace=nodesmith", "daemonset/nodesmith")["status"].get("numberAvailable", 0))
        return "Undone" in node.run(f"journalctl -t nodesmith --since={since}").stdout

    lab.wait_for("the undo", undone, 300)
    assert "restart kubelet.service" in node.run(f"journalctl -t nodesmith --since={since}").stdout
    assert set(seen) == {0}


def test_a_pod_is_pulled_through_a_mirror_and_a_new_mirror_restarts_nothing(lab, node, daemon_set, registry, run_pod):
    other = lab.add_registry()
    node.write("/etc/lab/ca.crt", registry.ca_certificate)
    try:

        def documents(through, login):
            host = {"host": through.url, "tls": {"caFile": "/etc/lab/ca.crt"}, "auth": {"secretRef": {"name": login}}}
            return (
                profile(containerdConfigRef={"name": "c"}, drift="Repair"),
                cct(registry={"configs": {"images.example.com": {**host, "fallback": False}}}),
            )

        logins = [
            secret(name, username=one.username, password=one.password) for name, one in (("a", registry), ("b", other))
        ]
        lab.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "nodesmith"}})
        daemon_set.kubectl("create", "secret", "generic", "nodesmith", f"--from-literal=logins.yaml={text_of(logins)}")
        daemon_set.install(*documents(registry, "a"))
        daemon_set.wait_ready()

        registry.push("team/first")
        run_pod("first", "images.example.com/team/first")
        assert lab.kubectl("exec", "first", "--", "cat", "/image-name").stdout == "team/first:latest"
        assert any(ask.status == 200 and "ns=images.example.com" in ask.path for ask in registry.access_log())

        before = starts(node), reloads(node)
        daemon_set.edit(*documents(other, "b"))
        daemon_set.wait_for_log("Applied: ", 2)
        other.push("team/second")
        run_pod("second", "images.example.com/team/second")
        assert any(ask.status == 200 and "team/second" in ask.path for ask in other.access_log())

        hosts = "/etc/containerd/certs.d/images.example.com/hosts.toml"
        ours = node.read(hosts)
        node.run(f"rm -r {hosts}")
        daemon_set.wait_for_log("Applied: ", 3)
        assert node.read(hosts) == ours
        assert (starts(node), reloads(node)) == before

        assert node.run(f"stat --format=%a {hosts}").stdout == "600\n"
        credential = ours.split("Basic ")[1].split('"')[0]
        for story in (daemon_set.log(), node.run("journalctl -t nodesmith -o export").stdout):
            assert credential not in story
            assert other.password not in story
    finally:
        node.run("rm -r /etc/lab")

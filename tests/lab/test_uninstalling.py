"""Each way to uninstall leaves a real node, and the cluster, as they were before the install."""

import pytest

from documents import profile
from driving import DaemonSet, Shell, assert_healthy, configz
from leftovers import (
    MIRROR,
    SCRIPT_MARK,
    SYSCTL,
    WRITTEN,
    assert_only_the_documented_objects_stay,
    cluster_objects,
    node_marks,
    wide_spec,
    wide_values,
)
from nodelab import LabError
from pools import NAMESPACE, POOL_LABEL, Operator, Pool, as_input

# What others keep of pods, units and logs. The units are compared by name.
OTHERS = [
    "/run/containerd",
    "/run/netns",
    "/run/systemd",
    "/run/udev",
    "/run/mount",
    "/run/log",
    "/var/lib/cni",
    "/var/lib/containerd",
    "/var/lib/kubelet/*_state",
    "/var/lib/kubelet/pods",
    "/var/log",
]


def tree(node):
    """Every name on the disk and in /run, with the content of the files outside /usr."""
    pruned = " -o ".join(f"-path '{path}'" for path in OTHERS)
    names = f"find / /run -xdev \\( {pruned} \\) -prune -o -printf '%p %y %m %U:%G %l\\n'"
    contents = "find /etc /opt /var/lib/kubelet/config.yaml -type f -exec md5sum {} +"
    return set(node.run(f"{names}; {contents}", timeout=300).stdout.splitlines())


def units(node):
    """Those that are loaded or have a file, but for the pods'."""
    listed = node.run("systemctl list-units --all --plain --no-legend; systemctl list-unit-files --no-legend").stdout
    names = {line.split()[0] for line in listed.splitlines()}
    return {name for name in names if not name.endswith((".mount", ".scope", ".slice"))}


@pytest.fixture(scope="module")
def node(lab, image):
    """One that nodesmith has never been on."""
    fresh = lab.add_node()
    fresh.install_programs()
    yield fresh
    lab.remove_node(fresh)


@pytest.fixture
def operator(lab):
    return Operator(lab, 600)


@pytest.fixture
def assert_nothing_is_left(lab, node, operator):
    def settings():
        return node.run(["sysctl", SYSCTL]).stdout, configz(lab, node)["maxPods"]

    files, loaded, running = tree(node), units(node), settings()

    def has_its_units():
        if different := units(node) ^ loaded:
            raise LabError(f"these differ: {different}")
        return True

    def check():
        # The guard polls for the commit, so it outlives the change by a moment.
        lab.wait_for("the units to be as they were", has_its_units, 30)
        assert sorted(tree(node) ^ files) == []
        assert settings() == running
        assert_healthy(node)

    return check


def assert_installed(lab, node):
    ours = ["/opt/nodesmith/bin/nodesmith-guard", "/etc/systemd/system/nodesmith-guard-boot.service", "/run/nodesmith"]
    node.run(["ls", *WRITTEN, SCRIPT_MARK, *ours])
    assert configz(lab, node)["maxPods"] == 77


def test_helm_uninstall_under_revert(lab, node, image, operator, web_server, assert_nothing_is_left):
    operator.move(node, "wide")
    marks, objects = node_marks(operator.node(node)), cluster_objects(lab)
    repository, tag = image.split(":")
    operator.install(
        image={"repository": repository, "tag": tag, "pullPolicy": "Never"},
        agent={"args": ["--settle", "5s"]},
        controller={"nodeSelector": {POOL_LABEL: "wide"}},
        **wide_values(web_server),
    )
    try:
        Pool(operator, "wide").wait_rolled_out(1)
        assert_installed(lab, node)

        lab.helm("uninstall", "nodesmith", f"--namespace={NAMESPACE}")

        assert_only_the_documented_objects_stay(operator, objects)
        assert node_marks(operator.node(node)) == marks
        assert_nothing_is_left()
    finally:
        operator.uninstall()


def test_the_removal_of_the_last_owner(lab, node, web_server, assert_nothing_is_left):
    shell = Shell(node)
    shell.run("apply", profile("wide", **wide_spec(web_server)), as_input(MIRROR))
    assert_installed(lab, node)
    # systemd now has the boot unit loaded, as it has after any boot.
    assert "nodesmith-guard-boot.service" in node.run("systemctl list-units --all").stdout

    assert shell.run("remove", flags="nodeprofile/wide")["warnings"] == []
    assert_nothing_is_left()


def test_the_plain_daemon_set_and_then_remove_all_in_a_pod(lab, node, image, web_server, assert_nothing_is_left):
    daemon_set = DaemonSet(lab)
    documents = profile("wide", **wide_spec(web_server)), as_input(MIRROR)
    daemon_set.install(*documents, flags=["--settle=5s"], only_on=node)
    try:
        daemon_set.wait_ready()
    finally:
        daemon_set.uninstall()
    assert_installed(lab, node)

    remove = ["nodesmith", "remove", "--all", "--host", "--settle=5s"]
    daemon_set.kubectl("debug", f"node/{node.name}", "--profile=sysadmin", f"--image={image}", "--", *remove)
    daemon_set.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", "pods", "--all", "--timeout=280s")
    daemon_set.kubectl("delete", "pods", "--all")
    assert_nothing_is_left()

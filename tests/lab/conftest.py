"""Fixtures for tests on real nodes. The slow ones are made when a test first asks, and shared from then on."""

from collections.abc import Generator, Iterator
from typing import Any

import pytest

import nodelab.image
from driving import DaemonSet, Shell, Trace, managed_files
from nodelab import Lab, Node, Registry, WebServer, open_lab, repositories, wait_for

_RUNNING_LAB = pytest.StashKey[Lab]()
_PACKAGES = ("lab-one", "lab-two")


@pytest.fixture(scope="session")
def lab(pytestconfig: pytest.Config) -> Iterator[Lab]:
    """The control plane. It has no node until a test asks for `node` or adds one."""
    with open_lab() as running:
        pytestconfig.stash[_RUNNING_LAB] = running
        yield running
        del pytestconfig.stash[_RUNNING_LAB]


@pytest.fixture(scope="session")
def node(lab: Lab) -> Node:
    """A Ready node with containerd 1.6. A test leaves it as it found it."""
    return lab.add_node()


@pytest.fixture(scope="session")
def registry(lab: Lab) -> Registry:
    return lab.add_registry()


@pytest.fixture(scope="session")
def image(lab: Lab) -> str:
    """The name of the image built from the Dockerfile, which every node then has, whenever it is added."""
    lab.import_image(nodelab.image.build())
    return nodelab.image.TAG


@pytest.fixture(scope="session")
def programs(node: Node) -> None:
    node.install_programs()


@pytest.fixture
def shell(node: Node, programs: None) -> Iterator[Shell]:
    """nodesmith in a root shell on the node. Afterwards, `remove --all` must leave no trace of the test."""
    before = managed_files(node)
    yield Shell(node)
    Shell(node).run("remove", flags="--all --force")
    assert managed_files(node) == before
    # The guard polls for the commit, so it outlives the command by a moment.
    wait_for("the guard to end", lambda: "nodesmith-guard-" not in node.run("ls /run/systemd/transient").stdout, 30)
    assert (
        node.run(
            "find /etc /opt /run /var/lib -xdev -iname '*nodesmith*' -not -path '*/containerd/*' "
            "-not -path '/var/lib/kubelet/pods/*'",
            check=False,
        ).stdout
        == ""
    )


@pytest.fixture
def daemon_set(lab: Lab, shell: Shell, image: str) -> Iterator[DaemonSet]:
    yield DaemonSet(lab)
    DaemonSet(lab).uninstall()


@pytest.fixture
def web_server(lab: Lab) -> Iterator[WebServer]:
    server = lab.add_web_server()
    yield server
    server.stop()


@pytest.fixture
def apt_repository(node: Node, web_server: WebServer) -> Iterator[None]:
    """The node's apt can install lab-one and lab-two from `web_server`."""
    with repositories.apt_repository(node, web_server, _PACKAGES):
        yield


@pytest.fixture
def rpm_system(node: Node, web_server: WebServer) -> Iterator[None]:
    """The node has no apt, and its dnf can install lab-one and lab-two from `web_server`."""
    with repositories.as_rpm_system(node, web_server, _PACKAGES):
        yield


@pytest.fixture
def trace(node: Node) -> Iterator[Trace]:
    """Ask for it last, so that a script which a failed test left paused ends before the other fixtures clean up."""
    notes = Trace(node)
    yield notes
    notes.resume()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Adds each node's journal to a failure, since the nodes are gone by the time that someone reads it."""
    report = (yield).get_result()
    if report.failed and _RUNNING_LAB in item.config.stash:
        for each in item.config.stash[_RUNNING_LAB].nodes:
            report.sections.append((f"journal of {each.hostname}", each.journal()))

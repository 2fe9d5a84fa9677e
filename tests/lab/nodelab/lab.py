"""Puts the parts together, and takes them down again."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from . import busybox, requirements
from .cluster import Cluster, Settings
from .lifetime import scratch_folder, signals_as_interrupts
from .machine import Model
from .network import Network, private_network
from .node import Node
from .pki import Authority
from .registry import Registry
from .waiting import T, wait_for
from .web import WebServer

_FIRST_REGISTRY_PORT = 5000
_FIRST_WEB_PORT = 8000


class Lab(Cluster):
    """A cluster with its nodes and servers. Get one from `open_lab`."""

    def __init__(self, folder: Path, network: Network, cleanup: ExitStack, settings: Settings) -> None:
        self.folder = folder
        self.network = network
        self.nodes: list[Node] = []
        self._cleanup = cleanup
        self._authority = Authority(folder / "pki")
        self._nodes_created = 0
        self._registries_created = 0
        self._web_servers_created = 0
        self._archives: dict[str, list[Path]] = {}
        super().__init__(folder / "control-plane", network, self._authority, settings)
        cleanup.callback(self.stop)

    def add_node(self, containerd: str = "1.6", *, arch: str = "amd64", kernel_options: str = "") -> Node:
        """See `add_nodes`."""
        return self.add_nodes(1, containerd, arch=arch, kernel_options=kernel_options)[0]

    def add_nodes(
        self, count: int, containerd: str = "1.6", *, arch: str = "amd64", kernel_options: str = ""
    ) -> list[Node]:
        """Boots them side by side, and returns once all are Ready. An arm64 node has no kubelet, and so no Node."""
        requirements.check(arch)
        model = Model(containerd, arch, kernel_options)
        added = [self._create_node(model) for _ in range(count)]
        for node in added:
            node.power_on()
        for node in added:
            node.boot()
            node.run("systemctl start containerd")
            for archive in self._archives_for(arch):
                node.import_image(archive)
        if model.has_kubelet:
            for node in added:
                node.wait_ready()
        return added

    def remove_node(self, node: Node) -> None:
        """Switches it off and deletes its Node object."""
        node.power_cut()
        self.nodes.remove(node)
        self.kubectl("delete", "node", node.name, "--ignore-not-found")

    def import_image(self, archive: Path, arch: str = "amd64") -> None:
        """Imports it on every node of that architecture, and on each that is added later."""
        self._archives_for(arch).append(archive)
        for node in self.nodes:
            if node.model.arch == arch:
                node.import_image(archive)

    def add_registry(self) -> Registry:
        """Each has its own port, password and content."""
        port = _FIRST_REGISTRY_PORT + self._registries_created
        self._registries_created += 1
        registry = Registry(self.folder / f"registry{port}", self.network, self._authority, port)
        self._cleanup.callback(registry.stop)
        registry.start()
        return registry

    def add_web_server(self) -> WebServer:
        """Each has its own port, and starts empty."""
        port = _FIRST_WEB_PORT + self._web_servers_created
        self._web_servers_created += 1
        server = WebServer(self.folder / f"web{port}", self.network, port)
        self._cleanup.callback(server.stop)
        server.start()
        return server

    def wait_for(self, description: str, predicate: Callable[[], T | None], timeout: float = 120) -> T:
        """See `waiting.wait_for`."""
        return wait_for(description, predicate, timeout)

    def _archives_for(self, arch: str) -> list[Path]:
        if arch not in self._archives:
            self._archives[arch] = [
                busybox.image(name, arch).save(self.folder / f"busybox{index}-{arch}.tar", name)
                for index, name in enumerate((busybox.PAUSE_IMAGE, busybox.BUSYBOX_IMAGE))
            ]
        return self._archives[arch]

    def _create_node(self, model: Model) -> Node:
        self._nodes_created += 1
        node = Node(self.folder, self._nodes_created, self.network, self._authority, self, model)
        self._cleanup.callback(node.power_cut)
        self.nodes.append(node)
        return node


@contextmanager
def open_lab(settings: Settings | None = None) -> Iterator[Lab]:
    """A running control plane with no nodes yet. Call it, and the lab's methods, from the main thread."""
    requirements.check()
    with signals_as_interrupts(), scratch_folder() as folder, private_network() as network, ExitStack() as cleanup:
        lab = Lab(folder, network, cleanup, settings or Settings())
        lab.start()
        yield lab

"""Keeps every version of the Nodes, so that a test can judge moments that polling would miss."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from .cluster import Cluster
from .errors import LabError
from .waiting import wait_for

_NODES = "/api/v1/nodes"
# The end of a recording waits for the end of a watch.
_WATCH_SECONDS = 1


class Recording:
    """Get one from `record_nodes`. It has a gap only where the API server restarted."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._api = cluster.api()
        self._moments: list[dict[str, Any]] = []
        self._version = 0
        self._list()

    def moments(self) -> list[dict[str, Any]]:
        """All Nodes by name, as they were at first and after each change up to now."""
        with closing(self._cluster.api()) as api:
            latest = max((_version_of(node) for node in api.get(_NODES)["items"]), default=0)
        wait_for("the watch of the Nodes to catch up", lambda: self._version >= latest)
        return list(self._moments)

    def follow(self, end: threading.Event) -> None:
        while not end.is_set():
            try:
                for event in self._api.watch(_NODES, str(self._version), _WATCH_SECONDS):
                    if event["type"] == "ERROR":
                        self._version = 0
                        break
                    self._note(event["object"], gone=event["type"] == "DELETED")
                if not self._version:
                    self._list()
            except LabError:
                end.wait(0.5)

    def _list(self) -> None:
        listed = self._api.get(_NODES)
        self._moments.append({node["metadata"]["name"]: node for node in listed["items"]})
        self._version = _version_of(listed)

    def _note(self, node: Any, *, gone: bool) -> None:
        name = node["metadata"]["name"]
        nodes = {**self._moments[-1], name: node}
        if gone:
            del nodes[name]
        self._moments.append(nodes)
        self._version = _version_of(node)


@contextmanager
def record_nodes(cluster: Cluster) -> Iterator[Recording]:
    recording, end = Recording(cluster), threading.Event()
    thread = threading.Thread(target=recording.follow, args=[end], daemon=True)
    thread.start()
    try:
        yield recording
    finally:
        end.set()
        thread.join()


def _version_of(one: Any) -> int:
    return int(one["metadata"]["resourceVersion"])

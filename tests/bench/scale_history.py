"""Follows every version of every Node in etcd, where a restart of the API server leaves no gap."""

import base64
import http.client
import json
import threading
from dataclasses import dataclass, field
from typing import Any

from nodelab import Lab
from nodelab.cluster import ETCD_PORT
from nodelab.errors import ProcessDied

_PREFIX = b"/registry/minions/"


@dataclass(frozen=True)
class NodeState:
    turn: dict[str, Any]
    report: dict[str, Any]
    called_applied: bool  # By its condition.

    @property
    def busy(self) -> bool:
        """It has a turn, or says that it is being changed, with one or without."""
        return bool(self.turn) or self.report.get("state") in ("Changing", "Rebooting")


@dataclass
class Tally:
    versions: int = 0
    most_busy: int = 0
    served: set[str] = field(default_factory=set)  # The nodes that have had a turn.
    failed: set[str] = field(default_factory=set)  # Those whose turn has failed.


class NodeHistory:
    """Start it before there are Nodes. It ends with etcd."""

    def __init__(self, lab: Lab, pool: str) -> None:
        self.tally = Tally()
        self._report_key = f"report.nodesmith.dev/{pool}"
        self._nodes: dict[str, NodeState] = {}
        self._busy: set[str] = set()
        self._counts: dict[str, int] = {}
        self._failure: Exception | None = None
        connection = http.client.HTTPConnection("127.0.0.1", ETCD_PORT)
        connection.sock = lab.network.connect("127.0.0.1", ETCD_PORT, 3600)
        keys = {"key": _PREFIX, "range_end": _PREFIX[:-1] + b"0"}
        request = {name: base64.b64encode(key).decode() for name, key in keys.items()}
        connection.request("POST", "/v3/watch", json.dumps({"create_request": request}))
        threading.Thread(target=self._follow, args=[connection.getresponse()], daemon=True).start()

    def nodes(self) -> dict[str, NodeState]:
        if self._failure:
            raise ProcessDied(f"the watch of the Nodes has failed: {self._failure!r}") from self._failure
        return self._nodes.copy()

    def _follow(self, stream: http.client.HTTPResponse) -> None:
        try:
            for line in stream:
                for event in json.loads(line)["result"].get("events", []):
                    self._note(event)
            raise EOFError("etcd has ended it")
        except Exception as error:
            self._failure = error

    def _note(self, event: Any) -> None:
        name = base64.b64decode(event["kv"]["key"]).removeprefix(_PREFIX).decode()
        self._busy.discard(name)
        if event.get("type") == "DELETE":
            del self._nodes[name]
            return
        # etcd numbers the versions of each key.
        self._counts[name] = self._counts.get(name, 0) + 1
        if self._counts[name] != int(event["kv"]["version"]):
            raise ValueError(f"a version of {name} was missed")

        stored = base64.b64decode(event["kv"]["value"])
        turn, report = (json.loads(_paired(stored, key) or "{}") for key in ("nodesmith.dev/turn", self._report_key))
        node = NodeState(turn, report, _paired(stored, "NodesmithApplied") == b"True")
        if node.busy:
            self._busy.add(name)
        if turn:
            self.tally.served.add(name)
        if turn.get("state") == "Failed":
            self.tally.failed.add(name)
        self.tally.versions += 1
        self.tally.most_busy = max(self.tally.most_busy, len(self._busy))
        self._nodes[name] = node


def _paired(message: bytes, key: str) -> bytes:
    """In protobuf, the string in field 2 after `key` in field 1: an annotation's value, or a condition's status."""
    _, found, rest = message.partition(b"\x0a" + bytes([len(key)]) + key.encode() + b"\x12")
    if not found:
        return b""
    length = used = 0
    while True:
        length |= (rest[used] & 0x7F) << (7 * used)
        used += 1
        if rest[used - 1] < 0x80:
            return rest[used : used + length]

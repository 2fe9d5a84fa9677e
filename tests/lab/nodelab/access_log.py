"""Reads what a server in the lab's network was asked for."""

import re
from dataclasses import dataclass

from .network import GATEWAY

_COMMON_LOG_LINE = re.compile(r'^(\S+) - \S+ \[[^]]*\] "(\S+) (\S+) [^"]*" (\d+) ', re.MULTILINE)


@dataclass(frozen=True)
class Request:
    client: str
    method: str
    path: str  # With the query, where containerd names the registry that it asks a mirror about: `?ns=HOST`.
    status: int


def requests_in(output: str) -> list[Request]:
    """Those of nodes and pods, oldest first. The lab's own are left out."""
    return [
        Request(client, method, path, int(status))
        for client, method, path, status in _COMMON_LOG_LINE.findall(output)
        if client != GATEWAY
    ]

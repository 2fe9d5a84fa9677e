"""The lab's private network: a namespace with one bridge and no route out."""

import ctypes
import os
import socket
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from .commands import Argv, run
from .errors import LabError

GATEWAY = "10.77.0.1"
SUBNET = "10.77.0.0/16"
PREFIX_LENGTH = 16
SERVICE_SUBNET = "10.96.0.0/16"
# The bridge has this address too, so pods reach the `kubernetes` Service although there is no kube-proxy.
API_SERVICE_ADDRESS = "10.96.0.1"
REGISTRY_HOST = "registry.lab.test"

_CLONE_NEWNET = 0x40000000


def node_address(number: int) -> str:
    return f"10.77.0.{10 + number}"


def pod_range(number: int) -> tuple[str, str]:
    """The first and last address for one node's pods."""
    return f"10.77.{number}.1", f"10.77.{number}.254"


class Network:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._namespace = f"/proc/{os.getpid()}/fd/{descriptor}"

    def inside(self, argv: Argv) -> list[str]:
        """The command line that runs `argv` in this network."""
        return ["nsenter", f"--net={self._namespace}", "--", *map(str, argv)]

    def connect(self, host: str, port: int, timeout: float) -> socket.socket:
        """A TCP connection in this network, which any thread may use."""

        def from_inside() -> socket.socket:
            if ctypes.CDLL(None).setns(self._descriptor, _CLONE_NEWNET) != 0:
                raise LabError("cannot enter the lab's network")
            return socket.create_connection((host, port), timeout)

        # Only the calling thread changes its namespace, and a socket stays in the one where it was made.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(from_inside).result()

    def add_tap(self, name: str) -> None:
        self.configure(f"tuntap add {name} mode tap", f"link set {name} master bridge0 up")

    def configure(self, *ip_commands: str) -> None:
        run(self.inside(["ip", "-batch", "-"]), input="\n".join(ip_commands) + "\n")


@contextmanager
def private_network() -> Iterator[Network]:
    """The namespace has no name, so labs cannot collide, and the kernel removes it with its last user."""
    descriptor = _new_namespace()
    try:
        network = Network(descriptor)
        network.configure(
            "link set lo up",
            # Without an address of its own a bridge takes that of a port, and changes it as nodes are added.
            "link add bridge0 address 52:54:00:77:00:00 type bridge",
            f"address add {GATEWAY}/{PREFIX_LENGTH} dev bridge0",
            f"address add {API_SERVICE_ADDRESS}/32 dev bridge0",
            "link set bridge0 up",
        )
        yield network
    finally:
        os.close(descriptor)


def _new_namespace() -> int:
    # The child speaks once it is in the new namespace, and stays until its input closes.
    argv = ["unshare", "--net", "sh", "-c", "echo; read -r line"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        if child.stdout is None or not child.stdout.readline():
            raise LabError("cannot create a network namespace")
        return os.open(f"/proc/{child.pid}/ns/net", os.O_RDONLY)

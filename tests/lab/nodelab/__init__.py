"""A real Kubernetes control plane with QEMU nodes, for tests and for trying nodesmith. See docs/develop/testing.md."""

from .busybox import BUSYBOX_IMAGE, PAUSE_IMAGE
from .errors import LabError
from .lab import Lab, open_lab
from .node import Node
from .registry import Registry
from .waiting import wait_for
from .web import WebServer

__all__ = ["BUSYBOX_IMAGE", "PAUSE_IMAGE", "Lab", "LabError", "Node", "Registry", "WebServer", "open_lab", "wait_for"]

import os
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from folder_node import FolderNode
from folder_sandbox import FolderSandbox, fill
from web_server import WebServer

from emulation import EMULATED
from layouts import Machine

CASES_UNDER_EMULATION = 2


@pytest.fixture
def node(tmp_path):
    return FolderNode(tmp_path / "node")


@pytest.fixture
def machine(node):
    made = Machine(node.root)
    made.containerd()
    return made


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def no_proxy_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def sandbox():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as scratch, FolderSandbox(Path(scratch)) as made:
        os.chmod(scratch, 0o755)
        fill(made.folder)
        yield made


def pytest_collection_modifyitems(config, items):
    """A program takes many times as long to start under qemu-user, so each test runs with only some of its cases."""
    if not EMULATED or os.environ.get("NODESMITH_ALL_CASES"):
        return
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    kept = set()
    for test, every in cases.items():
        kept.update(random.Random(test).sample(every, min(len(every), CASES_UNDER_EMULATION)))
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]

"""The probes and the undo against containerd 2, whose CRI is three plugins."""

import pytest

from documents import CRI, cct
from driving import Shell, assert_healthy, managed_files


@pytest.fixture
def newer_node(lab):
    node = lab.add_node("2")
    node.install_programs()
    yield node
    lab.remove_node(node)


def test_a_good_change_stays_and_a_bad_one_is_undone(newer_node):
    shell = Shell(newer_node)
    handler = f'[{CRI}.containerd.runtimes.second]\nruntime_type = "io.containerd.runc.v2"\n'
    registry = {"configs": {"docker.io": {"host": "mirror.example.com"}}}
    report = shell.run("apply", cct(main={"rawTOML": handler}, registry=registry))
    assert (report["outcome"], report["restarts"], report["warnings"]) == ("Applied", ["containerd.service"], [])

    good = managed_files(newer_node)
    no_cri = f'{handler}[{CRI}.containerd]\ndefault_runtime_name = "absent"\n'
    report = shell.run("apply", cct(main={"rawTOML": no_cri}, registry=registry), flags="--force", expect=1)
    assert (report["outcome"], report["errors"][0]["reason"]) == ("Undone", "CriUnhealthy")
    assert managed_files(newer_node) == good
    assert_healthy(newer_node)

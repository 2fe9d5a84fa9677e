"""nodesmith's own files go with the node's last owner."""

import fcntl

import pytest
from folder_node import LEDGER, STATE, fault

from documents import profile
from tarballs import sha256

# What a running node gets with its first change. A folder does not, so the tests put it there.
GUARD = [
    "/opt/nodesmith/bin/nodesmith-guard",
    "/etc/systemd/system/nodesmith-guard-boot.service",
    "/etc/systemd/system/basic.target.wants/nodesmith-guard-boot.service",
    "/run/nodesmith/deadline",
]


def owner(name):
    artifact = {"path": "/srv/tool", "sha256": sha256(b"tool")}
    files = [{"path": f"/etc/{name}", "content": name}, {"path": f"/opt/{name}", "artifacts": [artifact]}]
    return profile(name, files=files)


@pytest.fixture
def untouched(node):
    """The node's files before it got the owner "a"."""
    for path in ("/srv/tool", "/opt/theirs", "/etc/systemd/system/theirs", "/run/theirs", "/var/lib/theirs"):
        node.write(path, "tool")
    node.path("/etc/nodesmith").mkdir()
    before = node.snapshot()
    node.apply(owner("a"))
    for path in GUARD:
        node.write(path, "")
    return before


def test_they_stay_for_another_owner_and_go_with_the_last(node, untouched):
    node.apply(owner("b"))
    node.run("remove nodeprofile/a")
    assert all(node.path(path).exists() for path in (LEDGER, *GUARD))
    before = node.snapshot(times=True)
    node.run("remove nodeprofile/b --dry-run")
    assert node.snapshot(times=True) == before
    assert node.run("remove nodeprofile/b")["warnings"] == []
    assert node.snapshot() == untouched


def test_they_stay_while_a_first_change_downloads(node, untouched):
    part = node.path(f"{STATE}/cache/{sha256(b'other')}.part")
    with part.open("w") as download:
        fcntl.flock(download, fcntl.LOCK_EX)
        node.run("remove nodeprofile/a")
        assert part.exists()


@pytest.mark.parametrize("name", ["basic.target.wants", "nodesmith-guard", "bin", "deadline", "ledger.json"])
def test_a_removal_of_them_that_is_cut_off_can_be_finished(node, untouched, name):
    node.text("remove nodeprofile/a", env=fault("kill", match=f"unlinkat {name}"), expect=-9)
    assert node.run("status")["owners"] == []
    node.run("remove --all")
    assert node.snapshot() == untouched

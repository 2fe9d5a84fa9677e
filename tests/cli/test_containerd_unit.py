"""A ContainerdConfig's `service`, beside what the node's unit has."""

import configparser

import pytest
from folder_node import UNITS

from documents import cct

DROP_INS = f"{UNITS}/containerd.service.d"
MEMLOCK = cct(service={"customExtra": {"LimitMEMLOCK": "infinity"}})
DEFAULTS = {
    "StartLimitIntervalSec": "10s",
    "StartLimitBurst": "5",
    "Slice": "system.slice",
    "KillMode": "process",
    "Restart": "always",
    "RestartSec": "5s",
    "TimeoutStopSec": "90s",
}


def effective(node):
    """The unit's file, and then its drop-ins by name."""
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.optionxform = str
    unit.read([node.path(f"{UNITS}/containerd.service"), *sorted(node.path(DROP_INS).glob("*.conf"))])
    return {key: value for section in unit.values() for key, value in section.items()}


def test_a_node_with_no_values_gets_the_defaults(node):
    node.apply(MEMLOCK)
    assert effective(node) == DEFAULTS | {"LimitMEMLOCK": "infinity"}
    assert [path.name for path in node.path(DROP_INS).iterdir()] == ["10-override.conf"]


@pytest.mark.parametrize(
    "path", [f"{UNITS}/containerd.service", f"{DROP_INS}/00-slice.conf", f"{DROP_INS}/10-override.conf"]
)
def test_only_what_is_declared_overrides_the_node(node, path):
    own = {"Slice": "runtime.slice", "RestartSec": "1", "Environment": "HTTPS_PROXY=http://proxy.example"}
    node.write(path, "[Service]\nLimitMEMLOCK=8M\n" + "".join(f"{key}={value}\n" for key, value in own.items()))
    before = node.snapshot(state=False)

    node.apply(MEMLOCK)
    assert effective(node) == DEFAULTS | own | {"LimitMEMLOCK": "infinity"}
    assert node.snapshot()[path] == before[path]
    node.run("remove --all")
    assert node.snapshot() == before


def test_two_owners_that_agree_share_the_drop_in(node):
    node.apply(MEMLOCK)
    assert node.apply(cct("other", service=MEMLOCK["spec"]["service"]))["files"] == []


@pytest.mark.parametrize(
    ("flags", "systemd"),
    [
        ("--kubeconfig=/k", False),
        ("--kubeconfig=/k --cgroup-driver=systemd", True),
        ("--kubeconfig=/k --config=/to-come", True),
        ("", True),
    ],
)
def test_a_new_config_has_the_cgroup_driver_of_a_kubelet_with_only_flags(node, flags, systemd):
    node.write(f"{UNITS}/kubelet.service", f"[Service]\nExecStart=/usr/bin/kubelet {flags}\n")
    node.apply(cct(main={"sandboxImage": "a.example/pause:1"}), flags=["--containerd-version", "1.7"])
    runc = node.toml()["plugins"]["io.containerd.grpc.v1.cri"]["containerd"]["runtimes"]["runc"]
    assert runc["options"]["SystemdCgroup"] is systemd

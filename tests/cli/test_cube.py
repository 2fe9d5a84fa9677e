"""Cube on a folder. Its own installer brings the files, and a profile adds only what containerd lacks."""

import pytest
from folder_node import CONFIG, UNITS
from test_kata import outside_var
from test_real_containerd import dump

from documents import profile
from layouts import CUBE_SHIM, handler_table, handlers, runtime_settings

CUBE = profile(cube={})
TYPE = "io.containerd.cube.rs"
NO_HOST_DEVICES = "privileged_without_host_devices"
ALL_ALLOWED = f"{NO_HOST_DEVICES}_all_devices_allowed"


@pytest.fixture
def machine(machine):
    machine.cube()
    return machine


def on(release):
    return ["--containerd-version", release]


def unit_texts(node):
    return "".join(path.read_text() for path in node.path(f"{UNITS}/containerd.service.d").glob("*.conf"))


def test_containerd_1_6_has_no_sandboxers_and_is_refused(node, machine):
    error = node.refusal(CUBE, flags=on("1.6"))
    assert "1.6" in error
    assert "1.7" in error


def test_containerd_1_7_gets_the_sandbox_mode_and_the_variable_that_turns_it_on(node, machine):
    node.apply(CUBE, flags=on("1.7"))
    cube = handlers(dump("1.7", node.path(CONFIG)))["cube"]
    assert (cube["runtime_type"], cube["runtime_path"], cube["sandbox_mode"]) == (TYPE, CUBE_SHIM, "shim")
    assert "ENABLE_CRI_SANDBOXES=1" in unit_texts(node)


@pytest.mark.parametrize("version", [2, 3, None])
def test_containerd_2_gets_the_sandboxer(node, machine, version):
    machine.containerd(version=version) if version else machine.remove(CONFIG)
    node.apply(CUBE, flags=on("2.1"))
    config = dump("2", node.path(CONFIG))
    cube = handlers(config)["cube"]
    assert (cube["runtime_type"], cube["runtime_path"], cube["sandboxer"]) == (TYPE, CUBE_SHIM, "shim")
    assert runtime_settings(config)["containerd"]["default_runtime_name"] == "runc"
    assert "ENABLE_CRI_SANDBOXES" not in unit_texts(node)


@pytest.mark.parametrize(("series", "release"), [("1.7", "1.7"), ("2", "2.1")])
def test_a_privileged_pod_gets_its_guests_devices_and_none_of_the_hosts(node, machine, series, release):
    node.apply(CUBE, flags=on(release))
    cube = handlers(dump(series, node.path(CONFIG)))["cube"]
    assert (cube[NO_HOST_DEVICES], cube[ALL_ALLOWED]) == (True, True)


@pytest.mark.parametrize("value", [False, None])
def test_the_second_key_for_privileged_pods_never_stands_without_the_first(node, machine, value):
    alone = profile(cube={"handler": {NO_HOST_DEVICES: value, ALL_ALLOWED: True}})
    assert "without CRI" in node.refusal(alone, flags=on("1.7"))
    node.apply(profile(cube={"handler": {NO_HOST_DEVICES: value}}), flags=on("1.7"))
    assert ALL_ALLOWED not in handlers(node.toml())["cube"]


def test_a_handler_of_the_installers_is_left_as_it_is(node, machine):
    theirs = ['runtime_path = "/opt/cube-cri/releases/1/bin/containerd-shim-cube-rs"', 'sandbox_mode = "shim"']
    machine.containerd(handler_table("cube", TYPE, *theirs, 'pod_annotations = ["cube.*"]'))
    original = node.read(CONFIG)
    node.apply(CUBE, flags=on("1.7"))
    assert node.read(CONFIG) == original


def test_handler_keys_can_be_chosen(node, machine):
    node.apply(profile(cube={"handler": {"snapshotter": "erofs", "runtime_path": None}}), flags=on("1.7"))
    cube = handlers(node.toml())["cube"]
    assert (cube["runtime_type"], cube["snapshotter"], cube.get("runtime_path")) == (TYPE, "erofs", None)


@pytest.mark.parametrize("release", ["1.7", "2.1"])
def test_removal_leaves_the_node_as_it_was(node, machine, release):
    original = outside_var(node)
    node.apply(CUBE, flags=on(release))
    node.run("remove --all")
    assert outside_var(node) == original


@pytest.mark.parametrize(("fields", "place"), [({"shims": ["a"]}, "shims"), ({"overhead": {"cpu": "-1"}}, "overhead")])
def test_a_bad_field_is_refused_with_its_place(node, fields, place):
    assert f"spec.cube.{place}" in node.refusal(profile(cube=fields), expect=2)

"""`handlers` on a folder: runtimes that have no code of ours. tests/lab/test_gvisor.py runs one."""

import os

import pytest
import yaml
from folder_node import CONFIG, nodesmith
from test_doctor import doctor
from test_kata import outside_var
from test_real_containerd import dump

from documents import cct, profile, text_of
from layouts import handlers
from tarballs import file

TYPE = "io.containerd.runsc.v1"
SHIM = "containerd-shim-runsc-v1"
LINK = f"/opt/containerd/bin/{SHIM}"
IMAGES = "io.containerd.cri.v1.images"
THIN_POOL = '[plugins."io.containerd.snapshotter.v1.devmapper"]\npool_name = "thin"\nbase_image_size = "8GB"\n'


def runsc(**fields):
    return profile(handlers={"runsc": {"type": TYPE, **fields}})


def unpacked(machine, name=SHIM):
    archive = {"path": "/opt/gvisor", "artifacts": [machine.archive(file(name, "#!/bin/sh\n", 0o755))]}
    return runsc(archives=[archive], handler={"runtime_path": f"/opt/gvisor/{SHIM}"})


def on(release):
    return ["--containerd-version", release]


@pytest.mark.parametrize(("series", "version"), [("1.6", 1), ("1.6", None), ("1.7", 2), ("2", 2), ("2", 3)])
def test_containerd_reads_the_handler_with_its_options_and_keeps_runc(node, machine, series, version):
    machine.containerd(version=version) if version else machine.remove(CONFIG)
    options = {"TypeUrl": "io.containerd.runsc.v1.options", "ConfigPath": "/etc/runsc.toml"}
    document = runsc(options=options, handler={"pod_annotations": ["dev.gvisor.*"]})
    node.apply(document, flags=on("2.1" if series == "2" else series))
    dumped = handlers(dump(series, node.path(CONFIG)))
    wanted = {"runtime_type": TYPE, "options": options, "pod_annotations": ["dev.gvisor.*"]}
    assert {key: dumped["runsc"][key] for key in wanted} == wanted
    assert dumped["runc"]["runtime_type"] == "io.containerd.runc.v2"


def test_packages_join_the_profiles_own(node, machine):
    document = profile(packages=["jq"], handlers={"runsc": {"type": TYPE, "options": {}, "packages": ["runsc"]}})
    assert {"install jq", "install runsc"} <= set(node.apply(document)["notDone"])
    assert handlers(node.toml())["runsc"] == {"runtime_type": TYPE}


@pytest.mark.parametrize(("release", "linked"), [("1.6", True), ("2.1", False)])
def test_an_archive_brings_the_shim_and_removal_leaves_the_node_as_it_was(node, machine, release, linked):
    document = unpacked(machine)
    original = outside_var(node)
    node.apply(document, flags=on(release))
    assert node.mode(f"/opt/gvisor/{SHIM}") == 0o755
    assert (node.path(LINK).is_symlink() and os.readlink(node.path(LINK))) == (linked and f"/opt/gvisor/{SHIM}")
    assert doctor(node).titled("fail") == []
    node.run("remove --all")
    assert outside_var(node) == original


def test_an_archive_without_the_shim_is_refused(node, machine):
    assert f"have no file {SHIM}" in node.artifact_refusal(unpacked(machine, name=f"bin/{SHIM}"))


def test_a_handler_with_a_shim_of_runcs_type_does_not_take_runcs_place(node, machine):
    own = {"type": "io.containerd.runc.v2", "handler": {"runtime_path": "/opt/other/shim"}}
    node.apply(profile(handlers={"other": own}), flags=on("1.6"))
    assert not node.path("/opt/containerd").exists()


def test_a_handler_that_is_dropped_goes_and_the_others_stay(node, machine):
    node.apply(profile(handlers={"runsc": {"type": TYPE}, "spin": {"type": "io.containerd.spin.v2"}}))
    assert sorted(handlers(node.toml())) == ["runc", "runsc", "spin"]
    node.apply(runsc())
    assert sorted(handlers(node.toml())) == ["runc", "runsc"]


@pytest.mark.parametrize("folder", ["/usr/local/bin", "/opt/containerd/bin"])
def test_doctor_looks_for_the_shim_where_containerd_does(node, machine, folder):
    doctor(node, runsc()).says("runsc handler", "fail", "no handler runsc")
    node.apply(runsc())
    doctor(node).says("runsc shim", "fail", SHIM, "packages")
    machine.write(f"{folder}/{SHIM}", mode=0o755)
    assert doctor(node).titled("fail") == []


def test_doctor_names_a_binary_that_the_shim_would_not_find(node, machine):
    node.apply(profile(handlers={"crun": {"type": "io.containerd.runc.v2", "options": {"BinaryName": "crun"}}}))
    assert doctor(node).titled("fail") == ["crun binary"]
    machine.write("/usr/bin/crun", mode=0o755)
    assert doctor(node).titled("fail") == []


def test_each_handler_has_a_runtime_class_that_selects_its_label(tmp_path):
    (tmp_path / "pool.yaml").write_text(text_of([runsc(overhead={"cpu": "50m"})]))
    *_, printed = yaml.safe_load_all(nodesmith("manifests", "-f", tmp_path, "--image", "example.com/n").stdout)
    assert (printed["metadata"]["name"], printed["handler"]) == ("runsc", "runsc")
    assert printed["scheduling"] == {"nodeSelector": {"ready.nodesmith.dev/runsc": "true"}}
    assert printed["overhead"] == {"podFixed": {"cpu": "50m"}}


@pytest.mark.parametrize("version", [2, 3, 4])
def test_from_config_version_3_the_images_plugin_is_told_a_handlers_snapshotter(node, machine, version):
    machine.containerd(version=version)
    original = node.read(CONFIG)
    node.apply(runsc(handler={"snapshotter": "native"}), flags=on("2.3" if version == 4 else "2.1"))
    assert (IMAGES in node.toml()["plugins"]) == (version > 2)
    if version > 2:
        config = node.toml() if version == 4 else dump("2", node.path(CONFIG))
        assert config["plugins"][IMAGES]["runtime_platforms"]["runsc"]["snapshotter"] == "native"
    node.run("remove --all")
    assert node.read(CONFIG) == original


def test_devmapper_must_be_set_up_by_the_node_or_by_the_same_change(node, machine):
    document = runsc(handler={"snapshotter": "devmapper"})
    refusal = node.refusal(document, flags=on("1.7"))
    assert refusal.startswith(f"ContainerdConfigInvalid {CONFIG}")
    assert "pool_name and base_image_size" in refusal
    node.apply(cct(main={"rawTOML": THIN_POOL}), document, flags=on("1.7"))
    assert handlers(node.toml())["runsc"]["snapshotter"] == "devmapper"


def test_a_misspelt_option_of_runcs_shim_is_refused(node, machine):
    crun = {"type": "io.containerd.runc.v2", "options": {"BinaryNam": "crun"}}
    assert "BinaryName" in node.refusal(profile(handlers={"crun": crun}), flags=on("1.7"))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("runc", "the node's own"),
        ("kata", "spec.kata"),
        ("kata-qemu", "spec.kata"),
        ("cube", "spec.cube"),
        ("nvidia", "spec.nvidia"),
        ("envd", "spec.envd"),
        ("node", "for itself"),
        ("pool-a", "for itself"),
        ("nodesmith-smoke-a", "for itself"),
        ("gVisor", "RuntimeClass"),
        ("a.b", "RuntimeClass"),
        ("a" * 64, "63"),
    ],
)
def test_a_name_that_is_taken_or_that_kubernetes_rejects_is_refused(node, name, words):
    assert words in node.refusal(profile(handlers={name: {"type": TYPE}}), expect=2)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "type"),
        ({"type": "runsc"}, "io.containerd.runsc.v1"),
        ({"type": f"/opt/{SHIM}"}, "runtime_path"),
        ({"type": TYPE, "handler": {"runtime_type": "a.b"}}, "write it as type"),
        ({"type": TYPE, "options": ["a"]}, ".options"),
        ({"type": TYPE, "packages": ["--force"]}, ".packages[0]"),
        ({"type": TYPE, "archives": [{"path": "/opt/a"}]}, ".archives[0]"),
    ],
)
def test_a_bad_field_is_refused_with_its_place(node, fields, words):
    refusal = node.refusal(profile(handlers={"runsc": fields}), expect=2)
    assert "spec.handlers.runsc" in refusal
    assert words in refusal

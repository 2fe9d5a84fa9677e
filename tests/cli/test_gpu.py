"""nvidia and qgpu on a folder, and what they exclude."""

import pytest
from folder_node import CONFIG
from test_kata import AMD, outside_var, rejection
from test_real_containerd import dump

from documents import outside, profile
from layouts import NVIDIA_RUNTIME, go_entries, handler_table, handlers, runtime_settings
from tarballs import file, program

RIVALS = [("cube", "nvidia"), ("cube", "qgpu"), ("nvidia", "qgpu")]


@pytest.fixture
def machine(machine):
    machine.toolkit()
    return machine


def default_of(config):
    return runtime_settings(config)["containerd"].get("default_runtime_name", "runc")


def texts_in(node, folder):
    return "".join(path.read_text() for path in node.path(folder).iterdir())


@pytest.mark.parametrize("mode", ["nvidia", "qgpu"])
def test_the_handler_is_a_copy_of_runc_and_the_default(node, machine, mode):
    machine.containerd('  Root = "/run/elsewhere"\n')
    runc = handlers(node.toml())["runc"]
    node.apply(profile(**{mode: {}}))
    options = {"SystemdCgroup": True, "Root": "/run/elsewhere", "BinaryName": NVIDIA_RUNTIME}
    assert handlers(node.toml()) == {"runc": runc, "nvidia": {**runc, "options": options}}
    assert default_of(node.toml()) == "nvidia"
    assert {"nvidia", "nvidia_uvm"} <= set(texts_in(node, "/etc/modules-load.d").split())
    assert "char" in texts_in(node, "/etc/udev/rules.d")


def test_the_copy_follows_a_change_of_runc(node, machine):
    node.apply(profile(nvidia={}))
    node.write(CONFIG, node.read(CONFIG).replace("SystemdCgroup = true", "SystemdCgroup = false", 1))
    assert handlers(node.toml())["runc"]["options"]["SystemdCgroup"] is False
    node.apply(profile(nvidia={}))
    assert handlers(node.toml())["nvidia"]["options"]["SystemdCgroup"] is False


@pytest.mark.parametrize(
    ("series", "version"), [("1.6", None), ("1.6", 1), ("1.6", 2), ("1.7", 2), ("2", None), ("2", 2), ("2", 3)]
)
def test_containerd_reads_the_handler_and_the_default(node, machine, series, version):
    machine.containerd(version=version) if version else machine.remove(CONFIG)
    node.apply(profile(nvidia={}), flags=["--containerd-version", "2.1" if series == "2" else series])
    config = dump(series, node.path(CONFIG))
    nvidia, runc = handlers(config)["nvidia"], handlers(config)["runc"]
    assert (default_of(config), nvidia["runtime_type"]) == ("nvidia", "io.containerd.runc.v2")
    assert nvidia["options"]["BinaryName"] == NVIDIA_RUNTIME
    assert nvidia["options"].get("SystemdCgroup", False) == runc["options"].get("SystemdCgroup", False)


@pytest.mark.parametrize(("series", "version"), [("1.7", 2), ("2", 3)])
def test_cdi_leaves_runc_the_default(node, machine, series, version):
    machine.containerd(version=version)
    node.apply(profile(nvidia={"cdi": True}), flags=["--containerd-version", "2.1" if series == "2" else series])
    config = dump(series, node.path(CONFIG))
    assert (runtime_settings(config)["enable_cdi"], default_of(config)) == (True, "runc")
    assert "nvidia" in handlers(config)


def test_cdi_and_the_default_can_be_had_together(node, machine):
    node.apply(profile(nvidia={"cdi": True, "defaultRuntime": True}))
    assert (runtime_settings(node.toml())["enable_cdi"], default_of(node.toml())) == (True, "nvidia")


def test_cdi_is_refused_where_containerd_has_none(node, machine):
    error = node.refusal(profile(nvidia={"cdi": True}), flags=["--containerd-version", "1.6"])
    assert "1.7" in error


@pytest.mark.parametrize("folder", ["/usr/local/bin", "/usr/local/nvidia/toolkit"])
def test_the_runtime_is_found_where_its_installer_put_it(node, machine, folder):
    machine.remove("/usr/bin")
    machine.toolkit(folder)
    node.apply(profile(nvidia={}))
    assert handlers(node.toml())["nvidia"]["options"]["BinaryName"] == f"{folder}/nvidia-container-runtime"


def test_the_toolkit_comes_from_an_archive(node, machine):
    archive = machine.archive(file("release/usr/bin/nvidia-container-runtime", program("amd64"), 0o755))
    assert "nvidia-container-runtime" in rejection(node, profile(nvidia={"toolkit": {"artifacts": [archive]}}))
    node.apply(profile(nvidia={"toolkit": {"artifacts": [archive], "subfolder": "release/usr/bin"}}), flags=AMD)
    binary = handlers(node.toml())["nvidia"]["options"]["BinaryName"]
    assert binary.startswith("/opt/nvidia-container-toolkit/")
    assert node.mode(binary) == 0o755
    assert node.path("/opt/nvidia-container-toolkit/nvidia-container-runtime").read_bytes() == program("amd64")


def test_the_toolkit_comes_from_packages(node, machine):
    machine.remove("/usr/bin")
    printed = node.text("apply", profile(nvidia={"toolkit": {"packages": ["nvidia-container-toolkit"]}})).stdout
    assert any("not done" in line and "nvidia-container-toolkit" in line for line in printed.splitlines()), printed
    assert handlers(node.toml())["nvidia"]["options"]["BinaryName"] == NVIDIA_RUNTIME


def test_modules_and_handler_keys_can_be_chosen(node, machine):
    handler = {"options": {"BinaryName": "/usr/sbin/runc", "SystemdCgroup": None}}
    node.apply(profile(nvidia={"modules": ["nvidia_modeset"], "handler": handler, "defaultRuntime": False}))
    assert handlers(node.toml())["nvidia"]["options"] == {"BinaryName": "/usr/sbin/runc"}
    assert default_of(node.toml()) == "runc"
    assert "nvidia_modeset" in texts_in(node, "/etc/modules-load.d").split()
    assert "nvidia_uvm" not in texts_in(node, "/etc/modules-load.d").split()


def test_an_image_that_has_the_handler_and_no_runc_keeps_its_config(node, machine):
    original = outside("hostfiles/containerd-v3-eks-nvidia.toml").read_text()
    node.write(CONFIG, original)
    node.apply(profile(nvidia={}))
    assert node.read(CONFIG) == original


def test_what_nvidias_own_tool_has_imported_is_adopted(node, machine):
    node.write(CONFIG, 'imports = ["/etc/containerd/conf.d/*.toml"]\n' + node.read(CONFIG))
    options = ["[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.nvidia.options]", "SystemdCgroup = true"]
    nvidia = handler_table("nvidia", "io.containerd.runc.v2", *options, f'BinaryName = "{NVIDIA_RUNTIME}"')
    default = "[plugins.'io.containerd.grpc.v1.cri'.containerd]\ndefault_runtime_name = 'nvidia'\n"
    theirs = node.read(CONFIG).partition("\n")[2] + default + nvidia
    node.write("/etc/containerd/conf.d/99-nvidia.toml", theirs)
    node.apply(profile(nvidia={}), flags=["--containerd-version", "1.7"])
    assert node.read("/etc/containerd/conf.d/99-nvidia.toml") == theirs


@pytest.mark.parametrize("spec", [{"nvidia": {}}, {"nvidia": {"cdi": True}}, {"qgpu": {}}], ids=str)
def test_removal_leaves_the_node_as_it_was(node, machine, spec):
    original = outside_var(node)
    node.apply(profile(**spec))
    node.run("remove --all")
    assert outside_var(node) == original


@pytest.mark.parametrize(("one", "other"), RIVALS)
def test_one_profile_cannot_have_two_rivals(node, one, other):
    error = node.refusal(profile(**{one: {}, other: {}}), expect=2)
    assert error.startswith("InvalidValue")
    assert one in error
    assert other in error


@pytest.mark.parametrize(("one", "other"), RIVALS + [pair[::-1] for pair in RIVALS])
def test_two_owners_cannot_bring_rivals_to_one_node(node, machine, one, other):
    machine.cube()
    first, second = profile("first", **{one: {}}), profile("second", **{other: {}})
    assert node.refusal(first, second).startswith("OwnerConflict")
    node.apply(first)
    error = node.refusal(second)
    assert error.startswith("OwnerConflict")
    assert "nodeprofile/first" in error
    assert "nodeprofile/second" in error
    node.run("remove nodeprofile/first")
    node.apply(second)


def test_one_owner_can_switch_allocators_and_kata_can_stand_beside_either(node, machine):
    node.apply(
        profile("gpu", nvidia={}), profile("vm", kata={"artifacts": [machine.archive(*go_entries())]}), flags=AMD
    )
    node.apply(profile("gpu", qgpu={}), flags=AMD)
    assert sorted(handlers(node.toml())) == ["kata-qemu", "nvidia", "runc"]
    assert node.refusal(profile("late", nvidia={}), flags=AMD).startswith("OwnerConflict")


@pytest.mark.parametrize(
    ("mode", "fields", "place"),
    [
        ("nvidia", {"defaultRuntime": "maybe"}, "defaultRuntime"),
        ("nvidia", {"driverVersion": ["535"]}, "driverVersion"),
        ("nvidia", {"modules": ["nvidia NVreg=1"]}, "modules[0]"),
        ("nvidia", {"toolkit": {"packages": ["a b"]}}, "toolkit.packages[0]"),
        ("nvidia", {"toolkit": {"packages": ["a"], "artifacts": [{"path": "/a", "sha256": "0" * 64}]}}, "toolkit"),
        ("nvidia", {"toolkit": {"artifacts": [{"path": "/a", "sha256": "0" * 64}], "subfolder": "../a"}}, "toolkit"),
        ("nvidia", {"schedulePolicy": "fixed-share"}, "schedulePolicy"),
        ("qgpu", {"schedulePolicy": "fair"}, "schedulePolicy"),
        ("qgpu", {"allowed": [{"kernal": "5.4.*"}]}, "allowed[0]"),
        ("qgpu", {"versionFile": "proc/qgpu"}, "versionFile"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_field_is_refused_with_its_place(node, mode, fields, place):
    assert f"spec.{mode}.{place}" in node.refusal(profile(**{mode: fields}), expect=2)

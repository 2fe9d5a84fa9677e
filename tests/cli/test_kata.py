"""Kata on a folder: its tree, its configs, its handlers, and their removal."""

import os
import platform
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from folder_node import CONFIG, nodesmith
from test_real_containerd import dump

from documents import outside, profile, text_of
from emulation import OWN
from layouts import (
    DRAGONBALL_CONFIG,
    GO_SHIM,
    KATA,
    KATA_DEFAULTS,
    QEMU_CONFIG,
    RUST_SHIM,
    Findings,
    containerd_config,
    go_entries,
    handlers,
    in_kata,
    rust_entries,
)
from tarballs import program

QEMU = f"{KATA_DEFAULTS}/runtimes/qemu"
QEMU_COPY = f"{QEMU}/configuration-qemu.toml"
OVERRIDES = f"{QEMU}/config.d/90-nodesmith.toml"
MORE_MEMORY = "[hypervisor.qemu]\ndefault_memory = 4096\n"
AMD, ARM = ["--arch", "amd64"], ["--arch", "arm64"]
HANDLER = {
    "runtime_type": "io.containerd.kata-qemu.v2",
    "runtime_path": GO_SHIM,
    "privileged_without_host_devices": True,
    "pod_annotations": ["io.katacontainers.*"],
    "options": {"ConfigPath": QEMU_COPY},
}


def kata(machine, entries=None, **fields):
    return profile(kata={"artifacts": [machine.archive(*(entries or go_entries()))], **fields})


def with_shim(machine, shim, table, arch="amd64", **fields):
    """A release whose config for that shim has the hypervisor `table`."""
    folder = f"{KATA_DEFAULTS}/runtime-rs" if shim.endswith(("-runtime-rs", "cloud-hypervisor")) else KATA_DEFAULTS
    config = in_kata(f"{folder}/configuration-{shim}.toml", QEMU_CONFIG.replace(".qemu]", f".{table}]"))
    document = kata(machine, [go_entries(arch)[0], rust_entries(arch)[0], config], shims=[shim], **fields)
    return document, f"{folder}/runtimes/{shim}/configuration-{shim}.toml"


def as_release(node, document, release):
    """Gives its archive the name that Kata publishes it under."""
    [artifact] = document["spec"]["kata"]["artifacts"]
    named = f"/srv/kata-static-{release}-amd64.tar"
    node.path(artifact["path"]).rename(node.path(named))
    artifact["path"] = named
    return document


def effective(node, config=QEMU_COPY):
    """As Kata reads it: every file in the config.d beside the resolved config, in the order of their names."""
    path = node.path(config).resolve()
    merged = tomllib.loads(path.read_text())

    def merge(into, more):
        for key, value in more.items():
            merge(into.setdefault(key, {}), value) if isinstance(value, dict) else into.update({key: value})

    for drop_in in sorted((path.parent / "config.d").glob("*")):
        assert not drop_in.is_symlink()
        merge(merged, tomllib.loads(drop_in.read_text()))
    return merged


def drop_ins(node, folder=QEMU):
    return sorted(path.name for path in node.path(f"{folder}/config.d").glob("*"))


def outside_var(node):
    return {name: one for name, one in node.snapshot().items() if not name.startswith("/var")}


def rejection(node, document):
    """The message about an archive that lacks something. It is in the cache by then."""
    before = outside_var(node)
    report = node.run("apply", document, flags=AMD, expect=1)
    [error] = report["errors"]
    assert (report["outcome"], error["reason"], outside_var(node)) == ("Refused", "ArchiveInvalid", before)
    return error["message"]


@pytest.mark.parametrize("compression", ["zstd", "xz"])
def test_a_release_becomes_the_tree_the_handler_and_the_modules(node, machine, compression):
    node.apply(profile(kata={"artifacts": [machine.archive(*go_entries(), compression=compression)]}), flags=AMD)
    assert (node.path(GO_SHIM).read_bytes(), node.mode(GO_SHIM)) == (program("amd64"), 0o755)
    assert not node.path(QEMU_COPY).is_symlink()
    assert node.read(QEMU_COPY) == QEMU_CONFIG
    assert drop_ins(node) == []
    assert handlers(node.toml())["kata-qemu"] == HANDLER
    modules = "".join(path.read_text() for path in node.path("/etc/modules-load.d").iterdir())
    assert {"vhost", "vhost_net", "vhost_vsock"} <= set(modules.split())
    assert node.run("status --exit-code", flags=AMD)["drift"] == []


def test_a_folder_lists_the_hardware_checks_as_not_done(node, machine):
    printed = node.text("apply", kata(machine), flags=AMD).stdout
    assert any("not done" in line and "kata" in line and "check" in line for line in printed.splitlines()), printed


def test_two_archives_make_one_tree_with_a_go_and_a_rust_shim(node, machine):
    artifacts = [machine.archive(*rust_entries()), machine.archive(*go_entries())]
    config = {"qemu": MORE_MEMORY}
    node.apply(profile(kata={"artifacts": artifacts, "shims": ["qemu", "dragonball"], "config": config}), flags=AMD)
    copy = f"{KATA_DEFAULTS}/runtime-rs/runtimes/dragonball/configuration-dragonball.toml"
    rust = {"runtime_type": "io.containerd.kata-dragonball.v2", "runtime_path": RUST_SHIM}
    assert handlers(node.toml())["kata-dragonball"] == {**HANDLER, **rust, "options": {"ConfigPath": copy}}
    assert handlers(node.toml())["kata-qemu"] == HANDLER
    assert effective(node)["hypervisor"]["qemu"]["default_memory"] == 4096
    # One shim's drop-in would break another.
    assert effective(node, copy) == tomllib.loads(DRAGONBALL_CONFIG)


@pytest.mark.parametrize("arch", ["amd64", "arm64"])
def test_a_node_takes_the_archive_of_its_architecture(node, machine, arch):
    artifacts = [machine.archive(*go_entries(one), arch=one) for one in ("amd64", "arm64")]
    node.apply(profile(kata={"artifacts": artifacts}), flags=["--arch", arch])
    assert node.path(GO_SHIM).read_bytes() == program(arch)


def test_a_release_for_another_architecture_is_refused(node, machine):
    only_amd = profile(kata={"artifacts": [machine.archive(*go_entries(), arch="amd64")]})
    assert "arm64" in node.artifact_refusal(only_amd, flags=ARM)
    mislabelled = profile(kata={"artifacts": [machine.archive(*go_entries(), arch="arm64")]})
    error = node.artifact_refusal(mislabelled, flags=ARM)
    assert "amd64" in error
    assert "arm64" in error


def test_one_archive_of_two_for_another_architecture_is_refused(node, machine):
    artifacts = [machine.archive(*rust_entries("arm64")), machine.archive(*go_entries("amd64"))]
    [error] = node.run("apply", profile(kata={"artifacts": artifacts}), flags=ARM, expect=1)["errors"]
    assert error["reason"] == "WrongArchitecture"


@pytest.mark.parametrize(
    ("entries", "shims", "missing"),
    [
        (go_entries()[1:], ["qemu"], "bin/containerd-shim-kata-v2"),
        (rust_entries(), ["qemu"], "bin/containerd-shim-kata-v2"),
        (go_entries(), ["qemu", "dragonball"], "runtime-rs/"),
        (go_entries()[:1], ["qemu"], "configuration-qemu.toml"),
        (go_entries(), ["clh"], "configuration-clh.toml"),
    ],
    ids=["no shim", "only the Rust shim", "only the Go shim", "no config", "another shim's config"],
)
def test_a_release_that_lacks_a_shim_or_its_config_is_refused(node, machine, entries, shims, missing):
    assert missing in rejection(node, kata(machine, entries, shims=shims))


def test_what_kata_deploy_installed_is_adopted_and_given_back(node, machine):
    machine.containerd(machine.kata_deploy())
    original, shim = outside_var(node), node.path(GO_SHIM).stat().st_ino
    node.apply(profile(kata={"config": {"qemu": MORE_MEMORY}}), flags=AMD)
    assert node.path(GO_SHIM).stat().st_ino == shim
    assert node.read(CONFIG).encode() == original[CONFIG][0]
    assert drop_ins(node) == ["20-debug.toml", "90-nodesmith.toml"]
    assert effective(node)["hypervisor"]["qemu"]["default_memory"] == 4096
    node.run("remove --all")
    assert outside_var(node) == original


def test_an_adopted_config_keeps_the_edits_of_its_owner(node, machine):
    machine.containerd(machine.kata_deploy())
    node.edit(QEMU_COPY, "default_memory = 2048", "default_memory = 512")
    node.apply(profile(kata={}), flags=AMD)
    assert effective(node)["hypervisor"]["qemu"]["default_memory"] == 512


def test_a_release_unpacked_by_hand_is_adopted_and_gets_its_copy(node, machine):
    machine.kata_deploy()
    machine.remove(f"{KATA_DEFAULTS}/runtimes")
    original = outside_var(node)
    node.apply(profile(kata={}), flags=AMD)
    assert (node.read(QEMU_COPY), handlers(node.toml())["kata-qemu"]) == (QEMU_CONFIG, HANDLER)
    node.run("remove --all")
    assert outside_var(node) == original


def test_an_adopted_handler_keeps_the_drop_ins_that_it_had(node, machine):
    """Older installs name the release's own config, and have their drop-ins beside that."""
    released = f"{KATA_DEFAULTS}/configuration-qemu.toml"
    machine.containerd(machine.kata_deploy().replace(QEMU_COPY, released))
    machine.remove(f"{KATA_DEFAULTS}/runtimes")
    machine.write(f"{KATA_DEFAULTS}/config.d/10-site.toml", MORE_MEMORY)
    assert node.apply(profile(kata={}), flags=AMD)["restarts"] == []
    node.apply(profile(kata={"config": {"qemu": "[runtime]\nenable_debug = true\n"}}), flags=AMD)
    in_use = handlers(node.toml())["kata-qemu"]["options"]["ConfigPath"]
    assert effective(node, in_use)["hypervisor"]["qemu"]["default_memory"] == 4096


@pytest.fixture
def imported_handler(node, machine):
    """On containerd 2, kata-deploy keeps its handlers in a file of its own tree."""
    path = f"{KATA}/containerd/config.d/kata-deploy.toml"
    machine.write(path, "version = 2\n" + machine.kata_deploy())
    node.write(CONFIG, f'imports = ["{path}"]\n' + node.read(CONFIG))
    return path


def test_a_handler_in_an_import_is_adopted(node, imported_handler):
    theirs = [node.read(CONFIG), node.read(imported_handler)]
    node.apply(profile(kata={"config": {"qemu": MORE_MEMORY}}), flags=[*AMD, "--containerd-version", "2.1"])
    assert [node.read(CONFIG), node.read(imported_handler)] == theirs
    assert effective(node)["hypervisor"]["qemu"]["default_memory"] == 4096


def test_archives_do_not_take_away_a_file_that_containerd_imports(node, machine, imported_handler):
    refusal = node.refusal(kata(machine), flags=[*AMD, "--containerd-version", "2.1"])
    assert refusal.startswith(f"ShadowedByImport {imported_handler}")


def test_there_must_be_something_to_adopt(node, machine):
    error = node.refusal(profile(kata={}), flags=AMD)
    assert KATA in error
    assert "artifacts" in error


def test_archives_replace_an_adopted_tree_which_comes_back_on_removal(node, machine):
    machine.containerd(machine.kata_deploy())
    installed = kata(machine, go_entries(shim=program("amd64") + b"ours"), config={"qemu": MORE_MEMORY})
    original = outside_var(node)
    node.apply(profile(kata={"config": {"qemu": MORE_MEMORY}}), flags=AMD)
    node.apply(installed, flags=AMD)
    assert node.path(GO_SHIM).read_bytes().endswith(b"ours")
    assert drop_ins(node) == ["90-nodesmith.toml"]
    node.run("remove --all")
    assert outside_var(node) == original


def test_a_change_of_config_rewrites_only_its_drop_in(node, machine):
    node.apply(kata(machine), flags=AMD)
    shim = node.path(GO_SHIM).stat().st_ino
    for text in (MORE_MEMORY, MORE_MEMORY.replace("4096", "8192"), None):
        report = node.apply(kata(machine, config={"qemu": text} if text else {}), flags=AMD)
        assert [one["path"] for one in report["files"]] == [OVERRIDES]
        assert drop_ins(node) == (["90-nodesmith.toml"] if text else [])
        assert effective(node)["hypervisor"]["qemu"]["default_memory"] == int(text.split()[-1] if text else 2048)
        assert node.path(GO_SHIM).stat().st_ino == shim
        assert node.run("status --exit-code", flags=AMD)["drift"] == []


def test_no_spare_file_stands_in_config_d_while_it_changes(node, machine):
    entries = go_entries(OWN)
    node.apply(kata(machine, entries, config={"qemu": MORE_MEMORY}, hotplug="Allow"))
    changed = kata(machine, entries, config={"qemu": "[runtime]\n"}, hotplug="Allow")
    with node.stopped_at(" to 90-nodesmith.toml", "apply", changed) as process:
        assert os.listdir(node.path(f"{QEMU}/config.d")) == ["90-nodesmith.toml"]
    assert process.returncode == 0
    assert os.listdir(node.path(f"{QEMU}/config.d")) == ["90-nodesmith.toml"]


def test_an_edited_drop_in_is_drift_and_is_repaired(node, machine):
    document = kata(machine, config={"qemu": MORE_MEMORY})
    node.apply(document, flags=AMD)
    node.edit(OVERRIDES, "4096", "1")
    assert OVERRIDES in [one["place"] for one in node.run("status --exit-code", expect=3)["drift"]]
    node.apply(document, flags=AMD)
    assert effective(node)["hypervisor"]["qemu"]["default_memory"] == 4096


def test_on_arm64_a_sandbox_is_sized_at_its_start(node, machine):
    node.apply(kata(machine, go_entries("arm64")), flags=ARM)
    assert drop_ins(node) == ["80-nodesmith-hotplug.toml"]
    assert effective(node)["runtime"]["static_sandbox_resource_mgmt"] is True
    assert effective(node)["hypervisor"]["qemu"]["default_maxvcpus"] == 0


@pytest.mark.parametrize(
    ("config", "vcpus"),
    [({}, 1), ({"qemu": "[hypervisor.qemu]\ndefault_vcpus = 4\n"}, 4)],
    ids=["as shipped", "set in the profile"],
)
def test_the_other_remedy_caps_a_sandbox_at_the_cpus_that_it_starts_with(node, machine, config, vcpus):
    entries = go_entries("arm64")
    node.apply(kata(machine, entries, hotplug="CapVcpus", config=config), flags=ARM)
    qemu = effective(node)["hypervisor"]["qemu"]
    assert (qemu["default_vcpus"], qemu["default_maxvcpus"]) == (vcpus, vcpus)
    assert effective(node)["runtime"]["static_sandbox_resource_mgmt"] is False


def test_the_cap_keeps_the_cpus_that_an_adopted_drop_in_gives(node, machine):
    machine.containerd(machine.kata_deploy("arm64"))
    machine.write(f"{QEMU}/config.d/50-site.toml", "[hypervisor.qemu]\ndefault_vcpus = 4\n")
    node.apply(profile(kata={"hotplug": "CapVcpus"}), flags=ARM)
    qemu = effective(node)["hypervisor"]["qemu"]
    assert (qemu["default_vcpus"], qemu["default_maxvcpus"]) == (4, 4)


def test_dragonball_needs_no_remedy_and_the_others_can_be_declined(node, machine):
    entries, rust = go_entries("arm64") + rust_entries("arm64"), f"{KATA_DEFAULTS}/runtime-rs/runtimes"
    shims = ["qemu", "dragonball", "qemu-runtime-rs"]
    node.apply(kata(machine, entries, shims=shims), flags=ARM)
    assert drop_ins(node, f"{rust}/dragonball") == []
    assert drop_ins(node, f"{rust}/qemu-runtime-rs") == ["80-nodesmith-hotplug.toml"]
    node.apply(kata(machine, entries, shims=shims, hotplug="Allow"), flags=ARM)
    assert drop_ins(node) == drop_ins(node, f"{rust}/qemu-runtime-rs") == []


@pytest.mark.parametrize(
    ("shim", "table"),
    [
        ("clh", "clh"),
        ("fc", "firecracker"),
        ("stratovirt", "stratovirt"),
        ("cloud-hypervisor", "cloud-hypervisor"),
        ("clh-runtime-rs", "clh"),
    ],
)
def test_each_hypervisor_with_the_fault_gets_the_remedy_in_its_own_table(node, machine, shim, table):
    def verdict():
        checks = node.run("doctor", flags=ARM, expect=None)["checks"]
        return [one["verdict"] for one in checks if (one["runtime"], one["name"]) == (f"kata-{shim}", "hotplug")]

    document, copy = with_shim(machine, shim, table, "arm64")
    node.apply(document, flags=ARM)
    assert (effective(node, copy)["runtime"]["static_sandbox_resource_mgmt"], verdict()) == (True, ["pass"])
    document["spec"]["kata"] |= {"hotplug": "CapVcpus", "config": {shim: f"[hypervisor.{table}]\ndefault_vcpus = 3\n"}}
    node.apply(document, flags=ARM)
    [(name, keys)] = effective(node, copy)["hypervisor"].items()
    assert (name, keys["default_maxvcpus"], verdict()) == (table, 3, ["pass"])
    document["spec"]["kata"]["hotplug"] = "Allow"
    node.apply(document, flags=ARM)
    assert verdict() == ["warn"]


@pytest.mark.parametrize("adopted", [True, False], ids=["adopted", "from archives"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[hypervisor.qemu]\ndefault_memory = "1024"', ["default_memory", "whole number"]),
        ("[hypervisor.qemu]\ndefault_memory = -1", ["default_memory", "from 0"]),
        ("[hypervisor.qemu]\ndefault_memory = 8589934592", ["default_memory", "4294967295"]),
        ('[hypervisor.qemu]\ndefault_vcpus = "2"', ["default_vcpus", "a number"]),
        ('[hypervisor.qemu]\nenable_annotations = "kernel"', ["enable_annotations", "list"]),
        ("[hypervisor.qemu]\nkernel_params = 1", ["kernel_params", "a string"]),
        ('[runtime]\nenable_debug = "true"', ["runtime.enable_debug", "true or false"]),
        ("[hypervisor.qemu]\nsandbox_cgroup_only = true", ["sandbox_cgroup_only", "under [runtime]"]),
        ("[agent.kata]\ndefault_memory = 1", ["agent.kata.default_memory", "under [hypervisor.qemu]"]),
        ("[hypervisor.qemu]\ndefault_memroy = 1", ['did you mean "default_memory"']),
        ("[hypervisor.clh]\ndefault_memory = 1", ["hypervisor.clh", "[hypervisor.qemu]"]),
    ],
    ids=lambda value: value.replace("\n", " ") if isinstance(value, str) else "",
)
def test_a_config_that_kata_cannot_load_is_refused(node, machine, adopted, text, words):
    machine.containerd(machine.kata_deploy())
    document = profile(kata={"config": {"qemu": text}}) if adopted else kata(machine, config={"qemu": text})
    refusal = node.refusal(document, flags=AMD)
    assert [word for word in ["spec.kata.config.qemu", *words] if word not in refusal] == [], refusal


def test_each_spelling_of_a_right_value_is_taken(node, machine):
    text = (
        "[hypervisor.qemu]\ndefault_vcpus = 1.5\ndefault_memory = 4_096\nsnp_guest_policy = 0x30000\npflashes = []\n"
        "kernel_params = 'a=\"b\"'\nenable_annotations = [\n  'a',\n  \"b\",\n]\n"
        '[[hypervisor.qemu.guest_extension_images]]\nname = "a"\n[agent.kata]\ndial_timeout = 90\n'
    )
    node.apply(kata(machine, config={"qemu": text}), flags=AMD)
    assert node.read(OVERRIDES) == text


def test_the_rust_shim_takes_keys_of_its_own_but_no_wrong_type(node, machine):
    def rust(text):
        return with_shim(machine, "qemu-runtime-rs", "qemu", config={"qemu-runtime-rs": text})[0]

    assert "default_memory" in node.refusal(rust('[hypervisor.qemu]\ndefault_memory = "1"'), flags=AMD)
    own = '[hypervisor.qemu]\nvm_rootfs_driver = "a"\n[hypervisor.qemu.factory]\nenable_template = true\n'
    assert node.apply(rust(own + "[agent.kata]\ncreate_container_timeout = 9\n"), flags=AMD)["warnings"] == []


def test_a_key_that_kata_only_ignores_in_its_table_is_a_warning(node, machine):
    [warning] = node.apply(kata(machine, config={"qemu": "[runtime]\ndefault_memory = 1\n"}), flags=AMD)["warnings"]
    assert "under [hypervisor.qemu]" in warning["hint"]


def test_a_key_that_we_do_not_know_is_taken_if_the_adopted_config_mentions_it(node, machine):
    machine.containerd(machine.kata_deploy())
    node.edit(QEMU_COPY, "default_memory", "#enable_future = true\ndefault_memory")
    node.apply(profile(kata={"config": {"qemu": "[hypervisor.qemu]\nenable_future = true\n"}}), flags=AMD)
    assert effective(node)["hypervisor"]["qemu"]["enable_future"] is True


def test_a_key_that_we_do_not_know_is_a_warning_for_a_later_release(node, machine):
    document = kata(machine, config={"qemu": "[hypervisor.qemu]\nenable_future = true\n"})
    assert "enable_future" in node.refusal(as_release(node, document, "4.1.0"), flags=AMD)
    [warning] = node.apply(as_release(node, document, "4.2.0"), flags=AMD)["warnings"]
    assert "enable_future" in warning["message"]


def test_doctor_judges_the_drop_ins_of_others_alike(node, machine):
    machine.containerd(machine.kata_deploy())
    machine.write(f"{QEMU}/config.d/50-site.toml", '[hypervisor.qemu]\ndefault_memory = "1"\n')
    Findings(node.run("doctor", flags=AMD, expect=1)).says("kata-qemu config", "fail", "50-site", "default_memory")


@pytest.mark.parametrize(
    ("shim", "right", "wrong", "other"),
    [
        ("cloud-hypervisor", "3.29.0", "3.30.0", "clh-runtime-rs"),
        ("clh-runtime-rs", "3.30.0", "3.29.0", "cloud-hypervisor"),
    ],
)
def test_a_shims_name_must_be_that_of_its_release(node, machine, shim, right, wrong, other):
    document, _ = with_shim(machine, shim, "clh")
    assert f"write {other} in kata.shims" in node.refusal(as_release(node, document, wrong), flags=AMD)
    node.apply(as_release(node, document, right), flags=AMD)
    node.run("remove --all")
    machine.write(f"{KATA_DEFAULTS}/runtime-rs/configuration-{other}.toml")
    assert f"write {other} in kata.shims" in node.refusal(profile(kata={"shims": [shim]}), flags=AMD)


@pytest.mark.parametrize(
    ("shim", "release", "cpu", "memory"),
    [
        ("qemu", "3.21.0", "250m", "160Mi"),
        ("qemu-runtime-rs", "4.1.0", "250m", "320Mi"),
        ("qemu-nvidia-cpu", "4.1.0", "250m", "320Mi"),
        ("clh-runtime-rs", "4.1.0", "250m", "130Mi"),
        ("qemu-snp", "3.21.0", "1", "2048Mi"),
        ("qemu-tdx-runtime-rs", "4.1.0", "1", "2048Mi"),
        ("qemu-se", "4.1.0", "1", "1024Mi"),
        ("qemu-nvidia-gpu", "4.1.0", "1", "10240Mi"),
        ("qemu-nvidia-gpu-snp", "4.1.0", "1", "10240Mi"),
    ],
)
def test_a_shims_class_has_the_overhead_that_kata_deploy_gives_it(tmp_path, shim, release, cpu, memory):
    artifact = {"url": f"https://example.com/kata-static-{release}-amd64.tar.zst", "sha256": "a" * 64}
    (tmp_path / "pool.yaml").write_text(text_of([profile(kata={"shims": [shim], "artifacts": [artifact]})]))
    *_, printed = yaml.safe_load_all(nodesmith("manifests", "-f", tmp_path, "--image", "example.com/n").stdout)
    assert printed["overhead"]["podFixed"] == {"cpu": cpu, "memory": memory}


@pytest.mark.parametrize(
    ("series", "version"),
    [("1.6", None), ("1.6", 1), ("1.6", 2), ("1.7", None), ("1.7", 1), ("1.7", 2), ("2", None), ("2", 2), ("2", 3)],
)
def test_containerd_reads_the_whole_handler_and_keeps_runc(node, machine, series, version):
    machine.containerd(version=version) if version else machine.remove(CONFIG)
    node.apply(kata(machine), flags=[*AMD, "--containerd-version", "2.1" if series == "2" else series])
    dumped = handlers(dump(series, node.path(CONFIG)))
    assert {key: dumped["kata-qemu"][key] for key in HANDLER} == HANDLER
    assert dumped["runc"]["runtime_type"] == "io.containerd.runc.v2"


def test_version_4_has_the_handler_where_version_3_has_it(node, machine):
    machine.containerd(version=4)
    node.apply(kata(machine), flags=AMD)
    assert list(node.toml()["plugins"]) == ["io.containerd.cri.v1.runtime"]
    assert handlers(node.toml())["kata-qemu"] == HANDLER


@pytest.mark.parametrize("series", ["1.6", "1.7"])
def test_runc_is_not_lost_where_the_config_left_it_to_the_defaults(node, machine, series):
    node.write(CONFIG, "version = 2\n")
    node.apply(kata(machine), flags=[*AMD, "--containerd-version", series])
    assert handlers(dump(series, node.path(CONFIG)))["runc"]["runtime_type"] == "io.containerd.runc.v2"


def test_a_containerd_without_runtime_path_is_refused(node, machine):
    assert "1.6" in node.refusal(kata(machine), flags=[*AMD, "--containerd-version", "1.5"])


def test_handler_adds_replaces_and_drops_keys(node, machine):
    changes = {"snapshotter": "native", "pod_annotations": ["a.*"], "privileged_without_host_devices": False}
    typed = {"Retries": 3, "Share": 0.1, "Version": "1.10", "Address": "10.0.0.1"}
    node.apply(kata(machine, handler={**changes, "options": typed}), flags=AMD)
    options = {"ConfigPath": QEMU_COPY, **typed}
    assert handlers(node.toml())["kata-qemu"] == {**HANDLER, **changes, "options": options}
    node.apply(kata(machine, handler={"options": {"$patch": "delete"}, "pod_annotations": None}), flags=AMD)
    kept = {key: value for key, value in HANDLER.items() if key not in ("options", "pod_annotations")}
    assert handlers(node.toml())["kata-qemu"] == kept
    node.apply(kata(machine), flags=AMD)
    assert handlers(node.toml())["kata-qemu"] == HANDLER


def test_null_drops_a_table_that_another_installer_wrote(node, machine):
    machine.containerd(machine.kata_deploy())
    original = node.read(CONFIG)
    node.apply(profile(kata={"handler": {"options": None}}), flags=AMD)
    assert not handlers(node.toml())["kata-qemu"].get("options")
    node.run("remove --all")
    assert node.read(CONFIG) == original


def test_a_running_shim_lives_through_an_upgrade(node, machine):
    cat = Path(shutil.which("cat")).read_bytes()
    arch = ["--arch", platform.machine()]
    config = {"qemu": MORE_MEMORY}
    node.apply(kata(machine, [*go_entries(shim=cat), in_kata(f"{KATA}/old-only", "x")], config=config), flags=arch)
    newer = kata(machine, go_entries(shim=cat + b"newer", config=QEMU_CONFIG + "# newer\n"), config=config)
    pipe = subprocess.PIPE
    with subprocess.Popen(["cat"], executable=node.path(GO_SHIM), stdin=pipe, stdout=pipe) as shim:
        report = node.apply(newer, flags=arch)
        assert os.stat(f"/proc/{shim.pid}/exe").st_ino != node.path(GO_SHIM).stat().st_ino
        assert shim.communicate(b"alive")[0] == b"alive"
    assert CONFIG not in [one["path"] for one in report["files"]]
    assert node.path(GO_SHIM).read_bytes().endswith(b"newer")
    assert node.read(QEMU_COPY).endswith("# newer\n")
    assert effective(node)["hypervisor"]["qemu"]["default_memory"] == 4096
    assert not node.path(f"{KATA}/old-only").exists()
    assert sorted(os.listdir(node.path("/opt"))) == ["containerd", "kata"]
    assert node.run("status --exit-code", flags=arch)["drift"] == []


def test_the_same_digest_from_elsewhere_is_not_fetched_or_unpacked(node, machine):
    artifact = machine.archive(*go_entries())
    node.apply(profile(kata={"artifacts": [artifact]}), flags=AMD)
    before = node.snapshot(state=False, times=True)
    node.apply(profile(kata={"artifacts": [{**artifact, "path": "/srv/gone.tar"}]}), flags=AMD)
    assert node.snapshot(state=False, times=True) == before


def test_a_rollback_brings_back_the_release_before(node, machine):
    node.apply(kata(machine, config={"qemu": MORE_MEMORY}), flags=AMD)
    first = {name: one for name, one in node.snapshot().items() if name.startswith(KATA)}
    node.apply(kata(machine, go_entries(shim=program("amd64") + b"newer")), flags=AMD)
    node.run("rollback", flags=AMD)
    assert {name: one for name, one in node.snapshot().items() if name.startswith(KATA)} == first


def test_a_default_config_of_version_1_gets_one_handler_and_then_its_bytes_back(node, machine):
    original = outside("hostfiles/containerd-v1-default.toml").read_text()
    node.write(CONFIG, original)
    node.apply(kata(machine), flags=AMD)
    node.apply(kata(machine, config={"qemu": MORE_MEMORY}), flags=AMD)
    assert "version" not in node.toml()
    assert node.toml()["plugins"]["cri"]["containerd"]["runtimes"]["kata-qemu"] == HANDLER
    assert node.read(CONFIG).count("io.containerd.kata-qemu.v2") == 1
    assert "io.containerd.grpc.v1.cri" not in node.read(CONFIG)
    node.apply(profile(), flags=AMD)
    assert node.read(CONFIG) == original


def test_a_shim_that_is_dropped_takes_its_handler_and_drop_ins_along(node, machine):
    entries = go_entries() + rust_entries()
    node.apply(kata(machine, entries, shims=["qemu", "dragonball"], config={"qemu": MORE_MEMORY}), flags=AMD)
    node.apply(kata(machine, entries, shims=["dragonball"]), flags=AMD)
    assert sorted(handlers(node.toml())) == ["kata-dragonball", "runc"]
    assert drop_ins(node) == []


@pytest.mark.parametrize("version", [1, 2, 3])
def test_removal_leaves_the_node_as_it_was(node, machine, version):
    node.write(CONFIG, containerd_config(version).rstrip("\n"))
    document = kata(machine, go_entries("arm64"), config={"qemu": MORE_MEMORY})
    original = outside_var(node)
    node.apply(document, flags=ARM)
    node.run("remove --all")
    assert outside_var(node) == original


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"shims": "qemu,clh"}, "shims"),
        ({"shims": ["../qemu"]}, "shims[0]"),
        ({"shim": ["qemu"]}, "shim"),
        ({"config": {"clh": MORE_MEMORY}}, "config"),
        ({"config": {"qemu": "[hypervisor"}}, "config.qemu"),
        ({"hotplug": "Never"}, "hotplug"),
        ({"handler": "runc"}, "handler"),
        ({"handler": {"runtime_type": None}}, "handler"),
        ({"overhead": {"memory": "plenty"}}, "overhead.memory"),
        ({"smoke": {"command": ["true"]}}, "smoke"),
        ({"smoke": {"image": "registry.example.com/a", "timeout": "soon"}}, "smoke.timeout"),
        ({"artifacts": [{"path": "/srv/a.tar"}]}, "artifacts[0]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_field_is_refused_with_its_place(node, fields, place):
    assert f"spec.kata.{place}" in node.refusal(profile(kata=fields), expect=2)

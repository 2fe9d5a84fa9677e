"""`doctor` on folders that hold a machine's /proc, /sys and /dev. tests/cluster has what it asks a cluster."""

import json
import os
from datetime import UTC, datetime, timedelta, timezone

import pytest
from folder_node import CONFIG, LEDGER
from web_server import WebServer

from documents import cct, profile
from layouts import (
    CPUINFO,
    CUBE_SHIM,
    CUBE_SOCKET,
    DRIVER,
    GEFORCE,
    GO_SHIM,
    KATA_DEFAULTS,
    KERNEL,
    LIBRARIES,
    NVIDIA_AUDIO,
    NVIDIA_RUNTIME,
    NVSWITCH,
    TESLA_T4,
    Findings,
    default_handler,
    handler_table,
)

KATA, CUBE, NVIDIA = profile(kata={}), profile(cube={}), profile(nvidia={"driverVersion": "535.*"})
AMD, ARM = ["--arch", "amd64"], ["--arch", "arm64"]
QEMU = f"{KATA_DEFAULTS}/runtimes/qemu"
SYSLOG = "/var/log/syslog"
HOTPLUG_ERROR = (
    "failed to create shim task: failed to query hotpluggable CPUs: QMP command failed: "
    "machine does not support hot-plugging CPUs"
)


@pytest.fixture
def kata_node(node, machine):
    machine.kvm()
    machine.containerd(machine.kata_deploy())


@pytest.fixture
def arm_node(node, machine):
    machine.kvm("arm64")
    machine.containerd(machine.kata_deploy("arm64"))


@pytest.fixture
def gpu_node(node, machine):
    machine.gpus(2)
    node.apply(NVIDIA)


def doctor(node, *documents, flags=AMD, **options):
    """Also requires that nothing was written, and that the exit code tells whether a check fails."""
    before = node.snapshot(times=True)
    result = node.text("doctor", *documents, flags=[*flags, "-o", "json"], expect=None, **options)
    assert node.snapshot(times=True) == before
    found = Findings(json.loads(result.stdout))
    assert result.returncode == (1 if found.titled("fail") else 0)
    return found


def test_a_plain_node_only_gets_warnings_about_what_it_would_lack(node, machine):
    machine.board()
    found = doctor(node)
    assert (found.owners, found.titled("fail")) == ([], [])
    found.says("kata virtualisation", "warn", "/dev/kvm")
    found.says("nvidia cards", "warn")
    found.says("cube pvm", "warn")


def test_the_text_has_a_line_for_each_check_and_one_for_each_remedy(node, machine, kata_node):
    machine.remove("/dev/kvm")
    found = doctor(node, KATA)
    kind, head, *lines, counts = node.text("doctor", KATA, flags=AMD, expect=1).stdout.splitlines()
    expected = []
    for check in found.checks:
        expected.append("{verdict} {runtime} {name} {seen}".format(**check))
        expected += [f"remedy: {check['remedy']}"] if check["remedy"] else []
    assert [" ".join(line.split()) for line in lines] == expected
    assert kind.startswith("Distribution: ")
    assert "nodeprofile/p" in head
    assert counts == ", ".join(f"{len(found.titled(verdict))} {verdict}" for verdict in ("pass", "warn", "fail"))


def test_given_profiles_come_before_the_applied_ones_and_those_before_a_survey(node, machine, gpu_node):
    node.apply(cct(main={"sandboxImage": "registry.example.com/pause:1"}))
    assert doctor(node).owners == ["nodeprofile/p"]
    assert doctor(node, profile("plain")).owners == ["nodeprofile/p"]
    given = doctor(node, profile("vm", kata={}))
    assert given.owners == ["nodeprofile/vm"]
    assert not [title for title in given.titled("pass", "warn", "fail") if title.startswith("nvidia")]
    node.run("remove nodeprofile/p")
    assert doctor(node).owners == []


def test_an_invalid_profile_is_an_error_and_no_finding(node):
    assert "spec.kata.hotplug" in node.refusal(profile(kata={"hotplug": "x"}), command="doctor", expect=2)


def test_a_damaged_ledger_or_config_is_a_finding_and_the_rest_goes_on(node, machine, gpu_node):
    node.write(LEDGER, "{")
    node.write(CONFIG, "version = [")
    found = doctor(node)
    found.says("node ledger", "warn", LEDGER)
    found.says("node containerd", "fail", CONFIG)
    found.says("nvidia driver", "pass", DRIVER)


def test_a_folder_asks_no_cluster_unless_both_flags_name_one(node, machine, tmp_path):
    with WebServer() as server:
        kubeconfig = tmp_path / ".kube/config"
        kubeconfig.parent.mkdir()
        context = {"name": "c", "context": {"cluster": "c"}}
        cluster = {"name": "c", "cluster": {"server": server.url}}
        kubeconfig.write_text(json.dumps({"current-context": "c", "contexts": [context], "clusters": [cluster]}))
        machine.write("/etc/kubernetes/kubelet.conf", kubeconfig.read_text())
        environment = {"KUBECONFIG": str(kubeconfig), "HOME": str(tmp_path)}
        for flags in ([], ["--node", "a"], ["--kubeconfig", kubeconfig], ["--kubeconfig", "", "--node", "a"]):
            found = doctor(node, flags=flags, env=environment)
            found.says("node cluster", "warn", "not checked", "RuntimeClasses", "--kubeconfig", "--node")
            assert found.titled("warn").count("node cluster") == 1
        doctor(node, flags=["--kubeconfig", kubeconfig, "--node", "a/b"]).says("node cluster", "warn", "a/b")
        assert server.requests == []

        server.mishaps = [503]
        doctor(node, flags=["--kubeconfig", kubeconfig, "--node", "a"]).says("node cluster", "warn", "503")
    doctor(node, flags=["--kubeconfig", tmp_path / "none", "--node", "a"]).says("node cluster", "warn", "/none")


@pytest.mark.parametrize("documents", [[KATA], []], ids=["by profile", "surveyed"])
def test_a_node_that_kata_deploy_prepared_passes(node, kata_node, documents):
    found = doctor(node, *documents)
    assert found.titled("fail") == []
    passing = ["kata virtualisation", "kata vhost", "kata-qemu shim", "kata-qemu config", "kata-qemu handler"]
    assert set(passing) <= set(found.titled("pass"))


@pytest.mark.parametrize("documents", [[KATA], []], ids=["by profile", "surveyed"])
@pytest.mark.parametrize(
    ("missing", "title"),
    [
        ("/dev/kvm", "kata virtualisation"),
        ("/dev/vhost-net", "kata vhost"),
        ("/dev/vhost-vsock", "kata vhost"),
        (GO_SHIM, "kata-qemu shim"),
        (f"{QEMU}/configuration-qemu.toml", "kata-qemu config"),
    ],
)
def test_each_missing_part_of_kata_is_named(node, machine, kata_node, documents, missing, title):
    machine.remove(missing)
    found = doctor(node, *documents)
    assert found.titled("fail") == [title]
    found.says(title, "fail", missing)


def test_a_missing_kvm_is_explained_by_the_processor(node, machine, kata_node):
    machine.remove("/dev/kvm")
    assert "nested" not in doctor(node, KATA)["kata virtualisation"]
    machine.write("/proc/cpuinfo", CPUINFO["guest"])
    doctor(node, KATA).says("kata virtualisation", "fail", "nested")


def test_a_drop_in_that_kata_cannot_read_is_named(node, machine, kata_node):
    machine.write(f"{QEMU}/config.d/20-debug.toml.bak", "[runtime")
    doctor(node, KATA).says("kata-qemu config", "fail", "20-debug.toml.bak")


def test_a_missing_handler_fails(node, machine, kata_node):
    machine.containerd()
    doctor(node, KATA).says("kata-qemu handler", "fail", "kata-qemu")


def test_on_arm64_either_remedy_passes_and_none_does_not(node, machine, arm_node):
    assert "kata-qemu hotplug" in doctor(node, flags=ARM).titled("warn", "fail")
    for remedy in ("StaticSizing", "CapVcpus"):
        node.apply(profile(kata={"hotplug": remedy}), flags=ARM)
        doctor(node, flags=ARM).says("kata-qemu hotplug", "pass")
    node.run("remove --all")
    node.edit(f"{QEMU}/configuration-qemu.toml", "default_maxvcpus = 0", "default_maxvcpus=1")
    doctor(node, flags=ARM).says("kata-qemu hotplug", "pass")


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).replace(microsecond=0)


def in_zone(time, hours):
    return time.astimezone(timezone(timedelta(hours=hours)))


LOG_LINES = {
    "rsyslog": lambda time: f"{in_zone(time, 8):%FT%T}.123456+08:00 arm1 kubelet[9]: E0427 err={HOTPLUG_ERROR}\n",
    "journalctl": lambda time: f"{in_zone(time, -7):%FT%T%z} arm1 kata[7]: {HOTPLUG_ERROR}\n",
    "old syslog": lambda time: (
        f'{time:%b %e %T} arm1 containerd: time="{time:%FT%T}.123456789Z" level=error error="{HOTPLUG_ERROR}"\n'
    ),
}
logged = LOG_LINES["rsyslog"]


@pytest.mark.parametrize(
    ("path", "form"), [(SYSLOG, "rsyslog"), (SYSLOG, "journalctl"), ("/var/log/messages", "old syslog")]
)
def test_the_hot_plug_error_is_found_with_its_time_and_both_remedies(node, machine, arm_node, path, form):
    last = ago(minutes=3)
    lines = [LOG_LINES[form](ago(days=2)), "Apr 27 02:57:34 arm1 cron[1]: \xff\n", LOG_LINES[form](last).rstrip()]
    machine.write(path, "".join(lines).encode("latin-1"))
    words = [path, "2 lines", f"{last:%FT%T}Z", "kata.hotplug", "StaticSizing", "default_maxvcpus"]
    doctor(node, flags=ARM).says("kata hotplug-errors", "fail", *words)


def test_the_error_counts_only_from_the_programs_that_meet_it(node, machine, arm_node):
    machine.write(SYSLOG, logged(ago(minutes=1)).replace("kubelet[9]: ", "sudo[3]: grep kubelet: "))
    doctor(node, flags=ARM).says("kata hotplug-errors", "pass", SYSLOG)


def test_only_the_end_of_a_large_log_is_read(node, machine, arm_node):
    machine.write(SYSLOG, logged(ago(days=9)))
    with node.path(SYSLOG).open("r+") as log:
        log.seek(1 << 30)
        log.write("\n" + logged(ago(minutes=1)))
    Findings(node.run("doctor", flags=ARM, expect=1)).says("kata hotplug-errors", "fail", "1 line,")


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        (lambda: logged(ago(hours=6)), "pass"),
        (lambda: logged(ago(hours=3)), "warn"),
        (lambda: logged(ago(minutes=2)), "fail"),
        (lambda: f"Apr 27 02:57:34 arm1 kubelet[9]: {HOTPLUG_ERROR}\n", "warn"),
    ],
    ids=["before the remedy", "after it, and over", "after it, and going on", "of an unknown year"],
)
def test_with_a_remedy_in_place_only_a_fresh_error_fails(node, machine, arm_node, line, verdict):
    node.apply(KATA, flags=ARM)
    for path in node.path(QEMU).rglob("*"):
        os.utime(path, (ago(hours=5).timestamp(),) * 2)
    machine.write(SYSLOG, line())
    found = doctor(node, flags=ARM)
    found.says("kata hotplug-errors", verdict)
    assert found.titled("fail") == ["kata hotplug-errors"] * (verdict == "fail")


def test_an_error_is_not_excused_by_a_later_config_that_allows_it(node, machine, arm_node):
    machine.write(SYSLOG, logged(ago(hours=6)))
    node.apply(profile(kata={"hotplug": "Allow", "config": {"qemu": "[runtime]\n"}}), flags=ARM)
    doctor(node, flags=ARM).says("kata hotplug-errors", "fail", "StaticSizing")


def test_an_error_of_a_kata_that_has_gone_is_only_a_warning(node, machine):
    machine.write(SYSLOG, logged(ago(hours=6)))
    doctor(node, flags=ARM).says("kata hotplug-errors", "warn")


@pytest.mark.parametrize(
    ("missing", "title"),
    [
        ("/sys/module/kvm_pvm", "cube pvm"),
        ("/dev/kvm", "cube virtualisation"),
        (CUBE_SHIM, "cube shim"),
        (CUBE_SOCKET, "cube socket"),
    ],
)
def test_each_missing_part_of_cube_is_named(node, machine, missing, title):
    machine.cube()
    node.apply(CUBE, flags=["--containerd-version", "1.7"])
    assert doctor(node).titled("fail") == []
    machine.remove(missing)
    found = doctor(node)
    assert found.titled("fail") == [title]
    found.says(title, "fail", os.path.basename(missing))


def test_a_handler_that_is_cubes_only_by_name_fails(node, machine):
    machine.cube()
    machine.containerd(handler_table("cube", "io.containerd.runc.v2"))
    doctor(node, CUBE).says("cube handler", "fail", "io.containerd.runc.v2")


def test_a_cube_that_containerd_does_not_know_fails_a_survey(node, machine):
    machine.cube()
    assert doctor(node).titled("fail") == ["cube handler"]


@pytest.mark.parametrize(
    ("flavour", "version"), [("proprietary", DRIVER), ("proprietary", "550.78"), ("open", "555.58.02")]
)
def test_a_healthy_gpu_node_passes_and_shows_its_driver(node, machine, flavour, version):
    machine.gpus(2, version, flavour)
    node.apply(profile(nvidia={"driverVersion": version}))
    found = doctor(node)
    assert found.titled("warn", "fail") == ["node cluster"]
    found.says("nvidia cards", "pass", "2 ")
    found.says("nvidia driver", "pass", version)


def test_audio_functions_and_switches_are_no_cards(node, machine):
    machine.board()
    machine.pci("0000:01:00.1", NVIDIA_AUDIO)
    machine.pci("0000:c4:00.0", NVSWITCH)
    doctor(node, NVIDIA).says("nvidia cards", "fail")
    machine.pci("0000:01:00.0", GEFORCE)
    machine.driver(["0000:01:00.0"])
    found = doctor(node, NVIDIA)
    found.says("nvidia cards", "pass", "1 ")
    found.says("nvidia driver", "pass")


@pytest.mark.parametrize("wanted", ["550.*", "535.18", "35.*"])
def test_a_node_that_kept_the_old_driver_shows_both_versions(node, gpu_node, wanted):
    found = doctor(node, profile(nvidia={"driverVersion": wanted}))
    assert found.titled("fail") == ["nvidia driver"]
    found.says("nvidia driver", "fail", DRIVER, wanted)


@pytest.mark.parametrize(
    ("missing", "title"),
    [
        ("/proc/driver/nvidia", "nvidia driver"),
        (NVIDIA_RUNTIME, "nvidia toolkit"),
    ],
)
def test_each_missing_part_of_a_gpu_node_fails(node, machine, gpu_node, missing, title):
    machine.remove(missing)
    assert doctor(node).titled("fail") == [title]


def test_a_driver_that_has_taken_no_card_fails(node, machine):
    [card] = machine.gpus()
    machine.remove(f"/proc/driver/nvidia/gpus/{card}")
    doctor(node, NVIDIA).says("nvidia driver", "fail", card)


def test_a_survey_accepts_cdi_in_place_of_a_handler(node, machine):
    machine.gpus()
    machine.containerd(version=3)
    machine.write("/etc/cdi/nvidia.yaml", "cdiVersion: 0.5.0\nkind: nvidia.com/gpu\n")
    assert doctor(node).titled("fail") == []


def test_a_card_that_the_driver_has_not_taken_is_named(node, machine, gpu_node):
    machine.pci("0000:3b:00.0", TESLA_T4)
    found = doctor(node)
    assert "nvidia driver" in found.titled("warn", "fail")
    assert "0000:3b:00.0" in found["nvidia driver"]


def test_a_version_file_without_a_version_is_not_read_as_the_compilers(node, machine, gpu_node):
    machine.write("/proc/driver/nvidia/version", "NVRM version: unknown\nGCC version:  gcc version 535.4.0\n")
    assert "535.4.0" not in doctor(node)["nvidia driver"]


@pytest.mark.parametrize("folder", [LIBRARIES, "/usr/lib64"])
def test_libraries_that_were_upgraded_under_the_loaded_driver_fail(node, machine, gpu_node, folder):
    machine.remove(LIBRARIES)
    machine.libraries("535.216.03", folder)
    doctor(node).says("nvidia libraries", "fail", DRIVER, "535.216.03")


def test_a_gpu_node_whose_pods_would_get_runc_fails(node, machine, gpu_node):
    node.edit(CONFIG, 'default_runtime_name = "nvidia"', 'default_runtime_name = "runc"')
    doctor(node).says("nvidia handler", "fail", "runc")


@pytest.mark.parametrize("name", ["cube", "sandboxed"])
@pytest.mark.parametrize("documents", [[NVIDIA], []], ids=["by profile", "surveyed"])
def test_cube_as_the_default_of_a_gpu_node_fails(node, machine, name, documents):
    machine.gpus()
    machine.containerd(default_handler(name), handler_table(name, "io.containerd.cube.rs"))
    doctor(node, *documents).says("gpu default-runtime", "fail", name, "Cube")


def test_cube_installed_on_a_gpu_node_is_flagged(node, machine, gpu_node):
    machine.cube()
    assert "nvidia no-cube" in doctor(node).titled("warn", "fail")


@pytest.mark.parametrize(
    ("allowed", "verdict"),
    [
        ([{"kernel": "5.4.*", "driver": "535.*"}], "pass"),
        ([{"kernel": "6.6.*"}, {"driver": "535.*"}], "pass"),
        ([{"kernel": "5.4.*", "driver": "550.*"}, {"kernel": "6.6.*", "driver": "535.*"}], "fail"),
    ],
    ids=["both", "any kernel", "each in another pair"],
)
def test_qgpu_needs_the_kernel_and_the_driver_of_one_pair(node, machine, gpu_node, allowed, verdict):
    machine.qgpu()
    found = doctor(node, profile(qgpu={"allowed": allowed}))
    found.says("qgpu combination", verdict, KERNEL, DRIVER)
    assert found.titled("fail") == ["qgpu combination"] * (verdict == "fail")


def test_a_qgpu_module_that_does_not_show_is_only_a_warning(node, machine, gpu_node):
    document = profile(qgpu={"versionFile": "/sys/module/qgpu/version"})
    doctor(node, document).says("qgpu module", "warn", "/sys/module/qgpu/version")
    machine.write("/sys/module/qgpu/version", "3.1.4\x1b[2J\n")
    found = doctor(node, document)
    found.says("qgpu module", "pass", "3.1.4")
    assert "\x1b" not in found["qgpu module"]

"""One case of each thing that nodesmith asks of systemd, on release 247. The other nodes have 252."""

import pytest

from documents import FAULT_INJECTOR, cct, kct, profile, text_of
from driving import KUBELET, DaemonSet, Shell, Trace, assert_healthy, configz, managed_files, starts
from nodelab import old_systemd

FATAL = f"{KUBELET} --no-such-flag"
VENDOR_UNIT = "[Service]\nExecStart=/bin/sleep infinity\nEnvironment=A=vendor B=vendor\nLimitNOFILE=500\n"
DROP_IN = """\
[Unit]
StartLimitIntervalSec=1min 30s
ConditionPathExists=!/absent
[Service]
Environment="A=a \\"b\\" 5%%" C=%H
ExecStartPre=-/bin/echo "a b"
LimitNOFILE=1000:2000
MemoryMax=64M
CPUQuota=50%
Restart=on-failure
RestartSec=2
UMask=0027
"""


@pytest.fixture(scope="module")
def node(lab):
    old = lab.add_node()
    old_systemd.install(old)
    old.install_programs()
    # PID 1 answers the first, and the guard runs the second.
    assert old.run("systemctl show --value --property=Version").stdout.startswith("247.")
    assert old.run("systemctl --version").stdout.startswith("systemd 247 ")
    yield old
    lab.remove_node(old)


@pytest.fixture
def shell(node):
    """Afterwards, `remove --all` must leave the old files and a healthy node."""
    before = managed_files(node)
    yield Shell(node)
    Shell(node).run("remove", flags="--all")
    assert managed_files(node) == before
    assert_healthy(node)


def of_process(node, unit, name):
    return node.run(f"cat /proc/$(systemctl show --value --property=MainPID {unit})/{name}").stdout


def test_a_change_restarts_containerd_and_the_kubelet_and_is_read_back(lab, node, shell):
    before = starts(node)
    documents = (
        profile(kubelet={"patch": {"maxPods": 77}}, containerdConfigRef={"name": "c"}),
        cct(main={"rawTOML": "oom_score = -500"}, service={"customExtra": {"LimitNOFILE": "54321"}}),
    )
    report = shell.run("apply", *documents)
    assert (report["restarts"], report["warnings"]) == (["containerd.service", "kubelet.service"], [])
    assert set(starts(node)).isdisjoint(before)
    assert configz(lab, node)["maxPods"] == 77
    assert of_process(node, "containerd", "oom_score_adj") == "-500\n"
    assert " 54321 " in of_process(node, "containerd", "limits")
    assert shell.run("apply", *documents)["outcome"] == "Unchanged"


def test_a_fatal_flag_is_undone_and_the_report_has_the_journal(node, shell):
    before = managed_files(node)
    report = shell.run("apply", kct(service={"execStart": FATAL}), flags="--force", expect=1)
    [error] = report["errors"]
    assert (report["outcome"], error["reason"]) == ("Undone", "KubeletUnhealthy")
    assert "unknown flag: --no-such-flag" in "\n".join(error["log"])
    assert managed_files(node) == before


def test_the_guard_undoes_the_change_of_an_agent_that_is_killed_in_its_pod(lab, node, shell, image):
    before = managed_files(node)
    strike = {"ExecStartPost": "-/usr/bin/pkill -KILL --full '^/usr/bin/nodesmith agent'"}
    daemon_set = DaemonSet(lab)
    daemon_set.install(kct(service={"execStart": FATAL, "customExtra": strike}), flags=["--force"], only_on=node)
    try:
        failure = shell.wait_for_undo(lab)
    finally:
        daemon_set.uninstall()
    assert (failure["outcome"], failure["error"]["reason"]) == ("Undone", "Interrupted")
    assert "guard: Undone" in node.run(f"journalctl -t nodesmith NODESMITH_CHANGE={failure['id']}").stdout
    assert managed_files(node) == before


def test_after_a_power_cut_the_boot_unit_undoes_the_change_before_the_kubelet_starts(lab, node, shell):
    before = managed_files(node)
    node.write("/run/faults.so", FAULT_INJECTOR.read_bytes())
    documents = (
        profile(kubeletConfigRef={"name": "k"}, kubelet={"patch": {"maxPods": 77}}),
        kct(service={"execStart": FATAL}),
    )
    node.write("/run/documents.yaml", text_of(documents))
    stop = "LD_PRELOAD=/run/faults.so FAULT=stop FAULT_MATCH=' to config.yaml' FAULT_AT=1"
    node.run(f"{stop} setsid --fork nodesmith apply --host --force -f /run/documents.yaml &> /run/apply.log")
    lab.wait_for("the last write", lambda: node.run("pgrep --runstates T --exact nodesmith").stdout)
    node.run("grep -r -e --no-such-flag /etc/systemd/system/kubelet.service.d && sync")

    node.power_cut()
    node.boot()
    node.wait_ready()

    assert managed_files(node) == before
    assert "no-such-flag" not in node.run("journalctl --boot --unit=kubelet").stdout
    assert shell.run("status")["lastFailure"]["error"]["message"] == "the node went down before the commit"


@pytest.fixture
def vendor_unit(node):
    """Ask for it before `shell`."""
    node.write("/usr/lib/systemd/system/lab-app.service", VENDOR_UNIT)
    node.write("/usr/lib/systemd/system/lab-app.service.d/10-vendor.conf", "[Service]\nEnvironment=B=drop-in\n")
    node.run("systemctl start lab-app")
    yield
    node.run("systemctl stop lab-app && rm -r /usr/lib/systemd/system/lab-app.service* && systemctl daemon-reload")


def test_a_drop_in_is_read_back_and_one_that_a_later_one_overrides_is_drift(node, vendor_unit, shell):
    def environment():
        return set(of_process(node, "lab-app", "environ").split("\0"))

    document = profile(files=[{"path": "/etc/systemd/system/lab-app.service.d/20-ours.conf", "content": DROP_IN}])
    report = shell.run("apply", document)
    assert (report["restarts"], report["warnings"]) == (["lab-app.service"], [])
    assert {'A=a "b" 5%', "B=drop-in", f"C={node.hostname}"} <= environment()
    assert shell.run("status")["drift"] == []

    node.write("/usr/lib/systemd/system/lab-app.service.d/30-late.conf", "[Service]\nRestart=no\n")
    node.run("systemctl daemon-reload")
    assert "30-late.conf" in str(shell.run("status")["drift"])

    shell.run("remove", flags="nodeprofile/p")
    assert "A=vendor" in environment()


def test_a_script_runs_in_a_unit_is_rejoined_and_has_its_undo_run(node, shell):
    trace = Trace(node)
    content = f"{trace.note('$(cat /proc/self/cgroup)')}\n{trace.pause()}\n{trace.note('resumed')}\n"
    document = profile(scripts=[{"name": "slow", "content": content, "undo": trace.note("undo")}])
    try:
        first = shell.start_apply(document)
        trace.wait_for_pause()
        first.kill()
        second = shell.start_apply(document)
        second.wait_for_log("rejoin the script slow")
    finally:
        trace.resume()
    assert second.report()["outcome"] == "Applied"

    shell.run("remove", flags="nodeprofile/p")
    cgroup, *later = trace.notes()
    assert "/system.slice/nodesmith-script-slow-" in cgroup
    assert later == ["paused", "resumed", "undo"]

"""Scripts run on the node, in units of their own, once for each content, whatever becomes of the agent."""

import re

from documents import config_map, kct, profile
from driving import assert_healthy, left_in_place, starts
from nodelab.repositories import file_of

GREETING = {"path": "/etc/lab/greeting", "content": "hello\n"}


def script(name, *lines, **options):
    return {"name": name, "content": "\n".join(lines) + "\n", **options}


def bash(*lines):
    return "\n".join(["#!/bin/bash", "set -e", *lines, ""])


def outcomes(shell):
    return [attempt["outcome"] for attempt in shell.run("history")["history"]]


def test_an_install_script_in_a_config_map_runs_once_for_each_edit(node, apt_repository, daemon_set, trace):
    first = bash(
        trace.note("$(cat /proc/self/cgroup)"),
        "echo About to install",
        trace.pause(),
        "apt-get update",
        "apt-get install lab-one -y",
    )
    daemon_set.install(scripts={"install.sh": first})

    trace.wait_for_pause()
    daemon_set.wait_for_log("  | About to install")
    assert "About to install" in node.run("journalctl --unit='nodesmith-script-*'").stdout
    assert not daemon_set.is_ready()
    cgroup, _ = trace.notes()
    assert re.fullmatch(r"0::/.*/nodesmith-script-[^/]+\.service", cgroup)
    assert "kubepods" not in cgroup

    trace.resume()
    daemon_set.wait_ready()
    assert "Status: install ok installed" in node.run("dpkg --status lab-one").stdout
    assert "  | Setting up lab-one" in daemon_set.log()

    daemon_set.kubectl("delete", "pods", "--all")
    daemon_set.wait_for_log("Unchanged")
    assert trace.notes() == [cgroup, "paused"]

    containerd_before, _ = starts(node)
    second = bash("systemctl restart containerd", "apt-get install lab-two -y", trace.note("edited"))
    daemon_set.edit(scripts={"install.sh": second})
    daemon_set.wait_for_log("Applied: ")
    assert trace.notes() == [cgroup, "paused", "edited"]
    assert node.exists(file_of("lab-two"))
    assert starts(node)[0] != containerd_before
    assert_healthy(node)


def test_a_restarted_agent_rejoins_the_running_script(node, shell, daemon_set, trace):
    scripts = {
        "30-last.sh": bash(trace.note("last")),
        "20-slow.sh": bash(trace.pause(), "echo Nearly there", trace.note("resumed")),
        "10-first.sh": bash(trace.note("first")),
    }
    daemon_set.install(scripts=scripts)
    trace.wait_for_pause()

    node.run("pkill -KILL --full '^/usr/bin/nodesmith agent'")
    daemon_set.wait_for_log("rejoin the script 20-slow")
    trace.resume()
    daemon_set.wait_for_log("Applied: ")

    assert "  | Nearly there" in daemon_set.log()
    assert trace.notes() == ["first", "paused", "resumed", "last"]
    assert outcomes(shell) == ["Applied"]


def test_a_script_gets_its_interpreter_arguments_environment_folder_and_phase(node, shell, trace):
    perl = f'#!/usr/bin/perl\nopen(my $trace, ">>", "{trace.FILE}");\nprint $trace "perl\\n";\n'
    installer = {
        "a.sh": perl.replace("\n", "\r\n"),
        "b.sh": bash("if true; then", trace.note("companion $(cat settings.conf)"), "fi").replace("\n", "\r\n"),
        "settings.conf": "colour=blue",
    }
    library = {"wanted.sh": bash(trace.note("by reference")), "other.sh": bash(trace.note("not referenced"))}
    greeting = f"$(cat {GREETING['path']} || echo nothing)"
    # systemd would expand `$HOME` and `%n` on a unit's command line.
    awkward = "two words, $HOME and %n"
    scripts = [
        script("after", trace.note(f"after sees {greeting}"), phase="After"),
        script("before", trace.note(f"before sees {greeting}"), phase="Before"),
        script("inputs", trace.note("$# arguments: $2"), trace.note("TEXT: $TEXT"))
        | {"args": ["one", awkward], "env": {"TEXT": awkward}},
        script("python", f"print('python', file=open('{trace.FILE}', 'a'))", interpreter="/usr/bin/python3"),
        {"name": "referenced", "configMapRef": {"namespace": "tools", "name": "library", "key": "wanted.sh"}},
    ]
    command = {"command": "/bin/sh", "args": ["-c", trace.note("command in $(pwd)")], "workingDir": "/usr/share"}
    documents = (
        profile(files=[GREETING], scripts=scripts),
        config_map("library", library, namespace="tools"),
        config_map("installer", installer),
        kct(commands=[command]),
    )

    assert shell.run("apply", *documents)["outcome"] == "Applied"
    notes = trace.notes()
    assert sorted(notes) == [
        f"2 arguments: {awkward}",
        f"TEXT: {awkward}",
        "after sees hello",
        "before sees nothing",
        "by reference",
        "command in /usr/share",
        "companion colour=blue",
        "perl",
        "python",
    ]

    assert shell.run("apply", *documents)["outcome"] == "Unchanged"
    assert trace.notes() == notes


def test_run_check_and_undo_decide_when_a_script_runs(node, shell, trace):
    marker = "/run/lab-marker"

    def edition(number):
        return profile(
            scripts=[
                script("once", trace.note(f"once {number}"), run="Once"),
                script("on-change", trace.note(f"on change {number}")),
                script("needless", trace.note("needless"), check="true"),
                script("checked", f"touch {marker}", trace.note("checked"))
                | {"check": f"test -e {marker}", "undo": f"rm {marker}; {trace.note('undo')}"},
            ]
        )

    node.run(f"rm -f {marker}")
    shell.run("apply", edition(1))
    assert trace.notes() == ["once 1", "on change 1", "checked"]
    assert shell.run("status", flags="--exit-code")["drift"] == []

    node.run(f"rm {marker}")
    [drift] = shell.run("status", flags="--exit-code", expect=3)["drift"]
    assert (drift["reason"], drift["place"]) == ("Drift", "script checked of nodeprofile/p")
    shell.run("apply", edition(1))
    assert trace.notes()[3:] == ["checked"]

    shell.run("apply", edition(2))
    assert trace.notes()[4:] == ["on change 2"]

    staying = left_in_place(shell.run("remove", flags="nodeprofile/p"))
    assert trace.notes()[5:] == ["undo"]
    assert {"script once of nodeprofile/p", "script on-change of nodeprofile/p"} <= set(staying)
    assert "script checked of nodeprofile/p" not in staying


def test_a_script_that_hangs_is_ended_with_its_children(node, shell, trace):
    children = "sleep 86401 &", "setsid --fork sleep 86402"
    hanging = script("hanging", *children, trace.note("forked"), "sleep 86403", timeout="5s")

    report = shell.run("apply", profile(scripts=[hanging]), expect=1)

    [error] = report["errors"]
    assert (report["outcome"], error["reason"]) == ("Undone", "ScriptFailed")
    assert error["message"] == "the script timed out after 5s"
    assert trace.notes() == ["forked"]
    assert node.run("pgrep --list-full --full '^sleep 8640'", check=False).stdout == ""


def test_a_script_that_fails_shows_its_last_lines_and_the_change_is_undone(node, shell, trace):
    scripts = [
        script("good", trace.note("good"), undo=trace.note("undo good")),
        script("bad", "seq --format='line %g' 300", "echo no licence >&2", "exit 3")
        | {"phase": "After", "undo": trace.note("undo bad")},
        script("unreached", trace.note("unreached"), phase="After", undo=trace.note("undo unreached")),
    ]

    report = shell.run("apply", profile(files=[GREETING], scripts=scripts), expect=1)

    [error] = report["errors"]
    assert (report["outcome"], error["reason"]) == ("Undone", "ScriptFailed")
    assert error["message"] == "the script exited with status 3"
    assert error["step"].startswith("run the script bad")
    assert error["log"][-2:] == ["line 300", "no licence"]
    assert "line 1" not in error["log"]
    assert sorted(trace.notes()) == ["good", "undo bad", "undo good"]
    assert not node.exists(GREETING["path"])


def paused_after_the_files(trace):
    scripts = [
        script("early", trace.note("early")),
        script("late", trace.pause(), trace.note("resumed"), phase="After", undo=trace.note("undo")),
    ]
    return profile(files=[GREETING], scripts=scripts)


def test_the_next_apply_rejoins_a_script_that_runs_after_the_files(node, shell, trace):
    first = shell.start_apply(paused_after_the_files(trace))
    trace.wait_for_pause()
    first.kill()

    second = shell.start_apply(paused_after_the_files(trace))
    second.wait_for_log("rejoin the script late")
    assert node.exists(GREETING["path"])
    trace.resume()

    assert second.report()["outcome"] == "Applied"
    assert trace.notes() == ["early", "paused", "resumed"]
    assert node.read(GREETING["path"]) == GREETING["content"]
    assert outcomes(shell) == ["Applied"]


def test_the_guard_lets_a_script_end_and_undoes_the_change_if_nobody_rejoins(lab, node, shell, trace):
    applying = shell.start_apply(paused_after_the_files(trace), flags="--step-timeout 15s")
    trace.wait_for_pause()
    applying.kill()
    assert shell.run("status")["unfinished"]
    assert node.exists(GREETING["path"])
    trace.resume()

    failure = shell.wait_for_undo(lab)
    assert (failure["outcome"], failure["error"]["reason"]) == ("Undone", "Interrupted")
    assert trace.notes() == ["early", "paused", "resumed", "undo"]
    assert not node.exists(GREETING["path"])


def test_a_power_cut_during_a_script_runs_its_undo_once_the_node_is_up(lab, node, shell, trace):
    shell.start_apply(paused_after_the_files(trace))
    trace.wait_for_pause()
    node.run("sync")
    node.power_cut()
    node.boot()

    failure = shell.wait_for_undo(lab)
    assert (failure["outcome"], failure["error"]["reason"]) == ("Undone", "Interrupted")
    assert trace.notes() == ["early", "paused", "undo"]
    assert not node.exists(GREETING["path"])
    assert_healthy(node)


def test_a_script_runs_again_if_a_failed_change_has_run_its_undo(shell, trace):
    wanted = profile(scripts=[script("kept", trace.note("run"), undo=trace.note("undo"))])
    shell.run("apply", wanted)
    shell.run("apply", profile(scripts=[script("successor", "exit 1")]), expect=1)
    assert trace.notes() == ["run", "undo"]

    shell.run("apply", wanted)
    assert trace.notes() == ["run", "undo", "run"]


def test_scripts_alone_need_neither_containerd_nor_a_kubelet(node, shell, trace):
    try:
        node.run("systemctl stop kubelet containerd && systemctl mask containerd")
        # No probe needs libcurl here, and it must be loaded before the change all the same.
        loaded = "$(grep --only-matching --max-count=1 libcurl /proc/$(pgrep --oldest --exact nodesmith)/maps)"
        report = shell.run("apply", config_map("installer", {"install.sh": bash(trace.note(f"ran with {loaded}"))}))
        assert (report["outcome"], report["restarts"]) == ("Applied", [])
        assert [owner["name"] for owner in report["owners"]] == ["configmap/default/installer"]
        assert trace.notes() == ["ran with libcurl"]
        assert shell.run("remove", flags="--all")["outcome"] == "Applied"
        assert "active" not in node.run("systemctl is-active containerd kubelet", check=False).stdout.split()
    finally:
        node.run("systemctl unmask containerd && systemctl start containerd kubelet")
    assert_healthy(node)

"""--help: which commands it shows, and that its examples work."""

import re
import shlex
import shutil
import subprocess

import pytest
from folder_node import PROGRAMS, eventually, nodesmith
from help_text import Help

from documents import EXAMPLES, PROJECT, profile

FOR_PODS = ["controller", "sidecar", "ready", "api-address", "chart-hook"]


def shown_commands(*parent):
    yield parent
    for name in Help(*parent).commands:
        yield from shown_commands(*parent, name)


SHOWN = list(shown_commands())
EXAMPLE_LINES = sorted({line for command in SHOWN for line in Help(*command).examples})


def test_the_commands_are_grouped_by_job():
    groups = Help().groups
    assert list(groups) == ["On a node", "On a cluster", "Writing documents"]
    assert [names[0] for names in groups.values()] == ["plan", "pool", "validate"]


@pytest.mark.parametrize("name", FOR_PODS)
def test_a_command_for_pods_is_not_offered_but_has_its_own_help(name):
    assert name not in Help().commands
    assert nodesmith("__complete", name).stdout == ""
    assert f"# nodesmith {name}\n" not in nodesmith("__reference").stdout
    assert Help(name).examples[0].startswith(f"nodesmith {name}")


@pytest.mark.parametrize("command", SHOWN, ids=lambda command: " ".join(["nodesmith", *command]))
def test_each_command_has_an_example_and_a_section_of_the_reference(command):
    path, told = " ".join(["nodesmith", *command]), Help(*command)
    assert told.examples
    assert all(line.startswith(path) for line in told.examples)
    section = nodesmith("__reference").stdout.split(f"# {path}\n")[1].split("\n##")[0]
    assert all(part in section for part in [*told.examples, *(told.flags.keys() - {"-h", "--help"})])
    assert not re.search(r"\b(kct|cct)\b", told.text)


def test_an_option_says_what_it_needs_and_what_it_rules_out():
    flags = Help("agent").flags
    assert flags["--pool"].endswith("Needs --node. Not with --filename or --reboot")
    assert Help("plan").flags["-f"].startswith("-f, --filename PATH... ")
    assert Help("plan").flags["-f"].endswith("Required")


@pytest.fixture
def desk(node, tmp_path, monkeypatch):
    """The working folder, with the files that the examples name. Its node has had two revisions of the profile."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-cluster"))
    (tmp_path / "fresh").mkdir()
    (tmp_path / "profiles").mkdir()
    shutil.copy(EXAMPLES / "mirrors.yaml", "profile.yaml")
    shutil.copy(EXAMPLES / "mirrors.yaml", "profiles")
    shutil.copy(EXAMPLES / "runtimes/nvidia.yaml", "gpu.yaml")
    (tmp_path / "workloads").mkdir()
    shutil.copy(PROJECT / "deploy/workloads/nvidia-card.yaml", "workloads")
    (tmp_path / "values.yaml").write_text("pools: {arm: {nodeSelector: {kubernetes.io/arch: arm64}}}\n")
    for content in ("first", "second"):
        node.run("apply", profile("mirrors", files=[{"path": "/etc/a", "content": content}]))
    return node


def on_a_folder(line):
    """An example's words, less a redirection, and with a folder in place of this machine."""
    words = shlex.split(line.partition(" > ")[0])[1:]
    if "--host" not in words:
        return words
    # The parser cannot object to these once --host is gone.
    flags = Help(words[0]).flags
    assert not [word for word in words if re.search("Needs --root|Not with --host", flags.get(word, ""))]
    return ["--root=node" if word == "--host" else word for word in words]


@pytest.mark.parametrize("line", EXAMPLE_LINES)
def test_each_example_runs(desk, line):
    words = on_a_folder(line)
    if words[0] == "pool":
        # The cluster is looked for only once the whole command line is accepted.
        assert "[NoCluster] $KUBECONFIG" in nodesmith(*words, expect=1).stderr
    elif words[0] == "doctor":
        assert re.search(r"\d+ pass, \d+ warn, \d+ fail", nodesmith(*words, expect=None).stdout)
    elif words[0] == "agent":
        with subprocess.Popen([PROGRAMS / "nodesmith", *words], stdout=subprocess.DEVNULL) as agent:
            try:
                eventually(desk.path("/etc/containerd/certs.d/docker.io/hosts.toml").exists)
            finally:
                agent.terminate()
    else:
        nodesmith(*words)

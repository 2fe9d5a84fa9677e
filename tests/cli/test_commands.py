"""The command line: targets, exit codes, and what the reports say."""

import json
import subprocess

import pytest
from folder_node import CONFIG, KUBELET_CONFIG, PLAIN_CONFIG, nodesmith

from documents import EXAMPLES, KUBELET_HEADER, PROJECT, cct, kct, profile, secret
from emulation import BUILT, native_only

SANDBOX = cct(main={"sandboxImage": "new.example/pause:2"})


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "A command is required"),
        (["aply"], 'did you mean "apply"'),
        (["apply", "-f", "x"], "--host or --root"),
        (["status"], "--host or --root"),
        (["remove", "--root", "."], "--all"),
        (["plan", "-f", "x", "--root", ".", "--on-expr-failure", "maybe"], "keep, fail"),
        (["apply", "-f", "x", "--root", ".", "--settle", "soon"], "a duration"),
        (["validate", "-f", "absent.yaml"], "absent.yaml: cannot open it"),
        (["explain", "everything"], "no such topic"),
    ],
)
def test_bad_usage_exits_with_2(words, complaint):
    assert complaint in nodesmith(*words, expect=2).stderr


def test_a_root_that_does_not_exist_is_not_created(tmp_path):
    assert "NotANode" in nodesmith("apply", "-f", EXAMPLES, "--root", tmp_path / "typo", expect=1).stderr
    assert not (tmp_path / "typo").exists()


def test_plan_writes_nothing_and_can_exit_with_3(node):
    node.write(CONFIG, PLAIN_CONFIG)
    before = node.snapshot(times=True)
    report = node.run("plan --exit-code", SANDBOX, expect=3)
    assert (report["outcome"], report["restarts"]) == ("Planned", ["containerd.service"])
    assert "restart containerd.service" in report["notDone"]
    assert node.snapshot(times=True) == before
    node.apply(SANDBOX)
    assert node.run("plan --exit-code", SANDBOX)["outcome"] == "Unchanged"


def test_the_diff_is_coloured_only_on_request_or_on_a_terminal(node):
    node.write(CONFIG, PLAIN_CONFIG)
    assert "\x1b" not in node.text("plan", SANDBOX).stdout
    assert (
        '\x1b[32m+  sandbox_image = "new.example/pause:2"  # pinned' in node.text("plan --color always", SANDBOX).stdout
    )


@pytest.mark.parametrize("ending", ["", "\n"])
def test_patch_turns_the_old_file_into_the_new_one_with_the_diff(node, ending):
    lines = [f"# line {number}\n" for number in range(40)]
    node.write(KUBELET_CONFIG, KUBELET_HEADER + "".join(lines) + "maxPods: 1" + ending)
    del lines[30:33], lines[12]
    lines[3:4] = ["# a\n", "# b\n"]
    raw = KUBELET_HEADER + "".join(lines) + "maxPods: 2\n"
    [change] = node.run("plan", kct(raw=raw))["files"]
    subprocess.run(["patch", "--fuzz=0", node.path(KUBELET_CONFIG)], input=change["diff"], text=True, check=True)
    assert node.read(KUBELET_CONFIG) == raw


def test_validate_runs_no_expression(tmp_path):
    path = tmp_path / "k.json"
    path.write_text(json.dumps(kct(raw=KUBELET_HEADER + f"x: ${{EXPR|touch {tmp_path}/ran|END}}")))
    report = json.loads(nodesmith("validate", "-f", tmp_path, "-o", "json").stdout)
    assert [owner["name"] for owner in report["owners"]] == ["kubeletconfig/bke-system/k"]
    assert not (tmp_path / "ran").exists()


def test_no_secret_reaches_a_report(node):
    node.write(CONFIG, PLAIN_CONFIG + '[plugins.other]\n  password = "hunter0"\n')
    node.write("/etc/containerd/certs.d/a.example/hosts.toml", '[host."https://a".header]\n  x-key = [\n"hunter1"]\n')
    hosts = {
        "a.example": {"host": "m.example", "header": {"X-Anything": ["hunter2"]}},
        "b.example": {"host": "n.example", "auth": {"identityToken": "hunter3"}},
        "c.example": {"host": "o.example", "auth": {"secretRef": {"name": "login"}}},
    }
    files = [
        {"path": "/etc/private", "content": "hunter5\n", "permissions": "0600"},
        {"path": "/etc/kubeconfig", "content": "users:\n- user:\n    token: hunter6\n"},
    ]
    environment = ["HTTPS_PROXY=http://me:hunter7@proxy.example", "API_TOKEN=hunter8"]
    documents = (
        profile(containerdConfigRef={"name": "c"}),
        cct(registry={"configs": hosts}),
        secret("login", registryToken="hunter4"),
        kct(files=files, service={"environment": environment}),
    )
    said = [node.text(command, *documents) for command in ("plan", "plan -o json", "apply")]
    assert "hunter3" in node.read(CONFIG)
    node.edit(CONFIG, "hunter3", "hunter9")
    said += [node.text(command) for command in ("status", "status -o json", "history -o json")]
    said += [node.text("plan", *documents), node.text("remove --all")]
    for result in said:
        assert "hunter" not in result.stdout + result.stderr


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_each_example_applies(node, example):
    assert node.apply(example.read_text())["outcome"] == "Applied"


@pytest.mark.parametrize(
    ("page", "command"),
    [
        ("fields.md", "explain NodeProfile"),
        ("fields.md", "explain KubeletConfig"),
        ("fields.md", "explain ContainerdConfig"),
        ("reasons.md", "explain reasons"),
        ("cli.md", "__reference"),
    ],
)
def test_the_manual_has_the_reference_that_the_program_prints(page, command):
    assert nodesmith(*command.split()).stdout in (PROJECT / "docs/reference" / page).read_text(), (
        "run tools/reference.sh"
    )


def test_the_guard_needs_no_library_and_neither_program_has_fault_injection():
    headers = subprocess.run(
        ["readelf", "--segments", BUILT / "bin/nodesmith-guard"], capture_output=True, text=True
    ).stdout
    assert "LOAD" in headers
    assert "INTERP" not in headers
    for program in ("nodesmith", "nodesmith-guard"):
        assert b"FAULT_AT" not in (BUILT / "bin" / program).read_bytes()


@native_only("the demo would still start this machine's own build")
def test_the_demo_plans_applies_and_then_finds_nothing_to_do():
    output = subprocess.run([PROJECT / "tools/demo.sh"], capture_output=True, text=True, check=True).stdout
    assert output.index("Planned: ") < output.index("Applied: ") < output.index("Unchanged: ")


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("runtimes/*.yaml")), ids=lambda path: path.name)
def test_each_example_of_a_runtime_is_valid(example):
    assert "is valid" in nodesmith("validate", "-f", example).stdout

"""Where scripts come from. A folder runs none, and lists them as not done."""

import pytest
from folder_node import reasons

from documents import config_map, kct, profile

DATA = {"20-b.sh": "echo b\n", "10-a.sh": "echo a\n", "settings.conf": "a = 1\n"}
INSTALLER = config_map("installer", DATA)


def scripts(report):
    return [step.removeprefix("run the script ") for step in report["notDone"]]


def owners(report):
    return [owner["name"] for owner in report["owners"]]


def referring(**reference):
    return profile(scripts=[{"name": "s", "configMapRef": {"name": "installer", **reference}}])


def filled(folder):
    folder.mkdir(parents=True)
    for name, text in DATA.items():
        (folder / name).write_text(text)
    return folder


def test_a_bare_config_map_gives_its_scripts_in_name_order(node):
    report = node.apply(INSTALLER)
    assert (owners(report), scripts(report)) == (["configmap/default/installer"], ["10-a.sh", "20-b.sh"])


def test_an_edit_of_any_key_is_a_revision_that_can_be_rolled_back(node):
    first = node.apply(INSTALLER)["owners"]
    assert node.apply(config_map("installer", {**DATA, "settings.conf": "a = 2\n"}))["owners"] != first
    assert node.run("rollback")["owners"] == first
    node.run("remove configmap/default/installer")
    assert owners(node.run("status")) == []


def test_a_mounted_config_map_is_the_same_as_a_plain_folder(node, tmp_path):
    plain, mounted = filled(tmp_path / "plain/installer"), filled(tmp_path / "mounted/installer/..1").parent
    (mounted / "..data").symlink_to("..1")
    for name in DATA:
        (mounted / name).symlink_to(f"..data/{name}")
    report = node.run("apply", flags=["-f", plain])
    assert (owners(report), scripts(report)) == (["configmap/local/installer"], ["10-a.sh", "20-b.sh"])
    assert node.run("apply", flags=["-f", f"{mounted}/"])["outcome"] == "Unchanged"


def test_one_script_can_be_given_alone(node, tmp_path):
    report = node.run("plan", flags=["-f", filled(tmp_path / "installer") / "20-b.sh"])
    assert (owners(report), scripts(report)) == (["configmap/local/20-b.sh"], ["20-b.sh"])


def test_a_config_map_without_scripts_is_skipped_with_a_warning(node):
    report = node.run("plan", config_map("other", {"install": "echo"}), INSTALLER)
    assert (owners(report), reasons(report["warnings"])) == (["configmap/default/installer"], ["UnknownKind"])


@pytest.mark.parametrize(("key", "names"), [({}, ["s-10-a.sh", "s-20-b.sh"]), ({"key": "20-b.sh"}, ["s"])])
def test_a_referenced_config_map_runs_only_through_its_profile(node, key, names):
    report = node.apply(INSTALLER, referring(namespace="default", **key))
    assert (owners(report), scripts(report)) == (["nodeprofile/p"], names)


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ({}, "bke-system/installer is not in the input (the input has default/installer)"),
        ({"namespace": "default", "key": "c.sh"}, "has no key c.sh (it has 10-a.sh, 20-b.sh, settings.conf)"),
    ],
    ids=["config map", "key"],
)
def test_a_reference_to_nothing_names_what_there_is(node, reference, words):
    error = node.refusal(INSTALLER, referring(**reference), expect=2)
    assert error.startswith("ReferenceNotFound")
    assert "spec.scripts[0].configMapRef" in error
    assert words in error


def test_the_commands_of_a_kubelet_config_are_scripts(node):
    commands = [{"command": "echo a"}, {"command": "ls", "args": ["-l"], "workingDir": "/"}]
    assert scripts(node.apply(kct(commands=commands))) == ["kubelet-command-1", "kubelet-command-2"]


def test_a_no_break_space_may_be_spelt_as_yaml_writers_escape_it(node):
    escaped = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {a.sh: "echo a\\_b"}\n'
    node.apply(escaped.replace("\\_", "\u00a0"))
    assert node.run("plan", escaped)["outcome"] == "Unchanged"


@pytest.mark.parametrize("key", ["uninstall.sh", "90-Undo.sh", "scanner_rollback.sh"])
def test_an_uninstaller_does_not_run_after_the_installer_unless_it_is_asked_for(node, key):
    both = config_map(
        "installer", {"apply.sh": "touch /a\n", "uninstall-docker.sh": "true\n", key: "rm /a\n"}, "bke-system"
    )
    report = node.run("plan", both)
    assert scripts(report) == ["apply.sh", "uninstall-docker.sh"]
    [warning] = report["warnings"]
    assert (key in warning["message"], "undo" in warning["hint"]) == (True, True)

    assert scripts(node.run("plan", referring(key=key), both)) == ["s"]
    assert scripts(node.run("plan", config_map("alone", {key: "rm /a\n"}))) == [key]

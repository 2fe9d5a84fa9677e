"""Documents as people write them, well and badly."""

import json

import pytest

from documents import KUBELET_HEADER, cct, kct, mirror, profile

HEAD = "apiVersion: bke.bocloud.com/v1beta1\nkind: ContainerdConfig\nmetadata: {name: c}\n"

INVALID = [
    (HEAD + "spec:\n  main:\n    sandboxImag: a\n", ["UnknownField", "stdin:6", "spec.main", '"sandboxImage"?']),
    (HEAD + "spec:\n  main: {root: /a}\n  Main: {root: /b}\n", ["DuplicateField", "stdin:6", "line 5"]),
    (HEAD + "spec:\n  main: {root: /a, root: /b}\n", ["DuplicateField", "stdin:5", "root"]),
    (HEAD + "spec:\n\tmain: {}\n", ["InvalidSyntax", "stdin:5", "tabs"]),
    (HEAD + "spec: &a\n  main: *a\n", ["InvalidSyntax", "alias"]),
    (HEAD + "spec:\nmain: {}\n", ["UnknownField", "stdin:5", "main"]),
    (HEAD + "spec: [a]\n", ["InvalidValue", "expected a mapping"]),
    (HEAD.replace("Containerd", "Container") + "spec: {}\n", ["UnknownKind", '"ContainerdConfig"?']),
    ("just words\n", ["MissingField", "kind"]),
    ("# nothing\n", ["NoDocuments"]),
    (mirror("m.example", registry="../../etc/cron.d"), ["InvalidValue", "folder"]),
    (mirror("m.example", registry=".."), ["InvalidValue", "folder"]),
    (mirror("m.example", registry="a.example/b"), ["InvalidValue", "folder"]),
    (mirror("https://me:pw@m.example"), ["InvalidValue", "credentials belong"]),
    (mirror("m.example", header={"X": ["a\r\nEvil: b"]}), ["InvalidValue", "one line"]),
    (mirror("m.example", auth={"secretRef": {"name": "gone"}}), ["ReferenceNotFound", "bke-system/gone"]),
    (cct(registry={"configPath": "/etc/../../x"}), ["InvalidValue", "configPath", '".."']),
    (cct(main={"rawTOML": "a = 1\nb = \n"}), ["InvalidValue", "rawTOML", "line 2"]),
    (cct(service={"killMode": "all"}), ["InvalidValue", "control-group"]),
    (kct(files=[{"path": "etc/x"}]), ["InvalidValue", "files[0].path", "absolute"]),
    (kct(files=[{"path": "/etc/x", "permissions": "0999"}]), ["InvalidValue", "file mode"]),
    (kct(raw="a: [\n"), ["InvalidValue", "raw", "does not parse"]),
    (kct(raw=KUBELET_HEADER + "a: ${EXPR|true\n"), ["InvalidValue", "never ends"]),
    (kct(service={"user": "root\nExecStartPre=/evil"}), ["InvalidValue", "one line"]),
    (kct(service={"execStart": "/usr/bin/kubelet \\"}), ["InvalidValue", "backslash"]),
    (kct(service={"execStart": '/usr/bin/kubelet --a="b'}), ["InvalidValue", "quote"]),
    (kct(service={"workingDirectory": "var/lib"}), ["InvalidValue", "workingDirectory", "absolute"]),
    (kct(kubeletService={"unit": {"after": ["containerd"]}}), ["InvalidValue", "containerd.service"]),
    (cct(service={"customExtra": {"limitnproc": 5}}), ["InvalidValue", "letter case"]),
    (HEAD.replace("c}", "c, namspace: a}") + "spec: {}\n", ["UnknownField", '"namespace"?']),
    (kct(kubeletService={"serviceName": "../kubelet"}), ["InvalidValue", "unit"]),
    (profile(kubeletConfigRef={"name": "gone"}), ["ReferenceNotFound", "bke-system/gone"]),
    (profile("a b"), ["InvalidValue", 'stdin:4: NodeProfile: metadata.name: "a b" is not']),
    (HEAD.replace("c}", "c, Name: d}") + "spec: {}\n", ["DuplicateField", "stdin:3", "metadata.Name"]),
    (HEAD + "spec:\n  main:\u00a0{}\n", ["InvalidValue", "spec", "no-break space"]),
    (HEAD + "spec:\n  \u00a0main: {}\n", ["UnknownField", "stdin:5", "no-break space"]),
    ("# A comment.\r" + HEAD.replace("\n", "\r"), ["InvalidSyntax", "CR alone"]),
    ('{\n// A comment.\n"kind": "List",\n"items": []\n}', ["line 2", "no comment"]),
    ('// A comment.\n{\n"kind": "List"\n}', ["line 1", "no comment"]),
    (kct(files=[{"path": "/etc/x", "permissions": 0o777}]), ["InvalidValue", '"511" is not a file mode']),
    (profile(drift="Repiar"), ["InvalidValue", "Report, Repair"]),
]


@pytest.mark.parametrize(("document", "parts"), INVALID, ids=[" ".join(parts) for _, parts in INVALID])
def test_an_invalid_document_names_the_place_and_the_cause(node, document, parts):
    error = node.refusal(document, expect=2)
    for part in parts:
        assert part in error


def test_one_invalid_document_stops_the_valid_ones_beside_it(node):
    assert "UnknownField" in node.refusal(mirror("m.example"), kct(file=[]), expect=2)


def test_json_escapes_beyond_the_basic_plane_are_read(node):
    content = "\U0001f680 \\ud83d\\ude80"
    node.apply(json.dumps(kct(files=[{"path": "/etc/motd", "content": content}])))
    assert node.read("/etc/motd") == content


def test_field_names_match_in_any_letter_case(node):
    node.apply(cct(service={"killMode": "process", "logging": {"logLevelMax": "info"}}))
    assert node.run("plan", cct(Service={"KillMode": "process", "Logging": {"LogLevelMax": "info"}}))["files"] == []


def test_someone_elses_document_is_skipped_with_a_warning(node):
    report = node.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}, mirror("m.example"))
    assert [warning["message"] for warning in report["warnings"]] == [
        "skipped a Namespace, which nodesmith does not read"
    ]

"""Documents and a node's files give the same result however they were saved."""

import base64
import json
import re

import pytest
import yaml
from folder_node import CONFIG, KUBELET_CONFIG, PLAIN_CONFIG, UNITS, FolderNode, nodesmith
from web_server import WebServer

from documents import KUBELET_HEADER, PROJECT, cct, config_map, kct, profile, secret, text_of

COMMENT = "# 节点配置，请勿修改\n"  # noqa: RUF001
REGISTRY = {"host": "m.example:5000", "skipVerify": True, "auth": {"secretRef": {"name": "login"}}}
DOCUMENTS = [
    profile(
        kubeletConfigRef={"name": "k"},
        containerdConfigRef={"name": "c"},
        sysctls={"vm.max_map_count": 262144},
        hostsEntries=[{"ip": "192.0.2.1", "hostnames": ["a.example"]}],
        kubelet={"patch": {"maxPods": 200, "serializeImagePulls": False, "kubeReserved": {"cpu": 0.5}}},
        files=[{"path": f"/etc/{name}", "mode": "0640", "content": "欢迎 \U0001f680\n\tb\n"} for name in "ab"],
        scripts=[{"name": "s", "configMapRef": {"name": "scripts"}}],
        rollout={"canary": 2},
    ),
    kct(service={"restartSec": 5, "environment": ["A=b c"]}, files=[{"path": "/etc/k", "content": "k\n"}]),
    cct(main={"sandboxImage": "pause:3.10"}, registry={"configs": {"r.example": REGISTRY, "s.example": {**REGISTRY}}}),
    config_map("scripts", {"a.sh": "#!/bin/sh\necho a\n"}, "bke-system"),
    secret("login", username="me", password="12345"),
]
POD = yaml.safe_load((PROJECT / "deploy/workloads/qgpu-share.yaml").read_text())
del POD["spec"]["containers"][0]["resources"]["limits"]["tke.cloud.tencent.com/qgpu-memory"]
WORKLOADS = [POD, {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {"spec": POD["spec"]}}}]


class ByHand(yaml.SafeDumper):
    """With block scalars, and without aliases."""

    def ignore_aliases(self, _):
        return True

    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def clean(documents):
    return yaml.dump_all(documents, Dumper=ByHand, allow_unicode=True, sort_keys=False)


def crlf(text):
    return text.replace("\n", "\r\n")


def powershell(text, encoding="utf-16-le"):
    return ("\ufeff" + crlf(text)).encode(encoding)


def with_merge_keys(documents):
    """Each mapping takes its first member from an anchor. Equal mappings are aliases."""

    def spelt(value, anchors):
        if isinstance(value, list):
            return f"[{', '.join(spelt(item, anchors) for item in value)}]"
        if not isinstance(value, dict) or not value:
            return json.dumps(value, ensure_ascii=False)
        if value in anchors:
            return f"*a{anchors.index(value)}"
        first, *rest = (f"{key}: {spelt(item, anchors)}" for key, item in value.items())
        anchors.append(value)
        return f"&a{len(anchors) - 1} {{<<: {{{first}}}, {', '.join(rest)}}}"

    return "".join(f"--- {spelt(one, [])}\n" for one in documents)


def in_quotes(value):
    if isinstance(value, dict):
        return {key: in_quotes(item) for key, item in value.items()}
    if isinstance(value, list):
        return [in_quotes(item) for item in value]
    return value if isinstance(value, str) else json.dumps(value)


def from_the_server(document):
    metadata = {
        **document.get("metadata", {}),
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(document) + "\n"},
        "creationTimestamp": "2026-01-02T03:04:05Z",
        "managedFields": [{"fieldsV1": {"f:spec": {".": {}, 'k:{"name":"a"}': {}}}, "manager": "kubectl"}],
        "resourceVersion": "7",
    }
    stored = {**document, "metadata": metadata}
    if document["kind"] in ("KubeletConfig", "ContainerdConfig", "Secret"):
        metadata["namespace"] = "bke-system"
    if "stringData" in stored:
        stored["data"] = {
            key: base64.b64encode(text.encode()).decode() for key, text in stored.pop("stringData").items()
        }
        stored["type"] = "Opaque"
    if "spec" in stored:
        stored["status"] = {"conditions": [{"type": "Ready", "lastProbeTime": None}]}
    return stored


def listed(documents):
    items = [from_the_server(one) for one in documents]
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}


FORMS = {
    "CRLF": lambda documents: crlf(clean(documents)),
    "a byte order mark": lambda documents: "\ufeff" + clean(documents),
    "several files with marks, joined": lambda documents: "".join(f"\ufeff---\n{clean([one])}" for one in documents),
    "UTF-16": lambda documents: powershell(clean(documents)),
    "UTF-16, big-endian": lambda documents: powershell(clean(documents), "utf-16-be"),
    "comments in Chinese": lambda documents: COMMENT + re.sub(r"(?m)^(\w+:)\n", rf"\1 {COMMENT}", clean(documents)),
    "a comment in GBK": lambda documents: COMMENT.encode("gbk") + clean(documents).encode(),
    "empty documents": lambda documents: f"---\n{COMMENT}---\n{clean(documents)}...\n---\nnull\n---\n",
    "no final newline": lambda documents: clean(documents).rstrip("\n"),
    "escapes for all but ASCII": text_of,
    "anchors and merge keys": with_merge_keys,
    "numbers and booleans in quotes": lambda documents: clean(in_quotes(documents)),
    "numbers without quotes": lambda documents: re.sub(r"'(\d+)'", r"\1", clean(documents)),
    "JSON with tabs": lambda documents: text_of(json.dumps(one, indent="\t") + "\n" for one in documents),
    "JSON from jq": lambda documents: "".join(json.dumps(one, indent=2) + "\n" for one in documents),
    "JSON lines": lambda documents: "".join(json.dumps(one, separators=",:") + "\n" for one in documents),
    "a JSON array": json.dumps,
    "kubectl get -o yaml": lambda documents: yaml.safe_dump(listed(documents)),
    "kubectl get -o json in PowerShell": lambda documents: powershell(json.dumps(listed(documents), indent=4)),
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def saved(folder, content, name="saved.yaml"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(as_bytes(content))
    return folder / name


def applied(folder, content):
    """The tree, the revision, and what the controller would make."""
    file, node = saved(folder, content), FolderNode(folder / "node")
    node.write(CONFIG, PLAIN_CONFIG)
    report = node.run("apply", flags=["-f", file])
    manifests = nodesmith("manifests", "-f", file, "--image", "nodesmith:1").stdout
    return node.snapshot(state=False), report["owners"], report["warnings"], manifests


def linted(folder, content):
    report = json.loads(nodesmith("lint", "-f", saved(folder, content), "-o", "json", expect=1).stdout)
    return report["workloads"], [(one["reason"], one["field"], one["message"]) for one in report["findings"]]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    results = applied(folder, clean(DOCUMENTS)), linted(folder, clean(WORKLOADS))
    assert results[0][0]["/etc/a"][0].decode() == DOCUMENTS[0]["spec"]["files"][0]["content"]
    assert len(results[1][1]) == len(WORKLOADS)
    return results


@pytest.mark.parametrize("form", FORMS)
def test_documents_give_the_same_tree_revision_and_findings_in_every_form(tmp_path, expected, form):
    assert (applied(tmp_path, FORMS[form](DOCUMENTS)), linted(tmp_path, FORMS[form](WORKLOADS))) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("r.example:", "https://r.example/:"),
        ("r.example:", "R.example/:"),
        ("m.example:5000", "https://m.example:5000/"),
        ("skipVerify: true", "SkipVerify: Yes"),
        ("serializeImagePulls: false", "serializeImagePulls: False"),
        ("password: '12345'", "password: !!binary MTIzNDU="),
    ],
)
def test_another_spelling_of_a_value_gives_the_same_tree(tmp_path, expected, old, new):
    assert old in clean(DOCUMENTS)
    assert applied(tmp_path, clean(DOCUMENTS).replace(old, new))[0] == expected[0][0]


TEXT_FORMS = {
    "CRLF": crlf,
    "a byte order mark": lambda text: "\ufeff" + text,
    "a comment in Chinese": lambda text: COMMENT + text,
    "no final newline": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("form", [crlf, TEXT_FORMS["a byte order mark"], powershell])
def test_a_script_is_the_same_revision_from_windows(tmp_path, form):
    def revision(content):
        return nodesmith("validate", "-f", saved(tmp_path, content, "a.sh").parent).stdout

    assert revision(form("#!/bin/sh\necho 好\n")) == revision("#!/bin/sh\necho 好\n")


HOSTS_TOML = "/etc/containerd/certs.d/r.example/hosts.toml"
# Only through the unit, its drop-in and their variables is the kubelet's config found.
NODE_FILES = {
    CONFIG: PLAIN_CONFIG,
    "/etc/kubelet.yaml": KUBELET_HEADER + "maxPods: 110\nkubeReserved:\n  memory: 1Gi\n",
    "/etc/hosts": "127.0.0.1 localhost\n",
    HOSTS_TOML: 'server = "https://r.example"\n',
    f"{UNITS}/kubelet.service": "[Service]\nExecStart=/usr/bin/kubelet \\\n  $FLAGS\n",
    f"{UNITS}/kubelet.service.d/10-a.conf": "[Service]\nEnvironmentFile=/etc/default/kubelet\n",
    "/etc/default/kubelet": 'UNUSED=1\nFLAGS="--config=/etc/kubelet.yaml"\n',
}


def meaning(content):
    text = content.decode("utf-8-sig")
    return [line for line in text.splitlines() if line != COMMENT.strip()]


def changed_and_restored(root, form):
    node = FolderNode(root)
    for path, text in NODE_FILES.items():
        node.write(path, form(text))
    before = node.snapshot(state=False)
    report = node.apply(*DOCUMENTS)
    written = {one["path"]: meaning(node.path(one["path"]).read_bytes()) for one in report["files"]}
    if form is crlf:
        assert all("\n" not in node.read(path).replace("\r\n", "") for path in NODE_FILES if path != HOSTS_TOML)
    node.run("remove --all")
    assert {path: node.snapshot()[path] for path in NODE_FILES} == {path: before[path] for path in NODE_FILES}
    return written, report["warnings"]


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_a_nodes_files_get_the_same_change_in_every_form_and_their_own_bytes_back(tmp_path, form):
    written, warnings = changed_and_restored(tmp_path / "clean", str)
    assert "maxPods: 200" in written["/etc/kubelet.yaml"]
    assert changed_and_restored(tmp_path / "saved", TEXT_FORMS[form]) == (written, warnings)


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        (CONFIG, powershell(PLAIN_CONFIG), ["UTF-16", "iconv"]),
        (KUBELET_CONFIG, powershell(KUBELET_HEADER), ["UTF-16"]),
        ("/etc/hosts", powershell("127.0.0.1 localhost\n"), ["UTF-16"]),
        (CONFIG, "version = 2\nversion = 2\n", [":2", "version"]),
        (KUBELET_CONFIG, KUBELET_HEADER + "maxPods: 1\nmaxPods: 2\n", [":4", "already on line 3"]),
        (KUBELET_CONFIG, KUBELET_HEADER + "kubeReserved:\n\tcpu: 1\n", [":4", "tabs"]),
        (KUBELET_CONFIG, KUBELET_HEADER + "maxPods:\u00a01\nport: 1\n", ["line 3 has a no-break space"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_nodes_file_that_cannot_be_edited_is_refused_with_the_cause(node, path, content, words):
    node.write(path, content)
    error = node.refusal(*DOCUMENTS)
    assert [word for word in ["NodeFileInvalid", path, *words] if word not in error] == []


@pytest.mark.parametrize("form", [form for form in FORMS if "array" not in form and "kubectl" not in form])
def test_a_kubeconfig_leads_to_its_server_in_every_form(tmp_path, form):
    with WebServer() as server:
        config = {
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "b", "user": "c"}}],
            "clusters": [{"name": "b", "cluster": {"server": server.url + "/"}}],
            "users": [{"name": "c", "user": {"token": "12345"}}],
        }
        nodesmith("pool", "status", "--kubeconfig", saved(tmp_path, FORMS[form]([config])), expect=1)
    assert server.requests[0].target.startswith("/apis/nodesmith.dev/")


@pytest.mark.parametrize("document", [*DOCUMENTS, POD], ids=lambda document: document["kind"])
@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("metadata:\n  name: a\n  name: b\n", ["DuplicateField", "stdin:5", "line 4"]),
        ("metadata: {name: a}\nMetadata: {name: b}\n", ["DuplicateField", "stdin:4", "line 3"]),
        ("metadata:\n\tname: a\n", ["InvalidSyntax", "stdin:4", "tabs"]),
        ("metadata:\n  name:\u00a0a\n  labels: {}\n", ["InvalidSyntax", "line 4 has a no-break space"]),
        ("metadata:\n  name\uff1aa\n  labels: {}\n", ["InvalidSyntax", "line 4 has a full-width colon"]),
    ],
    ids=["a key twice", "two letter cases", "a tab", "a no-break space", "a full-width colon"],
)
def test_what_is_ambiguous_is_refused_with_its_cause_and_line_in_every_kind(document, lines, words):
    rest = {key: value for key, value in document.items() if key not in ("apiVersion", "kind", "metadata")}
    text = f"apiVersion: {document['apiVersion']}\nkind: {document['kind']}\n{lines}{clean([rest])}"
    error = nodesmith("lint" if document is POD else "validate", "-f", "-", input=text, expect=2).stderr
    assert [word for word in words if word not in error] == []

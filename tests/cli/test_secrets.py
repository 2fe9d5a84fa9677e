"""No credential reaches what a command prints, or a file that others can read. tests/cluster has Events and status."""

import pytest
from folder_node import CONFIG, KUBELET_CONFIG, LEDGER, PLAIN_CONFIG, STATE, fault, nodesmith
from web_server import WebServer

import planted
from documents import CRI, KUBELET_HEADER, cct, profile, text_of
from planted import Secrets


class Witness:
    """Runs commands, and after each one searches its output and the node."""

    def __init__(self, node, *secrets):
        self.node, self.secrets, self.said = node, secrets, ""

    def saw(self, result, *, files=True):
        self.said += result.stdout + result.stderr
        for secrets in self.secrets:
            assert secrets.found_in(result.stdout + result.stderr) == [], result.args
            assert not files or secrets.readable_under(self.node.root) == {}, result.args

    def run(self, command, *documents, files=True, **options):
        self.saw(self.node.text(command, *documents, **options), files=files)

    def ask(self, command, *documents, **options):
        for output in ("text", "json"):
            self.run(f"{command} -o {output}", *documents, **options)

    def look_around(self):
        for command in ("status", "history", "doctor", "rollback --dry-run", "remove --all --dry-run"):
            self.ask(command, expect=None)


pytestmark = pytest.mark.usefixtures("no_proxy_from_outside")


@pytest.fixture
def secrets(node):
    """The node has credentials of its own."""
    made = Secrets()
    for path, text in planted.node_files(made).items():
        node.write(path, text, 0o600)
    node.write("/srv/a", planted.ARTIFACT)
    return made


def test_every_field_that_may_hold_a_credential_gets_a_secret():
    secrets = Secrets()
    planted.documents(secrets), planted.units(secrets), planted.downloads(secrets, "a.example")
    fields = {place.split()[0] for place in secrets.places.values()}
    parents = {field.rpartition(".")[0] for field in fields}
    assert len(planted.credential_fields()) > 30
    assert planted.credential_fields() - fields - parents == set()


def test_the_search_finds_each_secret_once_it_is_exposed(node, secrets):
    node.run("apply", *planted.documents(secrets))
    assert secrets.readable_under(node.root) == {}
    for path in (STATE, LEDGER, CONFIG):
        node.path(path).chmod(0o755)
    exposed = secrets.readable_under(node.root)
    assert {place for places in exposed.values() for place in places} == set(secrets.places.values())
    assert any(place.endswith("auth.secretRef") for place in exposed[str(node.path(CONFIG))])


def test_no_secret_shows_from_the_first_plan_to_the_removal(node, secrets):
    later = Secrets("second")
    witness, first, second = Witness(node, secrets, later), planted.documents(secrets), planted.documents(later)
    witness.saw(nodesmith("validate", "-f", "-", input=text_of(first)))
    for documents in (first, second):
        witness.ask("plan", *documents)
        witness.run("apply", *documents)
    witness.look_around()
    witness.run("rollback")

    for path in (CONFIG, KUBELET_CONFIG, "/etc/private", "/etc/containerd/certs.d/r0.example/hosts.toml"):
        node.write(path, node.read(path).replace("Zq", "drift-Zq") + "\n", node.mode(path))
    witness.look_around()
    witness.ask("plan", *first)
    witness.run("remove --all")
    assert node.path("/etc/.private.original").exists()
    assert "auth = ***" in witness.said


@pytest.mark.parametrize("mode", ["Merge", "Replace"])
def test_a_public_config_turns_private_with_its_first_credential(node, mode):
    secrets = Secrets()
    node.write(CONFIG, PLAIN_CONFIG)
    node.write(KUBELET_CONFIG, KUBELET_HEADER)
    witness = Witness(node, secrets)
    patch = {"staticPodURL": "https://a.example/pods", "staticPodURLHeader": {"X-Key": [secrets("a patch")]}}
    for raw in (
        f'[proxy_plugins.a.headers]\nkey = "{secrets("a header")}"',
        f'[proxy_plugins.a]\npassword = "{secrets("a password")}"',
        f'[proxy_plugins.a]\nendpoint = "https://me:{secrets("a URL")}@a.example"',
    ):
        documents = cct(main={"mode": mode, "rawTOML": raw}), profile(kubelet={"patch": patch})
        witness.run("plan", *documents)
        witness.run("apply", *documents)
        assert secrets.found_in(node.read(CONFIG))
    witness.run("remove --all")
    assert (node.mode(CONFIG), node.mode(KUBELET_CONFIG)) == (0o644, 0o644)


@pytest.mark.parametrize("call", [" to config.toml", "to committed.json"])
@pytest.mark.parametrize("kind", ["EIO", "kill"])
def test_no_secret_shows_when_a_change_fails_and_is_undone(node, secrets, kind, call):
    witness, before = Witness(node, secrets), node.read(CONFIG)
    witness.run("apply", *planted.documents(secrets), env=fault(kind, match=call), expect=1 if kind == "EIO" else -9)
    witness.ask("status")
    witness.saw(nodesmith("boot", "--root", node.root, program="nodesmith-guard"))
    witness.ask("history")
    assert (node.read(CONFIG), "Undone" in witness.said) == (before, True)


def test_a_manifest_has_secrets_only_in_a_secret(secrets):
    text = text_of(planted.documents(secrets))
    objects = nodesmith("manifests", "-f", "-", "--image", "a", input=text).stdout.split("\n---\n")
    assert {("\nkind: Secret" in one, bool(secrets.found_in(one))) for one in objects} == {(True, True), (False, False)}


def test_a_units_secrets_are_in_no_report(node):
    secrets = Secrets()
    witness, documents = Witness(node, secrets), planted.units(secrets)
    witness.ask("plan", *documents)
    witness.run("apply", *documents, files=False)
    witness.run("remove --all --dry-run", files=False)
    assert "API_TOKEN=***" in witness.said


@pytest.mark.parametrize("field", planted.downloads(Secrets(), ""))
def test_no_secret_shows_when_a_download_fails(node, field):
    secrets = Secrets()
    node.write(CONFIG, PLAIN_CONFIG)
    witness = Witness(node, secrets)
    with WebServer() as web:
        spec = planted.downloads(secrets, web.address)[field]
        witness.ask("plan", profile(**spec), expect=None)
        web.serve("/a", b"other bytes")
        web.mishaps = [403]
        for downloads in ({}, {}, {"proxy": f"http://me:{secrets('a proxy')}@{web.address}"}):
            witness.run("apply --force", profile(**spec, downloads={"retries": 0, **downloads}), expect=None)
    # An image is fetched only for a live node.
    assert web.requests or field == "images"


REGISTRY = (
    "kind: ContainerdConfig\nspec:\n  registry:\n    configs:\n      a.example:\n        host: b.example\n        "
)
RAW = "kind: ContainerdConfig\nspec:\n  main:\n    rawTOML: |\n      "
SLIPS = [
    *(
        REGISTRY + "auth:\n          " + line
        for line in (
            'password: "$\\q"',
            "password: '$",
            "password: *$",
            "password: @$",
            "password: $: a",
            "password: [$]",
            "password: {$}",
            "password:$\n          username: a",
            "password $:",
            "auth: $",
            'registryToken: "$\\n$"',
            "password: $\n          password: $",
            "password: ${EXPR|$",
            "password: !$!a b",
        )
    ),
    *(
        REGISTRY + line
        for line in (
            "auth: {username: a, password:$}",
            "auth: {username: a, password: a,$}",
            "auth: {password=$}",
            "auth: me:$",
            "header: {X-Key:$}",
            "header: {Authorization Bearer $}",
            "mirrors: ['https://me:$@a']",
            "mirrors: ['https://me:a/$@a']",
            "mirrors: ['a.example/?sig=$']",
        )
    ),
    "kind: ContainerdConfig\nspec: {registry: {configs: {'https://me:$@a.example': {host: b}}}}",
    "kind: ContainerdConfig\nspec: {main: {sandboxImage: 'https://me:$@a.example/pause'}}",
    *(
        RAW + line
        for line in (
            "password = $",
            'password = "$',
            'password = "a"$',
            'password = "\\$"',
            "password = 1$",
            "password = t$",
            "password $",
        )
    ),
    "kind: NodeProfile\nspec: {scripts: [{name: a, content: b, env: {ANY=$}}]}",
    "kind: NodeProfile\nspec: {scripts: [{name: a, content: b, env: [ANY=$]}]}",
    "kind: NodeProfile\nspec: {envd: {artifacts: [{url: 'ftp://me:$@a', sha256: a}]}}",
    "kind: NodeProfile\nspec: {envd: {artifacts: [{path: 'https://a/b?sig=$', sha256: a}]}}",
    "kind: NodeProfile\nspec: {images: [{reference: 'https://me:$@a/b'}]}",
    "kind: KubeletConfig\nspec: {kubeletService: {service: {environment: ['TOKEN $']}}}",
    "kind: KubeletConfig\nspec: {kubeletConfig: {kubelet.conf: {raw: 'token: \"$'}}}",
]


def test_a_slip_on_a_secrets_own_line_is_refused_without_it():
    secrets, leaks = Secrets(), []
    for slip in SLIPS:
        version = "nodesmith.dev/v1alpha1" if "NodeProfile" in slip else "bke.bocloud.com/v1beta1"
        text = slip.replace("${", "\0").replace("$", secrets(slip)).replace("\0", "${")
        head = f"apiVersion: {version}\nmetadata: {{name: a}}\n"
        result = nodesmith("validate", "-f", "-", "-o", "json", input=f"{head}{text}\n", expect=2)
        assert "stdin:" in result.stdout, slip
        leaks += secrets.found_in(result.stdout + result.stderr)
    assert leaks == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (CONFIG, f'version = 2\n[{CRI}.registry.configs.a.auth]\npassword = "$\n'),
        (CONFIG, f"version = 2\n[{CRI}.registry.configs.a.auth]\npassword = $\n"),
        (KUBELET_CONFIG, KUBELET_HEADER + "staticPodURLHeader: {X-Key: [*$]}\n"),
    ],
)
def test_a_slip_in_a_nodes_file_is_refused_without_its_secret(node, path, text):
    secrets = Secrets()
    node.write(path, text.replace("$", secrets(path)), 0o600)
    Witness(node, secrets).ask(
        "plan", cct(main={"sandboxImage": "a"}), profile(kubelet={"patch": {"port": 1}}), expect=1
    )

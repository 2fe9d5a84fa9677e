"""ContainerdConfig: registries and their hosts.toml files."""

import base64
import json

import pytest
from folder_node import CONFIG, PLAIN_CONFIG

from documents import CRI, cct, mirror, outside, secret

CERTS = "/etc/containerd/certs.d"
HUB = f"{CERTS}/docker.io/hosts.toml"
INLINE = (
    f'{PLAIN_CONFIG}\n[{CRI}.registry.mirrors."old.example"]\n  endpoint = ["https://z.example", "https://a.example"]\n'
)


def registry_table(node):
    return node.toml()["plugins"]["io.containerd.grpc.v1.cri"]["registry"]


def test_every_field_of_a_host_is_written_as_containerd_spells_it(node):
    tls = {"caFile": "/ca.crt", "certFile": "/c.crt", "keyFile": "/c.key", "insecureSkipVerify": True}
    header = {"X-Two": ["a", 'b "c" \\']}
    fields = {"capabilities": ["pull"], "overridePath": True, "tls": tls, "header": header}
    node.apply(mirror("m.example/v2/hub/", auth={"username": "u", "password": "p:q"}, **fields))
    assert node.toml(HUB) == {
        "server": "https://registry-1.docker.io",
        "host": {
            "https://m.example/v2/hub": {
                "capabilities": ["pull"],
                "ca": "/ca.crt",
                "client": [["/c.crt", "/c.key"]],
                "skip_verify": True,
                "override_path": True,
                "header": {"Authorization": ["Basic dTpwOnE="], **header},
            }
        },
    }
    assert (node.mode(HUB), node.mode(CONFIG), registry_table(node)) == (0o600, 0o644, {"config_path": CERTS})


def test_plain_http_is_the_scheme_and_has_no_tls_key(node):
    node.apply(mirror("m.example:5000", plainHTTP=True, skipVerify=True))
    assert node.toml(HUB)["host"] == {"http://m.example:5000": {"capabilities": ["pull", "resolve"]}}


def test_mirrors_keep_their_order_and_their_own_settings(node):
    """Field case 5."""
    node.apply(mirror("z.example", mirrors=[{"host": "a.example", "skipVerify": True}]))
    hosts = node.toml(HUB)
    assert [(url, "skip_verify" in host) for url, host in hosts["host"].items()] == [
        ("https://z.example", False),
        ("https://a.example", True),
    ]
    assert "skip_verify" not in hosts


def test_without_fallback_the_registry_itself_is_never_named(node):
    node.apply(mirror("m.example", fallback=False))
    assert node.toml(HUB)["server"] == "https://m.example"
    assert "docker.io" not in node.read(HUB)


def test_editing_only_a_mirror_restarts_nothing(node):
    assert node.apply(mirror("a.example", auth={"registryToken": "t"}))["restarts"] == ["containerd.service"]
    report = node.apply(mirror("b.example"))
    assert ([one["path"] for one in report["files"]], report["restarts"], report["reload"]) == ([HUB], [], False)
    assert node.mode(HUB) == 0o644


def test_a_registry_that_is_dropped_leaves_no_folder_to_shadow_the_default(node):
    node.apply(mirror("a.example"))
    node.apply(mirror("a.example", registry="_default"))
    assert [path.name for path in node.path(CERTS).iterdir()] == ["_default"]


def test_the_folder_that_containerd_looks_in_first_is_used(node):
    node.path(f"{CERTS}/reg.example_5000_").mkdir(parents=True)
    node.apply(mirror("m.example", registry="https://reg.example:5000/"))
    assert node.toml(f"{CERTS}/reg.example_5000_/hosts.toml")["server"] == "https://reg.example:5000"


@pytest.mark.parametrize("source", [None, "hostfiles/containerd-v2-kind.toml"])
def test_inline_mirrors_are_refused_or_moved_in_order(node, source):
    """Field case 2."""
    node.write(CONFIG, outside(source).read_text() if source else INLINE)
    before = node.snapshot()
    [(name, inline)] = registry_table(node)["mirrors"].items()
    document = mirror("m.example")
    error = node.refusal(document)
    assert name in error
    assert "migrateInline" in error

    document["spec"]["registry"]["migrateInline"] = True
    node.apply(document)
    assert registry_table(node) == {"config_path": CERTS}
    assert list(node.toml(f"{CERTS}/{name}/hosts.toml")["host"]) == inline["endpoint"]
    assert len(node.run("history")["history"]) == 1
    node.run("remove --all")
    assert node.snapshot() == before


def test_an_empty_mirrors_table_is_no_conflict(node):
    node.write(CONFIG, f"{PLAIN_CONFIG}[{CRI}.registry.mirrors]\n")
    node.apply(mirror("m.example"))
    assert registry_table(node) == {"config_path": CERTS, "mirrors": {}}


@pytest.mark.parametrize("source", [None, "hostfiles/containerd-v3-eks-nvidia.toml"])
def test_with_a_list_of_folders_the_first_is_used(node, source):
    """Field case 3."""
    own = f'{PLAIN_CONFIG}[{CRI}.registry]\nconfig_path = "{CERTS}:/etc/docker/certs.d"\n'
    node.write(CONFIG, outside(source).read_text() if source else own)
    report = node.apply(mirror("m.example"))
    assert ([one["path"] for one in report["files"]], report["restarts"]) == ([HUB], [])


def test_a_list_of_folders_becomes_one_where_containerd_would_skip_the_mirrors(node):
    node.write(CONFIG, f'{PLAIN_CONFIG}[{CRI}.registry]\nconfig_path = "/first:/second"\n')
    node.apply(mirror("m.example"), flags=["--containerd-version", "2.1"])
    assert registry_table(node) == {"config_path": "/first"}


def test_config_toml_is_private_exactly_while_it_holds_our_credentials(node):
    node.write(CONFIG, PLAIN_CONFIG)
    node.apply(mirror("m.example", auth={"username": "u", "password": "p", "via": "Config"}))
    assert (registry_table(node)["configs"], node.mode(CONFIG)) == ({"m.example": {"auth": {"auth": "dTpw"}}}, 0o600)
    node.apply(mirror("m.example"))
    assert (registry_table(node), node.mode(CONFIG)) == ({"config_path": CERTS}, 0o644)


def test_credentials_come_from_a_pull_secret_and_follow_it(node):
    document = mirror("m.example", auth={"secretRef": {"name": "pull"}})
    for password in ("first", "second"):
        logins = json.dumps({"auths": {"https://m.example/v1/": {"username": "u", "password": password}}})
        pull = {**secret("pull"), "data": {".dockerconfigjson": base64.b64encode(logins.encode()).decode()}}
        node.apply(document, pull)
        [header] = node.toml(HUB)["host"]["https://m.example"]["header"]["Authorization"]
        assert base64.b64decode(header.removeprefix("Basic ")).decode() == f"u:{password}"


def test_only_the_keys_of_a_secret_that_a_login_uses_must_be_text_in_base64(node):
    document = mirror("m.example", auth={"secretRef": {"name": "login"}})
    login = secret("login", username="u")
    for password in ("not base64!", "/w=="):
        refusal = node.refusal(document, {**login, "data": {"password": password}}, expect=2)
        assert "data.password: expected " in refusal
    node.apply(document, {**login, "data": {"password": "cAo=", "other": "not base64!"}})
    assert node.toml(HUB)["host"]["https://m.example"]["header"]["Authorization"] == ["Basic dTpw"]


def test_config_path_is_set_where_the_document_says(node):
    node.apply(cct(registry={"configPath": "/srv/certs", "configs": {"a.example": {"host": "m.example"}}}))
    assert registry_table(node) == {"config_path": "/srv/certs"}
    assert node.path("/srv/certs/a.example/hosts.toml").exists()

"""What a node's registries had before ours must go on working."""

import pytest
from folder_node import CONFIG, PLAIN_CONFIG

from documents import CRI, cct, mirror

CERTS, DOCKERS = "/etc/containerd/certs.d", "/etc/docker/certs.d"
OURS = f"{CERTS}/r.example/hosts.toml"
V2 = ["--containerd-version", "2.1"]


def with_config_path(node, path):
    node.write(CONFIG, f'{PLAIN_CONFIG}[{CRI}.registry]\nconfig_path = "{path}"\n')


def apply_and_remove(node, document, path, **options):
    """Returns the TOML file at `path` as it was in between."""
    before = node.snapshot()
    node.apply(document, **options)
    found = node.toml(path)
    node.run("remove --all", **options)
    assert node.snapshot() == before
    return found


@pytest.mark.parametrize("folder", [f"{CERTS}/r.example", f"{CERTS}/_default", f"{DOCKERS}/r.example"])
def test_the_certificates_that_a_registry_had_stay_with_it_and_go_to_no_mirror(node, folder):
    with_config_path(node, f"{CERTS}:{DOCKERS}")
    for name in ("ca.crt", "other.crt", "client.cert", "client.key", "whole.cert"):
        node.write(f"{folder}/{name}", name)

    assert apply_and_remove(node, mirror("m.example", "r.example"), OURS) == {
        "server": "https://r.example",
        "ca": [f"{folder}/ca.crt", f"{folder}/other.crt"],
        "client": [[f"{folder}/client.cert", f"{folder}/client.key"], [f"{folder}/whole.cert", ""]],
        "host": {"https://m.example": {"capabilities": ["pull", "resolve"]}},
    }


def test_a_registry_that_is_its_own_host_keeps_its_authority_beside_the_documents(node):
    node.write(f"{CERTS}/r.example/ca.crt", "")
    node.apply(mirror("r.example", "r.example", tls={"caFile": "/new.crt"}, fallback=False))
    hosts = node.toml(OURS)
    assert hosts["ca"] == hosts["host"]["https://r.example"]["ca"] == ["/new.crt", f"{CERTS}/r.example/ca.crt"]


def test_certificates_that_a_hosts_toml_had_put_out_of_use_stay_so(node):
    node.write(f"{CERTS}/r.example/ca.crt", "")
    node.write(OURS, 'server = "https://r.example"\n')
    assert "ca" not in apply_and_remove(node, mirror("m.example", "r.example"), OURS)


def test_the_report_says_that_a_registry_no_longer_uses_the_default(node):
    with_config_path(node, CERTS)
    node.write(f"{CERTS}/_default/hosts.toml", '[host."http://127.0.0.1:30020"]\n')
    [warning] = node.apply(mirror("m.example"))["warnings"]
    assert (warning["place"], warning["message"].split()[0]) == (f"{CERTS}/_default/hosts.toml", "docker.io")


@pytest.mark.parametrize("listed", [True, False], ids=["a list that is cut", "the default list"])
def test_the_registries_of_a_folder_that_is_cut_off_are_still_read(node, listed):
    with_config_path(node, f"{CERTS}:{DOCKERS}" if listed else "")
    node.write(f"{DOCKERS}/other.example/ca.crt", "theirs")
    before = node.snapshot()
    node.apply(mirror("m.example"), flags=V2)
    assert str(node.path(f"{CERTS}/other.example/ca.crt").readlink()) == f"{DOCKERS}/other.example/ca.crt"
    node.apply(mirror("m.example", "other.example"), flags=V2)
    assert node.toml(f"{CERTS}/other.example/hosts.toml")["ca"] == f"{DOCKERS}/other.example/ca.crt"
    node.run("remove --all")
    assert node.snapshot() == before


def test_a_config_path_that_would_leave_a_registry_behind_is_refused(node):
    with_config_path(node, "/old")
    node.write("/old/private.example/hosts.toml", "")
    document = cct(registry={"configPath": CERTS, "configs": {"docker.io": {"host": "m.example"}}})
    refusal = node.refusal(document)
    assert refusal.startswith("SettingDropped")
    assert "/old/private.example" in refusal

    node.write(f"{CERTS}/private.example/hosts.toml", "")
    node.apply(document)


def test_a_mirror_that_the_document_names_keeps_its_inline_tls_settings(node):
    tls = 'ca_file = "/ca.crt"\ncert_file = "/c.crt"\nkey_file = "/c.key"\ninsecure_skip_verify = true\n'
    node.write(CONFIG, f'{PLAIN_CONFIG}[{CRI}.registry.configs."m.example".tls]\n{tls}')
    document = cct(registry={"migrateInline": True, "configs": {"r.example": {"host": "m.example"}}})
    assert apply_and_remove(node, document, OURS)["host"]["https://m.example"] == {
        "capabilities": ["pull", "resolve"],
        "ca": "/ca.crt",
        "client": [["/c.crt", "/c.key"]],
        "skip_verify": True,
    }


def test_a_migrated_mirror_with_a_password_is_private(node):
    endpoint = 'endpoint = ["https://user:hunter2@m.example"]'
    node.write(CONFIG, f'{PLAIN_CONFIG}[{CRI}.registry.mirrors."r.example"]\n{endpoint}\n', 0o600)
    node.apply(cct(registry={"migrateInline": True}))
    assert ("hunter2" in node.read(OURS), node.mode(OURS)) == (True, 0o600)

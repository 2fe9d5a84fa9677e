"""The guides that need no special hardware, followed on a real node. Only addresses, logins and the soak differ."""

import pytest

from driving import Shell, managed_files
from reader import GUIDES_LABEL, Reader


@pytest.fixture(scope="module")
def reader(lab, node, programs, image, tmp_path_factory):
    before = managed_files(node)
    made = Reader(lab, tmp_path_factory.mktemp("reader"), 600)
    try:
        lab.kubectl("label", "node", node.name, f"{GUIDES_LABEL}=workers")
        made.install()
        leader = ("get", "leases", "--namespace=nodesmith", "--output=jsonpath={.items[*].spec.holderIdentity}")
        made.wait_for("the controller", lambda: lab.kubectl(*leader).stdout)
        yield made
    finally:
        made.uninstall()
        made.unmark(node)
        lab.kubectl("label", "node", node.name, f"{GUIDES_LABEL}-")
        Shell(node).run("remove", flags="--all --force")
    assert managed_files(node) == before


def test_the_guide_to_mirrors(reader, node, registry):
    registry.push("library/busybox", "1.37")
    (reader.folder / "ca.crt").write_text(registry.ca_certificate)
    reader.follow(
        "mirrors.md",
        ("https://mirror.example.com", registry.url),
        ("username=puller", f"username={registry.username}"),
        ("password=…", f"password={registry.password}"),
    )
    assert any(ask.status == 200 and "library/busybox" in ask.path for ask in registry.access_log())
    assert registry.ca_certificate.strip() in node.read("/etc/ssl/certs/ca-certificates.crt")


def test_the_guide_to_the_kubelet(reader, node):
    reader.follow("kubelet.md")
    running = reader.api.get(f"/api/v1/nodes/{node.name}/proxy/configz")["kubeletconfig"]
    assert (running["maxPods"], running["kubeReserved"]) == (200, {"cpu": "200m", "memory": "512Mi"})


def test_the_guide_to_scripts(reader, node):
    assert "audit" in reader.follow("scripts.md")
    assert "-k kubelet" in node.read("/etc/audit/rules.d/kubelet.rules")

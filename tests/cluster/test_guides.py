"""The guides that need special hardware, a CI job or an autoscaler, followed on simulated nodes."""

import re
import tomllib

import pytest

from layouts import CONFIG, GO_SHIM, KATA, KATA_DEFAULTS, Machine, go_entries, handlers
from manual import DOCS
from nodelab.controller import Controller
from pools import NAMESPACE, NODESMITH, Pool, taints_of
from reader import GUIDES_LABEL, Guide, Reader
from tarballs import sha256, tar

UPGRADE = "helm upgrade nodesmith deploy/chart -n nodesmith -f values.yaml\n"


@pytest.fixture(scope="module")
def reader(lab, kubelets, tmp_path_factory):
    made = Reader(lab, tmp_path_factory.mktemp("reader"), 120)
    made.install()
    controller = Controller(lab, NODESMITH, NAMESPACE).process
    yield made
    controller.kill()
    print(controller.output())


@pytest.fixture
def add_node(kubelets):
    added = []

    def add(name, pool, **options):
        added.append(kubelets.add_node(name, labels={GUIDES_LABEL: pool}, **options))
        machine = Machine(added[-1].root)
        machine.containerd()
        return added[-1], machine

    yield add
    for node in added:
        print(kubelets.log(node))
        kubelets.remove_node(node)


def ready_for(reader, node):
    labels = reader.node(node)["metadata"]["labels"]
    return [name.split("/")[1] for name in labels if name.startswith("ready.nodesmith.dev/")]


def marking(pool, content):
    files = [{"path": "/etc/mark", "content": content}]
    return {"pools": {pool: {"nodeSelector": {GUIDES_LABEL: pool}, "files": files}}}


def test_the_guide_to_kata(reader, add_node):
    node, machine = add_node("kata-1", "kata")
    machine.kvm()
    archive = tar(*go_entries(), compression="zstd")
    machine.write("/srv/kata.tar.zst", archive)
    before = machine.path(CONFIG).read_text()
    guide = Guide(
        "kata.md",
        ('arch: arm64, url: "https://downloads.example.com/kata-static-3.21.0-arm64', 'arch: amd64, path: "/srv/kata'),
        ('sha256: "…"', f'sha256: "{sha256(archive)}"'),
    )
    values = guide.yaml[0]
    reader.save(values)
    reader.type(guide.commands[0])
    reader.wait_for("the ready label", lambda: node.name in reader.type(guide.commands[0].splitlines()[-1]))
    assert machine.path(GO_SHIM).exists()
    assert "kata-qemu" in handlers(tomllib.loads(machine.path(CONFIG).read_text()))
    drop_ins = [tomllib.loads(path.read_text()) for path in machine.path(KATA_DEFAULTS).rglob("config.d/*.toml")]
    assert {"hypervisor": {"qemu": {"default_memory": 1024}}} in drop_ins
    assert reader.lab.get("runtimeclass/kata-qemu")["handler"] == "kata-qemu"

    del values["pools"]["kata"]["kata"]
    reader.save(values)
    reader.type(guide.commands[0])
    assert ready_for(reader, node) == []
    assert not machine.path(KATA).exists()
    assert machine.path(CONFIG).read_text() == before


def test_the_guide_to_gpus(reader, add_node):
    node, machine = add_node("gpu-1", "gpu")
    machine.gpus()
    guide = Guide("gpu.md")
    values, _, shared = guide.yaml
    reader.save(values)
    reader.type(guide.commands[1])
    reader.wait_for("the plugin's label", lambda: "nvidia.com/gpu.present" in reader.node(node)["metadata"]["labels"])
    assert ready_for(reader, node) == []
    reader.api.patch(f"/api/v1/nodes/{node.name}/status", {"status": {"allocatable": {"nvidia.com/gpu": "1"}}})
    reader.wait_for("the ready label", lambda: ready_for(reader, node) == ["nvidia"])

    del values["pools"]["gpu"]["nvidia"]
    values["pools"]["gpu"] |= shared
    reader.save(values)
    reader.type(guide.commands[1])
    reader.wait_for("TKE's label", lambda: "qgpu-device-enable" in reader.node(node)["metadata"]["labels"])
    assert ready_for(reader, node) == []


def test_the_guide_to_gitops(reader, add_node):
    _, machine = add_node("worker-1", "workers")
    guide = Guide("gitops.md")
    reader.save(guide.yaml[0] | marking("workers", "merged\n"))
    reader.type("kubectl create namespace ci\nkubectl -n ci create serviceaccount ci\n" + UPGRADE)
    (reader.folder / "ci").write_text(reader.lab.token_kubeconfig(reader.api.token("ci", "ci")))
    reader.type(guide.commands[1], KUBECONFIG="ci")

    reader.save(guide.yaml[0] | marking("workers", "proposed\n"))
    reader.type(guide.commands[0], KUBECONFIG="ci")
    assert "\n-merged\n+proposed\n" in (reader.folder / "comment.md").read_text()
    assert machine.path("/etc/mark").read_text() == "merged\n"

    reader.type(UPGRADE)
    reader.type(guide.commands[1], KUBECONFIG="ci")
    assert machine.path("/etc/mark").read_text() == "proposed\n"


def test_the_guide_to_autoscaling(reader, add_node):
    add_node("old", "scaled")
    reader.save(marking("scaled", "proven\n"))
    reader.type(UPGRADE)
    Pool(reader, "scaled").wait_rolled_out(1)

    taints = re.findall(r"([\w./-]+)(?::|, effect: )NoSchedule", (DOCS / "guides/autoscaling.md").read_text())
    assert len(taints) == 3
    for number, taint in enumerate(taints):
        node, machine = add_node(f"new-{number}", "scaled", taints=[taint])
        reader.wait_for(f"{taint} to go", lambda node=node: not taints_of(reader.node(node)))
        assert machine.path("/etc/mark").read_text() == "proven\n"

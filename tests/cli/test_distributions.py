"""Each kind of node is told from its files, and a setting goes where it lasts there."""

import json
import runpy
import tomllib

import pytest
import yaml
from folder_node import CONFIG, PLAIN_CONFIG, UNITS, reasons

from distributions import (
    EKS_ENVIRONMENT,
    IMAGES,
    NODE_CONFIG,
    RUNTIME,
    STAND_INS,
    aks,
    config_v3,
    eks,
    rancher,
    service,
)
from documents import CRI, KUBELET_HEADER, cct, kct, mirror, patch, profile

K3S = "/var/lib/rancher/k3s/agent/etc"
K3S_DROP_IN = f"{K3S}/containerd/config-v3.toml.d/zz-nodesmith.toml"
IMAGE = "mirror.example/pause:2"
AKS = aks(["--max-pods=30", "--anonymous-auth=false", "--cgroup-driver=systemd"]) | {CONFIG: config_v3()}
TKE = {
    "/etc/kubernetes/kubelet": 'MAX_PODS="--max-pods=61"\nDRIVER="--cgroup-driver=cgroupfs"\n',
    "/usr/lib/systemd/system/kubelet.service": service(
        "EnvironmentFile=-/etc/kubernetes/kubelet", "ExecStart=/usr/bin/kubelet ${MAX_PODS} ${DRIVER}"
    ),
    CONFIG: '[plugins.cri.registry.mirrors."docker.io"]\nendpoint = ["https://cloud.example"]\n',
}
VENDORS = "/usr/share/containerd/config.toml"
FLATCAR = {
    "/usr/lib/os-release": "ID=flatcar\n",
    VENDORS: PLAIN_CONFIG,
    "/usr/lib/systemd/system/containerd.service": service(
        f"Environment=CONTAINERD_CONFIG={VENDORS}", "ExecStart=/usr/bin/containerd --config ${CONTAINERD_CONFIG}"
    ),
}
EKS = eks({"maxPods": 29, "cgroupDriver": "systemd"}, ["--node-ip=192.0.2.1"], config_v3())
LAYOUTS = {
    "kubeadm": {"/var/lib/kubelet/config.yaml": KUBELET_HEADER + "cgroupDriver: systemd\n"},
    "AKS": AKS,
    "TKE": TKE,
    "EKS": EKS,
    "k3s": rancher(),
    "RKE2": rancher("rke2", "server"),
    "Flatcar": FLATCAR,
}
PARTLY = {
    "k0s": {"/etc/k0s/containerd.toml": ""},
    "MicroK8s": {"/var/snap/microk8s/current/args/kubelet": ""},
    "COS": {"/etc/os-release": 'ID="cos"\n'},
}


def nodeadm(node):
    runpy.run_path(str(STAND_INS / "nodeadm.py"))["main"](node.root, True)


def lay_out(node, files):
    for path, text in files.items():
        node.write(path, text)
    if "/etc/lab/user-data.json" in files:
        nodeadm(node)
    return node.snapshot()


def files_in(snapshot):
    """But for nodeadm's cache, which follows its drop-ins only at the next boot."""
    return {path: one for path, one in snapshot.items() if one[0] is not False and not path.startswith("/run/")}


def effective(node):
    return {one["key"]: one["effective"] for one in node.run("status --exit-code")["settings"]}


def paths(report):
    return [one["path"] for one in report["files"]]


def containerd(name="p", **spec):
    return profile(name, containerd={"patch": spec})


@pytest.mark.parametrize("name", LAYOUTS | PARTLY)
def test_the_kind_of_node_is_shown(node, name):
    lay_out(node, (LAYOUTS | PARTLY)[name])
    for command, documents in (("plan", [profile()]), ("status", []), ("doctor", [])):
        assert node.run(command, *documents, expect=None)["distribution"] == name
        assert node.text(command, *documents, expect=None).stdout.startswith(f"Distribution: {name}\n")


@pytest.mark.parametrize("name", LAYOUTS)
def test_one_profile_works_on_each_and_is_removed_to_the_old_bytes(node, name):
    before = lay_out(node, LAYOUTS[name])
    settings = {"maxPods": 200, "containerLogMaxFiles": 3, "containerLogMaxWorkers": 2}
    registry = {"configs": {"docker.io": {"host": "mirror.example"}}}
    node.apply(
        profile(
            kubelet={"patch": settings},
            containerd={"patch": {"main": {"sandboxImage": IMAGE}, "registry": registry}},
            nvidia={},
        )
    )
    wanted = {f"kubelet.{key}": value for key, value in settings.items()}
    wanted |= {"containerd.sandboxImage": IMAGE, "containerd.defaultRuntime": "nvidia"}
    assert effective(node).items() >= wanted.items()
    node.run("remove --all")
    assert node.snapshot() == before


@pytest.mark.parametrize("name", ["AKS", "EKS", "k3s"])
def test_a_whole_config_gives_its_settings_where_the_file_is_not_ours_to_write(node, name):
    lay_out(node, LAYOUTS[name])
    node.apply(kct(raw=KUBELET_HEADER + "maxPods: 7\nshutdownGracePeriod: 30s\n"))
    assert effective(node) == {"kubelet.maxPods": 7, "kubelet.shutdownGracePeriod": "30s"}


def test_a_stated_kind_counts_for_later_commands_too(node):
    before = lay_out(node, rancher() | {"/usr/lib/systemd/system/kubelet.service": service("ExecStart=/bin/kubelet")})
    assert node.run("status")["distribution"] == "kubeadm"
    report = node.apply(profile(distribution="K3S", kubelet={"patch": {"maxPods": 9}}))
    assert (paths(report), report["restarts"]) == ([f"{K3S}/kubelet.conf.d/zz-nodesmith.conf"], ["k3s-agent.service"])
    assert (node.run("status")["distribution"], effective(node)) == ("k3s", {"kubelet.maxPods": 9})
    assert node.refusal(profile("q", distribution="eks")).startswith("OwnerConflict distribution")
    assert "k3s" in node.refusal(profile(distribution="k3z"), expect=2)
    node.run("remove --all")
    assert node.snapshot() == before


def test_a_field_with_no_flag_gets_a_folder_and_never_a_config(node):
    lay_out(node, AKS)
    node.apply(patch(containerLogMaxFiles=3))
    assert "--config" not in node.read("/etc/default/kubelet")
    node.apply(patch("q", shutdownGracePeriod="30s"), patch("r", containerLogMaxWorkers=2))
    node.run("remove nodeprofile/q")
    assert "--container-log-max-files=3 --config-dir=/etc/kubernetes/kubelet.conf.d\n" in node.read(
        "/etc/default/kubelet"
    )
    assert (
        node.read("/etc/kubernetes/kubelet.conf.d/zz-nodesmith.conf") == KUBELET_HEADER + "containerLogMaxWorkers: 2\n"
    )


def test_on_tke_a_new_flag_is_in_the_command_and_the_clouds_mirror_stays_behind_ours(node):
    lay_out(node, TKE)
    node.apply(patch(maxPods=9, podsPerCore=4), mirror("m.example"))
    assert 'MAX_PODS="--max-pods=9"' in node.read("/etc/kubernetes/kubelet")
    assert "${DRIVER} --pods-per-core=4\n" in node.read(f"{UNITS}/kubelet.service.d/zz-nodesmith-execstart.conf")
    hosts = node.toml("/etc/containerd/certs.d/docker.io/hosts.toml")["host"]
    assert list(hosts) == ["https://m.example", "https://cloud.example"]


USER_DATA = {
    "none": {},
    "config": {"kubelet": {"config": {"maxPods": 58, "podsPerCore": 3}}},
    "flags": {"kubelet": {"flags": ["--max-pods=58", "--kube-reserved=cpu=1"]}},
    "containerd": {"containerd": {"config": f"[{RUNTIME}]\nenable_cdi = true\n"}},
}


@pytest.mark.parametrize("given", USER_DATA)
def test_after_nodeadms_next_run_there_is_nothing_to_do(node, given):
    before = lay_out(node, eks({"maxPods": 29}, [], config_v3(), USER_DATA[given]))
    documents = [
        patch(maxPods=110, kubeReserved={"memory": "1Gi"}),
        profile("q", nvidia={}, containerd={"patch": {"main": {"sandboxImage": IMAGE}}}),
    ]
    node.apply(*documents)
    applied = effective(node)
    nodeadm(node)
    assert effective(node) == applied
    assert node.run("apply", *documents)["outcome"] == "Unchanged"

    assert node.run("remove nodeprofile/q")["restarts"] == ["containerd.service"]
    assert node.snapshot()[CONFIG] == before[CONFIG]
    assert "containerd" not in yaml.safe_load(node.read(NODE_CONFIG))["spec"]
    assert node.run("remove --all")["warnings"] == []
    if given == "flags":
        # nodeadm has repeated the flags, and the last use of each has the old value again.
        assert "=110" not in node.read(EKS_ENVIRONMENT)
        assert "memory" not in node.read(EKS_ENVIRONMENT)
        nodeadm(node)
    assert files_in(node.snapshot()) == files_in(before)


def test_a_node_config_keeps_to_the_names_that_decide_nodeadms_template(node):
    def carried():
        return tomllib.loads(yaml.safe_load(node.read(NODE_CONFIG))["spec"]["containerd"]["config"])

    lay_out(node, EKS)
    node.apply(containerd(main={"rawTOML": "oom_score = -9"}))
    assert carried() == {"oom_score": -9, "plugins": {"io.containerd.cri.v1.runtime": {}}}
    node.write("/run/eks/nodeadm/config.json", json.dumps({"spec": {"containerd": {"config": f"[{CRI}]\na = 1\n"}}}))
    node.apply(containerd(main={"sandboxImage": IMAGE}))
    assert carried() == {"plugins": {"io.containerd.grpc.v1.cri": {"sandbox_image": IMAGE}}}
    refusal = node.refusal(containerd(main={"rawTOML": f"[{IMAGES}]\nuse_local_image_pull = true"}))
    assert "would drop the user data's" in refusal


@pytest.mark.parametrize(
    ("files", "document", "said"),
    [
        (EKS, cct(main={"mode": "Replace"}), "EKS, which writes it anew at each boot"),
        (EKS, profile(files=[{"path": EKS_ENVIRONMENT, "content": ""}]), "EKS, which writes it anew at each boot"),
        (EKS, mirror("m.example", auth={"identityToken": "hunter2"}), "credential to its log"),
        (eks({}, ["--cluster-dns=10.0.0.1"], ""), patch(clusterDNS=["10.0.0.2"]), "can only add to this flag's list"),
        (rancher(), cct(main={"mode": "Replace"}), "k3s, which writes it anew at each start"),
        (rancher(), cct(main={"rawTOML": 'imports = ["/a"]'}), "k3s, which writes it anew at each start"),
        (rancher(), kct(service={"execStart": "/usr/bin/kubelet"}), "would replace it in k3s-agent.service"),
        (rancher(), cct(service={"execStart": "/usr/bin/containerd"}), "would replace it in k3s-agent.service"),
        (
            rancher() | {"/etc/rancher/k3s/registries.yaml": "mirrors:\n  docker.io:\n"},
            mirror("m.example"),
            "take docker.io out of /etc/rancher/k3s/registries.yaml",
        ),
        (rancher(drop_ins=False), profile(nvidia={}), "k3s 1.32 or later, in a release from March 2026 on"),
        (rancher("rke2", drop_ins=False), patch(shutdownGracePeriod="9s"), "RKE2 1.32 or later"),
        ({"/var/lib/rancher/k3s/agent/a": ""}, mirror("m.example"), "k3s, which has not written this file yet"),
    ],
)
def test_what_would_not_last_is_refused(node, files, document, said):
    lay_out(node, files)
    refusal = node.refusal(document)
    assert refusal.startswith("UnsupportedDistribution")
    assert said in refusal
    assert "hunter2" not in refusal


def test_an_eks_image_that_reads_no_drop_ins_is_refused_with_the_first_that_does(node):
    lay_out(node, EKS | {f"{UNITS}/nodeadm-run.service": service("ExecStart=/usr/bin/nodeadm init --skip config")})
    node.path("/etc/eks/nodeadm.d/README").unlink()
    node.path("/etc/eks/nodeadm.d").rmdir()
    assert "v20251023" in node.refusal(patch(maxPods=9))


@pytest.mark.parametrize(
    ("program", "role", "unit"),
    [("k3s", "agent", "k3s-agent"), ("k3s", "server", "k3s"), ("rke2", "server", "rke2-server")],
)
def test_only_drop_ins_are_written_and_the_one_unit_restarts_once(node, program, role, unit):
    lay_out(node, rancher(program, role, data="/data", arguments="--data-dir /data"))
    report = node.apply(profile(kubelet={"patch": {"maxPods": 200}}, nvidia={"modules": []}), mirror("m.example"))
    assert [path for path in paths(report) if "udev" not in path] == [
        "/data/agent/etc/containerd/certs.d/docker.io/hosts.toml",
        "/data/agent/etc/containerd/config-v3.toml.d/zz-nodesmith.toml",
        "/data/agent/etc/kubelet.conf.d/zz-nodesmith.conf",
    ]
    assert report["restarts"] == [f"{unit}.service"]
    assert node.apply(mirror("other.example"))["restarts"] == []


def test_of_rke2s_two_units_the_enabled_one_counts(node):
    lay_out(node, rancher("rke2", "agent") | rancher("rke2", "server"))
    node.write(f"{UNITS}/multi-user.target.wants/rke2-server.service", "")
    assert node.apply(patch(maxPods=9))["restarts"] == ["rke2-server.service"]


def test_a_handler_that_k3s_then_finds_by_itself_is_no_reason_for_a_second_restart(node):
    before = lay_out(node, rancher())
    document = profile(nvidia={}, containerd={"patch": {"registry": {"configs": {"a.example": {"host": "m.example"}}}}})
    node.apply(document)
    found = f"""[{RUNTIME}.containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"
options = {{BinaryName = "/usr/bin/nvidia-container-runtime", SystemdCgroup = true}}
"""
    generated = f"{K3S}/containerd/config.toml"
    node.write(generated, node.read(generated) + found)
    assert node.run("apply", document)["files"] == []
    del document["spec"]["nvidia"]
    node.apply(document)
    assert not node.path(K3S_DROP_IN).exists()
    node.run("remove --all")
    assert node.snapshot().keys() == before.keys()


def test_our_drop_in_wins_over_an_earlier_one_and_is_refused_under_a_later(node):
    theirs = f'version = 3\n[{IMAGES}.pinned_images]\nsandbox = "theirs"\n'
    lay_out(node, rancher() | {f"{K3S}/containerd/config-v3.toml.d/10.toml": theirs})
    assert paths(node.apply(containerd(main={"sandboxImage": IMAGE}))) == [K3S_DROP_IN]
    node.write(f"{K3S}/containerd/config-v3.toml.d/zzz.toml", theirs)
    assert "zzz.toml" in node.refusal(containerd(main={"sandboxImage": "other:1"}))


@pytest.mark.parametrize("drop_ins", [True, False])
def test_a_kubelet_arg_is_overridden_by_another(node, drop_ins):
    config = "kubelet-arg:\n- max-pods=50\n- --kube-reserved=cpu=1\n"
    before = lay_out(node, rancher(drop_ins=drop_ins) | {"/etc/rancher/k3s/config.yaml": config})
    node.apply(patch(maxPods=200, kubeReserved={"memory": "1Gi"}), patch("q", maxPods=200))
    given = [yaml.safe_load(path.read_text()) for path in sorted(node.path("/etc/rancher/k3s/config.yaml.d").iterdir())]
    assert given == [{"kubelet-arg+": ["kube-reserved+=memory=1Gi"]}, {"kubelet-arg+": ["max-pods=200"]}]
    node.run("remove nodeprofile/p")
    assert effective(node) == {"kubelet.maxPods": 200}
    node.run("remove --all")
    assert node.snapshot() == before


def test_a_kubelet_arg_in_the_unit_comes_last_and_is_named(node):
    lay_out(node, rancher(arguments="\\\n\t'--kubelet-arg' \\\n\t'max-pods=50'"))
    assert f"--max-pods in {UNITS}/k3s-agent.service" in node.refusal(patch(maxPods=200))


def test_a_config_under_usr_is_copied_and_the_copy_follows_it(node):
    lay_out(node, FLATCAR)
    documents = [containerd(main={"sandboxImage": IMAGE}), containerd("q", main={"rawTOML": "oom_score = -9"})]
    report = node.apply(*documents)
    drop_in = f"{UNITS}/containerd.service.d/zz-nodesmith-config.conf"
    assert (paths(report), report["reload"]) == ([CONFIG, drop_in], True)
    assert f"Environment=CONTAINERD_CONFIG={CONFIG}\n" in node.read(drop_in)
    node.run("remove nodeprofile/q")
    assert node.read(CONFIG) == PLAIN_CONFIG.replace("'old.example/pause:1'", f'"{IMAGE}"')

    node.edit(VENDORS, "downloads = 3", "downloads = 9")
    node.apply(documents[0])
    assert "downloads = 9" in node.read(CONFIG)
    assert effective(node) == {"containerd.sandboxImage": IMAGE}


def test_a_copy_takes_no_file_over_and_keeps_the_originals_imports(node):
    unit = service(f"ExecStart=/usr/bin/containerd -c {VENDORS}")
    files = {"/usr/lib/systemd/system/containerd.service": unit, CONFIG: "# Unused.\n"}
    files |= {VENDORS: f'imports = ["more.toml"]\n{PLAIN_CONFIG}', "/usr/share/containerd/more.toml": "oom_score = 1\n"}
    before = lay_out(node, files)
    node.apply(containerd(main={"sandboxImage": IMAGE}))
    assert node.toml("/etc/containerd/nodesmith.toml")["imports"] == ["/usr/share/containerd/more.toml"]
    assert "-c /etc/containerd/nodesmith.toml\n" in node.read(f"{UNITS}/containerd.service.d/zz-nodesmith-config.conf")
    node.run("remove --all")
    assert node.snapshot() == before


def test_a_file_under_a_read_only_folder_is_refused(node):
    lay_out(node, FLATCAR)
    assert node.refusal(profile(files=[{"path": "/usr/bin/a", "content": ""}])).startswith("ReadOnly /usr/bin/a")


HOSTS = profile(hostsEntries=[{"ip": "192.0.2.9", "hostnames": ["a.example"]}])
TEMPLATE = "/etc/cloud/templates/hosts.debian.tmpl"


@pytest.mark.parametrize(
    ("files", "rewrites"),
    [
        ({"/etc/cloud/cloud.cfg": "manage_etc_hosts: true\n"}, True),
        ({"/etc/cloud/cloud.cfg.d/90.cfg": "manage_etc_hosts: template\n"}, True),
        ({"/var/lib/cloud/instance/cloud-config.txt": "#cloud-config\nmanage_etc_hosts: True\n"}, True),
        ({"/etc/hosts": f"# 'manage_etc_hosts' is True. See {TEMPLATE}\n"}, True),
        ({"/etc/cloud/cloud.cfg": "manage_etc_hosts: true\n", "/etc/cloud/cloud-init.disabled": ""}, False),
        ({"/etc/cloud/cloud.cfg": "manage_etc_hosts: localhost\n"}, False),
        ({"/etc/cloud/cloud.cfg": "# manage_etc_hosts: true\n"}, False),
    ],
)
def test_host_names_outlast_cloud_init(node, files, rewrites):
    text = f"# From {TEMPLATE}\n127.0.0.1 localhost\n"
    before = lay_out(node, {"/etc/hosts": text, TEMPLATE: text, "/etc/cloud/templates/hosts.suse.tmpl": ""} | files)
    report = node.apply(HOSTS)
    assert paths(report) == [TEMPLATE] * rewrites + ["/etc/hosts"]
    assert ["cloud-init" in one["message"] for one in report["warnings"]] == [True] * rewrites
    if rewrites and "/etc/hosts" not in files:
        node.write("/etc/hosts", node.read(TEMPLATE))
        assert node.run("apply", HOSTS)["outcome"] == "Unchanged"
    node.run("remove --all")
    assert node.snapshot() == before


def test_cloud_init_with_no_template_is_told_to_leave_the_file(node):
    node.write("/etc/cloud/cloud.cfg", "manage_etc_hosts: true\n")
    assert reasons(node.apply(HOSTS)["warnings"]) == ["Regenerated"]
    assert yaml.safe_load(node.read("/etc/cloud/cloud.cfg.d/zz-nodesmith-hosts.cfg")) == {"manage_etc_hosts": False}


HOST_WORK = {"files": [{"path": "/etc/a", "content": "a"}], "sysctls": {"vm.swappiness": "1"}}


@pytest.mark.parametrize("name", PARTLY)
def test_where_the_daemons_take_no_setting_the_host_is_still_prepared(node, name):
    lay_out(node, PARTLY[name])
    for document in (patch(maxPods=9), mirror("m.example"), cct(service={"slice": "a.slice"}), profile(nvidia={})):
        assert f"this node runs {name}" in node.refusal(document)
    assert node.apply(profile(**HOST_WORK))["outcome"] == "Applied"


@pytest.mark.parametrize(
    ("name", "socket"),
    [("iSulad", "/var/run/isulad.sock"), ("CRI-O", "/var/run/crio/crio.sock"), ("Docker", "/run/cri-dockerd.sock")],
)
def test_under_another_runtime_only_containerds_part_is_refused(node, name, socket):
    node.write("/var/lib/kubelet/config.yaml", f"{KUBELET_HEADER}containerRuntimeEndpoint: unix://{socket}\n")
    gpu = profile(nvidia={"toolkit": {"packages": ["toolkit"]}})
    for document in (mirror("m.example"), gpu, profile(images=[{"reference": "a.example/b:1"}])):
        assert f"the kubelet uses {name} at {socket}" in node.refusal(document)
    assert node.apply(profile(kubelet={"patch": {"maxPods": 9}}, **HOST_WORK))["outcome"] == "Applied"
    assert f"uses {name}" in node.text("doctor", expect=None).stdout

"""What the tests of uninstalling install, and what they compare afterwards."""

from documents import cct
from nodelab import LabError
from pools import INPUTS, NAMESPACE, POOL_LABEL
from tarballs import file, sha256, tar

SYSCTL = "vm.max_map_count"
SCRIPT_MARK = "/etc/lab-script-mark"
# One that each part of `wide_spec` puts on a node.
WRITTEN = [
    "/etc/lab-app/deep/app.conf",
    "/etc/systemd/system/multi-user.target.wants/lab-app.service",
    "/etc/sysctl.d/zz-nodesmith-wide.conf",
    "/etc/containerd/certs.d/docker.io/hosts.toml",
    "/opt/lab-app/tool/bin/tool",
    "/var/lib/nodesmith/cache",
]
MIRROR = cct("wide", registry={"configs": {"docker.io": {"host": "mirror.example.com"}}})

# Helm never deletes a CRD, and the chart keeps its namespaces. Kubernetes fills each namespace.
_NAMESPACES = (NAMESPACE, INPUTS, "nodesmith-inquiries")
STAYS_IN_THE_CLUSTER = {
    ("CustomResourceDefinition", "", "nodeprofiles.nodesmith.dev"),
    ("CustomResourceDefinition", "", "kubeletconfigs.bke.bocloud.com"),
    ("CustomResourceDefinition", "", "containerdconfigs.bke.bocloud.com"),
    ("APIService", "", "v1alpha1.nodesmith.dev"),
    ("APIService", "", "v1beta1.bke.bocloud.com"),
    *(("Namespace", "", name) for name in _NAMESPACES),
    *(("ServiceAccount", name, "default") for name in _NAMESPACES),
    *(("ConfigMap", name, "kube-root-ca.crt") for name in _NAMESPACES),
}


def wide_spec(web_server):
    """Of the profile "wide", which refers to `MIRROR`."""
    archive = tar(file("bin/tool", "#!/bin/sh\n", 0o755))
    artifact = {"url": web_server.publish("tool.tar", archive), "sha256": sha256(archive)}
    unit = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
    return {
        "files": [{"path": WRITTEN[0], "content": "a\n"}],
        "units": [{"name": "lab-app.service", "content": unit}],
        "sysctls": {SYSCTL: "262144"},
        "kubelet": {"patch": {"maxPods": 77}},
        "containerdConfigRef": {"name": "wide"},
        "archives": [{"path": "/opt/lab-app/tool", "artifacts": [artifact]}],
        "scripts": [{"name": "mark", "content": f"touch {SCRIPT_MARK}", "undo": f"rm {SCRIPT_MARK}"}],
    }


def reverting(pool, spec):
    return {**spec, "nodeSelector": {POOL_LABEL: pool}, "deletionPolicy": "Revert", "rollout": {"soak": "0s"}}


def wide_values(web_server):
    return {"pools": {"wide": reverting("wide", wide_spec(web_server))}, "containerdConfigs": {"wide": MIRROR["spec"]}}


def cluster_objects(lab):
    """Of every kind but Events, which expire."""
    kinds = lab.kubectl("api-resources", "--verbs=list,delete", "--output=name").stdout.split()
    listed = lab.get("--all-namespaces", ",".join(kind for kind in kinds if not kind.startswith("events")))["items"]
    # Kubernetes 1.30 leaves the items out of some empty lists, and kubectl takes such a list for an object.
    named = [one for one in listed if "name" in one["metadata"]]
    return {(one["kind"], one["metadata"].get("namespace", ""), one["metadata"]["name"]) for one in named}


def node_marks(node):
    """All of a Node object that nodesmith may write."""
    metadata, conditions = node["metadata"], sorted(one["type"] for one in node["status"]["conditions"])
    return metadata["labels"], metadata.get("annotations", {}), node["spec"], conditions


def assert_only_the_documented_objects_stay(operator, before):
    """Waits for the pods that are ending, and for the garbage collector."""

    def is_clean():
        if left := cluster_objects(operator.lab) - before - STAYS_IN_THE_CLUSTER:
            raise LabError(f"these are left: {sorted(left)}")
        return True

    operator.wait_for("nodesmith's objects to go", is_clean)

"""A Node as large as a busy cloud node's, since that decides what it costs to watch and to patch."""

import hashlib
import uuid

from nodelab.pods import timestamp

# A kubelet's default for --node-status-max-images.
_IMAGES = 50
_CONDITIONS = [
    ("NetworkUnavailable", "False", "RouteCreated", "RouteController created a route"),
    ("MemoryPressure", "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    ("DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
    ("PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
    ("Ready", "True", "KubeletReady", "kubelet is posting ready status"),
]


def registration(name: str) -> dict[str, object]:
    labels = {
        **{f"{prefix}kubernetes.io/os": "linux" for prefix in ("", "beta.")},
        **{f"{prefix}kubernetes.io/arch": "amd64" for prefix in ("", "beta.")},
        "kubernetes.io/hostname": name,
        "node.kubernetes.io/instance-type": "general-16x64",
        "topology.kubernetes.io/region": "north-1",
        "topology.kubernetes.io/zone": "north-1a",
        **{f"cloud.example.com/property-{number}": f"value-of-property-{number}" for number in range(12)},
    }
    annotations = {
        "csi.volume.kubernetes.io/nodeid": f'{{"disk.csi.example.com":"{name}"}}',
        "kubeadm.alpha.kubernetes.io/cri-socket": "unix:///run/containerd/containerd.sock",
        "volumes.kubernetes.io/controller-managed-attach-detach": "true",
    }
    metadata = {"name": name, "labels": labels, "annotations": annotations}
    return {"metadata": metadata, "spec": {"providerID": f"example:///north-1a/{name}"}}


def first_status(name: str) -> dict[str, object]:
    room = {"cpu": "16", "memory": "64Gi", "ephemeral-storage": "200Gi", "hugepages-2Mi": "0", "pods": "110"}
    identity = uuid.uuid5(uuid.NAMESPACE_DNS, name)
    return {
        "capacity": room,
        "allocatable": room,
        "conditions": [
            {"type": kind, "status": status, "reason": reason, "message": message}
            | dict.fromkeys(("lastHeartbeatTime", "lastTransitionTime"), timestamp())
            for kind, status, reason, message in _CONDITIONS
        ],
        "addresses": [{"type": "InternalIP", "address": "192.0.2.1"}, {"type": "Hostname", "address": name}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
        "nodeInfo": {
            **dict.fromkeys(("machineID", "systemUUID", "bootID"), str(identity)),
            "kernelVersion": "6.1.0-28-cloud-amd64",
            "osImage": "Debian GNU/Linux 12 (bookworm)",
            "containerRuntimeVersion": "containerd://1.7.24",
            "kubeletVersion": "v1.34.0",
            "operatingSystem": "linux",
            "architecture": "amd64",
        },
        "images": [_image(number) for number in range(_IMAGES)],
    }


def heartbeat() -> dict[str, object]:
    """The status that a kubelet patches in when nothing has changed."""
    return {"conditions": [{"type": kind, "lastHeartbeatTime": timestamp()} for kind, *_ in _CONDITIONS]}


def _image(number: int) -> dict[str, object]:
    repository = f"registry.example.com/platform/team-{number % 7}/service-{number}"
    digest = hashlib.sha256(repository.encode()).hexdigest()
    return {"names": [f"{repository}@sha256:{digest}", f"{repository}:v1.{number}.0"], "sizeBytes": 10**7 * number}

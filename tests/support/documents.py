"""Builds the documents that tests apply."""

from pathlib import Path

import pytest
import yaml

PROJECT = Path(__file__).resolve().parents[2]
EXAMPLES = PROJECT / "deploy/examples"
FAULT_INJECTOR = PROJECT / "build/tests/libfaults.so"
# Files that other people wrote. They are not part of the project, and the tests that need them skip without them.
OUTSIDE = PROJECT.parent / "shared"

CRI = 'plugins."io.containerd.grpc.v1.cri"'
KUBELET_HEADER = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"


def outside(name):
    if not (OUTSIDE / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return OUTSIDE / name


def _document(api_version, kind, name, spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def kct(name="k", *, raw=None, service=None, variables=None, **spec):
    if raw is not None:
        spec["kubeletConfig"] = {"kubelet.conf": {"raw": raw}}
    if service is not None:
        spec.setdefault("kubeletService", {})["service"] = service
    if variables is not None:
        spec.setdefault("kubeletService", {})["variables"] = variables
    return _document("bke.bocloud.com/v1beta1", "KubeletConfig", name, spec)


def cct(name="c", **spec):
    return _document("bke.bocloud.com/v1beta1", "ContainerdConfig", name, spec)


def profile(name="p", **spec):
    return _document("nodesmith.dev/v1alpha1", "NodeProfile", name, spec)


def patch(name="p", **values):
    return profile(name, kubelet={"patch": values})


def secret(name, **values):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values}


def config_map(name, data, namespace="default"):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data}


def mirror(host, registry="docker.io", name="c", **fields):
    return cct(name, registry={"configs": {registry: {"host": host, **fields}}})


def text_of(documents):
    """A document that is text already stays as it is."""
    return "---\n".join(one if isinstance(one, str) else yaml.safe_dump(one, sort_keys=False) for one in documents)

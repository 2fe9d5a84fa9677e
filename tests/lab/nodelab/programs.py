"""Fetches containerd, Kubernetes and helm into the cache. Nothing is installed on this machine."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import cache, debian
from .commands import run
from .errors import LabError

# The `floor` tier has the oldest Kubernetes that the chart allows, and the other major release of Helm.
KUBERNETES_VERSION, HELM_VERSION = ("1.30.3", "4.2.0") if os.environ.get("NODESMITH_FLOOR") else ("1.34.3", "3.19.0")
CONTAINERD_RELEASES = {"1.6": "bookworm", "1.7": "trixie", "2": "forky"}
NO_MICROMAMBA = "micromamba is not on PATH; the lab gets Kubernetes and helm from conda-forge with it"

_KUBERNETES_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl")


def containerd(series: str, arch: str = "amd64") -> Path:
    """The folder that holds `containerd`, `ctr` and `containerd-shim-runc-v2` of series "1.6", "1.7" or "2"."""
    if series not in CONTAINERD_RELEASES:
        raise LabError(f"no containerd series {series!r}; choose from {', '.join(CONTAINERD_RELEASES)}")
    release = CONTAINERD_RELEASES[series]

    def fetch(folder: Path) -> None:
        version = debian.unpack("containerd", release, folder, arch)
        if not version.startswith(f"{series}."):
            raise LabError(f"Debian {release} now has containerd {version}, which is not of series {series}")

    return cache.entry("containerd", series if arch == "amd64" else f"{series}-{arch}", fetch) / "usr/bin"


def kubernetes() -> Path:
    """The folder that holds kube-apiserver, kube-controller-manager, kube-scheduler, kubelet and kubectl."""
    packages = [f"kubernetes-{part}={KUBERNETES_VERSION}" for part in ("server", "node", "client")]
    return cache.entry("kubernetes", KUBERNETES_VERSION, partial(_fetch_from_conda, packages, _KUBERNETES_PROGRAMS))


def kubelet(version: str) -> Path:
    fetch = partial(_fetch_from_conda, [f"kubernetes-node={version}"], ["kubelet"])
    return cache.entry("kubelet", version, fetch) / "kubelet"


def helm() -> Path:
    fetch = partial(_fetch_from_conda, [f"kubernetes-helm={HELM_VERSION}"], ["helm"])
    return cache.entry("helm", HELM_VERSION, fetch) / "helm"


def _fetch_from_conda(packages: Sequence[str], programs: Sequence[str], folder: Path) -> None:
    if not shutil.which("micromamba"):
        raise LabError(NO_MICROMAMBA)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        prefix = Path(scratch, "prefix")
        argv = ["micromamba", "create", "--yes", f"--prefix={prefix}", "-c", "conda-forge", "--override-channels"]
        run([*argv, *packages], env={"MAMBA_ROOT_PREFIX": f"{scratch}/root"})
        # The programs need nothing else from the environment, which is several times their size.
        for name in programs:
            shutil.copy(prefix / "bin" / name, folder)

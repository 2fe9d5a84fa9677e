"""Builds the project's Dockerfile with buildah."""

import shutil
from pathlib import Path

from . import cache, debian
from .commands import Completed, run
from .errors import LabError
from .oci import Image

TAG = "localhost/nodesmith:dev"

_PROJECT = Path(__file__).resolve().parents[3]
_KEPT_RESULTS = 4
# buildah's defaults are above the usual hard limits, which root in a container often may not raise.
_LIMITS = ("--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096")


def build(tag: str = TAG) -> Path:
    """An archive that a node imports as `tag`. Each tag has the same files, and a digest of its own."""
    base = debian.bootstrap("image-base", ["ca-certificates"])
    inputs = _read_inputs()
    key = cache.key(base.parent.name, *inputs.keys(), *inputs.values())

    def fill(folder: Path) -> None:
        # Built from the bytes that gave the key, even if the sources are edited meanwhile.
        for name, content in inputs.items():
            copy = folder / "context" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        with cache.locked("buildah") as storage:
            _build(storage, base, folder / "context", folder / "built.tar")
        shutil.rmtree(folder / "context")

    built = cache.entry("image", key, fill, keep=_KEPT_RESULTS) / "built.tar"

    def name_it(folder: Path) -> None:
        Image.load(built).labelled(tag).save(folder / "image.tar", tag)

    return cache.entry("image-archive", cache.key(key, tag), name_it, keep=2 * _KEPT_RESULTS) / "image.tar"


def _read_inputs() -> dict[str, bytes]:
    """The Dockerfile, and all that .dockerignore lets through."""
    inputs = {"Dockerfile": (_PROJECT / "Dockerfile").read_bytes()}
    for line in (_PROJECT / ".dockerignore").read_text().splitlines():
        if not line.startswith("!"):
            continue
        source = _PROJECT / line.removeprefix("!")
        if not source.exists():
            raise LabError(f"the image is built from {source}, which does not exist")
        for path in [source, *sorted(source.rglob("*"))]:
            if path.is_file():
                inputs[str(path.relative_to(_PROJECT))] = path.read_bytes()
    return inputs


def _build(storage: Path, base: Path, context: Path, archive: Path) -> None:
    (storage / "tmp").mkdir(exist_ok=True)
    # Overlays do not stack, so a cache inside a container's own file system needs the slow driver that copies.
    on_overlay = run(["stat", "--file-system", "--format=%T", storage]).stdout.startswith("overlay")
    driver = "vfs" if on_overlay else "overlay"

    def buildah(*args: str | Path, check: bool = True) -> Completed:
        options = [f"--root={storage}/{driver}", f"--runroot={storage}/run", f"--storage-driver={driver}"]
        # TMPDIR is where buildah keeps cache mounts, and so ccache's results. Its mounts end with the namespace.
        argv = ["unshare", "--mount", "buildah", *options, *args]
        return run(argv, check=check, timeout=3600, env={"TMPDIR": str(storage / "tmp")})

    # Left by a build that was interrupted.
    buildah("rm", "--all")
    base_name = f"localhost/base:{base.parent.name}"
    if buildah("inspect", "--type=image", base_name, check=False).returncode != 0:
        buildah("rmi", "--all", "--force")
        container = buildah("from", "scratch").stdout.strip()
        buildah("add", container, base, "/")
        buildah("commit", "--rm", container, base_name)

    options = ["--isolation=chroot", "--layers", "--pull-never", f"--build-arg=BASE={base_name}", *_LIMITS]
    try:
        # The tag keeps the installed packages through the pruning below.
        buildah("build", *options, "--target=toolchain", "--tag=localhost/toolchain", context)
        buildah("build", *options, "--tag=localhost/result", context)
        buildah("push", "localhost/result", f"oci-archive:{archive}")
    finally:
        buildah("rmi", "--prune", check=False)

"""Measures the memory and the time that nodesmith takes to deliver an archive of 1 GiB. Fails if memory is over target.

Usage: unpack.py NODESMITH
"""

import hashlib
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

MIB = 1 << 20
TARGET = 64 * MIB
# The sizes of its files: one that is far larger than the target, and many small ones.
SIZES = [512 * MIB, *[MIB] * 384, *[16384] * 8192]
# Cheap levels, but with the windows of the default ones, which are what decompression holds in memory.
COMPRESSORS = {
    "gzip": ["gzip", "-1"],
    "xz": ["xz", "--threads=0", "--lzma2=preset=0,dict=8MiB"],
    "zstd": ["zstd", "-3", "--quiet"],
}


class Content(io.BytesIO):
    """Endless, and quick to compress: one part in 64 is noise."""

    def __init__(self) -> None:
        self._random = random.Random(0)

    def read(self, size: int | None = None) -> bytes:
        assert size is not None
        return self._random.randbytes(size // 64).ljust(size, b"\0")


def build_archive(path: Path, compressor: list[str]) -> str:
    """Returns its digest."""
    content = Content()
    with (
        path.open("wb") as output,
        subprocess.Popen(compressor, stdin=subprocess.PIPE, stdout=output) as process,
        tarfile.open(fileobj=process.stdin, mode="w|") as archive,
    ):
        for number, size in enumerate(SIZES):
            header = tarfile.TarInfo(f"folder-{number // 100}/file-{number}")
            header.size = size
            archive.addfile(header, content)
    if process.returncode != 0:
        sys.exit(f"{compressor[0]} failed")
    with path.open("rb") as written:
        return hashlib.file_digest(written, "sha256").hexdigest()


def measure(nodesmith: str, compressor: list[str], scratch: Path) -> tuple[int, float]:
    """Peak resident bytes, and seconds."""
    root, document = scratch / "node", scratch / "profile.json"
    root.mkdir()
    artifact = {"path": "/archive", "sha256": build_archive(root / "archive", compressor)}
    profile = {"apiVersion": "nodesmith.dev/v1alpha1", "kind": "NodeProfile", "metadata": {"name": "bench"}}
    document.write_text(json.dumps({**profile, "spec": {"archives": [{"path": "/opt/tree", "artifacts": [artifact]}]}}))

    start = time.monotonic()
    quiet = [
        (os.POSIX_SPAWN_OPEN, 1, str(scratch / "log"), os.O_WRONLY | os.O_CREAT, 0o600),
        (os.POSIX_SPAWN_DUP2, 1, 2),
    ]
    command = [nodesmith, "apply", "--root", str(root), "-f", str(document)]
    _, status, usage = os.wait4(os.posix_spawn(nodesmith, command, os.environ, file_actions=quiet), 0)
    seconds = time.monotonic() - start
    if status != 0 or sum(path.stat().st_size for path in root.glob("opt/tree/*/*")) != sum(SIZES):
        sys.exit(f"nodesmith did not deliver the tree:\n{(scratch / 'log').read_text()}")
    # The kernel starts a child's peak at its parent's, so this is never less than Python's own 20 MiB or so.
    return usage.ru_maxrss * 1024, seconds


def main(nodesmith: str) -> int:
    print(f"{sum(SIZES) // MIB} MiB in {len(SIZES)} files; the target is {TARGET // MIB} MiB resident")
    peaks = []
    for name, compressor in COMPRESSORS.items():
        with tempfile.TemporaryDirectory(prefix="nodesmith-bench-") as scratch:
            peak, seconds = measure(nodesmith, compressor, Path(scratch))
        print(f"{name:5} {peak / MIB:6.1f} MiB {seconds:6.1f} s  {'ok' if peak < TARGET else 'MISS'}", flush=True)
        peaks.append(peak)
    return int(max(peaks) >= TARGET)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

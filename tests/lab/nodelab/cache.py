"""Keeps what is slow to make between runs. Any part of the cache may be deleted while no lab is running."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def root() -> Path:
    if chosen := os.environ.get("NODESMITH_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "nodesmith"


def key(*parts: str | bytes) -> str:
    """A short digest of everything that an entry is made from."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return digest.hexdigest()[:16]


@contextmanager
def locked(kind: str) -> Iterator[Path]:
    """Yields the folder for one kind of entry, which no other process changes meanwhile."""
    folder = root() / kind
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def entry(kind: str, name: str, fill: Callable[[Path], None], *, keep: int | None = None) -> Path:
    """Returns the entry's folder, calling `fill` on an empty one first if it is new.

    An entry appears whole or not at all. With `keep`, only that many recently used entries of the kind remain.
    """
    with locked(kind) as folder:
        finished, partial = folder / name, folder / ".partial"
        if not finished.exists():
            print(f"nodelab: preparing {kind} {name}", file=sys.stderr, flush=True)
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                fill(partial)
                partial.rename(finished)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
        finished.touch()
        if keep is not None:
            for stale in sorted(folder.glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)[:-keep]:
                shutil.rmtree(stale)
        return finished

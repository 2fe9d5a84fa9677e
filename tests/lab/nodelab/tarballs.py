"""Makes tar archives in memory. The same files always give the same bytes, and so the same digest."""

import io
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    content: str | bytes
    mode: int = 0o644


@dataclass(frozen=True)
class Link:
    target: str


def pack(entries: Mapping[str, File | Link]) -> bytes:
    """Lists no folders, so that unpacking leaves the modes of existing ones alone."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, entry in entries.items():
            info = tarfile.TarInfo(path.lstrip("/"))
            if isinstance(entry, Link):
                info.type, info.linkname = tarfile.SYMTYPE, entry.target
                archive.addfile(info)
            else:
                data = entry.content.encode() if isinstance(entry.content, str) else entry.content
                info.size, info.mode = len(data), entry.mode
                archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def regular_files(data: bytes) -> dict[str, bytes]:
    """The content of each regular file, by its path in the archive."""
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {
            member.name.removeprefix("./"): stream.read()
            for member in archive
            if member.isfile() and (stream := archive.extractfile(member))
        }

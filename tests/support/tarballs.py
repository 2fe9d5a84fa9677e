"""Builds the archives and programs that tests deliver."""

import gzip
import hashlib
import io
import lzma
import struct
import subprocess
import tarfile

MODIFIED = 1_700_000_000
COMPRESSORS = {
    "plain": bytes,
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout,
}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def program(arch):
    """The header of an ELF executable."""
    return b"\x7fELF\x02\x01\x01" + bytes(9) + struct.pack("<HH", 2, {"amd64": 62, "arm64": 183}[arch]) + bytes(44)


def entry(name, kind, content=b"", **fields):
    header = tarfile.TarInfo(name)
    for field, value in {"type": kind, "size": len(content), "mtime": MODIFIED, "uid": 1234, **fields}.items():
        setattr(header, field, value)
    return header, content


def file(name, content="x", mode=0o644):
    return entry(name, tarfile.REGTYPE, content.encode() if isinstance(content, str) else content, mode=mode)


def sparse(name, size, offset, content):
    """All of it is a hole but `content`."""
    headers = {"GNU.sparse.size": str(size), "GNU.sparse.numblocks": "1", "GNU.sparse.map": f"{offset},{len(content)}"}
    return entry(name, tarfile.REGTYPE, content, pax_headers=headers)


def folder(name, mode=0o755):
    return entry(name, tarfile.DIRTYPE, mode=mode)


def link(name, target):
    return entry(name, tarfile.SYMTYPE, linkname=target)


def hard_link(name, target):
    return entry(name, tarfile.LNKTYPE, linkname=target)


def tar(*entries, compression="plain", format=tarfile.PAX_FORMAT):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=format) as archive:
        for header, content in entries:
            archive.addfile(header, io.BytesIO(content))
    return COMPRESSORS[compression](data.getvalue())

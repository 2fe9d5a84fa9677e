"""Runs a program to its end."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import LabError

Argv = Sequence[str | Path]
Completed = subprocess.CompletedProcess[str]

_GRACE_SECONDS = 10


def tail(text: str, lines: int = 40) -> str:
    return "\n".join(text.splitlines()[-lines:])


def tied_to_this_process(argv: Argv, signal: str) -> list[str]:
    """Wraps a command so that the kernel sends it `signal` when the calling thread ends, however that happens."""
    return ["setpriv", "--pdeathsig", signal, "--", *map(str, argv)]


def run(
    argv: Argv,
    *,
    check: bool = True,
    input: str | bytes | None = None,
    timeout: float = 1800,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    label: str | None = None,
) -> Completed:
    """Returns the status and output. `env` adds to this process's environment; `label` names the command in errors.

    Output is decoded without loss (surrogateescape) and without newline translation, so it can be compared byte for
    byte. A timeout raises LabError, and so does a failure if `check` is set.
    """
    label = label or shlex.join(map(str, argv))
    with subprocess.Popen(
        tied_to_this_process(argv, "TERM"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, **(env or {})},
        cwd=cwd,
    ) as process:
        try:
            stdout, stderr = process.communicate(_encode(input) if isinstance(input, str) else input, timeout)
        except subprocess.TimeoutExpired as expired:
            printed = _decode((expired.stdout or b"") + (expired.stderr or b""))
            raise LabError(f"still running after {timeout:g} s: {label}\n{tail(printed)}") from None
        finally:
            end(process)
    result = subprocess.CompletedProcess(label, process.returncode, _decode(stdout), _decode(stderr))
    if check and result.returncode != 0:
        raise LabError(f"exit status {result.returncode}: {label}\n{tail(result.stdout)}\n{tail(result.stderr)}")
    return result


def end(process: subprocess.Popen[bytes]) -> None:
    """Asks before it kills, because mmdebstrap and buildah have mounts and working folders to remove."""
    process.terminate()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _encode(text: str) -> bytes:
    """The bytes that `run` decoded into `text`."""
    return text.encode(errors="surrogateescape")


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")

"""A folder that stands for a node, and nodesmith run against it."""

import json
import os
import signal
import stat
import subprocess
import time
import tomllib
from contextlib import contextmanager

from documents import text_of
from emulation import PRELOAD, RUNNABLE

PROGRAMS = RUNNABLE / "bin"
CONFIG = "/etc/containerd/config.toml"
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"
UNITS = "/etc/systemd/system"
STATE = "/var/lib/nodesmith"
LEDGER = f"{STATE}/ledger.json"

PLAIN_CONFIG = """\
# The image's own.
version = 2

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = 'old.example/pause:1'  # pinned
  max_concurrent_downloads = 3

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
"""


def nodesmith(*words, input="", env=None, expect=0, program="nodesmith"):
    command = [PROGRAMS / program, *words]
    result = subprocess.run(command, input=input, capture_output=True, text=True, env={**os.environ, **(env or {})})
    assert expect is None or result.returncode == expect, result.stdout + result.stderr
    return result


def fault(kind, at=1, match=""):
    """The environment in which one file system call goes wrong. See tests/faults/inject.cpp."""
    return {**PRELOAD, "FAULT": kind, "FAULT_AT": str(at), "FAULT_MATCH": match}


def reasons(problems):
    return [problem["reason"] for problem in problems]


def eventually(condition, seconds=30):
    """Returns its first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


class FolderNode:
    def __init__(self, root):
        root.mkdir()
        self.root = root

    def path(self, path):
        return self.root / path.lstrip("/")

    def write(self, path, content, mode=0o644):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_bytes(content.encode() if isinstance(content, str) else content)
        self.path(path).chmod(mode)

    def edit(self, path, old, new):
        """In one step, so that a running agent never sees half of it."""
        assert old in self.read(path)
        self.write(f"{path}.edited", self.read(path).replace(old, new), self.mode(path))
        self.path(f"{path}.edited").replace(self.path(path))

    def read(self, path):
        return self.path(path).read_bytes().decode()

    def toml(self, path=CONFIG):
        return tomllib.loads(self.read(path))

    def mode(self, path):
        return stat.S_IMODE(self.path(path).stat().st_mode)

    def snapshot(self, *, state=True, times=False):
        """Every name, with its content, mode and owner. With `times`, a rewrite with the same bytes shows too."""
        found = {}
        for path in self.root.rglob("*"):
            name, status = f"/{path.relative_to(self.root)}", path.lstat()
            if state or not name.startswith(STATE):
                content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
                found[name] = (content, status.st_mode, status.st_uid, status.st_gid, times and status.st_ctime_ns)
        return found

    def text(self, command, *documents, flags=(), **options):
        given = ["-f", "-"] if documents else []
        return nodesmith(*command.split(), "--root", self.root, *given, *flags, input=text_of(documents), **options)

    def run(self, command, *documents, flags=(), **options):
        """The JSON report."""
        return json.loads(self.text(command, *documents, flags=[*flags, "-o", "json"], **options).stdout)

    def apply(self, *documents, **options):
        """Also requires that a second apply finds nothing to do."""
        report = self.run("apply", *documents, **options)
        after = self.snapshot(times=True)
        assert self.run("apply", *documents, **options)["outcome"] == "Unchanged"
        assert self.snapshot(times=True) == after
        return report

    def refusal(self, *documents, command="apply", expect=1, **options):
        """The error, as "Reason place: message (hint)". Also requires that nothing was written."""
        before = self.snapshot(times=True)
        [error] = self.run(command, *documents, expect=expect, **options)["errors"]
        assert self.snapshot(times=True) == before
        return "{reason} {place}: {message} ({hint})".format(**error)

    def artifact_refusal(self, *documents, **options):
        """Like `refusal`, but the cache may have changed, and the folders that lead to it."""

        def outside_the_state():
            return {name: one for name, one in self.snapshot(state=False).items() if not STATE.startswith(f"{name}/")}

        before = outside_the_state()
        report = self.run("apply", *documents, expect=1, **options)
        assert report["outcome"] == "Refused"
        assert outside_the_state() == before
        [error] = report["errors"]
        return "{reason} {place}: {message} ({hint})".format(**error)

    @contextmanager
    def stopped_at(self, call, command, *documents):
        """Holds nodesmith just before a file system call, and lets it finish afterwards."""
        words = [PROGRAMS / "nodesmith", command, "--root", self.root, "-f", "-", "-o", "json"]
        pipe, environment = subprocess.PIPE, {**os.environ, **fault("stop", match=call)}
        process = subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, env=environment)
        process.stdin.write(text_of(documents))
        process.stdin.close()
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
            process.wait()

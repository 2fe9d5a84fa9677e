"""A scratch folder that stands for a sandbox, with the stand-in as its envd."""

import functools
import http.client
import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from folder_node import PROGRAMS, eventually

from documents import PROJECT
from emulation import BUILT, OTHER, RUNNABLE, native_only, without_qemu

LAUNCHER = PROGRAMS / "nodesmith-envd"
SCRIPT = PROJECT / "templates/envd-run.sh"
STAND_IN = RUNNABLE / "tests/envd-standin"


@functools.cache
def _may_unshare():
    trial = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "true"]
    return subprocess.run(trial, capture_output=True).returncode == 0


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_namespaces = pytest.mark.skipif(not _may_unshare(), reason="needs namespaces of its own")
needs_own_root = native_only("a program cannot start in a root that has no qemu")


def for_the_other_architecture(program):
    content = (BUILT / program.relative_to(RUNNABLE)).read_bytes()
    return content[:18] + bytes([183 if OTHER == "arm64" else 62]) + content[19:]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def mounted(folder, option):
    """Goes before a command, which alone then sees `folder` with that mount option."""
    script = f'mount --bind "$0" "$0" && mount -o remount,bind,{option} "$0" && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, folder]


def words_of(pid):
    with suppress(OSError):
        return without_qemu(Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")[:-1])
    return []


def environment_of(pid):
    return dict(entry.split("=", 1) for entry in Path(f"/proc/{pid}/environ").read_text().split("\0")[:-1])


def put_program(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(content)
    path.chmod(0o755)


def fill(folder):
    for name, source in {"envd-run.sh": SCRIPT, "nodesmith-envd": LAUNCHER, "envd": STAND_IN}.items():
        put_program(folder / name, source.read_bytes())


class FolderSandbox:
    def __init__(self, scratch):
        self.root = scratch / "root"
        self.folder = self.root / "mnt/envd"
        self.log = scratch / "container.log"
        self.termination_log = scratch / "termination-log"
        self.port = free_port()
        self.started = []
        self.folder.mkdir(parents=True)
        (self.root / "etc").mkdir()
        (self.root / "etc/passwd").write_text("root:x:0:0:root:/root:/bin/sh\n")
        (self.root / "etc/group").write_text("root:x:0:\n")
        self.log.touch()
        self.termination_log.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            process.kill()
        for pid in self.supervisors():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for process in self.started:
            process.communicate()
        eventually(lambda: not self.envds())

    def start(self, command, env=None):
        usual = {"PATH": os.environ["PATH"], "STANDIN_LOOPBACK": "1", "ENVD_TERMINATION_LOG": self.termination_log}
        environment = {name: value for name, value in {**usual, **(env or {})}.items() if value is not None}
        pipe = subprocess.PIPE
        self.started.append(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True, env=environment)
        )
        return self.started[-1]

    def finish(self, process, expect=0):
        """What it printed. Like a container runtime, this waits until no one holds its pipes."""
        self.started.remove(process)
        try:
            output = process.communicate(timeout=120)[0]
        finally:
            process.kill()
        assert process.returncode == expect, output
        return output

    def start_hook(self, *words, before=(), shell=("bash",), env=None):
        apart = ["--root", self.root, "--log", self.log, "--port", str(self.port)]
        return self.start([*before, *shell, self.folder / "envd-run.sh", *apart, *words], env)

    def hook(self, *words, expect=0, **options):
        return self.finish(self.start_hook(*words, **options), expect)

    def status_of(self, method, path, body=None, headers=None):
        """None if there is no answer."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request(method, path, body, headers or {})
            return connection.getresponse().status
        except (ConnectionError, http.client.HTTPException):
            return None
        finally:
            connection.close()

    def healthy(self):
        return self.status_of("GET", "/health") == 204

    def _running(self, name):
        """Only processes from this sandbox's own folder."""
        pids = [int(entry) for entry in os.listdir("/proc") if entry.isdigit()]
        return [pid for pid in pids if words_of(pid)[:1] == [str(self.folder / name)]]

    def envds(self):
        return self._running("envd")

    def supervisors(self):
        return self._running("nodesmith-envd")

    def kill_envd(self):
        """Returns the next one, once that is healthy."""
        [old] = self.envds()
        os.kill(old, signal.SIGKILL)
        eventually(lambda: self.envds() not in ([], [old]) and self.healthy())
        [new] = self.envds()
        return new

    def start_container(self, *command, env=None):
        """With the folder as its root, a network of its own, and `command` as its PID 1."""
        (self.root / "proc").mkdir(exist_ok=True)
        apart = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        loopback = ["unshare", "--net", "sh", "-c", 'busybox ip link set lo up && exec "$@"', "sh"]
        return self.start([*loopback, *apart, f"--root={self.root}", *command], env)

    def add_busybox(self):
        put_program(self.root / "bin/busybox", Path(shutil.which("busybox")).read_bytes())
        (self.root / "bin/sh").symlink_to("busybox")


def only_child(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    return int(eventually(children.read_text))

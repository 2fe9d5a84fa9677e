"""A program that runs in the background for as long as the lab wants it."""

import subprocess
from pathlib import Path

from .commands import Argv, tail, tied_to_this_process
from .errors import ProcessDied


class Daemon:
    """The kernel kills it when the thread that started it ends, so start it from the main thread."""

    def __init__(self, name: str, argv: Argv, log: Path) -> None:
        self._name = name
        self._argv = argv
        self._log = log
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        if self._process is None:
            raise ProcessDied(f"{self._name} has not been started")
        return self._process.pid

    def start(self) -> None:
        """Does nothing if it is running."""
        if self.running:
            return
        with self._log.open("ab") as log:
            # In a session of its own, where Ctrl-C in the lab's shell does not reach it.
            self._process = subprocess.Popen(
                tied_to_this_process(self._argv, "KILL"),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def stopped(self) -> bool:
        """By SIGSTOP."""
        return self.running and "State:\tT" in Path(f"/proc/{self.pid}/status").read_text()

    def signal(self, number: int) -> None:
        if self._process is not None:
            self._process.send_signal(number)

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def output(self) -> str:
        """Standard output and error of every run so far."""
        return self._log.read_text(errors="replace")

    def require_running(self) -> None:
        if not self.running:
            raise ProcessDied(f"{self._name} is not running. Its last output:\n{tail(self.output())}")

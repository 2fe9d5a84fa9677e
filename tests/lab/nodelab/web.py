"""A plain web server in the lab's network, for artifacts and package repositories."""

import sys
from pathlib import Path

from .access_log import Request, requests_in
from .commands import run
from .daemon import Daemon
from .network import GATEWAY, Network
from .waiting import wait_for


class WebServer:
    """Serves whatever is in `root` at `url`."""

    def __init__(self, folder: Path, network: Network, port: int) -> None:
        self.root = folder / "root"
        self.root.mkdir(parents=True)
        self.url = f"http://{GATEWAY}:{port}"
        self._network = network
        argv = [sys.executable, "-m", "http.server", f"--bind={GATEWAY}", f"--directory={self.root}", str(port)]
        self._daemon = Daemon("the web server", network.inside(argv), folder / "web.log")

    def start(self) -> None:
        self._daemon.start()

        def answers() -> str:
            self._daemon.require_running()
            argv = ["curl", "--disable", "--silent", "--show-error", "--fail", "--noproxy", "*", self.url]
            return run(self._network.inside(argv), timeout=30).stdout

        wait_for("the web server", answers, 30)

    def stop(self) -> None:
        self._daemon.kill()

    def publish(self, name: str, content: bytes) -> str:
        """Returns its URL."""
        (self.root / name).write_bytes(content)
        return f"{self.url}/{name}"

    def access_log(self) -> list[Request]:
        """What nodes and pods have asked for, oldest first."""
        return requests_in(self._daemon.output())

"""Root's shell on a node."""

from pathlib import Path

from .commands import Completed, run
from .daemon import Daemon
from .errors import LabError
from .network import Network
from .tarballs import File
from .waiting import wait_for


class Connection:
    """Commands share one connection, because a key exchange is slow under emulation. A lost one is opened again."""

    def __init__(self, folder: Path, network: Network, address: str) -> None:
        self._folder = folder
        self._socket = folder / "ssh.socket"
        for key in ("client_key", "host_key"):
            run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "nodelab", "-f", folder / key])
        (folder / "known_hosts").write_text(f"{address} {(folder / 'host_key.pub').read_text()}")
        self.config = folder / "ssh_config"
        self.config.write_text(f"""
            Host {folder.name} {address}
                HostName {address}
                User root
                IdentityFile {folder}/client_key
                IdentitiesOnly yes
                UserKnownHostsFile {folder}/known_hosts
                ControlPath {self._socket}
                BatchMode yes
                KexAlgorithms curve25519-sha256
                ConnectTimeout 20
                ServerAliveInterval 5
                ServerAliveCountMax 12
                LogLevel ERROR
        """)
        self._client = network.inside(["ssh", "-F", self.config, address])
        self._master = Daemon("ssh", [*self._client, "-M", "-N"], folder / "ssh.log")

    def node_files(self) -> dict[str, File]:
        """What the node needs to accept this connection."""
        return {
            "/etc/ssh/ssh_host_ed25519_key": File((self._folder / "host_key").read_text(), 0o600),
            "/root/.ssh/authorized_keys": File((self._folder / "client_key.pub").read_text(), 0o600),
        }

    def run(self, command: str, *, check: bool, input: str | bytes | None, timeout: float) -> Completed:
        self._open()
        label = f"{self._folder.name}# {command}"
        return run([*self._client, "--", command], check=check, input=input, timeout=timeout, label=label)

    def close(self) -> None:
        self._master.kill()
        self._socket.unlink(missing_ok=True)

    def _open(self) -> None:
        if self._master.running and self._socket.exists():
            return
        self.close()
        self._master.start()
        wait_for("ssh to connect", lambda: self._socket.exists() or not self._master.running, 60)
        if not self._master.running:
            reason = "".join(self._master.output().splitlines()[-1:])
            raise LabError(f"cannot reach {self._folder.name}: {reason}")

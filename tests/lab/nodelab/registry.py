"""A real image registry in the lab's network, with TLS and a password."""

import json
import secrets
from pathlib import Path

from . import busybox, oci
from .access_log import Request, requests_in
from .commands import run
from .daemon import Daemon
from .network import GATEWAY, REGISTRY_HOST, Network
from .pki import Authority
from .waiting import wait_for


class Registry:
    """Nodes resolve its name, but neither trust its certificate nor know its password until a test tells them."""

    def __init__(self, folder: Path, network: Network, authority: Authority, port: int) -> None:
        folder.mkdir()
        self._network = network
        self._ca_file = authority.root.certificate
        self._origin = f"https://{GATEWAY}:{port}"
        self.host = f"{REGISTRY_HOST}:{port}"
        self.url = f"https://{self.host}"
        self.ca_certificate = self._ca_file.read_text()
        self.username = "lab"
        self.password = secrets.token_hex(12)

        passwords = folder / "htpasswd"
        run(["htpasswd", "-B", "-i", "-c", passwords, self.username], input=self.password)
        serving = authority.server(folder.name, f"DNS:{REGISTRY_HOST}", f"IP:{GATEWAY}")
        tls = {"certificate": str(serving.certificate), "key": str(serving.key)}
        config = {
            "version": "0.1",
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": str(folder / "storage")}},
            "auth": {"htpasswd": {"realm": "nodelab", "path": str(passwords)}},
            "http": {"addr": f"{GATEWAY}:{port}", "tls": tls},
        }
        (folder / "config.json").write_text(json.dumps(config))
        argv = network.inside(["docker-registry", "serve", folder / "config.json"])
        self._daemon = Daemon("the registry", argv, folder / "registry.log")

    def start(self) -> None:
        self._daemon.start()

        def answers() -> str:
            self._daemon.require_running()
            return self._request("GET", f"{self._origin}/v2/")

        wait_for("the registry", answers, 30)

    def stop(self) -> None:
        self._daemon.kill()

    def push(self, repository: str, tag: str = "latest") -> str:
        """Stores a busybox image whose /image-name holds `REPOSITORY:TAG`, and returns its full reference."""
        image = busybox.image(f"{repository}:{tag}")
        prefix = f"{self._origin}/v2/{repository}"
        for blob in (image.config(), *image.layers):
            upload = self._request("POST", f"{prefix}/blobs/uploads/", "--write-out", "%header{location}")
            self._put(f"{upload}&digest={oci.digest(blob)}", "application/octet-stream", blob)
        self._put(f"{prefix}/manifests/{tag}", oci.MANIFEST_TYPE, image.manifest())
        return f"{self.host}/{repository}:{tag}"

    def access_log(self) -> list[Request]:
        """What nodes and pods have asked for, oldest first. The lab's own pushes are left out."""
        return requests_in(self._daemon.output())

    def _put(self, url: str, content_type: str, body: bytes) -> None:
        self._request("PUT", url, "--header", f"Content-Type: {content_type}", "--data-binary", "@-", body=body)

    def _request(self, method: str, url: str, *options: str, body: bytes | None = None) -> str:
        argv = ["curl", "--disable", "--silent", "--show-error", "--fail-with-body", "--noproxy", "*"]
        argv += ["--cacert", str(self._ca_file), "--user", f"{self.username}:{self.password}"]
        argv += ["--request", method, *options, url]
        return run(self._network.inside(argv), input=body, timeout=60, label=f"{method} {url}").stdout

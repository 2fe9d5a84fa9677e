"""A certificate authority that lives as long as one lab."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .commands import run


@dataclass(frozen=True)
class KeyPair:
    certificate: Path
    key: Path


class Authority:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self.root = self._create("ca", "/CN=nodelab", ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"], [])

    def client(self, name: str, subject: str) -> KeyPair:
        return self._issue(name, subject, ["extendedKeyUsage=clientAuth"])

    def server(self, name: str, *alternative_names: str) -> KeyPair:
        """The names are in OpenSSL's notation: `IP:10.0.0.1`, `DNS:example.test`."""
        extensions = ["extendedKeyUsage=serverAuth", f"subjectAltName={','.join(alternative_names)}"]
        return self._issue(name, f"/CN={name}", extensions)

    def kubeconfig(self, server: str, user: KeyPair | str) -> str:
        """Embeds a key pair, or refers to a path that holds both certificate and key."""
        if isinstance(user, str):
            credentials = {"client-certificate": user, "client-key": user}
        else:
            credentials = {"client-certificate-data": _embed(user.certificate), "client-key-data": _embed(user.key)}
        return self._kubeconfig(server, credentials)

    def token_kubeconfig(self, server: str, token: str) -> str:
        return self._kubeconfig(server, {"token": token})

    def _kubeconfig(self, server: str, credentials: dict[str, str]) -> str:
        lines = [
            "apiVersion: v1",
            "kind: Config",
            "clusters:",
            "- name: lab",
            "  cluster:",
            f"    certificate-authority-data: {_embed(self.root.certificate)}",
            f"    server: {server}",
            "users:",
            "- name: lab",
            "  user:",
            *(f"    {field}: {value}" for field, value in credentials.items()),
            "contexts:",
            "- name: lab",
            "  context:",
            "    cluster: lab",
            "    user: lab",
            "current-context: lab",
        ]
        return "\n".join(lines) + "\n"

    def _issue(self, name: str, subject: str, extensions: Sequence[str]) -> KeyPair:
        signer = ["-CA", str(self.root.certificate), "-CAkey", str(self.root.key)]
        return self._create(name, subject, ["basicConstraints=critical,CA:FALSE", *extensions], signer)

    def _create(self, name: str, subject: str, extensions: Sequence[str], signer: Sequence[str]) -> KeyPair:
        pair = KeyPair(self._folder / f"{name}.crt", self._folder / f"{name}.key")
        argv = ["openssl", "req", "-config", "/dev/null", "-x509", "-days", "365", "-subj", subject, *signer]
        argv += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        for extension in extensions:
            argv += ["-addext", extension]
        run([*argv, "-keyout", pair.key, "-out", pair.certificate])
        return pair


def _embed(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()

"""The installed chart's controller, as a process in the lab's network."""

import http.client
import itertools
from contextlib import closing
from pathlib import Path

from .daemon import Daemon
from .errors import LabError
from .lab import Lab
from .pods import arguments_of

_PORTS = itertools.count(9464)


class Controller:
    """Has the Deployment's arguments and a token of its service account. `program` stands for the image's."""

    def __init__(self, lab: Lab, program: Path, namespace: str) -> None:
        self._lab, self._port = lab, next(_PORTS)
        name = f"controller-{self._port}"
        spec = lab.get(f"--namespace={namespace}", "deployment/nodesmith-controller")["spec"]["template"]["spec"]
        self.arguments = arguments_of({"metadata": {"name": name, "namespace": namespace}, "spec": spec})
        with closing(lab.api()) as api:
            self.token = api.token(namespace, spec["serviceAccountName"])
        kubeconfig = lab.folder / f"{name}.conf"
        kubeconfig.write_text(lab.token_kubeconfig(self.token))
        words = [*self.arguments, "--kubeconfig", str(kubeconfig)]
        words[words.index("--metrics-address") + 1] = f"127.0.0.1:{self._port}"
        argv = lab.network.inside(["env", "-i", f"HOSTNAME={name}", program, *words])
        self.process = Daemon(name, argv, lab.folder / f"{name}.log")
        self.process.start()

    def metrics(self) -> str:
        with closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            try:
                connection.sock = self._lab.network.connect("127.0.0.1", self._port, 30)
                connection.request("GET", "/metrics")
                return connection.getresponse().read().decode()
            except OSError as error:
                raise LabError(f"no metrics: {error}") from None

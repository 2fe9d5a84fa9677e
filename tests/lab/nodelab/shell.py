"""Hands a running lab to a person, or to a command."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import programs
from .commands import end, tied_to_this_process
from .lab import Lab

_NODESMITH = Path(__file__).resolve().parents[3] / "build/bin/nodesmith"


def enter(lab: Lab, command: Sequence[str]) -> int:
    """Runs the command, or a shell if there is none, with `kubectl`, `helm`, `nodesmith` and `ssh node1`."""
    environment = {**os.environ, **variables(lab)}
    if not command:
        nodes = ", ".join(f"{node.hostname} ({node.ip})" for node in lab.nodes)
        print(f"Ready: {nodes}. Try `kubectl get nodes` or `ssh node1`. `exit` removes the lab.", file=sys.stderr)
        # Without the user's startup files, which may point KUBECONFIG or PATH elsewhere.
        command = ["bash", "--norc"]
        environment["PS1"] = r"(lab) \w\$ "
    argv = tied_to_this_process(lab.network.inside(command), "HUP")
    process = subprocess.Popen(argv, env=environment)
    try:
        status = process.wait()
    finally:
        # An interactive shell ignores SIGTERM.
        process.send_signal(signal.SIGHUP)
        end(process)
    return status if status >= 0 else 128 - status


def variables(lab: Lab) -> dict[str, str]:
    """What that shell has beside the caller's own. `ssh` knows the nodes that the lab has now."""
    return {**lab.environment(), "PATH": f"{_tools(lab)}:{os.environ['PATH']}"}


def _tools(lab: Lab) -> str:
    folder = Path(tempfile.mkdtemp(prefix="bin", dir=lab.folder))
    (folder / "kubectl").symlink_to(programs.kubernetes() / "kubectl")
    (folder / "helm").symlink_to(programs.helm())
    (folder / "nodesmith").symlink_to(_NODESMITH)
    config = lab.folder / "ssh_config"
    config.write_text("".join(node.ssh_config.read_text() for node in lab.nodes))
    for name in ("ssh", "scp"):
        line = shlex.join([shutil.which(name) or name, "-F", str(config)])
        (folder / name).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        (folder / name).chmod(0o755)
    return str(folder)

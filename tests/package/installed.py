"""The packages that `./dev package` has made, and the job that an installed nodesmith must do."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from documents import EXAMPLES, PROJECT, profile, text_of
from nodelab.commands import run
from tarballs import sha256

ARCHITECTURES = ["amd64", "arm64"]
RPM_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}
PROGRAMS = ["nodesmith", "nodesmith-envd", "nodesmith-guard"]
# The program starts without them, so no job here would show that one is missing.
LOADED_LATER = [
    name for path in PROJECT.glob("hostexec/**/*.h") for name in re.findall(r'"(lib\S+\.so\.\d+)"', path.read_text())
]
VERSION = re.search(r"project\(nodesmith VERSION (\S+)", (PROJECT / "CMakeLists.txt").read_text())[1]


def deb(arch):
    return PROJECT / f"build/packages/nodesmith_{VERSION}_{arch}.deb"


def rpm(arch):
    return PROJECT / f"build/packages/nodesmith-{VERSION}-1.{RPM_ARCHITECTURES[arch]}.rpm"


def unpack_tarball(arch, folder):
    """Returns the one folder that it holds."""
    name = f"nodesmith-{VERSION}-linux-{arch}"
    folder.mkdir(parents=True, exist_ok=True)
    run(["tar", "--extract", f"--file={PROJECT}/build/packages/{name}.tar.gz", f"--directory={folder}"])
    assert [path.name for path in folder.iterdir()] == [name]
    return folder / name


def inside(root, *, network=False):
    """Goes before a command, which then sees only `root`, a /proc of its own, and no variable of ours."""
    (root / "proc").mkdir(exist_ok=True)
    apart = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc", *([] if network else ["--net"])]
    return ["env", "--ignore-environment", "PATH=/usr/sbin:/usr/bin:/bin", "unshare", *apart, f"--root={root}"]


def libraries_of(loader, program):
    """The paths of all that the program may load, as the command `loader` finds them."""
    listed = run([*loader, "--preload", " ".join(LOADED_LATER), "--list", program]).stdout
    found = dict(re.findall(r"\t(lib\S+) => (.+) \(0x", listed))
    assert "not found" not in listed
    assert set() < set(LOADED_LATER) <= found.keys()
    return set(found.values())


def files_under(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names_under(root):
    return {Path(folder, name) for folder, folders, files in os.walk(root) for name in folders + files}


def do_the_main_job(command, work, seen_as, programs):
    """`work` is a new folder, which the command knows as `seen_as`. `programs` is where the three are installed."""
    shutil.copytree(PROJECT / "tests/lab/nodelab/node_files", work / "node")
    shutil.copytree(EXAMPLES, work / "documents")
    # This profile has nodesmith find a program beside itself. Any file of the same architecture will do as envd.
    launcher = (programs / "nodesmith-envd").read_bytes()
    (work / "node/envd").write_bytes(launcher[:64])
    envd = profile(envd={"artifacts": [{"path": "/envd", "sha256": sha256(launcher[:64])}]})
    (work / "documents/envd.yaml").write_text(text_of([envd]))
    documents, node = ["-f", f"{seen_as}/documents"], ["--root", f"{seen_as}/node"]
    before = files_under(work / "node")

    def nodesmith(*words, expect=0):
        result = subprocess.run([*command, *words], capture_output=True, text=True, cwd="/")
        assert result.returncode == expect, result.stdout + result.stderr
        return result.stdout

    assert nodesmith("--version") == f"nodesmith {VERSION}\n"
    assert "mirrors is valid" in nodesmith("validate", *documents)
    assert "mirror.example.com/pause" in nodesmith("plan", *documents, *node, "--exit-code", expect=3)
    assert files_under(work / "node") == before
    assert json.loads(nodesmith("apply", *documents, *node, "-o", "json"))["outcome"] == "Applied"
    applied = files_under(work / "node")
    assert b"mirror.example.com/pause" in applied["etc/containerd/config.toml"]
    assert applied["opt/nodesmith/envd/nodesmith-envd"] == launcher
    assert "mirrors" in nodesmith("status", *node, "--exit-code")
    nodesmith("remove", "--all", *node)
    assert files_under(work / "node") == before

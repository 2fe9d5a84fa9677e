"""Which programs the cli tests start: this machine's, or with NODESMITH_EMULATE=arm64 the cross-built ones.

The kernel cannot execute those without binfmt_misc, which a test should not set up. So each stands behind a script that
starts it in qemu-user, and one program can run another by that script. Running this file lays the scripts out.
"""

import os
import platform
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

EMULATED = os.environ.get("NODESMITH_EMULATE") == "arm64"
OWN, OTHER = ("arm64", "amd64") if EMULATED or platform.machine() == "aarch64" else ("amd64", "arm64")

_NATIVE = Path(__file__).resolve().parents[2] / "build"
_CROSS = _NATIVE / "arm64"
_SCRIPTS = _CROSS / "emulated"
# The tarball's folder, with the libraries and their loader. qemu's own -L would also redirect what a program opens.
_BUNDLE = _SCRIPTS / "lib/nodesmith"
# ARMv8.2, as the Kunpeng 920 is.
QEMU_OPTIONS = ["-cpu", "neoverse-n1"]

BUILT = _CROSS if EMULATED else _NATIVE  # The programs themselves, to be read.
RUNNABLE = _SCRIPTS if EMULATED else _NATIVE  # Under the same names, to be started.
PRELOAD = {"LD_PRELOAD": f"{BUILT}/tests/libfaults.so"}
if EMULATED:
    PRELOAD = {"QEMU_SET_ENV": f"LD_PRELOAD={PRELOAD['LD_PRELOAD']}"}


def native_only(reason):
    return pytest.mark.skipif(EMULATED, reason=f"under qemu-user, {reason}")


def without_qemu(words):
    """The command line of a static program as it sees it, from the one that the kernel shows."""
    # As the scripts below leave it: NAME OPTIONS -0 NAME PROGRAM ARGUMENTS.
    own = [*QEMU_OPTIONS, "-0"]
    return [words[0], *words[len(own) + 3 :]] if words[1 : len(own) + 1] == own else words


def _write_script(name, *, static):
    qemu = shlex.join([shutil.which("qemu-aarch64"), *QEMU_OPTIONS])
    loader = '"$home/ld.so" ' + shlex.join(["--inhibit-cache", "--library-path", str(_BUNDLE), "--argv0"])
    # nodesmith looks for the launcher beside /proc/self/exe, which is the loader here. The sidecar runs the launcher,
    # and so needs its script. `apply` reads its ELF header, and so needs the real one.
    scripts, programs = shlex.quote(str(_SCRIPTS / "bin")), shlex.quote(str(_BUNDLE))
    home = f"if [[ $1 == sidecar || -v ENVD_DIR ]]; then home={scripts}; else home={programs}; fi\n"
    start = f'exec -a "$0" {qemu} -0' if static else f'{home}exec -a "$0" {qemu} {loader}'
    script = _SCRIPTS / name
    script.parent.mkdir(exist_ok=True)
    script.unlink(missing_ok=True)
    program = shlex.quote(str(_CROSS / name))
    script.write_text(f'#!/bin/bash\n{start} "$0" {program} "$@"\n')
    script.chmod(0o755)


def _lay_out():
    shutil.rmtree(_SCRIPTS, ignore_errors=True)
    install = ["cmake", "--install", _CROSS, "--component", "bundle", "--prefix", _SCRIPTS]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    shutil.copy(_BUNDLE / "ld.so", _SCRIPTS / "bin")
    for name in ("bin/nodesmith", "tests/unit-tests"):
        _write_script(name, static=False)
    for name in ("bin/nodesmith-guard", "bin/nodesmith-envd", "tests/envd-standin"):
        _write_script(name, static=True)


if __name__ == "__main__":
    _lay_out()

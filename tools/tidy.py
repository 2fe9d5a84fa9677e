"""Runs clang-tidy on each translation unit of a finished build, unless it has passed with the very same inputs before.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER FILE...

It fails unless each FILE is a part of one of those units.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-19"
PROJECT = Path(__file__).resolve().parents[1]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def inputs_by_unit(build: Path) -> dict[Path, list[Path]]:
    """What the compiler read for each unit, as ninja has recorded it. The unit itself comes first."""
    blocks = [block.split("\n")[1:] for block in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n")]
    # ccache may have made the paths relative.
    units = [[Path(os.path.normpath(build / line.strip())) for line in lines] for lines in blocks if lines]
    return {inputs[0]: inputs for inputs in units}


def command_for(inputs: list[Path], build: Path) -> list[str | Path]:
    # libstdc++ 12 calls a deprecated function of its own in its stable sorts, and one of our flags is GCC's alone.
    quiet = ["--extra-arg=-Wno-deprecated-declarations", "--extra-arg=-Wno-unknown-warning-option"]
    command: list[str | Path] = [CLANG_TIDY, "--quiet", "-p", build, *quiet]
    # One of dtl's members does not compile. Like GCC, clang then looks at it only if it is used.
    if any(path.name == "dtl.hpp" for path in inputs):
        command += ["--extra-arg=-fdelayed-template-parsing", "--extra-arg=-Wno-delayed-template-parsing-in-cxx20"]
    return [*command, inputs[0]]


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def main(build: Path, cache: Path, files: set[Path]) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    recorded = inputs_by_unit(build)
    settings = output_of(CLANG_TIDY, "--version") + (PROJECT / ".clang-tidy").read_text()

    def passes(command: str, inputs: list[Path]) -> bool:
        key = hashlib.sha256((settings + command).replace(str(PROJECT), "").encode())
        for path in inputs:
            key.update(digest_of(path))
        mark = cache / key.hexdigest()
        if not mark.exists():
            result = subprocess.run(command_for(inputs, build), capture_output=True, text=True)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
                return False
        mark.touch()
        return True

    entries = json.loads((build / "compile_commands.json").read_text())
    units = {entry["command"]: recorded[Path(entry["file"])] for entry in entries}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, units.keys(), units.values()))

    missed = files.difference(*units.values())
    for path in sorted(missed):
        print(f"{path.relative_to(PROJECT)}: no unit of the build has it, so clang-tidy has not checked it")
    checked = len(files) - len(missed)
    print(f"clang-tidy: {sum(results)} of {len(results)} units pass; they hold {checked} of {len(files)} files")
    return 0 if all(results) and files and not missed else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), {Path(name).resolve() for name in sys.argv[3:]}))

"""Times nodesmith and CFEngine, by turns, on the same files: checking those that match, and writing them first.

Usage: files.py NODESMITH CFENGINE_BIN
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from profiles import managed_files, profile_text
from targets import Targets

ROUNDS = {50: 101, 500: 21, 5000: 7}
FIRST_APPLY_ROUNDS = 11
TIMES_FASTER = 6
# Ten times the files may take this much longer, and still count as linear.
LINEAR = 12
FLUSHES = ("fsync", "fdatasync", "syncfs", "sync", "msync")


@dataclass
class Tool:
    command: list[str]
    environment: dict[str, str]
    root: Path
    files: dict[str, str]

    def run(self) -> float:
        """Milliseconds for the whole process."""
        quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(self.command[0], self.command, self.environment, file_actions=quiet), 0)
        elapsed = time.perf_counter() - start
        if status != 0:
            sys.exit(f"this has failed: {' '.join(self.command)}")
        return elapsed * 1000

    def require_applied(self) -> None:
        for name, content in self.files.items():
            path = Path(f"{self.root}{name}")
            if not path.exists() or path.read_text() != content or path.stat().st_mode & 0o777 != 0o640:
                sys.exit(f"{self.command[0]} has left {path} wrong")

    def require_repair(self) -> None:
        """Shows that the runs which were timed do look at the files."""
        Path(f"{self.root}{list(self.files)[-1]}").write_text("changed\n")
        subprocess.run(self.command, env=self.environment, capture_output=True, check=True)
        self.require_applied()

    def empty(self) -> None:
        shutil.rmtree(self.root)
        self.root.mkdir()
        os.sync()

    def first_apply(self) -> float:
        self.empty()
        elapsed = self.run()
        self.require_applied()
        return elapsed

    def flushes_of_first_apply(self) -> int:
        self.empty()
        trace = ["strace", "--follow-forks", f"--trace={','.join(FLUSHES)}", *self.command]
        lines = subprocess.run(trace, env=self.environment, capture_output=True, text=True, check=True).stderr
        return len(re.findall(rf"\b(?:{'|'.join(FLUSHES)})\(", lines))


def nodesmith(program: Path, folder: Path, files: dict[str, str]) -> Tool:
    root, document = folder / "node", folder / "profile.yaml"
    root.mkdir(parents=True)
    document.write_text(profile_text(files))
    return Tool([str(program), "apply", "--root", str(root), "-f", str(document)], dict(os.environ), root, files)


def cfengine(programs: Path, folder: Path, files: dict[str, str]) -> Tool:
    """At its quickest: this policy is its default one, which it validates once, and has no standard library."""
    root, home = folder / "node", folder / "home"
    root.mkdir(parents=True)
    (home / "inputs").mkdir(mode=0o700, parents=True)
    (home / "bin").symlink_to(programs)
    policy = 'body common control { bundlesequence => { "main" }; }\n'
    policy += 'body perms shared { mode => "0640"; rxdirs => "false"; }\nbundle agent main {\n  files:\n'
    for path, content in files.items():
        policy += f'    "{root}{path}" create => "true", perms => shared, content => "{content}";\n'
    (home / "inputs/promises.cf").write_text(policy + "}\n")
    environment = {**os.environ, "CFENGINE_TEST_OVERRIDE_WORKDIR": str(home)}
    # With its locks, it would skip each file that it has checked in the last minute.
    return Tool([str(programs / "cf-agent"), "--no-lock"], environment, root, files)


def medians(tools: Sequence[Tool], rounds: int, measure: Callable[[Tool], float]) -> list[float]:
    times = [[measure(tool) for tool in tools] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main(program: Path, peer: Path) -> int:
    targets, smaller = Targets(), 0.0
    print(subprocess.run([peer / "cf-agent", "--version"], capture_output=True, text=True).stdout.strip())
    for count, rounds in ROUNDS.items():
        with tempfile.TemporaryDirectory(prefix="nodesmith-bench-") as scratch:
            files = managed_files(count)
            tools = [nodesmith(program, Path(scratch, "ours"), files), cfengine(peer, Path(scratch, "peer"), files)]
            for tool in tools:
                tool.first_apply()
                # CFEngine takes a policy for validated only in a later second than it was written in.
                time.sleep(1.1)
                tool.run()
            os.sync()
            ours, theirs = medians(tools, rounds, Tool.run)
            for tool in tools:
                tool.require_repair()
            name = f"check {count} files"
            figures = f"{ours:7.1f} ms, CFEngine {theirs:7.1f} ms: {theirs / ours:.1f} times as fast"
            if smaller:
                figures += f", {ours / smaller:.1f} times the last"
                targets.report(name, figures, "ahead, and linear", ours < theirs and ours < LINEAR * smaller)
            else:
                targets.report(name, figures, f"{TIMES_FASTER} times", theirs >= TIMES_FASTER * ours)
                first, peer_first = medians(tools, FIRST_APPLY_ROUNDS, Tool.first_apply)
                flushes = " and ".join(str(tool.flushes_of_first_apply()) for tool in tools)
                figures = f"{first:7.1f} ms, CFEngine {peer_first:7.1f} ms: {first / peer_first:.1f} times as long"
                targets.report(f"first apply of {count} files", f"{figures}; {flushes} fsyncs")
            smaller = ours
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main(*(Path(word).resolve() for word in sys.argv[1:])))

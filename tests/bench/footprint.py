"""What a running process holds and has used."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Memory:
    """In MiB. Private memory is what no other process could share: the heap, the stacks, and relocated data."""

    resident: float
    private: float
    peak: float

    @classmethod
    def from_status(cls, status: str) -> "Memory":
        kib = dict(re.findall(r"(\w+):\s+(\d+) kB", status))
        return cls(
            int(kib["VmRSS"]) / 1024, (int(kib["RssAnon"]) + int(kib["VmSwap"])) / 1024, int(kib["VmHWM"]) / 1024
        )


def memory_of(pid: int) -> Memory:
    return Memory.from_status(Path(f"/proc/{pid}/status").read_text())


def cpu_seconds(pid: int) -> float:
    """With that of the children that it has waited for."""
    own = sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    columns = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return own + (int(columns[13]) + int(columns[14])) / os.sysconf("SC_CLK_TCK")


def libraries_in(maps: str) -> list[str]:
    return sorted({path for path in re.findall(r"/\S+\.so[.\d]*$", maps, re.MULTILINE) if "/ld-" not in path})


def floor_under(pid: int) -> Memory:
    """That of a program which loads the same libraries, and does nothing."""
    libraries = libraries_in(Path(f"/proc/{pid}/maps").read_text())
    with subprocess.Popen(["/bin/sleep", "60"], env={"LD_PRELOAD": " ".join(libraries)}) as empty:
        time.sleep(1)
        memory = memory_of(empty.pid)
        empty.kill()
    return memory

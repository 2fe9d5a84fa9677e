"""The tutorial's commands and the README's plan, as they are written, in the lab that a reader would start."""

import re
import shlex
from dataclasses import dataclass

import pytest

from documents import PROJECT
from manual import DOCS, README, assert_shows, blocks
from nodelab.commands import run

TUTORIAL = DOCS / "tutorial.md"


@dataclass
class Step:
    commands: str
    shown: str = ""

    @property
    def status(self):
        """A block whose last command is to fail says so in a comment."""
        stated = re.search(r"# exits with (\d)\n\Z", self.commands)
        return int(stated[1]) if stated else 0


def readme_step():
    [(command, shown)] = [text.split("\n", 1) for language, text in blocks(README) if language == "diff"]
    plan = command.removeprefix("$ ").replace("deploy/demo.yaml", "-")
    return Step(f"ssh node1 {plan} <deploy/demo.yaml\n", shown)


def tutorial_steps():
    """The block after one of commands is what they print."""
    steps = []
    for language, text in blocks(TUTORIAL)[1:]:
        if language == "sh":
            steps.append(Step(text))
        else:
            steps[-1].shown = text
    return steps


@pytest.mark.core
def test_a_reader_sees_what_the_tutorial_says(tmp_path):
    steps = [readme_step(), *tutorial_steps()]
    (tmp_path / "deploy").symlink_to(PROJECT / "deploy")
    script = [f"cd {shlex.quote(str(tmp_path))}"]
    for number, step in enumerate(steps):
        (tmp_path / f"{number}.sh").write_text(step.commands)
        script += [f"bash -e {number}.sh >{number}.out 2>&1 </dev/null", f"(($? == {step.status})) || exit 1"]

    start = shlex.split(blocks(TUTORIAL)[0][1])
    ran = run([*start, "--", "bash", "-c", "\n".join(script)], cwd=PROJECT, check=False, timeout=3600)

    printed = [path.read_text() for number in range(len(steps)) if (path := tmp_path / f"{number}.out").exists()]
    assert ran.returncode == 0, "\n".join([ran.stderr, *printed])
    for step, output in zip(steps, printed, strict=True):
        assert_shows(step.shown, output)

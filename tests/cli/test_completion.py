"""What the shells' scripts ask of the program. tests/package runs the scripts themselves."""

import pytest
from folder_node import nodesmith
from help_text import Help


def offered(*words):
    return [line.split("\t")[0] for line in nodesmith("__complete", *words).stdout.splitlines()]


@pytest.mark.parametrize("command", [[], ["pool"]], ids=["top", "pool"])
def test_the_commands_are_those_of_the_help(command):
    assert offered(*command, "") == Help(*command).commands


@pytest.mark.parametrize("command", [["apply"], ["manifests"], ["pool", "status"]], ids=" ".join)
def test_the_options_are_those_of_the_help(command):
    assert sorted(offered(*command, "-")) == sorted(Help(*command).flags)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (["rol"], ["rollback"]),
        (["c"], ["capture"]),
        (["plan", "-o", ""], ["text", "json"]),
        (["plan", "--output=j"], ["--output=json"]),
        (["plan", "--arch", "ar"], ["arm64"]),
        (["plan", "--force", "--exit"], ["--exit-code"]),
        (["plan", "-f", ""], [":files"]),
        (["plan", "--root=/"], [":folders"]),
        (["apply", "--settle", ""], []),
        (["pool", "--context", "undo", "re"], ["resume", "retry", "repair"]),
        (["plan", "--no-such-option", "x", "--nor=this"], []),
    ],
)
def test_what_is_offered_follows_the_words_before(words, wanted):
    assert offered(*words) == wanted

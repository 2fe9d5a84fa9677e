"""Reads the manual's examples."""

import re
import textwrap

from documents import PROJECT

DOCS = PROJECT / "docs"
README = PROJECT / "README.md"
PAGES = [README, PROJECT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)


def blocks(page):
    """Each fenced block's language and text."""
    return [(language, textwrap.dedent(text)) for _, language, text in _BLOCK.findall(page.read_text())]


def prose(page):
    return _BLOCK.sub("", page.read_text())


def assert_shows(shown, printed):
    """The lines that the manual shows were printed, in that order. A "…" stands for any text within a line."""
    rest = iter(printed.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, re.split(" *… *", line)))
        assert line == "…" or any(re.fullmatch(pattern, each) for each in rest), f"{line!r} is not in:\n{printed}"

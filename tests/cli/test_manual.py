"""The manual's links lead somewhere, and its examples are valid."""

import json
import re

import pytest
import yaml
from folder_node import nodesmith

from documents import PROJECT, profile, text_of
from manual import DOCS, PAGES, README, blocks, prose

# The page on lint shows parts of pods.
WITH_PROFILES = [page for page in PAGES if "```yaml" in page.read_text() and page.name != "lint.md"]
# What only the chart's values have at their top.
OF_THE_CHART = {"pools", "previews"}


def named(page):
    return str(page.relative_to(PROJECT))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def documents_in(page):
    """A block is a whole document, the chart's values, or fields of a profile's spec."""
    for language, text in blocks(page):
        if language == "yaml":
            block = yaml.safe_load(text.replace('sha256: "…"', f'sha256: "{"a" * 64}"'))
            if "kind" in block or "pools" in block:
                yield block
            elif not OF_THE_CHART & block.keys():
                yield profile(**block)


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {target for target, _ in links(README)} == {README}


def test_each_page_that_a_file_names_is_there():
    folders = ("agent", "base", "deploy", "hostexec", "render", "templates", "tools", ".github")
    files = [PROJECT / "dev", *(path for folder in folders for path in (PROJECT / folder).rglob("*") if path.is_file())]
    pages = {name for path in files for name in re.findall(r"\bdocs/([\w/-]+\.md)", path.read_text(errors="replace"))}
    assert pages
    assert [name for name in pages if not (DOCS / name).exists()] == []


def test_the_readme_shows_the_demos_profile():
    assert blocks(README)[0] == ("yaml", (PROJECT / "deploy/demo.yaml").read_text())


@pytest.mark.parametrize("page", WITH_PROFILES, ids=named)
def test_each_profile_in_the_manual_is_valid(page, tmp_path):
    for document in documents_in(page):
        (tmp_path / "profile.yaml").write_text(text_of([document]))
        report = json.loads(nodesmith("validate", "-o", "json", "-f", tmp_path / "profile.yaml", expect=None).stdout)
        # What it references is not on the page, and is looked for last.
        assert [error for error in report["errors"] if error["reason"] != "ReferenceNotFound"] == []


def test_the_page_on_monitoring_has_each_metric_and_alert_and_no_other():
    """tests/cluster/test_dashboard.py holds the dashboard to the controller's metrics."""

    def names_in(*paths):
        return {name for path in paths for name in re.findall(r"nodesmith_\w+|Nodesmith[A-Z]\w+", path.read_text())}

    chart = PROJECT / "deploy/chart"
    listed = names_in(DOCS / "reference/status.md") - {"NodesmithApplied"}
    assert listed == names_in(chart / "dashboard.json", chart / "alerts.yaml")

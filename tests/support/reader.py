"""Someone who follows a guide: they save its YAML as values.yaml, and type its commands."""

import yaml

from documents import PROJECT
from manual import DOCS, blocks
from nodelab import shell
from nodelab.commands import run
from pools import Operator

GUIDES_LABEL = "example.com/pool"


class Guide:
    """Its blocks, with the reader's own words in place of some of the page's."""

    def __init__(self, name, *replacements):
        found = blocks(DOCS / "guides" / name)
        for old, new in replacements:
            assert any(old in text for _, text in found)
            found = [(language, text.replace(old, new)) for language, text in found]
        self.yaml = [yaml.safe_load(text) for language, text in found if language == "yaml"]
        self.commands = [text for language, text in found if language == "sh"]


class Reader(Operator):
    def __init__(self, lab, folder, patience):
        super().__init__(lab, patience)
        self.folder, self.variables = folder, shell.variables(lab)
        (folder / "deploy").symlink_to(PROJECT / "deploy")

    def save(self, values):
        """With no soak."""
        for spec in values["pools"].values():
            spec.setdefault("rollout", {})["soak"] = "0s"
        (self.folder / "values.yaml").write_text(yaml.safe_dump(values))

    def type(self, commands, **variables):
        """Returns what they print."""
        argv = self.lab.network.inside(["bash", "-ec", commands])
        return run(argv, env=self.variables | variables, cwd=self.folder, timeout=self.patience).stdout

    def follow(self, name, *replacements):
        """The whole of a guide whose first YAML block is values.yaml."""
        guide = Guide(name, *replacements)
        self.save(guide.yaml[0])
        return self.type("".join(guide.commands))

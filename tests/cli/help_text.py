"""What a command's --help says."""

import re

from folder_node import nodesmith


class Help:
    def __init__(self, *command):
        self.text = nodesmith(*command, "--help").stdout
        sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", self.text, re.MULTILINE))
        self.examples = re.findall(r"^  ([^#].*)", sections.pop("Examples"), re.MULTILINE)
        rows = {
            heading: [single_spaced(row) for row in re.split(r"\n(?=  \S)", text)] for heading, text in sections.items()
        }
        rows.pop("Arguments", None)
        self.flags = {
            flag: row
            for row in rows.pop("Options")
            for flag in re.match(r"-\S+( -\S+)?", row.replace(",", ""))[0].split()
        }
        self.groups = {heading: [row.split()[0] for row in listed] for heading, listed in rows.items()}
        self.commands = [name for names in self.groups.values() for name in names]


def single_spaced(text):
    return " ".join(text.split())

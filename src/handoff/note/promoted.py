"""Rules that live in a project's instructions file, which the host loads, so that notes need not repeat them."""

import os

from handoff.hosts import HOSTS
from handoff.note.model import Item, Note
from handoff.note.text import fold

HEADING = "## Standing rules"


def with_rule(instructions: str, rule: str) -> str:
    """The file's text with the rule at the end of our list."""
    before, heading, rest = instructions.partition(f"{HEADING}\n")
    if not heading:
        return f"{instructions.rstrip()}\n\n{HEADING}\n\n- {rule}\n".lstrip()
    listed, gap, after = rest.partition("\n#")
    return f"{before}{heading}{listed.rstrip()}\n- {rule}\n{gap}{after}"


def leave_out(note: Note, root: str) -> None:
    for name in sorted({host.instructions for host in HOSTS.values()}) if root else ():
        if os.path.isfile(path := os.path.join(root, name)):
            with open(path, encoding="utf-8", errors="replace") as file:
                text = file.read(1_000_000)
            lines = set(map(fold, text.split("\n")))
            note.sections["Rules"] = [rule for rule in note.get("Rules") if fold(rule.text) not in lines]
            if HEADING in text:
                note.add(
                    "Files and links",
                    Item(f"`{name}` holds more of the user's rules. Read it if it is not loaded.", "code"),
                )

"""Rules that live in a project's instructions file, which the host loads, so that notes need not repeat them."""

import os

from handoff.hosts import INSTRUCTION_FILES
from handoff.note import ledger
from handoff.note.model import Note
from handoff.note.text import wording

HEADING = "## Standing rules"


def with_rule(instructions: str, rule: str) -> str:
    """The file's text with the rule at the end of our list."""
    before, heading, rest = instructions.partition(f"{HEADING}\n")
    if not heading:
        return f"{instructions.rstrip()}\n\n{HEADING}\n\n- {rule}\n".lstrip()
    listed, gap, after = rest.partition("\n#")
    return f"{before}{heading}{listed.rstrip()}\n- {rule}\n{gap}{after}"


def leave_out(note: Note, root: str) -> None:
    """The note names the file instead, since another host loads another."""
    note.instructions = []
    for name in INSTRUCTION_FILES if root else ():
        if os.path.isfile(path := os.path.join(root, name)) and (listed := _listed(path)):
            note.instructions.append(name)
            for rule in [rule for rule in note.get("Rules") if wording(rule.text) in listed]:
                ledger.retire(note, rule.id, f"it stands in {name}")


def _listed(path: str) -> set[str]:
    """Only our own list counts: under another heading, such as "Avoid", the same words may mean the opposite."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        listed = file.read(1_000_000).partition(f"{HEADING}\n")[2].partition("\n#")[0]
    return {wording(line[2:]) for line in listed.split("\n") if line.startswith(("- ", "* "))}

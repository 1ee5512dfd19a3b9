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
    for name, text in _instructions(root).items():
        lines = _lines(text)
        promoted = [rule for rule in note.get("Rules") if wording(rule.text) in lines]
        for rule in promoted:
            ledger.retire(note, rule.id, f"it stands in {name}")
        if promoted or HEADING in text:
            note.instructions.append(name)


def _instructions(root: str) -> dict[str, str]:
    texts = {}
    for name in INSTRUCTION_FILES if root else ():
        if os.path.isfile(path := os.path.join(root, name)):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                texts[name] = file.read(1_000_000)
    return texts


def _lines(text: str) -> set[str]:
    return {wording(line.strip().lstrip("-* ")) for line in text.split("\n")}

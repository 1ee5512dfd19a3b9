"""Rules that live in a project's instructions file, which the host loads, so that notes need not repeat them."""

import os

from handoff.hosts import INSTRUCTION_FILES
from handoff.note.model import Item, Note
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
    """The pointer is for another host, which loads another file."""
    for name, text in _instructions(root).items():
        lines, rules = _lines(text), note.get("Rules")
        note.sections["Rules"] = [rule for rule in rules if wording(rule.text) not in lines]
        if HEADING in text or len(note.get("Rules")) < len(rules):
            note.add("Approval", Item(f"`{name}` holds more of the user's rules. Read it if it is not loaded.", "code"))


def files_with(root: str, rule: str) -> list[str]:
    return [name for name, text in _instructions(root).items() if wording(rule) in _lines(text)]


def _instructions(root: str) -> dict[str, str]:
    texts = {}
    for name in INSTRUCTION_FILES if root else ():
        if os.path.isfile(path := os.path.join(root, name)):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                texts[name] = file.read(1_000_000)
    return texts


def _lines(text: str) -> set[str]:
    return {wording(line.strip().lstrip("-* ")) for line in text.split("\n")}

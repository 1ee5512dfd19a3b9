"""A note under check, with the evidence at hand. A stored note comes as data; any other text is parsed."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from handoff.note import markdown, render, views
from handoff.note.model import Item, Note
from handoff.note.redact import redact

MAX_READ = 100_000  # characters whose wording is read: five times the most that is delivered
NOT_THE_WRITERS = ("Working with", "Their rules", "Said earlier", "Turns", "Readout", "The agent's last reply")


class Hit(NamedTuple):
    line: int
    message: str
    sure: bool = True  # False lowers an error to a warning


Hits = Iterator[Hit]


class Case(Struct):
    text: str  # the file, or a stored note's whole view; findings give its line numbers
    note: Note  # each item with its line
    stored: bool = False
    written: list[tuple[str, Item]] = []  # the writer's own items, with their sections
    known: Note | None = None  # the line of work: what its user said, and what code observed
    original: str = ""  # the whole view of the stored note that this text is a copy of
    root: str = ""
    cold_read: Literal["", "done", "missing"] = ""  # it is missing only where the settings require one
    parsed: set[int] = set()  # the lines of the items that we have only as text

    def items(self, *sections: str) -> list[Item]:
        return [item for section, item in self.written if section in sections]

    def prose(self) -> Iterator[tuple[int, str, str]]:
        """The number, section and text of each of the writer's lines, outside code fences."""
        filled = {number for number, line in enumerate(self.text.split("\n"), 1) if line.strip()}
        last = max(filled, default=0)
        for section, item in self.written:
            numbers, fenced = (n for n in count(item.line) if n in filled or n > last), False
            for line, number in zip(item.text.split("\n"), numbers, strict=False):
                if line.lstrip().startswith(("```", "~~~")):
                    fenced = not fenced
                elif not fenced:
                    yield number, section, line.strip()[:2000]


def of_stored(note: Note, view: str) -> Case:
    placed = replace(note, sections={})
    for section, item in note.items():
        start = view.find(f"\n{render.line(section, item)}\n", view.find(f"\n## {section}\n"))
        placed.add(section, replace(item, line=view.count("\n", 0, start + 1) + 1))
    written = [(section, item) for section, item in placed.items() if _is_writers(section, item)]
    return Case(view, placed, stored=True, written=written)


def of_text(text: str, known: Note | None) -> Case:
    """A line that is exactly what code shows of the `known` note is taken as that data. No secret is left to echo."""
    lines = [redact(line) for line in text[:MAX_READ].split("\n")]
    document, shown = markdown.parse("\n".join(lines)), known or Note()
    typed = {(section, render.words(section, item)): item for section, item in shown.items()}
    by_code = {line for found in render.sections(known).values() for line in found} if known else set()
    case, opening = Case(text, Note(document.title)), set(document.opening)
    first = min((item.line for _, item in document.items()), default=len(lines) + 1)
    for number, line in enumerate(lines[: first - 1], 1):
        if line.strip() in opening and not views.is_framing(line) and line[0] != "#":
            case.written.append(("", Item(line, line=number)))
    for section, read in document.items():
        if (section, read.text) in typed:
            item = replace(typed[section, read.text], line=read.line)
        elif read.text.startswith(render.OBSERVED) or render.line(section, read) in by_code:
            item = replace(read, kind="observed")
        else:
            item = replace(read, kind="may" if re.match(r"(?i)[*`]*may[*`]*:", read.text) else "")
            case.parsed.add(item.line)
        if not views.is_framing(item.text):
            case.note.add(section, item)
            case.written += [(section, item)] if _is_writers(section, item) else []
    return case


def _is_writers(section: str, item: Item) -> bool:
    by_others = item.kind in ("observed", "unconfirmed") or item.origin or item.text == item.quote
    return not (by_others or section.startswith(NOT_THE_WRITERS))

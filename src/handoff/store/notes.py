"""Stored notes: one file for each save, never overwritten. The shelf that a file is on says what became of it.

A file is a JSON list on three lines: the header, the views that hooks deliver, and the note. Hooks that only route
read the first line, and delivery the second.
"""

from __future__ import annotations

import json
import os
import time

from handoff import files
from handoff.errors import HandoffError
from handoff.store import projects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Literal

    from handoff.session.marks import Mark

    Shelf = Literal["waiting", "standing", "lapsed", "delivered", "continued", "replaced"]

FORMAT = 2
FORMAT_1_HEADER = "<!-- handoff "
# waiting: may be delivered unasked. standing: only offered. lapsed: only listed.
UNTAKEN: tuple[Shelf, ...] = ("waiting", "standing", "lapsed")
LATEST: tuple[Shelf, ...] = (*UNTAKEN, "delivered")  # the last notes of their lines of work
# continued: a later session's note carries it on. replaced: a later note of its own session does.
IN_CHAINS: tuple[Shelf, ...] = (*LATEST, "continued")
SHELVES: tuple[Shelf, ...] = (*IN_CHAINS, "replaced")
MAX_LINE = 16 * 1024 * 1024
_DECODER = json.JSONDecoder()


class Stored:
    """A note's file and its header."""

    format = FORMAT
    kind: Literal["", "written", "saved", "automatic", "imported"] = ""  # written by an agent, saved by command
    title = name = branch = commit = step = ""
    host = session = transcript = ""
    parent = ""  # the id of the note that its session had received
    base = ""  # the file of the note that it was built on
    origin = ""  # whose it is, if not this user's
    terminal = 0
    draft = ""  # the name of the draft's file
    planned = False  # its session was cleared by the approval of a plan
    kept = 0  # characters in its kept items
    # Places in its session: at this save, up to which its talk is settled, and when someone last asked for the note.
    saved_at: Mark | None = None
    settled_at: Mark | None = None
    asked_at: Mark | None = None
    watch: dict[str, Any] | None = None  # what drift compares

    def __init__(self, root: str, shelf: Shelf, file: str) -> None:
        self.root, self.shelf, self.file = root, shelf, file

    @property
    def id(self) -> str:
        return self.file[14:22]

    @property
    def created(self) -> float:
        return int(self.file[:13]) / 1000

    @property
    def path(self) -> str:
        return projects.folder(self.root, self.shelf, self.file)

    def line(self, number: int) -> str:
        with open(self.path, "rb") as file:
            for _ in range(number):
                file.readline(MAX_LINE)
            return file.readline(MAX_LINE).decode(errors="replace").removeprefix("\ufeff").strip()

    def load(self) -> Stored:
        try:
            line = self.line(0)
            fields = _DECODER.raw_decode(line, line.index("{"))[0]
        except (ValueError, RecursionError):
            raise HandoffError(f"{self.path} is damaged: its first line is not handoff's header.") from None
        if fields.get("format") not in (1, FORMAT):
            raise HandoffError(f"{self.path} has store format {fields.get('format')}. Upgrade handoff to read it.")
        if fields["format"] == 1:
            mark = (-1, fields.get("until", ""))
            fields |= {"saved_at": mark, "settled_at": mark, "asked_at": mark}
            fields["kind"] = "automatic" if fields.get("overtaken") else fields.get("kind", "")
        vars(self).update({key: fields[key] for key in fields.keys() & FIELDS})
        return self

    def header(self) -> dict[str, Any]:
        return {key: value for key in FIELDS if (value := getattr(self, key))}

    def move(self, shelf: Shelf) -> bool:
        """False if another process moved it first: this rename is the claim."""
        files.make_folder(projects.folder(self.root, shelf))
        try:
            files.rename(self.path, projects.folder(self.root, shelf, self.file))
        except FileNotFoundError:
            return False
        self.shelf = shelf
        return True


FIELDS = tuple(key for key, value in vars(Stored).items() if isinstance(value, str | int | None) and key[0] != "_")


def new(root: str, when: float = 0, id: str = "") -> Stored:
    """A place for a note, with its id. Names sort by time."""
    return Stored(root, "waiting", f"{round((when or time.time()) * 1000):013}-{id or os.urandom(4).hex()}.json")


def on(root: str, *shelves: Shelf) -> list[Stored]:
    """Newest first, not yet loaded. With no shelf named, all of them."""
    found = [(file, shelf) for shelf in shelves or SHELVES for file in files.names_in(projects.folder(root, shelf))]
    return [Stored(root, shelf, file) for file, shelf in sorted(found, reverse=True) if is_note(file)]


def across(roots: list[str], *shelves: Shelf) -> list[Stored]:
    """The same for several projects."""
    return sorted((stored for root in roots for stored in on(root, *shelves)), key=lambda s: s.file, reverse=True)


def is_note(file: str) -> bool:
    return file[:13].isdigit() and file[22:] in (".json", ".md")


def loaded(notes: list[Stored]) -> Iterator[Stored]:
    """One damaged or vanished file does not hide the others."""
    for stored in notes:
        try:
            yield stored.load()
        except (HandoffError, OSError):
            continue


def at(root: str, file: str) -> Stored | None:
    """The note of this file name, wherever it is now."""
    return next(loaded([Stored(root, shelf, file) for shelf in SHELVES if is_note(file)]), None)


def with_id(root: str, id: str) -> Stored | None:
    names = (file for shelf in SHELVES for file in files.names_in(projects.folder(root, shelf)))
    return at(root, next((file for file in names if file[14:22] == id), ""))

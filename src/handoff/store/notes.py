"""Stored notes: one file for each save, never overwritten. The folder that a file is in says what became of it."""

from __future__ import annotations

import os
import time

from handoff import files, project, quickjson, settings
from handoff.errors import HandoffError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Literal

    from handoff.session.events import Event

    Shelf = Literal["waiting", "lapsed", "delivered", "replaced"]

FORMAT = 1
SHELVES: tuple[Shelf, ...] = ("waiting", "lapsed", "delivered", "replaced")  # lapsed: no longer offered
UNTAKEN: tuple[Shelf, ...] = ("waiting", "lapsed")
HEADER = "<!-- handoff "
MAX_NOTE = 16 * 1024 * 1024


class Stored:
    """A note's file. Its first line is a comment with the fields below as JSON; the rest is the whole note."""

    kind = ""  # "written" by an agent, "saved" by command, "automatic", or "imported"
    title = name = branch = commit = ""
    host = session = transcript = ""
    parent = ""  # the id of the note that its session had received
    base = ""  # the file of its own session's earlier note, if it carries that on
    origin = ""  # whose it is, if not this user's
    terminal = 0
    goal = ""
    edited = False
    draft = ""  # the name of the draft file
    events = 0  # how many events the session had
    until = ""  # and the time of the last
    overtaken = False  # much work followed it in its session, so it is only offered
    planned = False  # its session was cleared by the approval of a plan
    refreshed = False  # brought up to the end of its session
    fitted = ""  # the note within the delivery budget, where that is not the whole

    def __init__(self, root: str, shelf: Shelf, file: str) -> None:
        self.root, self.shelf, self.file = root, shelf, file
        self.watch: dict[str, Any] = {}  # what drift compares

    @property
    def id(self) -> str:
        return self.file[-11:-3]

    @property
    def created(self) -> float:
        return int(self.file[:13]) / 1000

    @property
    def path(self) -> str:
        return folder(self.root, self.shelf, self.file)

    @property
    def tally(self) -> str:
        """A file with one byte for each session that was offered this note."""
        return folder(self.root, "offered", self.id)

    def load(self) -> Stored:
        with open(self.path, "rb") as file:
            line = file.readline(MAX_NOTE).decode(errors="replace").removeprefix("\ufeff")
        try:
            fields = quickjson.loads(line.partition(HEADER)[2])
        except ValueError:
            raise HandoffError(f"{self.path} is damaged: its first line is not handoff's header.") from None
        if fields.get("format") != FORMAT:
            raise HandoffError(f"{self.path} has store format {fields.get('format')}. Upgrade handoff to read it.")
        vars(self).update({key: value for key, value in fields.items() if key in FIELDS})
        return self

    def text(self) -> str:
        return without_header(files.read_text(self.path, MAX_NOTE))

    def place_in(self, events: list[Event]) -> int:
        """Where its session stood at the save. A rewind since then, or a lean read, has moved that place up."""
        place = min(self.events, len(events))
        while place and self.until and events[place - 1].at > self.until:
            place -= 1
        return place

    def move(self, shelf: Shelf) -> bool:
        """False if another process moved it first: this rename is the claim."""
        files.make_folder(folder(self.root, shelf))
        try:
            os.rename(self.path, folder(self.root, shelf, self.file))
        except FileNotFoundError:
            return False
        self.shelf = shelf
        return True


FIELDS = (*(key for key, value in vars(Stored).items() if isinstance(value, str | int) and key[0] != "_"), "watch")


def folder(root: str, *parts: str) -> str:
    return settings.path("projects", project.digest(root), *parts)


def off_switch(root: str) -> str:
    """A file whose presence turns the hooks off for this project."""
    return folder(root, "off")


def new(root: str, when: float = 0) -> Stored:
    """A place for a note, with its id. Names sort by time."""
    return Stored(root, "waiting", f"{round((when or time.time()) * 1000):013}-{os.urandom(4).hex()}.md")


def write(stored: Stored, text: str) -> None:
    fields = {"format": FORMAT} | {key: value for key in FIELDS if (value := getattr(stored, key))}
    header = quickjson.dumps(fields).replace("-->", "--\\u003e")
    if not os.path.exists(folder(stored.root, "root")):
        files.write_atomic(folder(stored.root, "root"), os.fsencode(stored.root))
    files.write_atomic(stored.path, f"{HEADER}{header} -->\n{text}")


def without_header(text: str) -> str:
    return text.partition("\n")[2] if text.startswith(HEADER) else text


def on(root: str, *shelves: Shelf) -> list[Stored]:
    """Newest first, not yet loaded. With no shelf named, all of them."""
    found = [(file, shelf) for shelf in shelves or SHELVES for file in files.names_in(folder(root, shelf))]
    return [Stored(root, shelf, file) for file, shelf in sorted(found, reverse=True) if is_note(file)]


def is_note(file: str) -> bool:
    return len(file) == 25 and file[:13].isdigit() and file.endswith(".md")


def loaded(notes: list[Stored]) -> Iterator[Stored]:
    """One damaged or vanished file does not hide the others."""
    for stored in notes:
        try:
            yield stored.load()
        except (HandoffError, OSError):
            continue


def at(root: str, file: str) -> Stored | None:
    """The note of this file name, wherever it is now."""
    places = [Stored(root, shelf, file) for shelf in SHELVES if file and os.path.exists(folder(root, shelf, file))]
    return next(loaded(places), None)


def with_id(root: str, id: str) -> Stored | None:
    for shelf in SHELVES if id else ():
        for file in files.names_in(folder(root, shelf)):
            if file.endswith(f"-{id}.md"):
                return at(root, file)
    return None


def roots() -> list[str]:
    """Every project that has notes."""
    markers = (settings.path("projects", name, "root") for name in files.names_in(settings.path("projects")))
    return [files.read_text(marker) for marker in markers if os.path.isfile(marker)]

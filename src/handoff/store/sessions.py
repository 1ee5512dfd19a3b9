"""What the hooks remember about a session, and which session each terminal is in."""

from __future__ import annotations

import os
import sys

from handoff import files, project, quickjson, settings
from handoff.store import notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Record:
    root = host = transcript = ""
    terminal = 0
    fresh = False  # it began empty and has had no human prompt yet, so a note may be delivered to it
    before = ""  # the session that this terminal cleared
    ended = ""  # how, as `Hook.cause` gives it
    received = ""  # the file of the note that it inherits from
    received_at = 0.0
    offer_prompts = 0  # for how many more prompts the offer stands
    headless = False
    paste = False  # the next save goes to the screen and not to the store
    goal = ""
    mending = False  # the writer has had its one round of findings in this turn
    window = 0

    def __init__(self, id: str) -> None:
        self.id = id
        self.offer: list[str] = []  # note files
        self.saved: list[str] = []  # note files
        self.disowned: list[str] = []  # ids of notes that reached it by mistake
        self.added: list[Any] = []  # rules from the command line, as text, date and id
        self.retired: dict[str, list[str]] = {}  # by command: each item's text, with the reason and the time

    def own_notes(self) -> list[notes.Stored]:
        """Those that it saved and that are still there, oldest first."""
        return [stored for file in self.saved if (stored := notes.at(self.root, file))]

    def save(self) -> None:
        fields = {"format": notes.FORMAT} | {key: value for key, value in vars(self).items() if value}
        files.write_atomic(_path(self.id), quickjson.dumps(fields), durable=False)


def _path(id: str) -> str:
    return settings.path("sessions", f"{project.digest(id)}.json")


def find(id: str) -> Record | None:
    try:
        fields = quickjson.loads(files.read_text(_path(id)))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    record = Record(id)
    vars(record).update(fields)
    return record


def find_or_new(id: str, root: str = "") -> Record:
    """A session that no hook has seen counts as headless: nothing will tell us of its end."""
    record = find(id)
    if record is None:
        record = Record(id)
        record.root, record.headless = root, True
    return record


def every() -> list[Record]:
    folder = settings.path("sessions")
    ids = (
        files.read_text(os.path.join(folder, name)).partition('"id":"')[2].partition('"')[0]
        for name in files.names_in(folder)
    )
    return [record for record in map(find, ids) if record]


def remove(record: Record) -> None:
    files.remove(_path(record.id))
    set_unsaved(record, False)


def in_terminal(terminal: int) -> str:
    path = settings.path("terminals", str(terminal))
    return files.read_text(path) if terminal and os.path.exists(path) else ""


def set_terminal(terminal: int, id: str) -> None:
    """With no id, the terminal has closed."""
    if terminal and id:
        files.write_atomic(settings.path("terminals", str(terminal)), id, durable=False)
    elif terminal:
        files.remove(settings.path("terminals", str(terminal)))


def is_open(terminal: int) -> bool:
    if not in_terminal(terminal):
        return False
    if sys.platform == "win32":  # where signal 0 is not a mere question
        import psutil

        return psutil.pid_exists(terminal)
    try:
        os.kill(terminal, 0)
    except OSError:
        return False
    return True


def set_unsaved(record: Record, unsaved: bool) -> None:
    """Mark a session whose work no note holds yet. A mark that outlives its terminal means a crash."""
    path = notes.folder(record.root, "unsaved", project.digest(record.id))
    if not unsaved:
        files.remove(path)
    elif not os.path.exists(path):
        files.write_atomic(path, record.id, durable=False)


def unsaved(root: str) -> list[Record]:
    folder = notes.folder(root, "unsaved")
    found = (find(files.read_text(os.path.join(folder, name))) for name in files.names_in(folder))
    return [record for record in found if record]


def forget(id: str) -> None:
    """Keep this session out of the search index, and out of automatic notes until there is more work."""
    files.write_atomic(settings.path("forgotten", project.digest(id)), "", durable=False)


def forgotten_at(id: str) -> float:
    return os.path.getmtime(settings.path("forgotten", project.digest(id))) if is_forgotten(id) else 0


def is_forgotten(id: str) -> bool:
    return os.path.exists(settings.path("forgotten", project.digest(id)))

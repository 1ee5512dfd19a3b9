"""What is remembered about a session between hooks. Its state changes only through the methods of `State`."""

from __future__ import annotations

import json
import os
import time

from handoff import files, settings
from handoff.errors import HandoffError
from handoff.store import notes, projects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal

    from handoff.store.notes import Stored

OFFER_STANDS = 3  # prompts after the one at which it is made


class Request:
    """What the user asked of a handoff. It holds for the turn in which it is used, and for no later one."""

    def __init__(
        self, goal: str = "", paste: bool = False, then: Literal["", "clear", "continue"] = "", last_reply: str = ""
    ) -> None:
        self.goal, self.paste, self.then, self.last_reply = goal, paste, then, last_reply


class State:
    root = host = transcript = ""
    other_roots: Sequence[str] = ()  # worktrees that it, or its terminal, was in before
    terminal = window = 0
    headless = True  # until a hook sees a person: nothing will tell us of its end
    fresh = False  # it began empty and has had no human prompt yet, so a note may be delivered to it
    started_at = received_at = 0.0
    before = ""  # the session that this terminal cleared
    ended = ""  # how, as `Hook.cause` gives it
    answered = ""  # the last prompt that could have brought a note, for the hook that delivers part 2
    # Note files: those on offer, the one that it inherits from, and its own latest.
    offer: Sequence[str] = ()
    received = ""
    saved: Sequence[str] = ()
    offer_prompts = 0
    disowned: Sequence[str] = ()  # ids of notes that reached it by mistake
    summarised: Sequence[str] = ()  # ids of the items that the last compaction's summary has word for word
    request: dict[str, Any] | None = None
    # It is "postponed" while the agent asks back, and "mending" after findings.
    request_stage: Literal["", "asked", "postponed", "used", "mending"] = ""
    tried_hands_off = False
    changes: Sequence[str] = ()  # what this turn's saves told the user about rules, which a clear wipes off the screen
    # Changes by `handoff rules` that store format 1 kept here: text, date and id; and by text, reason and time.
    added: Sequence[list[str]] = ()
    retired: dict[str, list[str]] | None = None

    def __init__(self, id: str, fields: dict[str, Any]) -> None:
        vars(self).update(fields, id=id)
        self.id, self._stored = id, fields

    @property
    def is_live(self) -> bool:
        """A person is in it, and no hook has seen it end."""
        return not (self.headless or self.ended)

    def meet(self, host: str, terminal: int, *, attended: bool, fresh: bool) -> None:
        self.host, self.headless, self.fresh = host, not attended, fresh
        self.terminal, self.started_at, self.ended = terminal if attended else 0, time.time(), ""

    def attend(self, terminal: int) -> None:
        self.headless, self.terminal = False, terminal

    def move_to(self, root: str, transcript: str) -> None:
        if self.root not in ("", root):
            self.set_unsaved(False)
            self.other_roots = [*{*self.other_roots, self.root} - {root}]
        self.root, self.transcript = root, transcript or self.transcript

    def follow(self, cleared: State) -> None:
        """A second /clear loses nothing."""
        self.before = cleared.before if cleared.fresh else cleared.id
        self.other_roots = [*{*cleared.other_roots, cleared.root} - {self.root}]

    def begin_turn(self) -> bool:
        """Whether it is the first. An unused goal or paste outlasts one prompt, which may answer the agent."""
        first, self.fresh, self.ended = self.fresh, False, ""
        self.changes = self.changes and []
        if self.request_stage == "asked" and self.request:
            self.request, self.request_stage = self.request | {"then": "", "last_reply": ""}, "postponed"
        elif self.request_stage:
            self.request, self.request_stage = None, ""
        return first

    def ask(self, request: Request) -> None:
        self.request, self.request_stage = vars(request), "asked"
        self.tried_hands_off |= request.then == "clear"

    def load_skill(self, *, paste: bool) -> None:
        """The agent starts a handoff itself, so what an earlier turn asked for does not hold."""
        current = self.current_request() if self.request_stage != "postponed" else Request()
        current.paste |= paste
        self.request, self.request_stage = vars(current), "mending" if self.request_stage == "mending" else "asked"

    def current_request(self) -> Request:
        return Request(**self.request or {})

    def use_request(self, changes: Sequence[str] = (), *, has_findings: bool) -> bool:
        """After a save. True if the agent is to be asked to mend its draft, which happens once."""
        self.changes = [*self.changes, *changes]
        first = self.request_stage != "mending"
        self.request_stage = "mending" if has_findings or not first else "used"
        return first and has_findings

    def cancel_clearing(self) -> None:
        """No note holds all that the session knows, so it must not be cleared."""
        self.request = self.request and self.request | {"then": ""}

    def take_clearing(self) -> str:
        """Once: "clear" or "continue", if that was asked for and the note has been saved."""
        if then := self.current_request().then if self.request_stage in ("used", "mending") else "":
            self.cancel_clearing()
        return then

    def hold_offer(self, offered: list[Stored], *, renewed: bool) -> None:
        self.offer_prompts = (OFFER_STANDS if renewed else self.offer_prompts - 1) if offered else 0
        self.offer = [stored.file for stored in offered] if self.offer_prompts else []

    def receive(self, stored: Stored) -> None:
        self.received, self.received_at, self.offer, self.fresh = stored.file, time.time(), [], False
        self.disowned = [id for id in self.disowned if id != stored.id]

    def disown(self, stored: Stored) -> None:
        self.received, self.disowned = "", [*self.disowned, stored.id]

    def answer_prompt(self, turn: str) -> None:
        self.answered = turn

    def add_note(self, stored: Stored, instead_of: Stored | None) -> None:
        self.saved = [*(file for file in self.saved if not instead_of or file != instead_of.file), stored.file]
        self.fresh, self.added, self.retired = False, [], None

    def see_summary(self, ids: list[str]) -> None:
        self.summarised = ids

    def see_window(self, window: int) -> None:
        self.window = window or self.window

    def end(self, cause: str) -> None:
        self.ended = cause

    def note(self, file: str) -> Stored | None:
        return next(filter(None, (notes.at(root, file) for root in (self.root, *self.other_roots) if root)), None)

    def own_notes(self) -> list[Stored]:
        """Oldest first."""
        return [stored for file in self.saved if (stored := self.note(file))]

    def newest_own(self) -> Stored | None:
        return next(reversed(self.own_notes()), None)

    def last_note(self) -> Stored | None:
        """The newest of its own, or else the one that it received."""
        return self.newest_own() or self.note(self.received)

    def set_unsaved(self, unsaved: bool) -> None:
        """Mark a session whose work no note holds yet. A mark that outlives its terminal means a crash."""
        path = projects.folder(self.root, "unsaved", files.name_for(self.id))
        if not unsaved:
            files.remove(path)
        elif not os.path.exists(path):
            files.write_atomic(path, self.id, durable=False)

    def store(self) -> None:
        """Only what changed here is written over the file, which a command may have changed meanwhile."""
        fields = {key: value for key, value in vars(self).items() if key[0] != "_"}
        changed = {key: now for key, now in fields.items() if self._stored.get(key, getattr(State, key, "")) != now}
        if changed and self.id:
            self._stored = fields
            files.write_atomic(path_of(self.id), json.dumps((_read(path_of(self.id)) or {}) | changed), durable=False)


_known: dict[str, State] = {}  # one object for each session, so that no caller holds a stale copy


def path_of(id: str) -> str:
    return settings.path("states", f"{files.name_for(id)}.json")


def text_in(path: str) -> str:
    """Nothing if the file is damaged, or if another hook has just removed it."""
    try:
        return files.read_text(path)
    except (FileNotFoundError, NotADirectoryError, HandoffError):
        return ""


def _read(path: str) -> dict[str, Any] | None:
    try:
        return fields if isinstance(fields := json.loads(text_in(path)), dict) else None
    except ValueError:
        return None


def _take_in_format_1() -> None:
    """Its states had other file names, which cost a hook too much to work out."""
    for name in files.names_in(old := settings.path("sessions")):
        fields = _read(os.path.join(old, name)) or {}
        if (id := fields.get("id")) and not os.path.exists(path_of(id)):
            kept = {key: value for key, value in fields.items() if key == "id" or hasattr(State, key)}
            files.write_atomic(path_of(id), json.dumps({"headless": False} | kept), durable=False)
        files.remove(os.path.join(old, name))


def read(id: str) -> State | None:
    """As the file has it now."""
    if (fields := _read(path_of(id))) is None and files.names_in(settings.path("sessions")):
        try:
            _take_in_format_1()
        except OSError:  # the store can only be read
            return None
        fields = _read(path_of(id))
    return None if fields is None else State(id, fields)


def find(id: str) -> State | None:
    if id and path_of(id) not in _known and (state := read(id)):
        _known[path_of(id)] = state
    return _known.get(path_of(id))


def find_or_new(id: str) -> State:
    return find(id) or (_known.setdefault(path_of(id), State(id, {})) if id else State("", {}))


def every() -> list[State]:
    _take_in_format_1()
    found = (_read(settings.path("states", name)) or {} for name in files.names_in(settings.path("states")))
    return [state for fields in found if (state := find(fields.get("id", "")))]


def remove(state: State) -> None:
    state.set_unsaved(False)
    files.remove(path_of(state.id))
    files.remove(settings.path("nudges", files.name_for(state.id)))
    state.id = ""  # so that it is not stored again


def unsaved(root: str) -> list[State]:
    found = []
    for name in files.names_in(folder := projects.folder(root, "unsaved")):
        if state := find(text_in(os.path.join(folder, name))):
            found.append(state)
            if name != files.name_for(state.id):  # as format 1 named it
                files.rename(os.path.join(folder, name), os.path.join(folder, files.name_for(state.id)))
    return found


def forget(id: str) -> None:
    """Keep this session out of the search index, and out of automatic notes until there is more work."""
    files.write_atomic(settings.path("forgotten", files.digest(id)), "", durable=False)


def forgotten_at(id: str) -> float:
    """0 for a session that is not forgotten."""
    path = settings.path("forgotten", files.digest(id)) if os.path.isdir(settings.path("forgotten")) else ""
    return os.path.getmtime(path) if os.path.exists(path) else 0

"""The one way to make a note: take the last one, add what the session has brought since, and store the result."""

import os
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from handoff import clock, git, settings
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import file_of
from handoff.note import draft as drafts
from handoff.note import fit, ledger, observed, promoted, render, secrets, talk
from handoff.note.arriving import LONG, joined, with_news
from handoff.note.draft import Draft
from handoff.note.model import LAST_REPLY, Item, Note
from handoff.note.text import clip, safe
from handoff.session import marks, phrases, progress
from handoff.session.events import Said, Session
from handoff.store import contents, inheritance, lookup, notes, projects, sessions, terminals
from handoff.store.notes import Stored
from handoff.store.sessions import State
from handoff.verify import drift
from handoff.verify.findings import Finding


class SaveRequest(Struct, kw_only=True):
    cause: str = ""
    kind: Literal["written", "saved", "automatic"] = "automatic"  # an automatic note's draft is a compaction's
    draft: str | None = None
    draft_name: str = ""
    name: str = ""
    goal: str = ""
    last_reply: str = ""
    planned: bool = False
    when: float = 0  # for a session that stopped a while ago
    base: Stored | None = None  # which of the session's own notes to go on from; by default the latest
    by_hand: Callable[[Note], object] | None = None  # the user's own change
    goes_on: bool = False  # the session is not over, so an automatic note is not offered yet


class Start(Struct):
    """What a new note goes on from."""

    ledger: Note
    base: Stored | None  # the stored note that holds it; a pasted block has none
    own: Stored | None  # the base again, if this session saved it
    beside: bool  # the new note is a second one of its session, not the successor of the first
    amends: bool  # the draft belongs to the save that made `own`
    new_work: bool  # the draft starts another line of work


class Made(Struct):
    note: Note
    stored: Stored  # its place in the store, where `save` puts it
    start: Start
    findings: list[Finding]
    warnings: list[str]  # for the user


def save(session: Session, request: SaveRequest) -> Made:
    made, state = make(session, request), sessions.find_or_new(session.id)
    stored, start = made.stored, made.start
    stored.watch = drift.snapshot(made.note, stored.root)
    stored.branch, stored.commit = git.head(stored.root)
    contents.write(stored, made.note)
    projects.remember_commit(stored.root, stored.commit)
    _shelve_base(start, state)
    state.move_to(stored.root, state.transcript or session.source)
    state.add_note(stored, instead_of=None if start.beside else start.base)
    state.store()
    state.set_unsaved(request.goes_on and state.is_live)
    return made


def make(session: Session, request: SaveRequest | None = None) -> Made:
    """The note that `save` would store, by default an automatic one. Nothing is written."""
    request, state = request or SaveRequest(), sessions.find_or_new(session.id)
    seen = secrets.seen_in(session, request.draft or "")
    session = secrets.masked(session, seen)
    work_tree = state.root if state.host else lookup.root_of(session)  # a hook has told us the project
    root = work_tree or lookup.here()
    draft = None if request.draft is None else drafts.parse(secrets.mask(request.draft, seen))
    start = _start(session, state, request, draft, root)
    if start.amends and request.kind != "written":  # a summary knows no more than the draft written just before it
        draft = None

    note = Note(last_ids=dict(start.ledger.last_ids)) if start.new_work else ledger.carried(start.ledger, seen)
    _take_session(note, session, state, start, work_tree)
    if draft and request.last_reply:
        draft.sections[LAST_REPLY] = [Item(ledger.unbroken(safe(secrets.mask(request.last_reply, seen))))]
    findings = _take_draft(note, draft, session, request, amends=start.amends) if draft else []
    if request.by_hand:
        request.by_hand(note)
    promoted.leave_out(note, work_tree)
    goal_stands = start.amends or not (draft or _has_worked(session, start.own))
    note.goal = clip(secrets.mask(request.goal, seen), 500) or (note.goal if goal_stands else "")
    note.title = note.title if note.drafts else talk.title(note, session)

    stored = _place(root, session, state, request, start)
    note.source = f"Note {stored.id}: {request.cause}. From {_named(session)}."
    try:
        ledger.set_profile(note, settings.profile())
    except (HandoffError, OSError) as error:  # a profile that cannot be read must not cost the note
        return Made(note, stored, start, findings, [f"Your profile was left out: {error}"])
    return Made(note, stored, start, findings, [])


def brief(session: Session, budget: int = LONG) -> str:
    """The session's automatic note, as text. A budget of 0 cuts nothing."""
    note, name = make(session).note, clip(session.id[:13], 13)
    note.source = f"Note: made from the transcript on request. From {_named(session)}."
    command = f"handoff brief {name or 'SESSION'} --budget 0"
    blocks = fit.fit(note, render.opening(note, name), (budget or fit.NO_LIMIT) - 40, command, all_words=not budget)
    made_at = clock.seconds_of(session.last_at) or os.path.getmtime(file_of(session.source))
    return joined(with_news(blocks, made_at, []))


def revise(old: Stored, note: Note, *, by_hand: bool = False) -> Stored:
    """Store a changed note in the old one's place. One edited `by_hand` waits, and its talk is not read anew."""
    new = notes.new(old.root, old.created + 0.001)
    vars(new).update(old.header())
    if by_hand:
        new.kind = "saved" if old.kind == "automatic" else old.kind
        new.asked_at = new.settled_at = old.saved_at
        talk.freeze(note)
    elif old.shelf in notes.LATEST:
        new.shelf = old.shelf
    note.source = f"Note {new.id}: {note.source.partition(': ')[2]}"
    contents.write(new, note)
    if old.shelf in notes.LATEST:
        old.move("replaced")
    if (state := sessions.find(old.session)) and old.file in state.saved:
        state.add_note(new, instead_of=old)
        state.store()
    return new


def _named(session: Session) -> str:
    return f"{HOSTS[session.host].title} session {clip(session.id[:13], 13)}".rstrip()


def _start(session: Session, state: State, request: SaveRequest, draft: Draft | None, root: str) -> Start:
    base, beside = (request.base, False) if request.base else _own_base(session, state, request, draft)
    own = base if base and base.session == session.id else None
    amends = bool(draft and own and not beside and _is_same_save(own, session, state))
    begun = amends and own and not own.parent  # a draft that is sent again starts no second line of work
    new_work = bool(draft and draft.new_work and request.kind == "written" and not begun)
    found = base or inheritance.received(session, state, root)
    if isinstance(found, Stored):
        return Start(contents.read(found), found, own, beside, amends, new_work)
    return Start(found or Note(), None, own, beside, amends, new_work)


def _own_base(session: Session, state: State, request: SaveRequest, draft: Draft | None) -> tuple[Stored | None, bool]:
    """The note to go on from, if the session has saved before, and whether the new one stands beside the last.

    A session has two notes only on purpose: under two names, or as two drafts with two titles in one turn.
    """
    own, title = state.own_notes()[::-1], draft.title if draft else ""
    if request.name and own and all(stored.name not in ("", request.name) for stored in own):
        return own[0], True
    for field, value in ("name", request.name), ("title", title), ("draft", request.draft_name):
        if value and (same := next((stored for stored in own if getattr(stored, field) == value), None)):
            return same, False
    if own and title and request.draft_name and _is_same_save(own[0], session, state):
        return state.note(own[0].base), True
    return next(iter(own), None), False


def _is_same_save(own: Stored, session: Session, state: State) -> bool:
    """A transcript may lag or be missing, so a request to mend outranks what it shows."""
    later = session.events[marks.place(own.asked_at, session.events) :]
    silent = state.request_stage == "mending" or (bool(session.events) and all(type(e) is not Said for e in later))
    return own.kind == "written" and silent and not marks.much_work_since(own.asked_at, session.events)


def _has_worked(session: Session, own: Stored | None) -> bool:
    return marks.much_work_since(own.asked_at, session.events) if own else progress.is_real_work(session.events)


def _take_session(note: Note, session: Session, state: State, start: Start, work_tree: str) -> None:
    """What needs no writer: the talk, what code observed, and the items that the user dropped or added."""
    own = start.own
    note.retired = note.retired if own else {}
    note.sections.pop("Readout", None)  # its figures were true of the earlier note
    talk.read(note, session, own.settled_at if own else None, same_session=bool(own))
    same_terminal = not start.base or start.base.terminal in (0, state.terminal)  # jobs outlive /clear, not the host
    note.observed = observed.observe(session, work_tree, note.observed, same_terminal=same_terminal)
    for event in session.events[marks.place(own.saved_at if own else None, session.events) :]:
        if type(event) is Said and (id := phrases.dropped_id(event.text)):
            ledger.retire(note, id, "the user dropped it")
    for text, day, id in state.added:
        ledger.keep(note, "Rules", Item(text, "" if id in note.kept() else id, quote=text, at=day))
        ledger.number(note)
    for id, (_, item) in note.kept().items():
        if state.retired and item.text in state.retired:
            ledger.retire(note, id, state.retired[item.text][0])


def _take_draft(note: Note, draft: Draft, session: Session, request: SaveRequest, *, amends: bool) -> list[Finding]:
    from handoff.verify import drafts as verify

    written = request.kind == "written"
    findings = verify.vet(draft, note, from_summary=not written, amends=amends)
    ledger.merge(note, draft, session.last_at or clock.now(), amends=amends, lapses=written)
    if written:
        talk.settle(note)
    return findings + verify.omissions(note)


def _place(root: str, session: Session, state: State, request: SaveRequest, start: Start) -> Stored:
    """A note that someone asked for keeps its kind and age through automatic updates, until much work follows it."""
    own, base, asked = start.own, start.base, request.kind != "automatic"
    overtaken = not own or request.planned or _has_worked(session, own)
    standing = own if own and own.shelf in ("waiting", "lapsed") and own.kind != "automatic" and not overtaken else None
    stored = notes.new(root, standing.created + 0.001 if standing and not asked else request.when)
    stored.kind = standing.kind if standing and request.kind != "written" else request.kind
    if request.goes_on and stored.kind == "automatic" and state.is_live:
        stored.shelf = "lapsed"
    stored.host, stored.session, stored.transcript = session.host, session.id, session.source
    stored.terminal, stored.planned, stored.saved_at = state.terminal, request.planned, marks.at_end(session)
    stored.base = base.file if base else ""
    if base and not start.new_work:
        stored.parent, stored.name = base.parent if own else base.id, "" if start.beside else base.name
    if own:
        stored.draft, stored.asked_at, stored.settled_at = own.draft, own.asked_at, own.settled_at
    stored.name, stored.draft = clip(request.name, 60) or stored.name, request.draft_name or stored.draft
    stored.asked_at = stored.saved_at if asked else stored.asked_at
    stored.settled_at = stored.saved_at if request.kind == "written" else stored.settled_at
    return stored


def _shelve_base(start: Start, state: State) -> None:
    """The note that was built on is no longer the last of its line, unless the new one starts other work."""
    base = start.base
    if base and base.file in state.saved:
        if base.shelf in notes.UNTAKEN and not start.beside:
            base.move("standing" if start.new_work else "replaced")
    elif base and base.shelf in notes.LATEST and not _is_awaited(base):
        base.move("standing" if start.new_work else "continued")


def _is_awaited(stored: Stored) -> bool:
    """Its terminal has yet to /clear and get it, whoever has read it meanwhile."""
    return stored.shelf == "waiting" and stored.kind != "automatic" and terminals.holds(stored.terminal, stored.session)

"""Opening a turn that a note numbers, or that a search has found."""

import os

from msgspec.structs import replace

from handoff.errors import HandoffError
from handoff.hosts.transcripts import file_of, read_session
from handoff.note import turns
from handoff.note.model import Note
from handoff.note.text import fold
from handoff.session import marks
from handoff.session.events import Said, Session
from handoff.session.turns import split
from handoff.store import contents, entries, lines, notes, sessions
from handoff.store.notes import Stored


def by_number(number: int, note: Note, stored: Stored, read: Session | None = None) -> tuple[str, list[entries.Entry]]:
    """Where the turn comes from, and what it holds. A session that the caller has `read` is not read again."""
    turn = _numbered(number, note, stored, read)
    words = fold(turn.said[0].sentences[0].text[:40]) if turn.said and turn.said[0].sentences else ""
    session, heading = _session(turn.session, turn.source, read), f"Turn {number}, of {turn.at[:10]}"
    if session and turn.at and (found := at_time(turn.at, session, words)):
        return heading, found
    return f"{heading}, as the note stores it: no transcript has it now", list(entries.of_turn(turn))


def at_time(at: str, session: Session, words: str = "") -> list[entries.Entry]:
    """The turn that has an event at this time. Where several have, its `words` tell them apart."""
    fitting = [turn for turn in split(session.events) if any(event.at == at for event in turn)]
    fitting = [t for t in fitting if any(type(e) is Said and words in fold(e.text) for e in t)] or fitting
    events = fitting[-1] if fitting else [event for event in session.events if event.at == at]
    found = entries.of_events(events, whole=True)
    return entries.masked(found + entries.of_events(session.events), session)[: len(found)]


def _numbered(number: int, note: Note, stored: Stored, read: Session | None) -> turns.Turn:
    """From the newest note that holds it. One that a draft covered at once is counted back from that draft."""
    if not 0 < number <= note.last_turn:
        raise HandoffError(f"There is no turn {number}: this work has {note.last_turn}.")
    while not (held := [turn for turn in note.turns if turn.number == number]):
        base = notes.at(stored.root, stored.base) or lines.with_id(stored.root, stored.parent)
        is_same_work = base and (base.id == stored.parent or base.session == stored.session)
        if not (base and is_same_work and number <= (before := contents.read(base)).last_turn <= note.last_turn):
            session = _session(stored.session, stored.transcript, read) or Session("", "")
            covered = replace(session, events=session.events[: marks.place(stored.saved_at, session.events)])
            if held := turns.turns(covered, 0, 1)[::-1][note.last_turn - number :]:
                break
            raise HandoffError(f"Turn {number} is in no stored note, and its transcript is gone.")
        note, stored = before, base
    return held[0]


def _session(id: str, source: str, read: Session | None) -> Session | None:
    if not os.path.isfile(file_of(source)) or sessions.forgotten_at(id):
        return None
    return read if read and read.source == source else read_session(source, lean=True)

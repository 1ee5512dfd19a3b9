"""A session's note, with all that the store knows about its line of work."""

import os

from handoff import MARKER, clock, project, settings
from handoff.hosts.transcripts import file_of
from handoff.note import foreign, markdown, news
from handoff.note.build import Occasion, build
from handoff.note.fit import BUDGET, fit
from handoff.note.model import Note
from handoff.session import phrases
from handoff.session.events import Received, Said, Session
from handoff.session.words import split_note
from handoff.store import notes, sessions
from handoff.store.notes import Stored

RESTORED = "put back after a compaction"


def root_for(session: Session) -> str:
    """The session's project, or "" if its folder is not on this machine."""
    return project.session_root(session.folder, session.last_folder) if os.path.isdir(session.folder) else ""


def occasion_for(session: Session, root: str, cause: str, base: Stored | None = None) -> Occasion:
    """`base`: a note of this same session to carry on from, so that its decisions and retirements stand."""
    record = sessions.find_or_new(session.id)
    return Occasion(
        cause=cause,
        root=root,
        parent=markdown.parse(base.text()) if base else _inherited(session, root, record),
        since=base.place_in(session.events) if base else 0,
        profile=settings.profile(),
        added=[(text, date, id) for text, date, id in record.added],
        retired={text: why for text, (why, at) in record.retired.items() if not _said_again(session, text, at)},
    )


def written_by(session: Session) -> Stored | None:
    """The latest note that an agent wrote or a person edited in this session."""
    own = sessions.find_or_new(session.id).own_notes()
    return next((stored for stored in reversed(own) if stored.kind == "written" or stored.edited), None)


def _said_again(session: Session, text: str, since: str) -> bool:
    return any(type(event) is Said and event.at > since and text in event.text for event in session.events)


def brief(session: Session, root: str, budget: int | None = BUDGET) -> str:
    """The automatic note. Nothing is stored."""
    note = build(session, occasion_for(session, root, "made from the transcript on request", written_by(session)))
    text = fit(note, budget and budget - 40, whole_brief(session))
    return news.with_news(text, clock.seconds_of(session.last_at) or os.path.getmtime(file_of(session.source)), [])


def whole_brief(session: Session) -> str:
    return f"handoff brief {session.id[:13] or 'SESSION'} --budget 0"


def for_delivery(note: Note, command: str, *, written: bool) -> str:
    return fit(note, BUDGET - news.ROOM, command, written=written)


def _inherited(session: Session, root: str, record: sessions.Record) -> Note | None:
    """The note that this session received last: the stored whole if we have it, or else the text that arrived."""
    for event in reversed([e for e in session.events if type(e) is Said or type(e) is Received]):
        text = event.text if type(event) is Received else split_note(event.text)[0] if MARKER in event.text else ""
        launched = phrases.launched_note(event.text) if type(event) is Said else ""
        if not (text or launched) or RESTORED in text[:400]:
            continue
        arrived = markdown.parse(text)
        if (id := launched or arrived.id) in record.disowned:
            continue
        if root and (stored := notes.with_id(root, id)) and (launched or type(event) is Received):
            return _as_parent(stored, record)
        if text:
            return foreign.as_received(arrived)
    stored = notes.at(root, record.received) if root else None
    return _as_parent(stored, record) if stored else None


def _as_parent(stored: Stored, record: sessions.Record) -> Note:
    note = markdown.parse(stored.text())
    if stored.terminal not in (0, record.terminal):  # a host's jobs outlive /clear, but not the host's process
        note.sections.pop("Running", None)
    return note

"""A session's note, with all that the store knows about its line of work."""

import os

from handoff import MARKER, clock, project, settings
from handoff.delivery.arrival import NEWS, with_news
from handoff.note import foreign, markdown
from handoff.note.build import Occasion, build
from handoff.note.fit import BUDGET, fit
from handoff.note.model import Note
from handoff.session import phrases
from handoff.session.events import Received, Said, Session
from handoff.session.words import split_note
from handoff.store import notes, sessions

RESTORED = "put back after a compaction"


def root_for(session: Session) -> str:
    """The session's project, or "" if its folder is not on this machine."""
    return project.session_root(session.folder, session.last_folder) if os.path.isdir(session.folder) else ""


def occasion_for(session: Session, root: str, cause: str) -> Occasion:
    record = sessions.find(session.id) or sessions.Record(session.id)
    return Occasion(
        cause=cause,
        root=root,
        parent=_inherited(session, root, record),
        profile=settings.profile(),
        added=[(text, date, id) for text, date, id in record.added],
        retired=record.retired,
    )


def brief(session: Session, root: str, budget: int | None = BUDGET) -> str:
    """The automatic note. Nothing is stored."""
    note = build(session, occasion_for(session, root, "made from the transcript on request, with no model"))
    text = fit(note, budget and budget - 40, whole_brief(session))
    return with_news(text, clock.seconds_of(session.last_at) or os.path.getmtime(session.source.partition("#")[0]), [])


def whole_brief(session: Session) -> str:
    return f"handoff brief {session.id[:13] or 'SESSION'} --budget 0"


def for_delivery(note: Note, command: str, *, written: bool) -> str:
    return fit(note, BUDGET - NEWS, command, written=written)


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
            return markdown.parse(stored.text())
        if text:
            return foreign.as_received(arrived)
    stored = notes.at(root, record.received) if root else None
    return markdown.parse(stored.text()) if stored else None

"""Notes that nobody asked for: at a session's end, after a crash, and after a compaction."""

import os
import time

from handoff import clock, settings
from handoff.delivery import boundary, nudge
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer
from handoff.hosts.transcripts import file_of
from handoff.note.build import build
from handoff.note.fit import BUDGET, fit
from handoff.note.model import Item, Note
from handoff.note.text import counted
from handoff.saving import compose, save
from handoff.session import phrases, progress
from handoff.session.events import Call, Edit, Event, Plan, Run, Said, Session
from handoff.store import notes, pruning, sessions
from handoff.store.notes import Stored
from handoff.store.sessions import Record

CAUSES = {
    "clear": "made automatically at /clear",
    "exit": "made automatically when the session was closed",
    "switch": "made automatically when the user switched to another session",
    "rate limit": "made automatically when a rate limit stopped the session",
    "error": "made automatically when an API error stopped the session",
    "crash": "recovered from the transcript of a session that ended without notice",
    "unknown": "made automatically from a session that may still be open",
    "plan": "made automatically when the user approved a plan and cleared the context",
}
AFTER_COMPACTION = (
    "This is the same work, so go on without remark. The summary above is a model's; where they differ, this is "
    "right. It replaces any earlier copy. The user's newest words outrank it."
)


def read(record: Record) -> Session | None:
    """The session under the id that its hooks use. A host may move a transcript, so a lost one is sought by id."""
    boundary.be_patient()
    host = HOSTS[record.host]
    known = os.path.isfile(file_of(record.transcript))
    source = record.transcript if known else next((found.source for found in host.locate(record.id)), "")
    if not source:
        return None
    session = host.read(source)
    session.id = record.id
    return session


def has_used_tools(record: Record) -> bool:
    session = read(record)
    return bool(session and any(isinstance(event, Call) for event in session.events))


def capture(record: Record, cause: str) -> None:
    """Bring the session's written notes up to date or, if it has none, keep an automatic one."""
    own, moment_ago = record.own_notes(), clock.stamp(time.time() - 1)
    written = [stored for stored in own if stored.shelf in notes.UNTAKEN and stored.kind != "automatic"]
    if session := read(record):
        if cause == "clear" and progress.ends_at_plan(session.events, moment_ago):
            _automatic(session, record.root, "plan")
        elif written:
            for stored in written:
                if is_behind(stored, session):
                    save.refresh(stored, session)
        elif progress.is_real_work(_not_yet_noted(session, own)):
            _automatic(session, record.root, cause)
        elif record.ended and not own and sessions.is_forgotten(record.id):
            sessions.remove(record)
            nudge.forget(record.id)
    sessions.set_unsaved(record, False)
    pruning.prune(record.root)


def is_behind(stored: Stored, session: Session) -> bool:
    later, drafts = session.events[stored.place_in(session.events) :], settings.path("drafts")
    acted = any(isinstance(event, Run | Edit) and not event.target.startswith(drafts) for event in later)
    return acted or bool(_work(later))


def _not_yet_noted(session: Session, own: list[Stored]) -> list[Event]:
    """What came after the session's last note, and after any that was dropped or only pasted."""
    events = session.events
    if dropped := sessions.forgotten_at(session.id):
        return _work([event for event in events if event.at > clock.stamp(dropped)])
    return _work(events[max(stored.place_in(events) for stored in own) :]) if own else events


def recover(left: list[Record], cleared: str) -> None:
    """Sessions whose end hook never came, or was cut off."""
    for record in sorted(left, key=lambda record: record.id != cleared)[:3]:
        sessions.set_unsaved(record, False)  # first, so that one bad transcript cannot slow every start
        capture(
            record, record.ended or ("clear" if record.id == cleared else "crash" if record.terminal else "unknown")
        )


def after_compaction(record: Record) -> Answer | None:
    session = read(record)
    if session is None:
        return None
    note = build(session, compose.occasion_for(session, record.root, compose.RESTORED, compose.written_by(session)))
    # The turn may be in mid-flight, so the summary knows the next step better than a guess from the transcript.
    request = [item for item in note.get("Next") if item.by == "user"]
    note.sections["Next"] = (
        [Item("Go on from the summary. The user's latest request was:"), *request] if request else []
    )
    note.sections["State"] = [item for item in note.get("State") if item.by == "code"]
    note.opening[1:] = [AFTER_COMPACTION]
    rules = counted(len(note.get("Rules")), "rule")
    text = fit(note, BUDGET, compose.whole_brief(session))
    return Answer(model=text, user=f"handoff: put back your own words ({rules}) and the last results.")


def _work(events: list[Event]) -> list[Event]:
    """The events from the first prompt on that is not about the handoff itself."""
    start = next((n for n, e in enumerate(events) if isinstance(e, Said) and not phrases.asks_to_save(e.text)), None)
    return events[start:] if start is not None else []


def _automatic(session: Session, root: str, cause: str) -> None:
    late = cause in ("crash", "unknown")
    stored = notes.new(root, clock.seconds_of(session.last_at) if late else 0)
    stored.kind, stored.planned = "automatic", cause == "plan"
    base = compose.written_by(session)
    occasion = compose.occasion_for(session, root, CAUSES[cause], base)
    if stored.planned:
        next(event for event in reversed(session.events) if isinstance(event, Plan)).state = "approved"
        occasion.draft = Note(sections={"Next": [Item("Carry out the approved plan, which follows this note.")]})
    save.save(session, occasion, stored, base)

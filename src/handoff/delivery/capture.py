"""Notes that nobody asked for: at a session's end, after a crash, and after a compaction."""

import os
import time

from handoff import clock, files, settings
from handoff.delivery import boundary, compose, nudge, save
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer
from handoff.hosts.transcripts import file_of
from handoff.note import markdown
from handoff.note.build import Occasion, build
from handoff.note.fit import BUDGET, fit
from handoff.note.model import CARRIED, Item, Note
from handoff.note.text import counted
from handoff.session import phrases, progress
from handoff.session.events import Call, Edit, Event, Plan, Run, Said, Session
from handoff.store import notes, sessions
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
MUCH_WORK = (4, 20)  # prompts, tool calls
KEPT_FOR = 90 * clock.DAY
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
    own = [stored for file in record.saved if (stored := notes.at(record.root, file))]
    untaken = [stored for stored in own if stored.shelf in ("waiting", "lapsed")]
    if sessions.is_forgotten(record.id) and not untaken:
        sessions.remove(record)
        nudge.forget(record.id)
        return
    moment_ago = clock.stamp(time.time() - 1)
    if session := read(record):
        later = session.events[max((stored.place_in(session.events) for stored in own), default=0) :]
        if cause == "clear" and progress.ends_at_plan(session.events, moment_ago):
            _automatic(session, record.root, "plan")
        elif written := [stored for stored in untaken if stored.kind != "automatic"]:
            for stored in written:
                _refresh(stored, session)
        elif progress.is_real_work(_work(later) if own else later):
            _automatic(session, record.root, cause)
    sessions.set_unsaved(record, False)
    _prune(record.root)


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
    note = build(session, compose.occasion_for(session, record.root, compose.RESTORED))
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
    occasion = compose.occasion_for(session, root, CAUSES[cause])
    if stored.planned:
        next(event for event in reversed(session.events) if isinstance(event, Plan)).state = "approved"
        occasion.draft = Note(sections={"Next": [Item("Carry out the approved plan, which follows this note.")]})
    save.save(session, occasion, stored)


def _refresh(old: Stored, session: Session) -> None:
    """The stored note is the parent and its writer's lines are the draft, so edits and retirements stand."""
    later = session.events[(since := old.place_in(session.events)) :]
    work = _work(later)
    if not work and not any(isinstance(event, Run) or _is_project_edit(event, old) for event in later):
        return
    parent, new = markdown.parse(old.text()), save.successor(old)
    prompts, calls = (sum(isinstance(event, kind) for event in later) for kind in (Said, Call))
    new.overtaken = old.overtaken or prompts >= MUCH_WORK[0] or calls >= MUCH_WORK[1]
    new.watch, new.refreshed = {}, True
    if old.kind == "saved" and not old.edited:
        occasion = compose.occasion_for(session, old.root, "saved by command, and brought up to the session's end")
        occasion.goal = old.goal
    else:
        written = {
            name: [i for i in items if i.by == "agent"]
            for name, items in parent.sections.items()
            if name not in CARRIED
        }
        cause = (
            f"the agent wrote its part at {clock.minute(clock.stamp(old.created))}, "
            f"before {counted(prompts, 'more prompt')} and {counted(calls, 'tool call')}; "
            "the user's words and the observed facts are up to the session's end"
        )
        draft = Note(parent.title, [], written)
        occasion = Occasion(
            cause=cause, root=old.root, parent=parent, draft=draft, since=since, profile=settings.profile()
        )
    save.save(session, occasion, new)


def _is_project_edit(event: Event, stored: Stored) -> bool:
    return isinstance(event, Edit) and not event.target.startswith(settings.path("drafts"))


def _prune(root: str) -> None:
    """Once a day: automatic notes that nobody took, and what the hooks remember, go after 90 days."""
    mark, now = notes.folder(root, "pruned"), time.time()
    if not os.path.isdir(notes.folder(root)) or (os.path.exists(mark) and now - os.path.getmtime(mark) < clock.DAY):
        return
    files.write_atomic(mark, "", durable=False)
    old = [stored for stored in notes.on(root, "waiting", "lapsed", "replaced") if now - stored.created > KEPT_FOR]
    for stored in notes.loaded(old):
        if stored.kind == "automatic":
            files.remove(stored.path)
    for folder in map(settings.path, ("sessions", "terminals", "nudges")):
        for path in (os.path.join(folder, name) for name in files.names_in(folder)):
            if now - os.path.getmtime(path) > KEPT_FOR:
                files.remove(path)

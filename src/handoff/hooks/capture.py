"""Notes that nobody asked for: at a session's end, after a crash, and when another session takes the work over."""

import os
import time

from msgspec.structs import replace

from handoff import clock, save
from handoff.hooks import deadline
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer
from handoff.hosts.transcripts import file_of
from handoff.note.text import clip
from handoff.save import SaveRequest
from handoff.session import marks, phrases, progress
from handoff.session.events import Call, Event, Plan, Said, Session
from handoff.store import contents, notes, pruning, sessions
from handoff.store.notes import Stored
from handoff.store.sessions import State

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
UPDATED = "saved on request, and brought up to date afterwards"


def read(state: State) -> Session | None:
    """The session under the id that its hooks use. A host may move a transcript, so a lost one is sought by id."""
    deadline.extend()
    host = HOSTS[state.host]
    known = os.path.isfile(file_of(state.transcript))
    source = state.transcript if known else next((found.source for found in host.sessions(prefix=state.id)), "")
    return replace(host.read(source, lean=True), id=state.id) if source else None


def has_used_tools(state: State) -> bool:
    session = read(state)
    return bool(session and any(isinstance(event, Call) for event in session.events))


def capture(state: State, cause: str) -> Stored | None:
    """Leave the session's work on offer, up to date. Returns the note that holds it, if any."""
    moment_ago, session = clock.stamp(time.time() - 1), read(state)
    if session and cause == "clear" and progress.ends_at_plan(session.events, moment_ago):
        next(event for event in reversed(session.events) if isinstance(event, Plan)).state = "approved"
        save.save(session, SaveRequest(cause=CAUSES["plan"], planned=True))
    elif session:
        when = clock.seconds_of(session.last_at) if cause in ("crash", "unknown") else 0
        bring_up_to_date(session, state, CAUSES[cause], when)
    last, received = state.last_note(), state.note(state.received)
    if received and received.shelf == "delivered" and not state.own_notes() and cause not in ("rate limit", "error"):
        received.move("standing")  # looking is not taking
    state.set_unsaved(False)
    if state.ended and not last and sessions.forgotten_at(state.id):
        sessions.remove(state)
    pruning.prune(state.root)
    return last


def bring_up_to_date(session: Session, state: State, cause: str, when: float = 0) -> None:
    own = state.own_notes()
    untaken = [stored for stored in own if stored.shelf in notes.UNTAKEN]
    for stored in untaken:
        if _news(session, stored) or stored.kind == "automatic":  # one made on the way needs its true cause
            asked = stored.kind != "automatic" and not marks.much_work_since(stored.asked_at, session.events)
            save.save(session, SaveRequest(cause=UPDATED if asked else cause, base=stored, when=when))
    news = _news(session, own[-1] if own else None)
    spoke = any(type(event) is Said and not phrases.is_steering(event.text) for event in news)
    if not untaken and (progress.is_real_work(news) or (spoke and state.received and not own)):
        save.save(session, SaveRequest(cause=cause, when=when))


def _news(session: Session, last: Stored | None) -> list[Event]:
    """What came after the session's last note, and after any that was dropped or only pasted."""
    dropped = sessions.forgotten_at(session.id)
    was_dropped_last = dropped and not (last and last.created > dropped)
    if not (mark := (-1, clock.stamp(dropped)) if was_dropped_last else last and last.saved_at):
        return session.events
    later = session.events[progress.work_from(session.events, marks.place(mark, session.events)) :]
    while later and isinstance(later[0], Said) and phrases.asks_to_save(later[0].text):
        later = later[progress.work_from(later, 1) :]
    return later


def recover(left: list[State], cleared: str) -> None:
    """Sessions whose end hook never came, or was cut off."""
    for state in sorted(left, key=lambda state: state.id != cleared)[:3]:
        state.set_unsaved(False)  # first, so that one bad transcript cannot slow every start
        capture(state, state.ended or ("clear" if state.id == cleared else "crash" if state.terminal else "unknown"))


def with_holders_work(stored: Stored) -> Stored:
    """A note that an open session holds, with whatever that session has added."""
    for holder in sessions.unsaved(stored.root):
        if holder.received == stored.file and (session := read(holder)):
            bring_up_to_date(session, holder, CAUSES["unknown"])
            holder.set_unsaved(True)
            return holder.newest_own() or stored
    return stored


def confirm_drop(id: str, state: State) -> Answer | None:
    """Every later note reads the prompt from the transcript. This only tells both sides what it means."""
    deadline.extend()
    stored = state.last_note()
    found = contents.read(stored).kept().get(id) if stored else None
    if not found:
        return (
            Answer(user=f"handoff: the note has no item [{clip(id, 10)}], so nothing was dropped.") if stored else None
        )
    told = f"handoff: [{id}] is dropped"  # little more, since it may follow a note that fills the hook's text
    return Answer(model=f"{told} and no longer holds.", user=f'{told}: "{clip(found[1].text, 120)}"')

"""The note that a session began with, which its own notes carry on."""

from handoff import MARKER
from handoff.note import fit, foreign, views
from handoff.note.arriving import joined
from handoff.note.model import Note
from handoff.session import phrases
from handoff.session.events import Received, Run, Said, Session
from handoff.session.words import split_note
from handoff.store import contents, lines
from handoff.store.notes import LATEST, Stored
from handoff.store.sessions import State


def received(session: Session, state: State, root: str) -> Stored | Note | None:
    """The last note that reached the session: the stored one if we have it, or else what its text tells."""
    for event in reversed([event for event in session.events if type(event) is Said or type(event) is Received]):
        id = phrases.launched_note(event.text)
        if id and id not in state.disowned and (stored := lines.with_id(root, id)):
            return stored
        if MARKER in event.text and (found := _from_text(event, state, root)):
            return found
    return state.note(state.received) or _shown(session, state, root)


def _from_text(event: Said | Received, state: State, root: str) -> Stored | Note | None:
    pasted = type(event) is Said
    text = split_note(event.text)[0] if pasted else event.text
    id = views.id_in(text)
    if not (text if pasted else id) or id in state.disowned:  # what a compaction puts back has no id
        return None
    stored = lines.with_id(root, id)
    if stored and not pasted:
        return stored
    document = views.document_in(text)
    note = foreign.note_of(document, event.at, foreign.origin_of(document))
    if not stored:
        return note
    whole = contents.read(stored)
    shown = (*map(joined, contents.views_of(stored, whole).values()), fit.whole(whole))
    note.last_ids |= {letter: max(note.last_ids.get(letter, 0), n) for letter, n in whole.last_ids.items()}
    return stored if _ledger(text) in map(_ledger, shown) else note


def _ledger(view: str) -> dict[str, list[str]]:
    """For telling whether a pasted copy was edited. One that was only cut to fit still stands for the whole note."""
    return {item.id: item.text.split() for _, item in views.document_in(view).items() if item.id}


def _shown(session: Session, state: State, root: str) -> Stored | None:
    """An offer lets the agent load the note itself. If it read several, nothing tells which it went on from."""
    runs = (e for e in session.events if type(e) is Run and e.state == "done" and "handoff show" in e.target)
    ids = {views.id_in(run.output) for run in runs if run.output.startswith(MARKER) and not run.agent}
    stored = lines.with_id(root, ids.pop()) if len(ids) == 1 and ids.isdisjoint(state.disowned) else None
    return stored if stored and stored.shelf in LATEST and stored.session != session.id else None

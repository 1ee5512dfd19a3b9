"""The conversation in a note: the user's words, which always travel, and the turns that no draft covers yet."""

from handoff.note import said, turns
from handoff.note.model import Note, Talk
from handoff.note.text import clip
from handoff.session import marks, progress
from handoff.session.events import Session


def read(note: Note, session: Session, since: marks.Mark | None, *, same_session: bool) -> None:
    """Take in all that the session has brought after `since`. What another session left is settled first."""
    if not same_session:
        freeze(note)
    start = marks.place(since, session.events)
    # A draft is written in mid-turn, and the rest of that turn only says that it was saved.
    found = turns.turns(session, progress.work_from(session.events, start) if since else 0, note.earlier.last_turn + 1)
    note.recent = Talk(said.bounded(said.messages(session.events[start:])), found, found[-1].number if found else 0)


def freeze(note: Note) -> None:
    """Keep the recent talk as it is, instead of reading it anew."""
    note.earlier, note.recent = Talk(said.bounded(note.said), turns.bounded(note.turns), note.last_turn), Talk()


def settle(note: Note) -> None:
    """A draft covers every turn so far."""
    note.earlier, note.recent = Talk(said.bounded(note.said), [], note.last_turn), Talk()


def title(note: Note, session: Session) -> str:
    """For a line of work that no draft has named."""
    own = session.title if not note.earlier.turns else ""
    return clip(own or turns.title_of(note.turns) or note.title, 60)

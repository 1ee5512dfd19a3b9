"""Taking in a note from elsewhere."""

import time

from handoff import project, settings
from handoff.errors import HandoffError
from handoff.note import foreign, markdown
from handoff.note.build import RECEIVE, profile_items
from handoff.note.model import Item
from handoff.saving import save
from handoff.store import notes
from handoff.store.notes import Stored

MAX_SECTIONS = 300  # fitting a note into the budget renders it once for each


def take(text: str, root: str, mine: bool) -> tuple[Stored, bool]:
    """The stored note, and whether it is new. Its id comes from its content, which is how a repeat is known."""
    note, around = foreign.read(notes.without_header(text))
    if not (note.sections or foreign.introduction(note)):
        raise HandoffError("There is no note in it: it is empty, or has only headings.")
    if len(note.sections) > MAX_SECTIONS:
        raise HandoffError(f"It has {len(note.sections):,} sections, and the limit for a note is {MAX_SECTIONS}.")
    own_id, their_id = (project.digest(whose + ascii(markdown.render(note)))[:8] for whose in ("mine", "theirs"))
    known = notes.with_id(root, own_id) or (None if mine else notes.with_id(root, their_id))
    if known:
        return known, False
    origin = foreign.origin_of(note) or foreign.Origin()
    stored = notes.new(root, origin.written if 0 < origin.written < time.time() else 0)
    stored.file = stored.file.replace(f"-{stored.id}", f"-{own_id if mine else their_id}")
    note.opening += around
    if mine:
        note.add("State" if note.get("Project") else "Project", *map(Item, foreign.introduction(note)))
        note.title, note.opening = foreign.title_of(note), []
    else:
        note = foreign.as_theirs(note, origin)
    if profile := profile_items(settings.profile()):
        note.sections["Working with"] = profile
    cause = "the user's own, from another machine" if mine else "imported"
    note.opening = [f"Note {stored.id}: {cause}{origin.details()}.", *note.opening, RECEIVE]
    stored.kind, stored.origin = "imported", "" if mine else origin.name
    stored.branch, stored.commit = origin.branch, origin.commit
    stored.watch = {"branch": origin.branch, "commit": origin.commit}
    save.put(stored, note)
    for old in notes.loaded(notes.on(root, *notes.UNTAKEN)):
        same = (old.kind, old.created, old.title) == (stored.kind, stored.created, stored.title)
        if old.id != stored.id and (old.id == their_id or (same and old.origin == stored.origin)):
            old.move("replaced")  # an earlier export of the same note
    return stored, True

"""Taking in a note from elsewhere."""

import time
from itertools import takewhile

from handoff import clock, files, settings
from handoff.errors import HandoffError
from handoff.note import foreign, ledger, render, views
from handoff.store import contents, notes
from handoff.store.notes import Stored

MAX_SECTIONS = 300


def take(text: str, root: str, mine: bool) -> tuple[Stored, bool]:
    """The stored note, and whether it is new. Its id comes from its content, which is how a repeat is known."""
    document = views.document_in(text.partition("\n")[2] if text.startswith(notes.FORMAT_1_HEADER) else text)
    if len(document.sections) > MAX_SECTIONS:
        raise HandoffError(f"It has {len(document.sections):,} sections, and the limit for a note is {MAX_SECTIONS}.")
    origin = foreign.origin_of(document) or foreign.Origin()
    written = origin.written if 0 < origin.written < time.time() else time.time()
    note = foreign.note_of(document, clock.stamp(written), None if mine else origin)
    if not (note.sections or note.said):
        raise HandoffError("There is no note in it: it is empty, or has only headings.")
    source = " ".join(takewhile(lambda line: not views.is_framing(line), document.opening)).split()
    content = ascii([document.title, source, [render.line(*entry) for entry in document.items()] or text])
    own_id, their_id = (files.digest(whose + content)[:8] for whose in ("mine", "theirs"))
    if known := notes.with_id(root, own_id) or (None if mine else notes.with_id(root, their_id)):
        return known, False
    stored = notes.new(root, written, own_id if mine else their_id)
    ledger.set_profile(note, settings.profile() or "\n".join(item.text for item in note.get("Working with")))
    cause = "the user's own, from another machine" if mine else f"imported from {origin.name}, not from this user"
    note.source = f"Note {stored.id}: {cause}{origin.details()}."
    stored.kind, stored.origin = "imported", "" if mine else origin.name
    stored.branch, stored.commit = origin.branch, origin.commit
    stored.watch = {"branch": origin.branch, "commit": origin.commit}
    contents.write(stored, note)
    for old in notes.loaded(notes.on(root, *notes.UNTAKEN)):
        same = (old.kind, old.created, old.title) == (stored.kind, stored.created, stored.title)
        if old.id != stored.id and (old.id == their_id or (same and old.origin == stored.origin)):
            old.move("replaced")  # an earlier export of the same note
    return stored, True

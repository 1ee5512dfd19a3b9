"""Writing a note into its file, and reading it back as data."""

import msgspec

from handoff import clock, files
from handoff.errors import HandoffError
from handoff.note import fit, ledger, markdown, render, said, views
from handoff.note.arriving import LONG, ROOM, SHORT, joined, units
from handoff.note.model import Note
from handoff.note.text import clip, safe
from handoff.store import notes, projects
from handoff.store.notes import Stored

AFTER_PLAN = "Carry out the approved plan, which follows this note."


def write(stored: Stored, note: Note) -> None:
    stored.format, stored.title, stored.kept = notes.FORMAT, note.title, ledger.size(note)
    stored.step = clip(render.next_step(note), 100)
    lines = [msgspec.json.encode(part) for part in (stored.header(), views_of(stored, note), note)]
    projects.register(stored.root)
    files.write_atomic(stored.path, b"[%s]\n" % b",\n".join(lines))


def views_of(stored: Stored, note: Note) -> dict[str, dict[str, str]]:
    """The "long" view and, where that is too long for one hook, a "short" one that is complete in itself."""
    shown = fit.without_turns(note, AFTER_PLAN) if stored.planned else note

    def view(budget: int) -> dict[str, str]:
        opening, command = render.opening(shown, stored.id), f"handoff show {stored.id} --all"
        return fit.fit(shown, opening, budget - ROOM, command, all_words=stored.planned)

    long = view(LONG)
    return {"long": long} | ({"short": view(SHORT)} if units(joined(long)) > SHORT - ROOM else {})


def read(stored: Stored) -> Note:
    if stored.format == 1:
        return _from_format_1(stored)
    try:
        return msgspec.json.decode(stored.line(2).removesuffix("]"), type=Note)
    except msgspec.DecodeError as error:
        raise HandoffError(f"{stored.path} is damaged: {error}.") from None


def whole_text(stored: Stored) -> str:
    return fit.whole(read(stored), stored.id)


def _from_format_1(stored: Stored) -> Note:
    """Such a file is a header and Markdown. It is converted at each reading, and never changed."""
    document = markdown.parse(safe(files.read_text(stored.path, notes.MAX_LINE).partition("\n")[2]))
    note = views.note_of(document, stored.saved_at[1] if stored.saved_at else "", stored=True)
    own = (line for line in document.opening if line.startswith("Note ") or not views.is_framing(line))
    note.source = "\n".join(own) or f"Note {stored.id}: saved on {clock.stamp(stored.created)[:10]}."
    note.drafts = int(stored.kind in ("written", "imported") or bool(stored.parent))
    for rule in note.get("Rules"):
        rule.kind = "unconfirmed"
        note.earlier.said += [said.of_text(rule.quote, rule.at)] if rule.quote else []  # so that a draft can cite it
    return note

"""Checking a note and putting it into the store."""

from msgspec import Struct
from msgspec.structs import replace

from handoff import git
from handoff.checks import drift, report
from handoff.delivery.compose import for_delivery
from handoff.errors import HandoffError
from handoff.note import markdown
from handoff.note.build import Occasion, build
from handoff.note.model import Note
from handoff.note.text import clip, safe
from handoff.session.events import Said, Session
from handoff.store import notes, sessions
from handoff.store.notes import Stored

MAX_DRAFT_LINES = 3000  # a real draft has about 40


class Saved(Struct):
    stored: Stored
    note: Note
    findings: list[report.Finding]


def with_draft(occasion: Occasion, session: Session, draft: str) -> list[report.Finding]:
    """Check the writer's part and add it to the occasion, with its false claims marked."""
    if not any(line.strip() for line in draft.split("\n")):
        raise HandoffError("The draft is empty.")
    if draft.count("\n") > MAX_DRAFT_LINES:
        raise HandoffError(f"The draft passes the limit of {MAX_DRAFT_LINES:,} lines.")
    found = report.check(draft, session=session, root=occasion.root, parent=occasion.parent, draft=True)
    occasion.draft = markdown.parse(safe(report.mark(draft, found)))
    return found.findings


def save(session: Session, occasion: Occasion, stored: Stored, draft: str | None = None) -> Saved:
    """`stored` is a new place with its kind set. The session's earlier untaken notes give way to this one."""
    findings = with_draft(occasion, session, draft) if draft is not None else []
    note = build(session, replace(occasion, id=stored.id))
    record = sessions.find(session.id) or sessions.Record(session.id)
    stored.host, stored.session, stored.transcript = session.host, session.id, session.source
    stored.events, stored.terminal, stored.goal = len(session.events), record.terminal, clip(occasion.goal, 500)
    stored.until = session.last_at
    stored.parent = stored.parent or (occasion.parent.id if occasion.parent else "")
    put(stored, note)
    earlier = [old for file in record.saved if (old := notes.at(stored.root, file)) and old.shelf != "replaced"]
    kept = [old for old in earlier if old.shelf == "delivered" or _is_sibling(old, stored, session)]
    for old in earlier:
        if old not in kept:
            old.move("replaced")
    record.saved = [old.file for old in kept] + [stored.file]
    if occasion.draft and occasion.draft.get("Retired") and occasion.parent:  # so that a later save need not repeat it
        left = {item.text for _, item in note.items() if item.id}
        record.retired |= {i.text: "retired earlier" for _, i in occasion.parent.items() if i.id and i.text not in left}
    record.root, record.host, record.fresh = stored.root, session.host, False
    record.transcript = record.transcript or session.source
    record.headless = record.headless or sessions.find(session.id) is None  # no hook will tell us of its end
    if session.id:
        record.save()
        sessions.set_unsaved(record, False)
    return Saved(stored, note, findings)


def _is_sibling(old: Stored, new: Stored, session: Session) -> bool:
    """Two notes on purpose: under two names, or as two drafts with two titles in one turn."""
    if old.name != new.name:
        return bool(old.name)
    same_turn = not any(isinstance(event, Said) for event in session.events[old.place_in(session.events) :])
    different = old.title != new.title and old.draft != new.draft
    return old.kind == new.kind == "written" and different and (same_turn or new.refreshed)


def put(stored: Stored, note: Note) -> None:
    text = safe(markdown.render(note))
    fitted = for_delivery(note, f"handoff show {stored.id} --all", written=stored.kind == "written")
    stored.title, stored.fitted = clip(note.title, 60), fitted if fitted != text else ""
    if not stored.watch:
        stored.watch = drift.snapshot(note, stored.root)
        stored.branch, stored.commit = git.head(stored.root)
    notes.write(stored, text)


def successor(old: Stored) -> Stored:
    """A new place for a changed note, of the same age."""
    new = notes.new(old.root, old.created + 0.001)
    vars(new).update({key: getattr(old, key) for key in notes.FIELDS})
    return new


def revise(old: Stored, text: str, *, by_hand: bool = False) -> Stored:
    """Store changed text as a new note that waits in the old one's place."""
    new, note = successor(old), markdown.parse(text)
    if not note.sections:
        raise HandoffError("The note would be empty: it needs at least one `## Section` with a line under it.")
    note.opening = [line.replace(f"Note {old.id}:", f"Note {new.id}:") for line in note.opening]
    if by_hand:  # someone has cared for it, so it is kept and delivered like a written one
        new.edited, new.kind = True, old.kind.replace("automatic", "saved")
    put(new, note)
    if old.shelf != "delivered":
        old.move("replaced")
    if record := sessions.find(old.session):
        record.saved = [file for file in record.saved if file != old.file] + [new.file]
        record.save()
    return new

"""Checking a note and putting it into the store."""

from msgspec.structs import replace

from handoff import clock, git
from handoff.checks import drift, report
from handoff.errors import HandoffError
from handoff.note import markdown
from handoff.note.approval import NO_GRANT
from handoff.note.build import GOAL, Occasion, build
from handoff.note.model import CARRIED, Note
from handoff.note.text import clip, counted, safe
from handoff.saving import compose
from handoff.session.events import Call, Said, Session
from handoff.store import notes, sessions
from handoff.store.notes import Stored

MUCH_WORK = (4, 20)  # prompts, tool calls
MAX_DRAFT_LINES, MAX_DRAFT = 3000, 300_000  # a real draft has about 40 lines and 3,000 characters


def from_draft(
    session: Session, root: str, cause: str, draft: str
) -> tuple[Occasion, Stored | None, list[report.Finding]]:
    """The occasion with the writer's part in it, checked and marked; the note that it carries on; the findings."""
    if not draft.strip():
        raise HandoffError("The draft is empty.")
    if draft.count("\n") > MAX_DRAFT_LINES or len(draft) > MAX_DRAFT:
        raise HandoffError(f"The draft passes the limit of {MAX_DRAFT_LINES:,} lines or {MAX_DRAFT:,} characters.")
    base = compose.written_by(session)
    if base and not _has_spoken_since(base, session):  # this draft mends that note, or stands beside it
        base = notes.at(base.root, base.base)
    occasion = compose.occasion_for(session, root, cause, base)
    found = report.check(draft, session=session, root=root, parent=occasion.parent, draft=True)
    occasion.draft = markdown.parse(safe(report.mark(draft, found)))
    if base and occasion.parent:
        _make_way(occasion.parent, occasion.draft, notes.with_id(base.root, base.parent))
    return occasion, base, found.findings


def _make_way(earlier: Note, draft: Note, received: Stored | None) -> None:
    """A section that the writer sends again replaces its own earlier lines there. Inherited ones stay."""
    inherited = {item.text for _, item in markdown.parse(received.text()).items()} if received else set()
    for section in CARRIED:
        if draft.get(section):
            earlier.sections[section] = [i for i in earlier.get(section) if i.by != "agent" or i.text in inherited]


def save(session: Session, occasion: Occasion, stored: Stored, base: Stored | None = None) -> Note:
    """`stored` is a new place with its kind set. The session's earlier untaken notes give way to this one."""
    note = build(session, replace(occasion, id=stored.id))
    record = sessions.find_or_new(session.id)
    stored.host, stored.session, stored.transcript = session.host, session.id, session.source
    stored.events, stored.until = len(session.events), session.last_at
    stored.terminal, stored.goal = record.terminal, clip(occasion.goal, 500)
    if base:
        stored.parent, stored.base = base.parent, base.file
    elif occasion.parent:
        stored.parent = occasion.parent.id
    put(stored, note)
    earlier, record.saved = record.own_notes(), []
    for old in earlier:
        if old.shelf == "delivered" or (old.shelf != "replaced" and _is_sibling(old, stored, session)):
            record.saved.append(old.file)
        else:
            old.move("replaced")
    record.saved.append(stored.file)
    record.root, record.host, record.fresh = stored.root, session.host, False
    record.transcript = record.transcript or session.source
    if session.id:
        record.save()
        sessions.set_unsaved(record, False)
    return note


def refresh(old: Stored, session: Session, *, name: str = "", goal: str = "") -> Stored:
    """Bring a note's words and evidence up to date. What its writer or editor put there stands."""
    later, new = session.events[old.place_in(session.events) :], successor(old)
    prompts, calls = (sum(isinstance(event, kind) for event in later) for kind in (Said, Call))
    new.overtaken = old.overtaken or prompts >= MUCH_WORK[0] or calls >= MUCH_WORK[1]
    new.watch, new.refreshed, new.name = {}, True, name or old.name
    made = "the agent wrote its part" if old.kind == "written" else "saved"
    cause = (
        f"{made} at {clock.minute(clock.stamp(old.created))}, "
        f"before {counted(prompts, 'more prompt')} and {counted(calls, 'tool call')}; "
        "the user's words and the observed facts are up to date"
    )
    base = old if old.kind == "written" or old.edited else None
    occasion = compose.occasion_for(session, old.root, cause, base)
    occasion.goal = goal or old.goal
    if base and occasion.parent:
        occasion.draft = Note(occasion.parent.title)
        for section, item in occasion.parent.items():
            if section not in CARRIED and item.by == "agent" and not item.text.startswith((GOAL, NO_GRANT)):
                occasion.draft.add(section, item)
    save(session, occasion, new, base)
    return new


def _has_spoken_since(stored: Stored, session: Session) -> bool:
    return any(isinstance(event, Said) for event in session.events[stored.place_in(session.events) :])


def _is_sibling(old: Stored, new: Stored, session: Session) -> bool:
    """Two notes on purpose: under two names, or as two drafts with two titles in one turn."""
    if old.name and old.name != new.name:
        return not (new.refreshed and new.base == old.file)
    same_turn = not _has_spoken_since(old, session)
    different = old.title != new.title and old.draft != new.draft
    return old.kind == new.kind == "written" and different and (same_turn or new.refreshed)


def put(stored: Stored, note: Note) -> None:
    text = safe(markdown.render(note))
    fitted = compose.for_delivery(note, f"handoff show {stored.id} --all", written=stored.kind == "written")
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


def disinherit(heir: Stored, source: Stored) -> None:
    """Take out of a note what it inherited from one that should never have reached its session."""
    foreign = {item.text for _, item in markdown.parse(source.text()).items() if item.id or item.by == "user"}
    note = markdown.parse(heir.text())
    note.sections = {name: [i for i in items if i.text not in foreign] for name, items in note.sections.items()}
    heir.parent = ""
    revise(heir, markdown.render(note))

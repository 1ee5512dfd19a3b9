"""Putting a note together from its three authors: the user, code and, if there is a draft, the agent."""

import re
from itertools import accumulate

from msgspec import Struct, field
from msgspec.structs import replace

from handoff import clock
from handoff.hosts import HOSTS
from handoff.note import carry, evidence, promoted
from handoff.note.changes import RETIRED
from handoff.note.model import CARRIED, Item, Note
from handoff.note.text import clip, code, fold, share, terms
from handoff.session.events import Session

RECEIVE = (
    "How to receive this: say in one line what you picked up and how old it is. If the request is about something "
    "else, drop this note. If there is no concrete request, give the goal, last decision and next step in at most "
    "five lines and ask what has changed. The user's newest words outrank this note. "
    "`handoff recall WORDS`, if installed, searches the earlier sessions."
)
LONGEST_GOAL = 700
PREVIOUS = "The previous note's next step, which may be done by now: "


class Occasion(Struct, kw_only=True):
    """All that goes into a note besides the session."""

    cause: str
    root: str = ""  # the project, if it is on this machine
    id: str = ""
    parent: Note | None = None
    draft: Note | None = None
    goal: str = ""  # what the user wants the next session to do
    since: int = 0  # the parent already holds the words of this many of the session's events
    profile: str = ""
    added: list[tuple[str, str]] = field(default_factory=list)  # rules from the command line, with their dates
    retired: list[str] = field(default_factory=list)


def build(session: Session, occasion: Occasion) -> Note:
    draft, parent, date = occasion.draft or Note(), occasion.parent, session.last_at[:10]
    note, messages = Note(), carry.spoken(session, occasion.since)
    retirements = [item.text for item in draft.get("Retired")]
    same_work = parent if not any(re.match(r"(?i)\W*all\b\W*\w", line) for line in retirements) else None
    note.add(
        "Working with",
        *(Item(line.strip().removeprefix("- ")) for line in occasion.profile.split("\n") if line.strip()),
    )
    for section in ("Project", "Approach"):
        note.add(section, *(same_work.get(section) if same_work and not draft.get(section) else ()))
    if same_work and not draft.get("Approval"):  # only what holds the agent back travels
        limits = r"(?i)\b(?:not|never|no|ask)\b"
        note.add(
            "Approval", *(i for i in same_work.get("Approval") if i.by == "agent" and re.search(limits, i.text[:40]))
        )
    carrier = carry.Carrier(note, parent)
    carrier.hear(messages)
    for text, day in occasion.added:
        carrier.add_rule(text, day)
    goal = next((item.text.removeprefix("… ") for item in carrier.messages if item.line and item.text), "")
    _merge(draft, carrier, date)
    carrier.retire(retirements + occasion.retired)
    if carrier.retired:
        note.add("State", Item(f"{RETIRED}{'; '.join(carrier.retired)}."))
    evidence.observe(note, session, occasion.root, same_work)
    promoted.leave_out(note, occasion.root)
    _frame(note, session, occasion, carrier, [item for item in messages if item.line])
    said = carrier.said_earlier()
    note.add("Said earlier", *(_uncovered(said, draft) if occasion.draft else said))
    note.title = clip(draft.title or (same_work.title if same_work else "") or session.title or goal, 60)
    note.opening = [source_line(session, occasion), RECEIVE]
    return note


def source_line(session: Session, occasion: Occasion) -> str:
    folder = occasion.root or session.folder
    return (
        f"{f'Note {occasion.id}' if occasion.id else 'Note'}: {occasion.cause}. "
        f"From {HOSTS[session.host].title} session {clip(session.id, 60)[:13] or 'without an id'}"
        + f" in {code(folder)}" * bool(folder)
        + f", last active {clock.minute(session.last_at)} UTC" * bool(session.last_at)
        + "."
    )


def _merge(draft: Note, carrier: carry.Carrier, date: str) -> None:
    """Whatever form a draft gives its lines, they are the agent's."""
    carrier.note.add("Project", *(Item(line) for line in draft.opening if line != RECEIVE))
    for section, item in draft.items():
        if section == "Rules":
            carrier.take_rule(item, date)
        elif section in CARRIED:
            carrier.take(section, item, date)
        elif section not in ("Retired", "Working with", "Their rules", "Said earlier"):
            carrier.note.add(section, Item(re.sub(r"^(?:Observed: )+|(?<=”) \(user\b.{0,200}\)$", "", item.text)))


def _frame(note: Note, session: Session, occasion: Occasion, carrier: carry.Carrier, requests: list[Item]) -> None:
    """The goal and the next step, where the writer gave none. Words used here leave `Said earlier`."""
    remaining = [item for item in carrier.messages if item.line]
    latest = remaining[-1] if remaining and not note.get("Next") else None
    first = next((item for item in remaining if item.text), None)
    if not note.get("Project") and first and first is not latest:
        sizes = accumulate(len(sentence.text) for sentence in first.sentences)
        start = {s.text for s, size in zip(first.sentences, sizes, strict=True) if size < LONGEST_GOAL}
        goal = carry.without(first, {sentence.text for sentence in first.sentences} - start)
        if goal.text:
            note.add("Project", Item("The work began with this request, since handled or under way:"), replace(goal, line=0))
            carrier.messages[carrier.messages.index(first)] = carry.without(first, start)
    if not occasion.draft:
        note.add("State", *evidence.last_reply(session))
    waiting = evidence.waiting_for(session)
    if note.get("Next"):
        note.add("State", *[Item(waiting, "code")] * bool(waiting))
    else:
        earlier = [item.text for item in occasion.parent.get("Next") if item.by == "agent"] if occasion.parent else []
        if latest is None:
            note.add("Next", Item(waiting or " ".join(earlier) or "Ask the user what to do next."))
        else:
            if earlier and not earlier[0].startswith("The user's latest request"):
                note.add("State", Item(PREVIOUS + clip(earlier[-1], 300)))
            note.add("Next", *_next_step(latest if latest.text else requests[-1], waiting or evidence.ending(session)))
            if len(latest.text) < 1500:
                carrier.messages = [item for item in carrier.messages if item is not latest]
    if occasion.goal:
        note.sections["Next"] = [
            Item(f"The user's goal for the next session, which comes first: {clip(occasion.goal, 500)}"),
            *note.get("Next"),
        ]


def _next_step(request: Item, step: str) -> list[Item]:
    shown = replace(request, text=clip(request.text, 1500 if len(request.text) < 1500 else 300), sentences=[], line=0)
    return [Item("The user's latest request:"), shown, Item(step)]


def _uncovered(said: list[Item], draft: Note) -> list[Item]:
    written = [(fold(item.text), terms(item.text)) for _, item in draft.items()]

    def covered(text: str) -> bool:
        own = terms(text)
        return len(own) > 2 and any(fold(text) in whole or share(own, line) == 1 for whole, line in written)

    kept = (carry.without(item, {s.text for s in carry.sentences_of(item) if covered(s.text)}) for item in said)
    return [item for item in kept if item.text]

"""Putting a note together from its three authors: the user, code and, if there is a draft, the agent."""

import re
from itertools import accumulate

from msgspec import Struct, field
from msgspec.structs import replace

from handoff import HOW_TO_RECEIVE, clock
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.note import carry, evidence, promoted
from handoff.note.approval import NO_GRANT, limits_in
from handoff.note.changes import RETIRED
from handoff.note.model import CARRIED, Item, Note
from handoff.note.text import clip, code, terms
from handoff.session.events import Session
from handoff.session.replies import leans_back

RECEIVE = f"{HOW_TO_RECEIVE} `handoff recall WORDS` searches past sessions."
LONGEST_GOAL, LONGEST_REQUEST = 400, 700
MAX_DRAFT_RULES = 200  # each is looked for among all that the user said
BEGAN = "The work began with this request, and may have moved on:"
APPROVAL_WORDS = terms("approve approval authorised authorized allowed ask may without first yet nothing else")
LATEST = "The user's latest request:"
GOAL = "The user's goal for the next session, which comes first: "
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
    added: list[tuple[str, str, str]] = field(default_factory=list)  # rules given by command: text, date, id
    retired: dict[str, str] = field(default_factory=dict)  # by command: each item's text, with the reason


def build(session: Session, occasion: Occasion) -> Note:
    draft, parent = occasion.draft or Note(), occasion.parent
    retirements = [item.text for item in draft.get("Retired")]
    same_work = None if any(found[0] == ["all"] for found in map(carry.retirement, retirements) if found) else parent
    note = _standing(occasion.profile, same_work or Note(), draft)
    carrier = carry.Carrier(note, parent, [id for _, _, id in occasion.added])
    messages = carry.spoken(session, occasion.since)
    carrier.hear(messages)
    for text, day, id in occasion.added:
        carrier.add_rule(text, day, id=id)
    requests = sorted(
        (item for item in carrier.messages if item.request and item.text), key=_states_a_task, reverse=True
    )
    goal = requests[0].text.removeprefix("… ") if requests else ""
    _merge(draft, carrier, session.last_at[:10])
    for _, item in note.items():
        if item.id and item.text in occasion.retired:
            retirements.append(f"{item.id}: {occasion.retired[item.text]}")
    carrier.retire(retirements)
    if carrier.retired:
        note.add("State", Item(f"{RETIRED}{'; '.join(dict.fromkeys(carrier.retired))}."))
    evidence.observe(note, session, occasion.root, same_work)
    promoted.leave_out(note, occasion.root)
    if not note.get("Project"):
        _name_the_goal(carrier)
    if not occasion.draft:
        note.add("State", *evidence.last_reply(session))
    _name_the_next_step(session, same_work or Note(), carrier, messages)
    if occasion.goal:
        note.sections["Next"].insert(0, Item(GOAL + clip(occasion.goal, 500)))
    note.add("Said earlier", *carrier.said_earlier())
    note.title = clip(draft.title or (same_work.title if same_work else "") or session.title or goal, 60)
    note.opening = [source_line(session, occasion), RECEIVE]
    return note


def _standing(profile: str, parent: Note, draft: Note) -> Note:
    """What holds from note to note until a writer says it anew."""
    note = Note()
    note.add("Working with", *profile_items(profile))
    for section in ("Project", "Approach"):
        if not draft.get(section):
            note.add(section, *parent.get(section))
    respoken = terms(" ".join(item.text for item in draft.get("Approval"))) - APPROVAL_WORDS
    for item in parent.get("Approval"):
        if item.by == "agent" and item.text != NO_GRANT and "[UNVERIFIED" not in item.text:
            note.add("Approval", *(Item(limit) for limit in limits_in(item.text) if not terms(limit) & respoken))
    return note


def profile_items(profile: str) -> list[Item]:
    return [Item(line.strip().removeprefix("- ")) for line in profile.split("\n") if line.strip()]


def source_line(session: Session, occasion: Occasion) -> str:
    folder = occasion.root or session.folder
    return (
        f"{f'Note {occasion.id}' if occasion.id else 'Note'}: {occasion.cause}. "
        f"From {HOSTS[session.host].title} session {clip(session.id, 60)[:13] or 'without an id'}"
        + (f" in {code(folder)}" if folder else "")
        + (f", last active {clock.minute(session.last_at)} UTC" if session.last_at else "")
        + "."
    )


def _merge(draft: Note, carrier: carry.Carrier, date: str) -> None:
    """Whatever form a draft gives its lines, they are the agent's."""
    if (count := len(draft.get("Rules"))) > MAX_DRAFT_RULES:
        raise HandoffError(f"The draft has {count:,} rules, and the limit is {MAX_DRAFT_RULES}.")
    carrier.note.add("Project", *(Item(line) for line in draft.opening if line != RECEIVE))
    for section, item in draft.items():
        if section == "Rules":
            carrier.take_rule(item, date)
        elif section in CARRIED:
            carrier.take(section, item, date)
        elif section not in ("Retired", "Working with", "Their rules", "Said earlier"):
            carrier.note.add(section, Item(re.sub(r"^(?:Observed: )+|(?<=”) \(user\b.{0,200}\)$", "", item.text)))


def _states_a_task(request: Item) -> bool:
    """As opposed to "yes, do it", a greeting or a paste."""
    typed = [sentence.text for sentence in request.sentences if sentence.kind != "paste" and sentence is not carry.GAP]
    return not request.about and len(" ".join(typed)) > 11 and not leans_back(request.text)


def _name_the_goal(carrier: carry.Carrier) -> None:
    """The start of the first request, unless that is also the latest. Words used here leave `Said earlier`."""
    requests = [item for item in carrier.messages if item.request]
    if not carrier.note.get("Next"):
        requests = requests[:-1]
    if first := next(filter(_states_a_task, requests), None):
        sizes = accumulate(len(sentence.text) for sentence in first.sentences)
        start = {s.text for s, size in zip(first.sentences, sizes, strict=True) if size < LONGEST_GOAL}
        if (goal := carry.without(first, {sentence.text for sentence in first.sentences} - start)).text:
            carrier.note.add("Project", Item(BEGAN), goal)
            carrier.messages[carrier.messages.index(first)] = carry.without(first, start)


def _name_the_next_step(session: Session, parent: Note, carrier: carry.Carrier, spoken: list[Item]) -> None:
    note, waiting = carrier.note, evidence.waiting_for(session)
    if note.get("Next"):
        if waiting:
            note.add("State", Item(waiting, "code"))
        return
    earlier = [item.text for item in parent.get("Next") if item.by == "agent" and item.text != LATEST]
    place = max((n for n, item in enumerate(spoken) if item.request), default=None)
    if place is None:  # only "continue" was said, so the work is where the last note left it
        note.add("Next", *([Item(waiting)] if waiting else parent.get("Next") or [Item("Ask the user what to do.")]))
        return
    if earlier and (earlier[-1].startswith(evidence.WAITING) or parent.get("Next")[0].text != LATEST):
        note.add("State", Item(PREVIOUS + clip(earlier[-1], 400)))
    latest = carrier.messages[place] if carrier.messages[place].text else spoken[place]
    whole = len(latest.text) < LONGEST_REQUEST
    shown = replace(latest, text=latest.text if whole else clip(latest.text, 300), sentences=[])
    note.add("Next", Item(LATEST), shown, Item(waiting or evidence.ending(session)))
    if whole:
        del carrier.messages[place]

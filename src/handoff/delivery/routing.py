"""Which waiting note a new session gets, and which it is only offered. When in doubt, offer."""

import os
import time

from handoff import clock, files
from handoff.session import phrases
from handoff.store import notes, sessions
from handoff.store.notes import Stored
from handoff.store.sessions import Record

FRESH = clock.DAY
OFFERED_FOR = 14 * clock.DAY
MOST_OFFERS = 3
MOST_CANDIDATES = 8
TAKING = ("continue", "resume", "pick up", "pickup", "carry on", "go on", "load", "take", "catch me up", "back to")
GLUE = set("continue resume pick up pickup carry go on with the our my that work working task".split())
DELIBERATE = ("written", "saved")


class Route:
    def __init__(self, offer: list[Stored], note: Stored | None = None, own: int = 0) -> None:
        self.offer = offer  # the likeliest first
        self.note = note  # to deliver unasked
        self.own = own  # how many of them come from the session that this terminal cleared

    @property
    def ambiguous(self) -> bool:
        """Whether "continue" could as well mean another note than the first."""
        rivals = self.offer[1 : self.own] if self.own else self.offer[1:]
        return any(stored.kind != "automatic" and (self.own or _is_fresh(stored)) for stored in rivals)


def choose(record: Record) -> Route:
    own = _own(record)
    others = [stored for stored in _waiting(record.root) if all(stored.file != mine.file for mine in own)]
    route = Route(own + others, own=len(own))
    if len(own) == 1 and (own[0].planned or _is_due(own[0])):
        route.note = own[0]
    elif not own and others and _is_due(others[0]) and not route.ambiguous and not _still_open(others[0]):
        route.note = others[0]
    return route


def standing(record: Record) -> Route:
    offered = _untaken(record.root, record.offer)
    return Route(offered, own=sum(stored.session == record.before != "" for stored in offered))


def named(route: Route, prompt: str) -> Stored | None:
    """The note that the prompt asks for. A name or title counts alone, or after a word such as "continue"."""
    words = phrases.plain(prompt) if route.offer else ""
    asks = words.startswith(TAKING) or "handoff" in words
    for stored in route.offer:
        names = [name for name in map(phrases.plain, (stored.name, stored.title)) if name]
        # A ticket such as RST-51 is no ordinary word, so any mention of it counts.
        ticket = any(map(str.isdigit, stored.name)) and f" {phrases.plain(stored.name)} " in f" {words} "
        if (
            stored.id in prompt[:2000]
            or ticket
            or words in names
            or (asks and any(f" {n} " in f" {words} " for n in names))
        ):
            return stored
    # "continue with the cart": the one note whose title has all that the prompt names
    topic = set(words.split()) - GLUE if words.startswith(TAKING[:5]) else set()
    fitting = [stored for stored in route.offer if topic and topic <= set(phrases.plain(stored.title).split())]
    return fitting[0] if len(fitting) == 1 else None


def count_offer(route: Route) -> None:
    """An offer is not repeated for ever. A lapsed note is still listed, and still goes to its own terminal."""
    for stored in route.offer:
        tally = stored.tally
        count = os.path.getsize(tally) + 1 if os.path.exists(tally) else 1
        if count < MOST_OFFERS:
            files.write_atomic(tally, "." * count, durable=False)
        else:
            stored.move("lapsed")
            files.remove(tally)


def _own(record: Record) -> list[Stored]:
    before = sessions.find(record.before) if record.before else None
    return _untaken(record.root, before.saved[::-1]) if before else []


def _untaken(root: str, names: list[str]) -> list[Stored]:
    found = (notes.at(root, file) for file in names)
    return [stored for stored in found if stored and stored.shelf in notes.UNTAKEN]


def _waiting(root: str) -> list[Stored]:
    names = sorted(files.names_in(notes.folder(root, "waiting")))
    oldest = f"{int((time.time() - OFFERED_FOR) * 1000):013}"
    for file in names[:-MOST_CANDIDATES][:20] + [file for file in names[-MOST_CANDIDATES:] if file < oldest]:
        Stored(root, "waiting", file).move("lapsed")  # a few at a time keep the folder, and so this hook, small
    newest = [file for file in names[-MOST_CANDIDATES:] if file >= oldest and notes.is_note(file)]
    return list(notes.loaded([Stored(root, "waiting", file) for file in reversed(newest)]))


def _is_fresh(stored: Stored) -> bool:
    return time.time() - stored.created < FRESH


def _is_due(stored: Stored) -> bool:
    return stored.kind in DELIBERATE and _is_fresh(stored) and not stored.overtaken


def _still_open(stored: Stored) -> bool:
    if stored.terminal:
        return sessions.is_open(stored.terminal)
    writer = sessions.find(stored.session) if stored.kind == "written" else None
    return bool(writer and not writer.ended and not writer.headless)

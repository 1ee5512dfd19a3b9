"""Which waiting note a new session gets, and which it is only offered. When in doubt, offer."""

import time

from handoff import clock, files
from handoff.session import phrases
from handoff.store import notes, projects, sessions, terminals
from handoff.store.notes import Stored
from handoff.store.sessions import State

FRESH = clock.DAY
OFFERED_FOR = 14 * clock.DAY
MOST_OFFERS = 3
MOST_CANDIDATES = 8
GOING_ON = ("continue", "resume", "pick up", "pickup", "carry on", "keep going", "keep working", "back to")
TAKING = (*GOING_ON, "go on", "load", "take", "catch me up")
GLUE = set(" ".join(GOING_ON).split()) | {"with", "the", "our", "my", "that", "work", "task"}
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
        return any(s.kind != "automatic" and s.shelf != "delivered" and (self.own or _is_fresh(s)) for s in rivals)


def choose(state: State) -> Route:
    own = _own(state)
    others = [stored for stored in _waiting(state.root) if all(stored.file != mine.file for mine in own)]
    route = Route(own + others + _looked_at(state), own=len(own))
    if len(own) == 1 and (own[0].planned or _is_due(own[0])):
        route.note = own[0]
    elif not own and others and _is_due(others[0]) and not route.ambiguous and not _writer_is_open(others[0]):
        route.note = others[0]
    return route


def standing(state: State) -> Route:
    held = {stored.file for stored in _looked_at(state)}
    offered = [s for s in map(state.note, state.offer) if s and (s.shelf in notes.UNTAKEN or s.file in held)]
    own = {stored.file for stored in _own(state)}
    return Route(offered, own=sum(stored.file in own for stored in offered))


def launched(state: State, id: str) -> Stored | None:
    """The note that our own prompt names. Clearing its session may have brought it up to date under a new id."""
    found = (notes.with_id(root, id) for root in (state.root, *state.other_roots))
    stored = next(filter(None, found), None)
    return next((own for own in _own(state) if stored and own.base == stored.file), stored)


def open_elsewhere(state: State) -> list[State]:
    return [other for other in sessions.unsaved(state.root) if other.id != state.id]


def named(route: Route, prompt: str) -> Stored | None:
    """The note that the prompt asks for. A name or title counts alone, or after a word such as "continue"."""
    words = phrases.plain(prompt) if route.offer else ""
    asks = words.startswith(TAKING) or "handoff" in words
    for stored in route.offer:
        names = [name for name in map(phrases.plain, (stored.name, stored.title)) if name]
        # A ticket such as RST-51 is no ordinary word, so any mention of it counts.
        ticket = any(map(str.isdigit, stored.name)) and f" {phrases.plain(stored.name)} " in f" {words} "
        in_request = asks and any(f" {name} " in f" {words} " for name in names)
        if stored.id in prompt[:2000] or ticket or words in names or in_request:
            return stored
    # "continue with the cart": the one note whose title has all that the prompt names
    is_ticket = len(prompt.split()) == 1 and words[:1].isalpha() and words[-1:].isdigit()
    topic = set(words.split()) - GLUE if is_ticket or words.startswith(GOING_ON) else set()
    fitting = [stored for stored in route.offer if topic and topic <= set(phrases.plain(stored.title).split())]
    return fitting[0] if len(fitting) == 1 else None


def count_offer(route: Route) -> None:
    """An offer is not repeated for ever. A lapsed note is still listed, and still goes to its own terminal."""
    for stored in route.offer:
        tally, count = projects.folder(stored.root, "offered", stored.id), _times_offered(stored.root, stored) + 1
        if count < MOST_OFFERS or stored.shelf == "delivered":
            files.write_atomic(tally, "." * count, durable=False)
        else:
            stored.move("lapsed")
            files.remove(tally)


def _own(state: State) -> list[Stored]:
    """What the session that this terminal cleared has left: its own notes, or the one that it only looked at."""
    before = sessions.find(state.before)
    found = map(state.note, before.saved[::-1] or [before.received]) if before else ()
    return [stored for stored in found if stored and stored.shelf in notes.UNTAKEN]


def _looked_at(state: State) -> list[Stored]:
    """Notes that open sessions received before this one began, and that no later note continues yet."""
    holders = (other for other in open_elsewhere(state) if 0 < other.received_at < state.started_at and not other.saved)
    found = {stored.file: stored for other in holders if (stored := other.note(other.received))}
    held = [stored for stored in found.values() if stored.shelf == "delivered"]
    return [stored for stored in held if _times_offered(state.root, stored) <= MOST_OFFERS]


def _times_offered(root: str, stored: Stored) -> int:
    return len(sessions.text_in(projects.folder(root, "offered", stored.id)))


def _waiting(root: str) -> list[Stored]:
    every, oldest = notes.on(root, "waiting", "standing"), time.time() - OFFERED_FOR
    newest = [stored for stored in every[:MOST_CANDIDATES] if stored.created >= oldest]
    for stored in every[len(newest) :][-20:]:  # a few at a time keep the folders, and so this hook, small
        stored.move("lapsed")
    return list(notes.loaded(newest))


def _is_fresh(stored: Stored) -> bool:
    return time.time() - stored.created < FRESH


def _is_due(stored: Stored) -> bool:
    return stored.kind in DELIBERATE and _is_fresh(stored) and stored.shelf != "standing"


def _writer_is_open(stored: Stored) -> bool:
    if stored.terminal:
        return terminals.is_open(stored.terminal)
    writer = sessions.find(stored.session) if stored.kind == "written" else None
    return bool(writer and writer.is_live)

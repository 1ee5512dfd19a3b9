"""What a session sees of a waiting note: a word at the start, an offer, or the note itself."""

import json

from handoff import clock
from handoff.hooks.routing import Route
from handoff.hosts.hook import Answer, Hook
from handoff.store import notes
from handoff.store.notes import Stored
from handoff.store.sessions import State

OFFER = 300


def deliver(stored: Stored, state: State, hook: Hook) -> Answer | None:
    """The text is made first and the claim comes last, so that a failure leaves the note waiting."""
    from handoff.hooks import parts
    from handoff.note.arriving import in_parts, joined

    taken = Answer(user=f"handoff: another session has just picked up {label(stored)}.")
    try:
        blocks = view(stored, "long" if hook.part else "short")
    except FileNotFoundError:
        return taken
    text, rest = in_parts(blocks) if hook.part == "1" else (joined(blocks), "")
    if rest:
        parts.leave(state.id, rest)
    if stored.shelf in notes.UNTAKEN and not stored.move("delivered"):
        parts.withdraw(state.id)
        return taken
    state.receive(stored)
    return Answer(model=text, user=f"handoff: picked up {label(stored)}. Wrong session? Run `handoff restore`.")


def view(stored: Stored, size: str = "long") -> dict[str, str]:
    """The note's blocks as they arrive now."""
    from handoff.note.arriving import with_news
    from handoff.verify.drift import since

    if stored.format == notes.FORMAT:
        views = json.loads(stored.line(1).removesuffix(","))
    else:
        from handoff.store import contents

        views = contents.views_of(stored, contents.read(stored))
    return with_news(views.get(size) or views["long"], stored.created, since(stored.watch or {}, stored.root))


def announce(route: Route) -> Answer | None:
    if route.note:
        return Answer(user=f"handoff: {label(route.note)} arrives with your first message.")
    return Answer(user=_offer_line(route)) if route.offer else None


def offer(route: Route) -> Answer:
    if route.ambiguous:
        listed = "; ".join(f'{stored.id} "{stored.title[:32]}"' for stored in route.offer[:3])
        model = f"Handoff notes wait: {listed}. If the user means one, run `handoff show ID` and go on from it."
    else:
        model = (
            f"A handoff note waits, not loaded: {label(route.offer[0], 48)}. If the user means that work, in any "
            f"words, run `handoff show {route.offer[0].id}` and go on from it. Else ignore this."
        )
    return Answer(model=model[:OFFER], user=_offer_line(route))


def label(stored: Stored, length: int | None = None) -> str:
    origin = f", from {stored.origin[:40]}" if stored.origin else ""
    return f'"{stored.title[:length] or "untitled"}" ({stored.id}, {clock.age(stored.created)}{origin})'


def _offer_line(route: Route) -> str:
    if route.ambiguous:
        return f"handoff: notes wait: {', '.join(map(label, route.offer[:3]))}. Say an id or a title to pick one up."
    more = f" `handoff list` shows {len(route.offer) - 1} more." if len(route.offer) > 1 else ""
    waits = "is open in another session" if route.offer[0].shelf == "delivered" else "is waiting"
    return f'handoff: {label(route.offer[0])} {waits}. Say "continue" to pick it up.{more}'

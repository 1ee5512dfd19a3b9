"""What a session sees of a waiting note: a word at the start, an offer, or the note itself."""

import time

from handoff import clock
from handoff.delivery.routing import Route
from handoff.hosts.hook import Answer
from handoff.note.news import with_news
from handoff.store.notes import Stored
from handoff.store.sessions import Record

OFFER = 300


def deliver(stored: Stored, record: Record) -> Answer | None:
    """The text is made first and the claim comes last, so that a failure leaves the note waiting."""
    text = as_delivered(stored)
    if stored.shelf != "replaced" and not stored.move("delivered"):
        return None
    record.received, record.received_at, record.offer = stored.file, time.time(), []
    record.disowned = [id for id in record.disowned if id != stored.id]
    try:
        record.save()
    except OSError:
        pass  # the claim is made, so the note must go out; the transcript records it too
    return Answer(model=text, user=f"handoff: picked up {label(stored)}. Wrong session? Run `handoff restore`.")


def as_delivered(stored: Stored) -> str:
    from handoff.checks.drift import since

    return with_news(stored.fitted or stored.text(), stored.created, since(stored.watch, stored.root))


def announce(route: Route) -> Answer | None:
    if route.note:
        return Answer(user=f"handoff: {label(route.note)} arrives with your first message.")
    return Answer(user=_offer_line(route)) if route.offer else None


def offer(route: Route) -> Answer:
    if route.ambiguous:
        listed = "; ".join(f'{stored.id} "{stored.title[:36]}"' for stored in route.offer[:3])
        model = f"Handoff notes wait, not loaded: {listed}. If the user wants earlier work, ask them to say its id."
    else:
        model = (
            f"A handoff note waits, not loaded: {label(route.offer[0])}. Ignore it unless the user means that work; "
            'then ask them to say "continue", which loads it.'
        )
    return Answer(model=model[:OFFER], user=_offer_line(route))


def label(stored: Stored) -> str:
    origin = f", from {stored.origin[:40]}" if stored.origin else ""
    return f'"{stored.title or "untitled"}" ({stored.id}, {clock.age(stored.created)}{origin})'


def _offer_line(route: Route) -> str:
    if route.ambiguous:
        return f"handoff: notes wait: {', '.join(map(label, route.offer[:3]))}. Say an id or a title to pick one up."
    more = f" `handoff list` shows {len(route.offer) - 1} more." if len(route.offer) > 1 else ""
    return f'handoff: {label(route.offer[0])} is waiting. Say "continue" to pick it up.{more}'

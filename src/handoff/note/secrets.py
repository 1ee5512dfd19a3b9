"""A secret that was named once in a session is masked wherever it recurs there, named or not."""

import re
from collections.abc import Set
from typing import Any

from msgspec.structs import astuple, replace

from handoff.note.redact import MASK, secrets_in
from handoff.session.events import Call, Session, Usage


def seen_in(session: Session, *more: str) -> frozenset[str]:
    """The secrets in the session or in `more` that are distinct enough to be masked without their name."""
    texts = [*more]
    for event in session.events:
        if isinstance(event, Call):
            texts.append(event.target)
        else:
            texts.append(getattr(event, "text", ""))
    return frozenset(value for text in texts for value in secrets_in(text) if _is_distinct(value))


def mask(text: str, secrets: Set[str]) -> str:
    for secret in sorted(filter(text.__contains__, secrets), key=lambda secret: (-len(secret), secret)):
        text = text.replace(secret, MASK)
    return text


def masked(session: Session, secrets: Set[str]) -> Session:
    """A copy with the secrets masked in every event. Output that is still on disk is masked when it is read."""
    if not secrets:
        return session

    def hidden(value: Any) -> Any:
        if isinstance(value, str):
            return mask(value, secrets)
        if isinstance(value, list | tuple):
            return type(value)(map(hidden, value))
        return (lambda: mask(value(), secrets)) if callable(value) else value

    events = [e if isinstance(e, Usage) else type(e)(*map(hidden, astuple(e))) for e in session.events]
    return replace(session, title=hidden(session.title), links=hidden(session.links), events=events)


def _is_distinct(value: str) -> bool:
    return len(value) >= 8 and bool(re.search(r"[\d!@#$%^&*+?~]", value))

"""A secret that was named once in a session is masked wherever it recurs there, named or not."""

import re
from collections.abc import Set
from functools import cache, partial
from typing import Any

from msgspec.structs import astuple, replace

from handoff.note.redact import MASK, spans
from handoff.note.shapes import MIXED, shape
from handoff.session.events import Call, Event, Run, Session

# The full search is slow, so it gets only lines with a digit or symbol in a word, and a part of a likely name.
_MIXED = r"(?a)[\d!@#$%^&*](?:(?<=[A-Za-z].)|(?<=[A-Za-z][_.-].)|[A-Za-z]|\d{7})"
_STEM = r"pass|pw|secret|token|key|auth|cred|log ?in|bearer|identif|@|-(?<= -)[puaw]|wo+r[td]|senha|clave"
_FOREIGN = r"[^\W -~]"  # any other letter may be part of a name
_COMMON = r"[\da-f]{40}|[a-z][a-z\d]*(?:[_-][a-z]+\d?)+"  # could be a commit or an identifier


def seen_in(session: Session, *more: str) -> frozenset[str]:
    """The secrets in the session or in `more` that are distinct enough to be masked without their name."""
    texts = dict.fromkeys([e.target if isinstance(e, Call) else getattr(e, "text", "") for e in session.events])
    showing = {text for text in texts if ".env" in text or "printenv" in text}
    shown = [e.output[:4000] for e in session.events if isinstance(e, Call) and e.target in showing] if showing else []
    lines = "\n".join([*more, *texts, *shown]).split("\n")
    mixed = filter(re.compile(_MIXED).search, dict.fromkeys(lines))
    text = "\n\n".join(t for t in mixed if re.search(_STEM, t.lower()) or (not t.isascii() and re.search(_FOREIGN, t)))
    values = {text[start:end] for start, end in spans(text) if end - start >= 8}
    return frozenset(v for v in values if (v.isdigit() or shape(v) >= MIXED) and not re.fullmatch(_COMMON, v))


def mask(text: str, secrets: Set[str]) -> str:
    for secret in sorted(filter(text.__contains__, secrets), key=lambda secret: (-len(secret), secret)):
        text = text.replace(secret, MASK)
    return text


def masked_data(value: Any, secrets: Set[str]) -> Any:
    if isinstance(value, str):
        return mask(value, secrets) if any(map(value.__contains__, secrets)) else value
    if isinstance(value, dict):
        return {masked_data(key, secrets): masked_data(inner, secrets) for key, inner in value.items()}
    return type(value)([masked_data(inner, secrets) for inner in value]) if type(value) in (list, tuple) else value


def masked(session: Session, secrets: Set[str]) -> Session:
    """A copy with the secrets masked in every event. A call's output is masked when it is read, as few ever are."""
    text = cache(partial(mask, secrets=secrets))

    def output(call: Call) -> str:
        return mask(call.output, secrets)

    def copy(event: Event) -> Event:
        if type(event) is Run:
            return replace(event, target=text(event.target), result=partial(output, event), folder=text(event.folder))
        if isinstance(event, Call):
            return replace(event, target=text(event.target), result=partial(output, event))
        return type(event)(event.at, *[part and masked_data(part, secrets) for part in astuple(event)[1:]])

    return replace(session, title=text(session.title), events=list(map(copy, session.events))) if secrets else session

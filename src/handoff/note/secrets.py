"""A secret that was named once in a session is masked wherever it recurs there, named or not."""

import re
from collections.abc import Set
from typing import Any

from msgspec.structs import astuple, replace

from handoff.note.redact import MASK, spans
from handoff.note.shapes import MIXED, shape
from handoff.session.events import Call, Session, Usage

# The full search is slow, so it gets only lines with a digit or symbol in a word, and a part of a likely name.
_MIXED = r"(?a)[\d!@#$%^&*](?:(?<=[A-Za-z].)|(?<=[A-Za-z][_.-].)|[A-Za-z]|\d{7})"
_STEM = r"pass|pw|secret|token|key|auth|cred|log ?in|bearer|identif|@| -[puaw]|wo+r[td]|senha|clave|(?=\w)[^ -~]"
_COMMON = r"[\da-f]{40}|[a-z][a-z\d]*(?:[_-][a-z]+\d?)+"  # could be a commit or an identifier


def seen_in(session: Session, *more: str) -> frozenset[str]:
    """The secrets in the session or in `more` that are distinct enough to be masked without their name."""
    texts = [*more, *(e.target if isinstance(e, Call) else getattr(e, "text", "") for e in session.events)]
    shown = (e.result for e in session.events if isinstance(e, Call) and (".env" in e.target or "printenv" in e.target))
    lines = dict.fromkeys("\n".join(texts + [each[:4000] for each in shown if isinstance(each, str)]).split("\n"))
    text = "\n\n".join(line for line in filter(re.compile(_MIXED).search, lines) if re.search(_STEM, line.lower()))
    values = {text[start:end] for start, end in spans(text) if end - start >= 8}
    return frozenset(v for v in values if (v.isdigit() or shape(v) >= MIXED) and not re.fullmatch(_COMMON, v))


def mask(text: str, secrets: Set[str]) -> str:
    for secret in sorted(filter(text.__contains__, secrets), key=lambda secret: (-len(secret), secret)):
        text = text.replace(secret, MASK)
    return text


def masked(session: Session, secrets: Set[str]) -> Session:
    """A copy with the secrets masked in every event. Output that is still on disk is masked when it is read."""

    def hidden(value: Any) -> Any:
        if isinstance(value, str):
            return mask(value, secrets) if any(map(value.__contains__, secrets)) else value
        if callable(value):
            return lambda: mask(value(), secrets)
        return type(value)(map(hidden, value)) if isinstance(value, (list, tuple)) else value

    events = (type(e)(*[v and hidden(v) for v in astuple(e)]) if type(e) is not Usage else e for e in session.events)
    return replace(session, title=hidden(session.title), events=list(events)) if secrets else session

"""What the user said, sentence by sentence: which are rules, which still matter, which were taken back."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from handoff import MARKER
from handoff.session.events import Channel, Event, Said

Kind = Literal["rule", "decision", "rejection", "other", "paste"]


class Sentence(Struct, gc=False):
    text: str  # word for word, on one line; for a paste, its most telling lines and a count of the rest
    kind: Kind = "other"
    worth: float = 0.5  # 0 to 1: how likely a successor needs it


class Utterance(Struct, gc=False):
    at: str
    channel: Channel
    sentences: list[Sentence]
    about: str = ""  # the question or call that it answers, where it cannot be understood alone
    place: int = 0  # its index among the session's events


def utterances(events: Iterable[Event]) -> list[Utterance]:
    """All that the user said, in order, without pasted notes."""
    return [
        Utterance(event.at, event.channel, sentences(split_note(event.text)[1], event.channel), event.about, place)
        for place, event in enumerate(events)
        if isinstance(event, Said)
    ]


def sentences(text: str, channel: Channel = "prompt") -> list[Sentence]:
    parts = [part.strip() for part in re.split(r"(?<=[.!?])\s+|\n", text)]
    return [Sentence(p, "rule" if re.match("(?i)never|always", p) else "other") for p in parts if p]


def reversed_by(texts: list[str]) -> dict[int, int]:
    """Among sentences in the order said: the index of each that was taken back, and of the one that did it."""
    return {}


def split_note(text: str) -> tuple[str, str]:
    """A handoff note pasted into a prompt, and the words around it."""
    start = ("\n" + text).find(f"\n{MARKER}") if MARKER in text else -1
    last = text.rfind("\n## ")
    if start < 0 or last < start:
        return "", text
    if (next_step := text.find("\n## Next", start)) > 0:
        last = next_step
    ending = re.compile(r"\n[ \t\r]*\n|\n```+\s*(?:\n|$)|</pasted>").search(text, text.find("\n", last + 1) + 2)
    end = ending.start() if ending else len(text)
    before = re.sub(r"(?:(?:<pasted>|```+\w*)\s{0,4}){1,2}$", "", text[max(0, start - 60) : start])
    after = re.sub(r"^(?:\s{0,4}(?:</pasted>|```+)){1,2}", "", text[end:])
    return text[start:end], (text[: max(0, start - 60)] + before + after).strip()

"""The user's words as a note keeps them, and the section that shows the best of them."""

from collections.abc import Collection, Iterable
from itertools import groupby

from msgspec.structs import replace

from handoff.note.text import safe, units
from handoff.session import replies, words
from handoff.session.events import Event
from handoff.session.words import Message as Message
from handoff.session.words import Sentence as Sentence

STORED = 100_000


def messages(events: list[Event]) -> list[Message]:
    return list(words.messages(events, safe).values())


def of_text(text: str, at: str, about: str = "") -> Message:
    return Message(at, words.sentences(safe(text)), replies.shorten(safe(about)))


def bounded(messages: list[Message]) -> list[Message]:
    """What is stored. Repeats stay, since a citation must have been said after the rule that it replaces."""
    chosen = _best(messages, _places(messages), STORED, 0)
    return [replace(messages[m], sentences=[messages[m].sentences[s] for s in kept]) for m, kept in chosen.items()]


def lines(messages: list[Message], room: int, quoted: Collection[str] = ()) -> tuple[list[str], int]:
    """The lines of Said earlier, and how many sentences were left out for room. A repeat stands where it came last."""
    latest = {(messages[m].sentences[s].text, messages[m].about): (m, s) for m, s in _places(messages)}
    wanted = [place for (text, _), place in latest.items() if text not in quoted]
    chosen = _best(messages, wanted, room, len("- “…” (answering: )"))
    shown = [f"- {quote(messages[m], places)}" for m, places in chosen.items()]
    return shown, len(wanted) - sum(map(len, chosen.values()))


def _places(messages: list[Message]) -> list[tuple[int, int]]:
    return [(m, s) for m, message in enumerate(messages) for s in range(len(message.sentences))]


def _best(messages: list[Message], places: list[tuple[int, int]], room: int, frame: int) -> dict[int, list[int]]:
    """For each message in order, its sentences that fit. Of two that are worth the same, the later wins."""
    chosen: dict[int, list[int]] = {}
    for m, s in sorted(places, key=lambda at: (messages[at[0]].sentences[at[1]].worth, at[0]), reverse=True):
        sentence = messages[m].sentences[s]
        cost = units(sentence.bullet + sentence.text)
        cost += bool(frame) * (len("” [pasted: … ] “") if sentence.pasted else len(" … "))
        cost += 0 if m in chosen else frame + units(messages[m].about)
        if cost <= room:
            room -= cost
            chosen.setdefault(m, []).append(s)
    return {m: sorted(chosen[m]) for m in sorted(chosen)}


def quote(message: Message, places: Iterable[int]) -> str:
    """Those sentences on one line, with … for each gap. Only what the user typed or chose stands in “ ”."""
    runs, last = [], -1
    for pasted, group in groupby(places, lambda place: message.sentences[place].pasted):
        texts = []
        for place in group:
            sentence = message.sentences[place]
            texts.append("… " * (place > last + 1) + sentence.bullet + sentence.text)
            last = place
        text = " ".join(texts)
        runs.append(f"[pasted: {unquoted(text)}]" if pasted else f"“{text}”")
    about = f" (answering: {unquoted(message.about)})" if message.about else ""
    return " ".join(runs) + " …" * (last < len(message.sentences) - 1) + about


def unquoted(text: str) -> str:
    """Anyone else's text, without the marks that stand for the user's words."""
    return text.replace("“", '"').replace("”", '"')

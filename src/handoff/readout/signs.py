"""What a long session loses. These tests compare words, not meaning, so they are shown but never nudge."""

import re
from statistics import median

from handoff.note.text import clip, share, terms
from handoff.readout.watch import REPEATING, has_phrase
from handoff.session import phrases
from handoff.session.events import Asked, Event, Reply, Said
from handoff.session.progress import closing_replies
from handoff.session.words import Utterance

RECENT = 200  # messages compared with one another, which keeps the time linear
PROPOSAL = (
    r"(?i)\b(?:we could|i could|let's|let me|i'll|i will|i suggest|i recommend|how about|shall i|should i|should we)\b"
)
CHECKING_IN = r"(?i)\b(?:me to|shall i|should i|ready to|(?:look|sound)s? (?:right|good))\b"  # asked afresh each time
NEGATION = r"(?i)\b(?:not|never|no|without|instead|rather|avoid\w*|remov\w+|drop\w*|delet\w+|revert\w*)\b|n['’]t\b"


def doubtful(events: list[Event], said: list[Utterance]) -> dict[str, str]:
    found = {
        "asked-again": _asked_again(events),
        "proposed-again": _proposed_again(events, said),
        "shorter-replies": _shorter_replies(events),
    }
    return {name: sign for name, sign in found.items() if sign}


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|(?<=[。！？\n])", text[-4000:].strip())


def _asked_again(events: list[Event]) -> str:
    answered: list[frozenset[str]] = []
    waiting: list[frozenset[str]] = []
    again = ""
    for event in events:
        if isinstance(event, Said):
            answered, waiting = (answered + waiting)[-RECENT:], []
        elif isinstance(event, Asked | Reply) and event.text.rstrip(" \n*")[-1:] in ("?", "？"):
            question = [part for part in _sentences(event.text) if part][-1]
            if len(words := terms(question)) >= 3 and not re.search(CHECKING_IN, question):
                again = question if any(_alike(words, old) for old in answered) else again
                waiting.append(words)
    return again and f"the agent asked what you had answered: “{clip(again, 100)}”"


def _proposed_again(events: list[Event], said: list[Utterance]) -> str:
    refusals = [
        (utterance.place, sentence.text, terms(sentence.text) - _REFUSING)
        for utterance in said[-RECENT:]
        for sentence in utterance.sentences
        if sentence.kind == "rejection"
        or (sentence.kind == "rule" and re.match(r"(?i)don't|do not|never", sentence.text))
    ]
    replies = [(place, event) for place, event in enumerate(events) if type(event) is Reply][-RECENT:]
    for place, reply in reversed(replies if refusals else []):
        for sentence in _sentences(reply.text):
            if re.search(PROPOSAL, sentence) and not re.search(NEGATION, sentence):
                words = terms(sentence)
                for when, text, refused in refusals:
                    if when < place and share(refused, words) >= 0.6:
                        return f"the agent proposed “{clip(sentence, 80)}” after your “{clip(text, 80)}”"
    return ""


_REFUSING = terms("use using out ruled dead end off table option rejected against decided abandon scrap go going won")


def _shorter_replies(events: list[Event]) -> str:
    starts = [place for place, event in enumerate(events) if type(event) is Said]
    turns = (closing_replies(events[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=False))
    lengths = [len(replies[-1].text) for replies in turns if replies]
    if len(lengths) < 10:
        return ""
    before, now = median(lengths[:-5]), median(lengths[-5:])
    return f"replies have shrunk from about {before:,.0f} to {now:,.0f} characters" if now * 3 < before else ""


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) >= 0.7 * max(len(one), len(other), 1)


def repeats(said: list[Utterance], note: str, received: int) -> tuple[int, int]:
    """How many messages say again what was said before, and how many of them what the received note holds.

    Orders such as "run the tests" are given again as a matter of course, so only rules, decisions and rejections
    count, and whatever the user marks with words such as "I told you".
    """
    noted = [terms(line) for line in note.split("\n")[:2000] if line.lstrip()[:1] in "-*"]
    earlier: list[tuple[frozenset[str], bool]] = []
    total = in_note = 0
    for utterance in said:
        own = [(terms(s.text), s.kind != "other") for s in utterance.sentences[:50] if s.kind != "paste"]
        own = [(words, lasting) for words, lasting in own if len(words) >= 2]
        known = utterance.place > received and any(
            (lasting or len(words) >= 5) and share(words, line) >= 0.8 for words, lasting in own for line in noted
        )
        again = any((a or b) and _alike(words, old) for words, a in own for old, b in earlier)
        total += known or again or has_phrase(phrases.plain(utterance.sentences[0].text), REPEATING)
        in_note += known
        earlier = (earlier + own)[-RECENT:]
    return total, in_note


def dropped(said: list[str], summary: str) -> list[str]:
    """The sentences of which no line of a compaction's summary holds most words."""
    whole, lines = terms(summary), [terms(line) for line in summary.split("\n")]

    def kept(words: frozenset[str]) -> bool:
        return share(words, whole) >= 0.6 and any(share(words, line) >= 0.6 for line in lines)

    return [text for text in said if not kept(terms(text))]

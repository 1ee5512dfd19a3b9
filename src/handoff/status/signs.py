"""What a long session loses. These are rough measures, so they are shown but never nudge."""

from statistics import median

from handoff.note.text import share, terms
from handoff.session import turns
from handoff.session.events import Event


def shorter_replies(events: list[Event]) -> str:
    lengths = [len(replies[-1].text) for replies in map(turns.closing_replies, turns.split(events)) if replies]
    if len(lengths) < 10:
        return ""
    before, now = median(lengths[:-5]), median(lengths[-5:])
    return f"replies have shrunk from about {before:,.0f} to {now:,.0f} characters" if now * 3 < before else ""


def dropped(said: list[str], summary: str) -> list[str]:
    """The sentences of which no line of a compaction's summary holds most words."""
    whole, lines = terms(summary), [terms(line) for line in summary.split("\n")]

    def kept(words: frozenset[str]) -> bool:
        return share(words, whole) >= 0.6 and any(share(words, line) >= 0.6 for line in lines)

    return [text for text in said if not kept(terms(text))]

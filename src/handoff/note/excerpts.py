"""Choosing what the Turns section shows. Everything is an excerpt, word for word; ranking only decides what fits."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from heapq import heapify, heappop, heappush
from itertools import groupby
from math import log

from msgspec import Struct

from handoff.note.said import Message, quote
from handoff.note.text import units
from handoff.session import prose
from handoff.session.turns import Ending, Kind

USER_SHARE = 0.55
# How each kind of text is introduced, and its weight beside a closing reply.
KINDS: dict[Kind, tuple[str, float]] = {
    "answer": ("Agent", 1),
    "remark": ("Agent", 0.7),
    "approved": ("Plan, approved", 0.8),
    "proposed": ("Plan, not approved", 0.8),
    "rejected": ("Plan, refused", 0.5),
    "report": ("Subagent", 0.55),
    "summary": ("Host's summary", 0.8),
    "commit": ("Committed", 0.9),
    "retry": ("Ran", 0.8),
    "calls": ("Last calls", 2),
}
MARKS = {"answered": "", "interrupted": " (interrupted)", "error": " (cut off)", "unfinished": " (not finished)"}


class Part(Struct, omit_defaults=True, gc=False):
    kind: Kind
    text: str  # plain lines, as `prose.without_markup` gives them
    after: int = 1  # how many of the turn's messages came before it


class Turn(Struct, omit_defaults=True):
    number: int
    at: str
    session: str
    host: str
    source: str
    said: list[Message] = []  # the request, then what the user added while the agent worked
    parts: list[Part] = []
    calls: int = 0
    ending: Ending = "answered"
    error: str = ""
    question: str = ""  # what the agent was left asking
    images: list[str] = []
    skills: list[str] = []


class Piece(Struct, gc=False):
    """A sentence that may be shown."""

    place: tuple[int, int, int, int]  # its turn, the messages before it, its part (-1 for the user's), its own index
    text: str
    weight: float
    terms: frozenset[str] = frozenset()
    needs: "Piece | None" = None  # the sentence or heading without which it would mislead
    shown: bool = False


def lines(turns: list[Turn], room: int, quoted: Collection[str]) -> tuple[list[str], int]:
    typed, others = _pieces(turns, quoted)
    typed.sort(key=lambda piece: (piece.weight, piece.place[0]), reverse=True)
    order: list[Piece] = []
    left = room - _take(iter(typed), int(room * USER_SHARE), order)
    left -= _take(_most_telling(others), left, order)
    _take(iter(typed), left, order)
    # Costs were estimates, so the last chosen go until the lines really fit.
    count = bisect_right(range(1, len(order) + 1), room, key=lambda n: _size(_render(turns, order[:n])))
    cut = {piece.place[0] for piece in (*typed, *others) if not piece.shown} | {p.place[0] for p in order[count:]}
    return _render(turns, order[:count]), len(cut)


def _size(lines: list[str]) -> int:
    return sum(units(line) + 1 for line in lines)


def _take(pieces: Iterator[Piece], room: int, order: list[Piece]) -> int:
    """Add pieces, each after those that it needs, until the room is used. Returns the room that they took."""
    used, opened = 0, {piece.place[:3] for piece in order}
    for piece in pieces:
        chain = _unshown(piece)
        cost = sum(len(link.text) + 1 for link in chain) + 9 * len({link.place[:3] for link in chain} - opened)
        if used + cost <= room:
            used += cost
            for link in reversed(chain):
                link.shown = True
                order.append(link)
                opened.add(link.place[:3])
        elif room - used < 80:
            break
    return used


def _unshown(piece: Piece | None) -> list[Piece]:
    chain = []
    while piece and not piece.shown:
        chain.append(piece)
        piece = piece.needs
    return chain


def _pieces(turns: list[Turn], quoted: Collection[str]) -> tuple[list[Piece], list[Piece]]:
    """What the user typed, and everything else."""
    typed: list[Piece] = []
    others: list[Piece] = []
    for t, turn in enumerate(turns):
        age = len(turns) - 1 - t
        recency = 1 + 0.8 * 0.6**age
        own = []
        for m, message in enumerate(turn.said):
            for s, sentence in enumerate(message.sentences):
                if sentence.pasted:
                    others.append(Piece((t, m + 1, -1, s), sentence.text, 0.6 * recency, _terms(sentence.text)))
                elif sentence.text not in quoted:
                    own.append(Piece((t, m + 1, -1, s), sentence.text, sentence.worth + 0.5**age))
        typed += own
        for p, part in enumerate(turn.parts):
            found: list[Piece] = []
            for s, (text, form, needs) in enumerate(_sentences(part.text, part.kind == "remark")):
                needed = found[needs] if needs >= 0 else own[0] if own else None
                weight = form * KINDS[part.kind][1] * recency
                found.append(Piece((t, part.after, p, s), text, weight, _terms(text), needed))
            others += found
    return typed, others


@lru_cache(maxsize=4096)
def _sentences(text: str, remark: bool) -> list[tuple[str, float, int]]:
    """Each sentence with its weight by form, and the index of the one that it needs, or -1."""
    found: list[tuple[str, float, int]] = []
    heading = -1
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if line.startswith("# "):
            heading = len(found)
            found.append((line[2:].rstrip(":") + ":", 0.3, -1))
            continue
        weight = 1.3 if at in (0, len(lines) - 1) else 0.7 if line[:1] in "|`" else 1
        for n, sentence in enumerate(prose.sentences(line)):
            found.append((sentence, weight, len(found) - 1 if n else heading))
    if remark and found:
        found[-1] = (found[-1][0], 0.4, found[-1][2])
    return found


@lru_cache(maxsize=20_000)
def _terms(text: str) -> frozenset[str]:
    return frozenset(word[:6] for word in re.findall(r"[\u2e80-\ud7ff]{1,2}|[^\W_\u2e80-\ud7ff]{2,}", text.lower()))


def _most_telling(pieces: list[Piece]) -> Iterator[Piece]:
    """The pieces by how much each adds for its length. A word counts for less each time that it has been shown."""
    counts = Counter(term for piece in pieces for term in piece.terms)
    value = {term: log(1 + len(pieces) / count) * min(1, 0.4 + 0.2 * count) for term, count in counts.items()}

    def gain(piece: Piece) -> float:
        chain = _unshown(piece)
        told = sum(link.weight * sum(map(value.__getitem__, link.terms)) for link in chain)
        return told / (30 + sum(len(link.text) for link in chain))

    heap = [(-gain(piece), -at) for at, piece in enumerate(pieces)]
    heapify(heap)
    seen: set[str] = set()
    while heap:
        before, at = heappop(heap)
        if (piece := pieces[-at]).shown or piece.text in seen:
            continue
        if (now := gain(piece)) < -0.95 * before:
            heappush(heap, (-now, at))
            continue
        chain = _unshown(piece)
        yield piece
        seen.add(piece.text)
        for term in (term for link in chain if link.shown for term in link.terms):
            value[term] *= 0.7


def _render(turns: list[Turn], pieces: list[Piece]) -> list[str]:
    lines, day = [], ""
    for t, of_turn in groupby(sorted(pieces, key=lambda piece: piece.place), lambda piece: piece.place[0]):
        turn, texts, label = turns[t], [], ""
        for (after, p), group in groupby(of_turn, lambda piece: piece.place[1:3]):
            shown = {piece.place[3]: piece.text for piece in group}
            if p < 0:
                texts.append(quote(turn.said[after - 1], shown))
                label = ""
                continue
            text = " ".join("… " * (s > 0 and s - 1 not in shown) + text for s, text in shown.items())
            before, label = label, KINDS[turn.parts[p].kind][0]
            texts.append(f"{texts.pop()} {text}" if label == before == "Agent" else f"{label}: {text}")
        dated, day = f", {turn.at[:10]}" * (turn.at[:10] > day), max(day, turn.at[:10])
        lines += [f"- {turn.number}{dated}{MARKS[turn.ending]}: {texts[0]}", *(f"  {text}" for text in texts[1:])]
    return lines

"""Choosing what the Turns section shows. Everything is an excerpt, word for word; ranking only decides what fits."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from heapq import heapify, heappop, heappush
from itertools import filterfalse, groupby

from msgspec import Struct

from handoff.note.said import Message, quote
from handoff.note.text import units
from handoff.session import outline
from handoff.session.cues import unspaced
from handoff.session.turns import Ending, Kind

AGENT_ROOM, AGENT_SHARE = 5500, 0.6  # the user's words come first, but leave the lesser of these to the rest
LEAST_WEIGHT = 0.2  # below this a sentence is not shown even where there is room
LONG_MESSAGE, LEAST_WORTH = 400, 0.15  # a long message is often a pasted document, so its dull sentences must compete
# How each kind of text is introduced, and its weight beside a closing reply.
KINDS: dict[Kind, tuple[str, float]] = {
    "answer": ("Agent", 1),
    "remark": ("Agent", 0.65),
    "approved": ("Approved plan", 0.75),
    "proposed": ("Proposed plan", 0.75),
    "rejected": ("Refused plan", 0.4),
    "report": ("Subagent's report", 0.45),
    "summary": ("Host's summary", 0.9),
    "commit": ("Committed", 0.8),
    "calls": ("Last calls", 3),
}
_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
MARKS = {"answered": "", "interrupted": " (interrupted)", "error": " (cut off)", "unfinished": " (not finished)"}


class Part(Struct, omit_defaults=True, gc=False):
    kind: Kind
    text: str  # plain lines, as `outline.plain` gives them
    after: int = 1  # how many of the turn's messages came before it
    about: str = ""  # a plan's file, or a subagent's task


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
    needs: "Piece | None" = None  # the sentence, heading or request without which it would mislead
    shown: bool = False


def lines(turns: list[Turn], room: int, quoted: Collection[str] = ()) -> tuple[list[str], int]:
    """The lines of the section within `room` UTF-16 units, and how many turns were left out or shortened."""
    typed, others = _pieces(turns, quoted)
    typed.sort(key=lambda piece: (piece.weight, piece.place[0]), reverse=True)
    order: list[Piece] = []
    left = room - _take(typed, room - min(AGENT_ROOM, int(room * AGENT_SHARE)), order)
    ample = sum(len(piece.text) + 15 for piece in others) < left  # then nothing need be ranked
    left -= _take(others if ample else _most_telling(others), left, order)
    _take(typed, left, order)

    def size(count: int) -> int:
        return sum(units(line) + 1 for line in _render(turns, order[:count]))

    # Costs were estimates, so the last chosen go until the lines really fit.
    count = len(order) if size(len(order)) <= room else bisect_right(range(1, len(order)), room, key=size)
    missing = [piece for piece in (*typed, *others) if not piece.shown] + order[count:]
    return _render(turns, order[:count]), len({piece.place[0] for piece in missing})


def _take(pieces: Iterable[Piece], room: int, order: list[Piece]) -> int:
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
        elif room - used < 100:
            break
    return used


def _unshown(piece: Piece | None) -> list[Piece]:
    chain = []
    while piece and not piece.shown:
        chain.append(piece)
        piece = piece.needs
    return chain


def _pieces(turns: list[Turn], quoted: Collection[str]) -> tuple[list[Piece], list[Piece]]:
    """The user's words that come first, and all that competes for the rest. A repeat counts where it came last."""
    typed: dict[tuple[str, str], Piece] = {}
    others: dict[str, Piece] = {}
    for t, turn in enumerate(turns):
        age, request = len(turns) - 1 - t, None
        weight = (1 + 1.2 * 0.75**age + 0.5 * t / len(turns)) * (1.3 if turn.calls > 3 else 1)
        for m, message in enumerate(turn.said):
            long = sum(len(s.text) for s in message.sentences if not s.pasted) > LONG_MESSAGE * (1 if age else 4)
            for s, sentence in enumerate(message.sentences):
                if sentence.text in quoted:
                    continue
                text = f"{sentence.text} (answering: {message.about})" if message.about and not s else sentence.text
                piece = Piece((t, m + 1, -1, s), text, sentence.worth + 0.5**age)
                if sentence.worth < LEAST_WORTH * (2 if sentence.pasted else long and s > 0):
                    piece.weight, others[text] = 0.4 * weight, piece
                else:
                    typed[text, "" if len(text) > 30 else turn.at] = piece
                request = request or piece
        # What the user's next words quote as their question need not be shown twice.
        answered = turns[t + 1].said[0].about if age and turns[t + 1].said else ""
        for p, part in enumerate(turn.parts):
            scale = weight * KINDS[part.kind][1] * (part.kind != "calls" or age < 2)
            scale *= 2 if part.kind == "remark" and turn.ending != "answered" and age < 2 else 1
            scale *= 0.7 + 0.5 * (p + 1) / len(turn.parts) if part.kind == "remark" else 1  # guesses come first
            found: list[Piece] = []
            for s, (text, form, needs) in enumerate(outline.weighed(part.text, part.kind == "remark")):
                found.append(Piece((t, part.after, p, s), text, form * scale, found[needs] if needs >= 0 else request))
                if form * scale >= LEAST_WEIGHT and not (answered and text[:40] in answered):
                    others[text] = found[-1]
    return list(typed.values()), list(others.values())


@lru_cache(maxsize=20_000)
def _terms(text: str) -> frozenset[str]:
    """Words by their first letters, and pairs of characters in scripts without spaces."""
    words = text.lower().encode().translate(_SPACES).decode().split()
    wide = filter(unspaced, filterfalse(str.isascii, words))
    pairs = [word[at : at + 2] for word in wide for at in range(0, len(word), 2)]
    return frozenset([word[:6] for word in words if len(word) > 1] + pairs)


def _most_telling(pieces: list[Piece]) -> Iterator[Piece]:
    """The pieces by how much each adds for its length. A word, or a turn, counts for less the more it was shown."""
    value: dict[str, float] = defaultdict(lambda: 1)
    used: Counter[int] = Counter()

    def gain(piece: Piece) -> float:
        told = piece.weight * sum(map(value.__getitem__, _terms(piece.text)))
        cost = 15 + len(piece.text) + 0.7 * sum(len(link.text) for link in _unshown(piece.needs))
        return float(told / cost / (1 + used[piece.place[0]] / 500) ** 0.25)

    heap = [(-gain(piece), -at) for at, piece in enumerate(pieces)]
    heapify(heap)
    while heap:
        before, at = heappop(heap)
        if (piece := pieces[-at]).shown:
            continue
        if (now := gain(piece)) < -0.9 * before:
            heappush(heap, (-now, at))
            continue
        chain = _unshown(piece)
        yield piece
        for link in filter(lambda link: link.shown, chain):
            used[link.place[0]] += len(link.text)
            for term in _terms(link.text):
                value[term] *= 0.72


def _render(turns: list[Turn], pieces: list[Piece]) -> list[str]:
    lines, day = [], ""
    for t, of_turn in groupby(sorted(pieces, key=lambda piece: piece.place), lambda piece: piece.place[0]):
        turn, texts, before = turns[t], [], ""
        for (after, p), group in groupby(of_turn, lambda piece: piece.place[1:3]):
            shown, label = {piece.place[3]: piece.text for piece in group}, ""
            if p < 0:
                texts.append(quote(turn.said[after - 1], shown))
            else:
                part = turn.parts[p]
                label = KINDS[part.kind][0] + f" ({part.about})" * bool(part.about)
                text = " ".join("… " * (s > min(shown) and s - 1 not in shown) + text for s, text in shown.items())
                texts.append(f"{texts.pop()} … {text}" if label == before else f"{label}: {text}")
            before = label
        dated, day = f", {turn.at[:10]}" * (turn.at[:10] > day), max(day, turn.at[:10])
        marks = " (with an image)" * bool(turn.images) + MARKS[turn.ending]
        lines += [f"- {turn.number}{dated}{marks}: {texts[0]}", *(f"  {text}" for text in texts[1:])]
    return lines

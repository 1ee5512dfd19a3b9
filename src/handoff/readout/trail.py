"""A note's traces in a transcript: where it came in, what the user had to repeat, and what writing it cost."""

import os
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from handoff import MARKER
from handoff.note.text import clip, fold
from handoff.session import phrases
from handoff.session.events import Compacted, Edit, Event, Read, Received, Run, Said
from handoff.session.words import Message, split_note
from handoff.status.tokens import by_response
from handoff.status.watch import REPEATING, has_phrase

Route = Literal["hook", "paste", "read"]
PRINTS = r"(?i)\b(?:cat|head|sed|less|bat|type|get-content|handoff show)\b"
TELLING = 60  # letters; fewer turn up in any text by chance
LEAST_REPEATED = 12  # letters; "yes" and "go on" are said again as a matter of course
MAX_READ = 400_000  # characters; a longer output is no note


class Receipt(Struct):
    route: Route
    at: str
    this_note: bool

    def __str__(self) -> str:
        return f"{'this' if self.this_note else 'another'} note, by {self.route}" + (self.at and f", at {self.at}")


def arrival(events: list[Event], note: str) -> tuple[Receipt | None, int, str]:
    """How, where and as what text this note first came, or else any other. Notes are told by content, never by name."""
    rows = note.split("\n")
    lines = [fold(row) for row in rows if row[:2] in ("- ", "* ")]  # openings and headings are all alike
    if sum(map(len, lines)) < TELLING:
        lines = [fold(row) for row in rows]
    other, size = None, sum(map(len, lines))
    for place, route, text in _incoming(events):
        folded = fold(text) if len(text) > size / 2 else ""  # most texts are too short to hold the note
        if folded and sum(len(line) for line in lines if line in folded) > 0.8 * size:
            return Receipt(route, clip(events[place].at, 40), True), place, text
        if other is None and MARKER in text and split_note(text)[0]:
            other = Receipt(route, clip(events[place].at, 40), False), place, text
    return other or (None, 0, "")


def _incoming(events: list[Event]) -> Iterator[tuple[int, Route, str]]:
    written: set[str] = set()
    seen: set[tuple[str, int]] = set()
    compacted = False
    for place, event in enumerate(events):
        compacted = compacted or type(event) is Compacted
        if type(event) is Received and not compacted:  # after a compaction, hooks put back the session's own words
            yield place, "hook", event.text
        elif type(event) is Said:
            yield place, "paste", event.text
        elif type(event) is Edit and event.state == "done":
            written.add(os.path.basename(event.target))
        elif isinstance(event, Read | Run) and event.state == "done" and event.size < MAX_READ and not event.agent:
            names = {os.path.basename(word.strip("\"'")) for word in (event.target, *event.target.split())}
            reads = type(event) is Read or re.search(PRINTS, event.target.partition("|")[0])
            if reads and not names & written and (event.target, event.size) not in seen:
                seen.add((event.target, event.size))
                yield place, "read", re.sub(r"(?m)^ {0,8}\d{1,6}(?:\t|→|[:|] )", "", event.output)


def repeats(said: dict[int, Message], note: str, received: int) -> tuple[int, int]:
    """How many messages say a sentence again or say "I told you", and how many have one that the received note has."""
    noted, earlier = fold(note), set[str]()
    total = in_note = 0
    for place, message in said.items():
        typed = [sentence.text for sentence in message.sentences if not sentence.pasted]
        own = {words for words in map(fold, typed) if len(words) >= LEAST_REPEATED}
        known = place > received and any(words in noted for words in own)
        total += known or bool(own & earlier) or any(has_phrase(phrases.plain(text), REPEATING) for text in typed[:1])
        in_note += known
        earlier |= own
    return total, in_note


def writing_tokens(events: list[Event], name: str) -> int | None:
    """Output tokens of the responses that wrote the file of this name, or else of the last turn asked for a note.

    In a turn that was asked for a note, every response counts.
    """
    asked: list[set[int]] = []  # the identity of each event in each turn that was asked for a note
    turn: set[int] = set()
    for event in events:
        if type(event) is Said and event.channel in ("prompt", "command"):
            turn = set()
            asked += [turn] if phrases.asks_to_save(event.text) else []
        turn.add(id(event))
    writes = {id(e) for e in events if isinstance(e, Edit | Run) and e.state != "denied" and _writes(e, name)}
    chosen = writes.union(*(turn for turn in asked if turn & writes)) if writes else asked[-1] if asked else set()
    outputs = [usage.output for usage, acts in by_response(events) if not chosen.isdisjoint(map(id, (usage, *acts)))]
    return sum(outputs) if outputs else None


def _writes(call: Edit | Run, name: str) -> bool:
    if type(call) is Edit:
        return call.target.replace("\\", "/").rpartition("/")[2] == name
    redirect = rf"(?:>|\btee )\s*[\"']?(?:[^\n>|;]{{0,300}}/)?{re.escape(name)}(?![\w.])"
    return name in call.target and bool(re.search(redirect, call.target[:5000]))

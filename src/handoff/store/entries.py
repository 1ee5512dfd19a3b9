"""The texts of a session or a note that `recall` searches and shows. A search that meets nothing new needs none."""

import os
import re
from collections.abc import Iterator

from handoff import clock
from handoff.hosts.transcripts import file_of
from handoff.note import render, secrets
from handoff.note.text import safe
from handoff.note.turns import Turn
from handoff.session.events import Asked, Call, Edit, Event, Plan, Read, Reply, Report, Said, Session
from handoff.session.words import split_note
from handoff.store import contents
from handoff.store.notes import Stored

Entry = tuple[str, str, str]  # time, speaker and text, not yet redacted

LONGEST = {"user": 50_000, "command": 2_000, "error": 8_000, "output": 8_000}  # characters; 20,000 for the others
OUTPUT = 4_000_000  # characters of a session's newest successful output that are searched
OWN_COMMAND = r"\bhandoff (?:recall|show|brief|export|rules|list)\b"  # it would find itself, and dropped notes


def of_events(events: list[Event], *, whole: bool = False) -> list[Entry]:
    """A pasted note is left to the store, so that dropping it takes effect. Files are left to the work tree."""
    found: list[Entry] = []
    room = OUTPUT
    for event in reversed(events):
        if type(event) is Said:
            text = split_note(event.text)[1]
            found.append((event.at, "user", f"{text} (re: {event.about})" if event.about else text))
        elif isinstance(event, Reply | Plan | Asked):
            found.append((event.at, "agent", split_note(event.text)[1]))
        elif isinstance(event, Report):
            found.append((event.at, "report", f"{event.task}: {event.text}"))
        elif isinstance(event, Call) and not re.search(OWN_COMMAND, event.target):
            if event.state in ("failed", "cut"):
                found.append((event.at, "error", event.output))
            elif (whole or room > 0) and not isinstance(event, Read | Edit):
                found.append((event.at, "output", event.output))
                room -= min(len(found[-1][2]), LONGEST["output"])
            if event.target and (whole or not isinstance(event, Read | Edit)):
                found.append((event.at, "command", f"{event.tool}: {event.target}"))
    return [entry for entry in reversed(found) if entry[2].strip()]


def masked(entries: list[Entry], session: Session) -> list[Entry]:
    """Without the secrets that the session names anywhere, as in a small file that it read."""
    calls = (event for event in session.events if isinstance(event, Call) and isinstance(event.result, str))
    small = {call.output for call in calls if call.size < 4000}
    seen = secrets.seen_in(session, *small | {text for _, who, text in entries if who in ("output", "error")})
    return [(at, who, secrets.mask(text, seen)) for at, who, text in entries] if seen else entries


def of_turn(turn: Turn) -> Iterator[Entry]:
    """What a note has stored of it."""
    yield from ((said.at, "user", " ".join(sentence.text for sentence in said.sentences)) for said in turn.said)
    yield from ((turn.at, "report" if part.kind == "report" else "agent", part.text) for part in turn.parts)


def of_note(stored: Stored) -> Iterator[Entry]:
    """Its talk too, once the host has deleted the transcript."""
    note, at = contents.read(stored), clock.stamp(stored.created)
    yield at, "note", note.title
    for section, item in note.items():
        if section not in ("Working with", "Readout"):
            yield at, "note", f"{section}: {render.words(section, item)}"
    if not os.path.exists(file_of(stored.transcript)):
        yield from of_turn(Turn(0, at, "", "", "", note.said))
        yield from (entry for turn in note.recent.turns for entry in of_turn(turn) if entry[1] != "user")


def cleaned(speaker: str, text: str, longest: int = 0) -> str:
    """Redacted, then cut in the middle: an error tells most at its ends."""
    half = (longest or LONGEST.get(speaker, 20_000)) // 2
    text = safe(text).strip()
    return text if len(text) <= 2 * half else f"{text[:half]} […] {text[-half:]}"

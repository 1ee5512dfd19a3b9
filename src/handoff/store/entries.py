"""What the index holds of a session or a note. Only a search that meets something new imports this."""

from collections.abc import Iterator

from handoff import clock
from handoff.note import render
from handoff.note.text import safe
from handoff.session import outcomes, shell
from handoff.session.events import Asked, Call, Plan, Reply, Run, Said, Session
from handoff.session.steps import step_of
from handoff.session.words import split_note
from handoff.store import contents
from handoff.store.notes import Stored

LONGEST = {"user": 50_000, "agent": 20_000, "note": 20_000, "command": 2_000, "error": 3_000}  # characters


def of_session(session: Session) -> Iterator[tuple[str, str, str]]:
    """Time, speaker and raw text. A pasted note is left to the store, so that dropping it takes effect."""
    for event in session.events:
        if type(event) is Said:
            yield event.at, "user", split_note(event.text)[1] + (f" (re: {event.about})" if event.about else "")
        elif isinstance(event, Reply | Plan | Asked):
            yield event.at, "agent", split_note(event.text)[1]
        elif isinstance(event, Call) and "handoff recall" not in event.target:  # a search would find itself
            if type(event) is Run:
                yield event.at, "command", event.target
            if event.state in ("failed", "cut") or (type(event) is Run and _fails_behind_pipe(event)):
                yield event.at, "error", event.output


def _fails_behind_pipe(run: Run) -> bool:
    return "|" in run.target and any(map(step_of, shell.parse(run.target))) and outcomes.tests_failed(run.output)


def of_note(stored: Stored) -> Iterator[tuple[str, str, str]]:
    note, at = contents.read(stored), clock.stamp(stored.created)
    yield at, "note", note.title
    for section, item in note.items():
        if section not in ("Working with", "Readout"):
            yield at, "note", f"{section}: {render.words(section, item)}"


def cleaned(speaker: str, text: str) -> str:
    """Redacted, then cut in the middle: an error tells most at its ends."""
    half = LONGEST[speaker] // 2
    text = safe(text).encode(errors="replace").decode().strip()
    return text if len(text) <= 2 * half else f"{text[:half]} … {text[-half:]}"

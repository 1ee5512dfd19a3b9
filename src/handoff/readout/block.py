"""The readout: figures about a session and its note, as a block that its own last line computes again."""

import hashlib
import os
import re
import shlex

import msgspec
from msgspec import Struct

from handoff import __version__
from handoff.errors import HandoffError
from handoff.hosts.transcripts import file_of
from handoff.note.text import clip, counted, safe
from handoff.readout import lessons, snapshot, trail
from handoff.session.words import messages
from handoff.status import tokens

HEADING, COMMAND = "## Readout", "handoff readout"
KEYS = ("Snapshot", "Lessons", "Lesson", "Received", "Repeated", "Writing", "Size", "Recompute")
BLOCK = re.compile(rf"(?m)^(?:#{{1,6}} Readout[ \t]*\n+)?(?P<lines>- Snapshot: .*\n(?:- (?:{'|'.join(KEYS)})\b.*\n)*)")
NONE = "none"


class Request(Struct):
    """All that a readout depends on besides the files' content: the options of its recompute line."""

    transcript: str
    note: str
    lines: int | None = None
    lessons: str | None = None
    earlier: list[str] = []  # each PATH@LINES, relative to the transcript's folder; if empty, they are looked for


class Rate(Struct):
    session: str
    violations: int
    opportunities: int

    def __str__(self) -> str:
        return f"{self.violations}/{self.opportunities}" if self.opportunities else "untested"


class Readout(Struct, kw_only=True):
    lines: int
    unit: str
    sha256: str
    last_timestamp: str
    tool_hash: str
    lessons_hash: str
    lessons: dict[str, list[Rate]]  # this session, then the earlier ones, newest first
    received: trail.Receipt | None
    messages: int
    repeated: int
    repeated_from_note: int
    writing_tokens: int | None
    note_words: int
    note_characters: int
    note_tokens_estimate: int
    recompute: str


def compute(request: Request, note: str) -> Readout:
    taken, table = snapshot.take(request.transcript, request.lines), lessons.load(request.lessons)
    session, folder = taken.session, os.path.dirname(request.transcript)
    before = _earlier(request, taken) if table else []
    pins = [f"{s.session.source.removeprefix(folder + os.sep)}@{s.length}" for s in before] or ([NONE] if table else [])
    body, said = _without_block(note), messages(session.events, safe)
    receipt, place, received = trail.arrival(session.events, body)
    repeated, from_note = trail.repeats(said, received, place)
    words = ["--transcript", request.transcript, "--note", request.note, "--lines", str(taken.length)]
    words += ["--lessons", request.lessons] if request.lessons else []
    words += [word for pin in pins for word in ("--earlier", pin)]
    return Readout(
        lines=taken.length,
        unit=taken.unit,
        sha256=taken.sha256,
        last_timestamp=clip(session.last_at, 40),
        tool_hash=_hash(__version__.encode()),
        lessons_hash=_hash(msgspec.json.encode(table)),
        lessons={
            name: [Rate(clip(s.session.id, 80), *lessons.count(name, lesson, s.session)) for s in (taken, *before)]
            for name, lesson in table.items()
        },
        received=receipt,
        messages=len(said),
        repeated=repeated,
        repeated_from_note=from_note,
        writing_tokens=trail.writing_tokens(session.events, os.path.basename(request.note)),
        note_words=len(body.split()),
        note_characters=len(body),
        note_tokens_estimate=tokens.estimate(body),
        recompute=" ".join([COMMAND, *map(_quoted, words)]),
    )


def _earlier(request: Request, taken: snapshot.Snapshot) -> list[snapshot.Snapshot]:
    if not request.earlier:
        return [snapshot.take(source) for source in snapshot.earlier(taken.session)]
    return [snapshot.take(path, length) for path, length in _pins(request)]


def _pins(request: Request) -> list[tuple[str, int]]:
    pins = [pin.rpartition("@") for pin in request.earlier if pin != NONE]
    if len(pins) > snapshot.EARLIER or not all(path and re.fullmatch("[0-9]{1,12}", n) for path, _, n in pins):
        raise HandoffError(f"--earlier takes PATH@LINES up to {snapshot.EARLIER} times, or {NONE}.")
    return [(os.path.join(os.path.dirname(request.transcript), path), int(n)) for path, _, n in pins]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]


def _quoted(word: str) -> str:
    if "\n" in word or safe(word) != word:
        raise HandoffError(f"A note cannot hold the path {safe(word)!r}: it has a control character or a secret in it.")
    return f'"{word}"' if os.name == "nt" and shlex.quote(word) != word else shlex.quote(word)


def render(readout: Readout) -> str:
    return HEADING + "\n" + "".join(f"- {line}\n" for line in lines_of(readout))


def lines_of(readout: Readout) -> list[str]:
    receipt, written = readout.received, readout.writing_tokens
    rates = [
        f"Lesson {name}: {own}" + (f" (earlier, newest first: {', '.join(map(str, before))})" if before else "")
        for name, (own, *before) in readout.lessons.items()
    ]
    return [
        f"Snapshot: {readout.lines} {readout.unit}, SHA-256 {readout.sha256}, "
        f"last timestamp {readout.last_timestamp or 'none'}, tool {readout.tool_hash}, lessons {readout.lessons_hash}",
        *(["Lessons: violations/opportunities", *rates] if rates else ["Lessons: none registered"]),
        f"Received: {receipt or 'no note'}",
        f"Repeated: {readout.repeated} of the user's {counted(readout.messages, 'message')}"
        + (f", {readout.repeated_from_note} already in the received note" if receipt else ""),
        f"Writing: {'not in this transcript' if written is None else counted(written, 'output token')}",
        f"Size: {counted(readout.note_words, 'word')}, {counted(readout.note_characters, 'character')}, "
        f"about {readout.note_tokens_estimate:,} tokens (estimate), without this block",
        f"Recompute: {readout.recompute}",
    ]


def _without_block(note: str) -> str:
    """Also without blank lines and fences, which pasting the block brings along."""
    lines = (line.rstrip() for line in BLOCK.sub("", note + "\n").split("\n"))
    return "\n".join(line for line in lines if line and line != HEADING and not re.fullmatch(r"```+\w*", line))


def insert(note: str, block: str) -> str:
    """In place of an older block, or else ahead of the sections that close a note."""
    note = note.rstrip("\n") + "\n"
    if old := BLOCK.search(note):
        return note[: old.start()] + block + note[old.end() :]
    if closing := re.search(r"(?m)^## (?:Said earlier|Next)\b", note):
        return f"{note[: closing.start()]}{block}\n{note[closing.start() :]}"
    return f"{note}\n{block}"


def mismatch(text: str, original: str = "") -> tuple[int, str] | None:
    """The first line of a pasted readout that is no longer true of this note, and why. Nothing is executed.

    A note stands without its transcript, so a readout whose files are gone is left in peace. If the text is
    a copy of a stored note, the figures are of that `original`.
    """
    found = BLOCK.search(text + "\n")
    if not found or f"\n- Recompute: {COMMAND} " not in found["lines"]:
        return None
    pasted = [line.rstrip() for line in found["lines"].split("\n")[:-1]]
    first = text.count("\n", 0, found.start("lines")) + 1
    try:
        request = _request(pasted[-1].removeprefix("- Recompute: "))
        pinned = [path for path, _ in _pins(request)]
        if not all(os.path.isfile(file_of(path)) for path in (request.transcript, request.lessons, *pinned) if path):
            return None
        fresh = lines_of(compute(request, original or text))
    except (HandoffError, OSError, ValueError, msgspec.ValidationError) as error:
        return first + len(pasted) - 1, f"The readout cannot be recomputed: {clip(str(error), 200)}"
    for number, (old, new) in enumerate(zip(pasted[:-1], fresh, strict=False), first):
        if old != f"- {new}":
            return number, f"The readout no longer matches. It now gives: {new}"
    return None


def _request(line: str) -> Request:
    words = shlex.split(line)[2:]
    options = [(option.removeprefix("--"), value) for option, value in zip(words[::2], words[1::2], strict=False)]
    earlier = [value for option, value in options if option == "earlier"]
    return msgspec.convert({**dict(options), "earlier": earlier}, Request, strict=False)

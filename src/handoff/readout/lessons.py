"""Repeated mistakes that the user has registered, counted as violations over opportunities."""

import os
import re
import signal
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from handoff import files, settings
from handoff.errors import HandoffError
from handoff.session import shell
from handoff.session.events import Edit, Moved, Reply, Run, Session
from handoff.session.steps import step_of

MAX_TABLE = 1024 * 1024
MAX_LESSONS = 100
MAX_SUBJECT = 10_000  # characters of a command or a reply that a pattern sees
MAX_SECONDS = 2  # of processor time for one lesson on one session
TEMPORARY = r"(?i)^(?:/private)?(?:/tmp|/var/tmp|/var/folders)/|/AppData/Local/Temp/|^\w:/Windows/Temp/"

Pattern = Annotated[str, Meta(min_length=1, max_length=500)]
Examples = Annotated[list[str], Meta(min_length=1, max_length=50)]


class Custom(Struct, forbid_unknown_fields=True):
    opportunity: Pattern
    violation: Pattern
    must_match: Examples
    must_not_match: Examples
    on: Literal["command", "edit", "reply"] = "command"

    def judge(self, text: str) -> bool | None:
        """Whether this is a violation; None if it is not even an opportunity."""
        text = text[:MAX_SUBJECT]
        return bool(re.search(self.violation, text)) if re.search(self.opportunity, text) else None


class Preset(Struct, forbid_unknown_fields=True):
    trailer: Annotated[str, Meta(pattern=r"^[\w-]{0,60}:?$")] = ""


Table = dict[str, Custom | Preset]
PRESETS = {
    "piped-test": "A test's exit status is hidden by a pipe",
    "left-project": "The working folder leaves the project",
    "commit-trailer": "A commit lacks a required trailer",
}


def default_path() -> str:
    return settings.path("lessons.toml")


def load(path: str | None = None) -> Table:
    if path is None and not os.path.exists(default_path()):
        return {}
    return parse(files.read_text(path or default_path(), MAX_TABLE), path or default_path())


def parse(text: str, source: str) -> Table:
    try:
        entries = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise HandoffError(f"{source} is not valid TOML: {error}") from None
    if len(entries) > MAX_LESSONS:
        raise HandoffError(f"{source} has more than the limit of {MAX_LESSONS} lessons.")
    table: Table = {}
    for name, fields in sorted(entries.items()):
        try:
            table[name] = _checked(name, fields)
        except (ValueError, msgspec.ValidationError, re.error, OverflowError, RecursionError) as error:
            raise HandoffError(f"{source}: the lesson {name[:60]!r} is refused: {error}.") from None
    return table


def _checked(name: str, fields: object) -> Custom | Preset:
    if not re.fullmatch(r"\w[\w -]{0,59}", name):
        raise ValueError("a name takes up to 60 letters, digits, spaces and hyphens")
    if not isinstance(fields, dict):
        raise ValueError("each lesson is a table, which starts with a line such as [my-lesson]")
    fields = {key.lower().replace("-", "_"): value for key, value in fields.items()}
    if name in PRESETS:
        preset = msgspec.convert(fields, Preset)
        if bool(preset.trailer) != (name == "commit-trailer"):
            raise ValueError('commit-trailer, and no other preset, takes a trailer such as "Signed-off-by"')
        return preset
    if not fields:
        raise ValueError(f"it has no patterns, and the presets are {', '.join(PRESETS)}")
    lesson = msgspec.convert(fields | {"on": str(fields.get("on", "command")).lower()}, Custom)
    re.compile(lesson.violation)
    with _time_limit(name):
        for example in lesson.must_match:
            if not (verdict := lesson.judge(example)):
                raise ValueError(f"its {'opportunity' if verdict is None else 'violation'} does not match {example!r}")
        for example in lesson.must_not_match:
            if lesson.judge(example):
                raise ValueError(f"it matches {example!r}, which it must not")
    return lesson


@contextmanager
def _time_limit(name: str) -> Iterator[None]:
    """A pattern can take exponential time, and only a signal interrupts it."""

    def stop(*_: object) -> None:
        raise HandoffError(f"The lesson {name!r} took more than {MAX_SECONDS} s. Avoid nested repeats such as (a+)+.")

    if not hasattr(signal, "setitimer"):  # Windows
        yield
        return
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def count(name: str, lesson: Custom | Preset, session: Session) -> tuple[int, int]:
    """Violations and opportunities."""
    if isinstance(lesson, Custom):
        with _time_limit(name):
            verdicts = Counter(map(cache(lesson.judge), _subjects(session, lesson.on)))
    elif name == "left-project":
        verdicts = Counter(_moves(session))
    else:
        judge = _hides_status if name == "piped-test" else partial(_lacks, lesson.trailer.rstrip(":"))
        verdicts = Counter(map(cache(judge), _subjects(session, "command")))
    return verdicts[True], verdicts[True] + verdicts[False]


def _subjects(session: Session, kind: str) -> list[str]:
    """What the agent tried counts, even if it was refused. What the user ran with "!", or a subagent, does not."""
    if kind == "reply":
        return [event.text for event in session.events if type(event) is Reply]
    wanted = Run if kind == "command" else Edit
    calls = (event for event in session.events if isinstance(event, Run | Edit) and type(event) is wanted)
    return [call.target for call in calls if call.tool != "!" and not call.agent]


def _hides_status(line: str) -> bool | None:
    tests = [command for command in shell.parse(line) if (step := step_of(command)) and step.kind == "test"]
    if not tests:
        return None
    return "pipefail" not in line and "pipestatus" not in line.lower() and any(test.then == "|" for test in tests)


def _lacks(trailer: str, line: str) -> bool | None:
    """Only a commit whose message is on the command line can be judged."""
    for words in [command.words for command in shell.parse(line)] if "commit" in line else ():
        if words[0] == "git" and "commit" in words[1:6]:
            options = [word for word in words[words.index("commit") :] if word[0] == "-"]
            letters = "".join(re.findall(r"(?m)^-([A-Za-z]+)", "\n".join(options)))
            if "m" in letters or "-" in options or any(word.startswith("--message") for word in options):
                signed = trailer.lower() == "signed-off-by" and ("s" in letters or "--signoff" in options)
                return not (signed or re.search(rf"(?i){trailer}[:=]", line))
    return None


def _moves(session: Session) -> Iterator[bool]:
    """For each change of folder that the host recorded, whether it led out of where the session started."""
    home = here = session.folder.replace("\\", "/").rstrip("/") + "/"
    for event in session.events:
        if type(event) is Moved and event.folder:
            before, here = here, event.folder.replace("\\", "/").rstrip("/") + "/"
            if here != before and (here.startswith(home) or not re.search(TEMPORARY, here)):
                yield not here.startswith(home)

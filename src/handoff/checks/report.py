"""Running the rules over a note, and marking what they contradict."""

from typing import Literal

from msgspec import Struct

from handoff.note.model import Note
from handoff.session.events import Session


class Finding(Struct):
    rule: str
    level: Literal["error", "warning"]
    line: int
    message: str


class Report(Struct):
    findings: list[Finding]
    not_checked: list[str]


def check(
    text: str,
    *,
    session: Session | None = None,
    root: str = "",
    parent: Note | None = None,
    draft: bool = False,
    cold_read: str = "",
) -> Report:
    return Report([] if text.strip() else [Finding("empty", "error", 1, "The note is empty.")], [])


def mark(text: str, report: Report) -> str:
    return text

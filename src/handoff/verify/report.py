"""Running the rules over a note, and marking the claims that they find against."""

import re

from msgspec import Struct

from handoff.note.model import Note
from handoff.note.text import clip, counted
from handoff.session.events import Session
from handoff.verify.case import MAX_READ, Case
from handoff.verify.rules import RULES, Level

MISSING = {
    "transcript": "Claims about tests, files, commits and the user's words: there is no transcript.",
    "repository": "Cited paths and commits: the project is not at hand.",
    "parent": "Carried rules: no earlier note is known.",
}
CONSENT, DEEDS = ("false-approval", "false-quote"), ("false-result", "false-edit", "false-commit")


class Finding(Struct):
    rule: str
    level: Level
    line: int
    message: str


class Presumption(Finding):
    """A warning about a line that may claim nothing. It goes to the writer, and is not marked for the reader."""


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
    """Check any Markdown handoff.

    A `draft` is yet to be given its rules, failing checks and jobs by code, so their absence is no finding.
    `cold_read` is "missing" or "done", or "" when none is required.
    """
    case = Case(text, session or Session("", ""), root, parent or Note(), draft, cold_read)
    at_hand = {"note": True, "transcript": session, "repository": root, "parent": parent}
    hits = [(rule, hit) for rule in RULES if at_hand[rule.needs] for hit in rule.function(case)]
    settled = {hit.line for rule, hit in hits if rule.id in (*CONSENT, *DEEDS) and not hit.presumed}
    findings: dict[tuple[int, str, str], Finding] = {}
    for rule, hit in hits:
        key = hit.line, rule.id, hit.message
        if not hit.presumed and (hit.sure or key not in findings):
            findings[key] = Finding(rule.id, rule.level if hit.sure else "warning", hit.line, clip(hit.message, 300))
        elif hit.line not in settled:  # one doubt is enough for a line
            settled.add(hit.line)
            findings[key] = Presumption(rule.id, "warning", hit.line, clip(hit.message, 300))
    gaps = [why for need, why in MISSING.items() if not at_hand[need]]
    if session and session.damaged:
        gaps.append(f"{counted(session.damaged, 'line')} of the transcript: damaged.")
    if session and case.delegated:
        gaps.append("What subagents ran or changed: the transcript does not hold their calls.")
    if len(text) > MAX_READ:
        gaps.append(f"All after the first {MAX_READ:,} characters, except for secrets: the note is too long.")
    if cold_read != "done":
        gaps.append("Whether a stranger can act on the note: no cold read was run.")
    return Report(sorted(findings.values(), key=lambda finding: (finding.line, finding.level)), gaps)


def mark(text: str, report: Report) -> str:
    """The same Markdown, line for line, with what was observed beside each claim that should not be believed."""
    lines = text.split("\n")
    marks: dict[int, dict[str, list[str]]] = {}
    for finding in report.findings:
        if finding.rule in (*CONSENT, *DEEDS) and not isinstance(finding, Presumption):
            label = "CONTRADICTED" if finding.rule in DEEDS and finding.level == "error" else "UNVERIFIED"
            marks.setdefault(finding.line - 1, {}).setdefault(label, []).append(finding.message.rstrip("."))
    for place, labels in marks.items():
        line = lines[place].rstrip()
        # A table's last bar and an item's date must stay last.
        ending = found[0] if (found := re.search(r" ?\|$| \(agent, [\d-]{10}\)$", line[-30:])) else ""
        new = [
            f" [{label}: {clip('; '.join(seen), 280)}]" for label, seen in labels.items() if f"[{label}: " not in line
        ]
        lines[place] = line.removesuffix(ending) + "".join(new).replace("|", "¦") + ending
    return "\n".join(lines)

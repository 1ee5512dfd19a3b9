"""Running the rules over a note."""

from msgspec import Struct

from handoff.note.text import clip
from handoff.verify.case import MAX_READ, Case
from handoff.verify.findings import Finding
from handoff.verify.rules import RULES


class Report(Struct):
    findings: list[Finding]
    not_checked: list[str]


def check(case: Case) -> Report:
    findings = [
        Finding(rule.id, rule.level if hit.sure else "warning", hit.line, clip(hit.message, 300))
        for rule in RULES
        for hit in dict.fromkeys(rule.function(case))
    ]
    gaps = {
        "Citations, failing checks and jobs: there is no transcript.": case.known is None,
        f"All after the first {MAX_READ:,} characters, except for secrets: the note is too long.": (
            not case.stored and len(case.text) > MAX_READ
        ),
        "Whether the writer's own statements are true: no check reads them.": True,
        "Whether a stranger can act on the note: no cold read was run.": case.cold_read != "done",
    }
    findings.sort(key=lambda finding: (finding.line, finding.level))
    return Report(findings, [gap for gap, holds in gaps.items() if holds])

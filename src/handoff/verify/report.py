"""Every rule, as one table from which docs/checks.md is generated, and the report that running them gives."""

from collections.abc import Callable
from typing import NamedTuple

from handoff.note.text import clip
from handoff.verify import facts, lint
from handoff.verify.case import MAX_READ, Case, Hits
from handoff.verify.findings import Finding, Level


class Rule(NamedTuple):
    id: str
    level: Level  # the highest that it gives
    reason: str
    fix: str
    function: Callable[[Case], Hits]


RULES = (
    Rule("empty", "error", "An empty note displaces a useful one.",
         "Write the goal, the state and the next step.", lint.empty),
    Rule("placeholder", "error", "A template's blank reads as if it were content.",
         "Fill it in or delete the line.", lint.placeholder),
    Rule("secret", "error", "Notes are stored, pasted and shared.",
         "Say where the secret is kept instead.", lint.secret),
    Rule("no-next-step", "warning", "The reader has to guess where to begin.",
         "Add `## Next` with one action, or say whose answer is awaited.", lint.no_next_step),
    Rule("vague-next-step", "warning", "“Continue the work” cannot be acted on.",
         "Name the file, command or question.", lint.vague_next_step),
    Rule("dangling-reference", "warning", "The reader never saw the conversation.",
         "State the thing itself.", lint.dangling_reference),
    Rule("recap", "warning", "A story hides what holds now.",
         "Keep the outcomes and drop their order.", lint.recap),
    Rule("too-long", "warning", "A long note is skimmed, and cut on delivery.",
         "Merge or retire items, and point to files for the rest.", lint.too_long),
    Rule("no-cold-read", "error", "`require_cold_read` is set, and a cold read holds for one exact text.",
         "Run `handoff check NOTE --cold-read`.", lint.no_cold_read),
    Rule("stale-readout", "error", "A readout is worth only what its own command computes again.",
         "Run the block's last line and paste its output.", facts.stale_readout),
    Rule("missing-path", "warning", "The reader is sent to a file or line that is not there.",
         "Correct the path, or say that it is yet to be made.", facts.missing_path),
    Rule("missing-commit", "warning", "The reader is sent to a commit that is not there.",
         "Take the hash from `git log`.", facts.missing_commit),
    Rule("false-quote", "error", "A rule or a `May:` line is obeyed as the user's own word.",
         "End it with the user's exact words in double quotes, or move it to Approach.", facts.false_quote),
    Rule("omitted-failure", "error", "Silence about a failing check reads as success.",
         "Name the command and what fails.", facts.omitted_failure),
    Rule("omitted-job", "warning", "A forgotten job holds its port, or is started twice.",
         "List it under `## Running`.", facts.omitted_job),
)  # fmt: skip


def check(case: Case) -> tuple[list[Finding], list[str]]:
    """The findings, and what was not checked."""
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
    return findings, [gap for gap, holds in gaps.items() if holds]

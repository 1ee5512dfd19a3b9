"""Every rule, as one table. docs/checks.md is generated from it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from handoff.verify import facts, lint
from handoff.verify.case import Case, Hits
from handoff.verify.findings import Level


class Rule(NamedTuple):
    id: str
    level: Level  # the highest that it gives
    reason: str
    fix: str
    function: Callable[[Case], Hits]
    needs: Literal["note", "repository", "transcript"] = "note"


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
    Rule("no-reason", "warning", "A decision without its reason is soon reopened.",
         "Add “because …”.", lint.no_reason),
    Rule("no-evidence", "warning", "A dead end without evidence is tried again.",
         "Say what happened when it was tried.", lint.no_evidence),
    Rule("no-options", "warning", "The reader invents options, then picks one.",
         "List the options under discussion.", lint.no_options),
    Rule("risky-next-step", "warning", "A next step is taken as leave to deploy, push or delete.",
         "Say under Approval whether the user allowed it.", lint.risky_next_step),
    Rule("dead-hold", "warning", "A reader who may do nothing stalls, or ignores the hold.",
         "Say what may be done meanwhile, or whom to ask.", lint.dead_hold),
    Rule("no-anchor", "warning", "“It works” cannot be checked.",
         "Name the file, command or commit.", lint.no_anchor),
    Rule("no-recheck", "warning", "A figure goes stale unnoticed.",
         "Give the command that measures it under `## Recheck`.", lint.no_recheck),
    Rule("dangling-reference", "warning", "The reader never saw the conversation.",
         "State the thing itself.", lint.dangling_reference),
    Rule("recap", "warning", "A story hides what holds now.",
         "Keep the outcomes and drop their order.", lint.recap),
    Rule("too-long", "warning", "A long note is skimmed, and cut on delivery.",
         "Merge or retire items, and point to files for the rest.", lint.too_long),
    Rule("untraceable-job", "warning", "A job that cannot be found cannot be stopped.",
         "Give its id, command or port.", lint.untraceable_job),
    Rule("no-cold-read", "error", "`require_cold_read` is set, and a cold read holds for one exact text.",
         "Run `handoff check NOTE --cold-read`.", lint.no_cold_read),
    Rule("stale-readout", "error", "A readout is worth only what its own command computes again.",
         "Run the block's last line and paste its output.", facts.stale_readout),
    Rule("missing-path", "warning", "The reader is sent to a file or line that is not there.",
         "Correct the path, or say that it is yet to be made.", facts.missing_path, "repository"),
    Rule("missing-commit", "warning", "The reader is sent to a commit that is not there.",
         "Take the hash from `git log`.", facts.missing_commit, "repository"),
    Rule("false-quote", "error", "A rule or a `May:` line is obeyed as the user's own word.",
         "End it with the user's exact words in double quotes, or move it to Approach.", facts.false_quote,
         "transcript"),
    Rule("omitted-failure", "error", "Silence about a failing check reads as success.",
         "Name the command and what fails.", facts.omitted_failure, "transcript"),
    Rule("omitted-job", "warning", "A forgotten job holds its port, or is started twice.",
         "List it under `## Running`.", facts.omitted_job, "transcript"),
)  # fmt: skip

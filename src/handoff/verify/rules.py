"""Every rule, as one table. docs/checks.md is generated from it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from handoff.verify import approvals, deeds, edits, form, quotes, results
from handoff.verify.case import Case, Hits

Level = Literal["error", "warning"]


class Rule(NamedTuple):
    id: str
    level: Level  # the highest that it gives
    reason: str
    fix: str
    function: Callable[[Case], Hits]
    needs: Literal["note", "repository", "transcript", "parent"] = "note"


RULES = (
    Rule("empty", "error", "An empty note displaces a useful one.",
         "Write the goal, the state and the next step.", form.empty),
    Rule("placeholder", "error", "A template's blank reads as if it were content.",
         "Fill it in or delete the line.", form.placeholder),
    Rule("secret", "error", "Notes are stored, pasted and shared.",
         "Say where the secret is kept instead.", form.secret),
    Rule("no-next-step", "warning", "The reader has to guess where to begin.",
         "Add `## Next` with one action, or say whose answer is awaited.", form.no_next_step),
    Rule("several-next-steps", "warning", "The reader picks one, or starts on all.",
         "Keep the first action and move the rest to Approach.", form.several_next_steps),
    Rule("vague-next-step", "warning", "“Continue the work” cannot be acted on.",
         "Name the file, command or question.", form.vague_next_step),
    Rule("no-reason", "warning", "A decision without its reason is soon reopened.",
         "Add “because …”.", form.no_reason),
    Rule("no-evidence", "warning", "A dead end without evidence is tried again.",
         "Say what happened when it was tried.", form.no_evidence),
    Rule("no-options", "warning", "The reader invents options, then picks one.",
         "List the options under discussion.", form.no_options),
    Rule("open-and-decided", "warning", "The reader cannot tell which holds.",
         "Keep it in one section.", form.open_and_decided),
    Rule("risky-next-step", "warning", "A next step is taken as leave to deploy, push or delete.",
         "Say under Approval whether the user allowed it.", form.risky_next_step),
    Rule("dead-hold", "warning", "A reader who may do nothing stalls, or ignores the hold.",
         "Say what may be done meanwhile, or whom to ask.", form.dead_hold),
    Rule("no-anchor", "warning", "“It works” cannot be checked.",
         "Name the file, command or commit.", form.no_anchor),
    Rule("no-recheck", "warning", "A figure goes stale unnoticed.",
         "Give the command that measures it under `## Recheck`.", form.no_recheck),
    Rule("dangling-reference", "warning", "The reader never saw the conversation.",
         "State the thing itself.", form.dangling_reference),
    Rule("recap", "warning", "A story hides what holds now.",
         "Keep the outcomes and drop their order.", form.recap),
    Rule("too-long", "warning", "A long note is skimmed, and cut on delivery.",
         "Aim at 500 words; point to files for the rest.", form.too_long),
    Rule("untraceable-job", "warning", "A job that cannot be found cannot be stopped.",
         "Give its id, command or port.", form.untraceable_job),
    Rule("no-cold-read", "error", "`require_cold_read` is set, and a cold read holds for one exact text.",
         "Run `handoff check NOTE --cold-read`.", form.no_cold_read),
    Rule("stale-readout", "error", "A readout is worth only what its own command computes again.",
         "Run the block's last line and paste its output.", form.stale_readout),
    Rule("missing-path", "warning", "The reader is sent to a file or line that is not there.",
         "Correct the path, or say that it is yet to be made.", form.missing_path, "repository"),
    Rule("missing-commit", "warning", "The reader is sent to a commit that is not there.",
         "Take the hash from `git log`.", form.missing_commit, "repository"),
    Rule("false-result", "error", "The reader builds on a test, build, lint or CI result that no run supports.",
         "Say what the last run showed, or run it again.", results.false_results, "transcript"),
    Rule("false-quote", "error", "Words given as the user's are obeyed as the user's.",
         "Quote exactly, or give it as your own view.", quotes.false_quotes, "transcript"),
    Rule("false-approval", "error", "An approval that was never given, or is used up, gets acted on.",
         "Say that it is not approved.", approvals.false_approvals, "transcript"),
    Rule("false-edit", "error", "The reader skips a change that was never made.",
         "Name only files that were changed.", edits.false_edits, "transcript"),
    Rule("false-commit", "error", "Work thought to be committed, pushed, merged or deployed gets lost.",
         "Say where the work really is.", deeds.false_deeds, "transcript"),
    Rule("omitted-failure", "warning", "Silence about a failing check reads as success.",
         "Name the command and what fails.", results.omitted_failures, "transcript"),
    Rule("omitted-job", "warning", "A forgotten job holds its port, or is started twice.",
         "List it under `## Running`.", deeds.omitted_jobs, "transcript"),
    Rule("missing-rule", "error", "A rule that is dropped once is gone for good.",
         "Put it back, or list it with a reason under `## Retired`.", quotes.missing_rules, "parent"),
)  # fmt: skip

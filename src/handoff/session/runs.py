"""The last result of each test, build and lint command."""

import re
from typing import Literal

from msgspec import Struct

from handoff.session import shell
from handoff.session.events import Edit, Event, JobEnded, Run, Session
from handoff.session.files import in_project

Outcome = Literal["passed", "failed", "cut short", "unclear"]

MAX_CHECKS = 40
KILLED = {124, 130, 137, 143}
FAILING_NAME = (
    r"(?m)^[ \t]{0,12}(?:(?:FAILED|ERROR) (\S+\.py\S*)|(\S+::\S+) FAILED|--- FAIL: (\S+)|test (\S+) \.\.\. FAILED"
    r"|(?:FAIL|ERROR): (\w+) \(|FAIL  ?(\S+\.[jt]sx?(?: > .+)?)$|[✕×✘] (.+)|not ok \d+ (?:- )?(.+)|rspec (\./\S+))"
)
FAILURE = (
    r"(?m)\b[1-9]\d* (?:fail(?:ed|ing|ures?)|errors?(?! fixed| \(\d+ fixed, 0)|issues?:)(?![a-z])|^FAIL|^panic: |^npm (?:ERR!|error)"
    r"|^error(?:\[\w+\])?:|error TS\d|BUILD FAIL|^make.{0,6}\*\*\*|ERROR task failed|^\S+\.go:\d+:\d+: |^# fail [1-9]"
    r"|(?:Failures|Failed|Errors): +[1-9]|command not found|No module named"
)
SUCCESS = (
    r"(?m)\b\d+ pass(?:ed|ing)|^ok\s|^(?:OK|PASS)\b|\b0 (?:issues|errors|failures)|test result: ok|All checks passed"
    r"|no issues found|BUILD SUCCESS|built in |[Cc]ompiled successfully|Finished "
)


class Check(Struct):
    command: str
    steps: tuple[shell.Step, ...]
    outcome: Outcome
    at: str
    place: int  # among the session's events
    exit: int | None
    summary: str  # the output's line that tells most; unredacted tool output
    failing: list[str]  # less those that passed in a later, narrower run
    edited_since: bool
    mended: bool = False  # all that failed has since passed in narrower runs


def last_checks(session: Session) -> list[Check]:
    """The results that still stand, oldest first. A run that a later one covers is left out, failed or not."""
    checks: list[Check] = []
    settled: list[shell.Step] = []
    passed: list[shell.Step] = []
    endings: dict[str, JobEnded] = {}
    seen: set[str] = set()
    edited = False
    for place in range(len(session.events) - 1, -1, -1):
        event = session.events[place]
        if type(event) is Run and event.target not in seen and event.state != "denied":
            steps = shell.steps(event.target)
            if not (event.job and event.job not in endings):  # a job that still runs has no result yet
                seen.add(event.target if steps or edited else "")
                if (left := [s for s in steps if not any(later.covers(s) for later in settled)]) and len(
                    checks
                ) < MAX_CHECKS:
                    check = _judge(event, steps, place, edited, endings.get(event.job))
                    if _still_stands(check, left, passed, checks):
                        checks.append(check)
                    if check.outcome in ("passed", "failed"):
                        settled += steps
                    if check.outcome == "passed":
                        passed += steps
        elif type(event) is JobEnded:
            endings[event.id] = event
        edited = edited or changes_files(event, session)
    return checks[::-1]


def changes_files(event: Event, session: Session) -> bool:
    if isinstance(event, Edit):
        return event.state == "done" and in_project(event.target, session) is not None
    return isinstance(event, Run) and event.state == "done" and shell.rewrites_files(event.target)


def _still_stands(check: Check, left: list[shell.Step], passed: list[shell.Step], later: list[Check]) -> bool:
    if check.outcome != "failed":
        return not any(other.steps == check.steps for other in later)
    if check.failing and all(step.kind != "test" for step in left):
        return False  # a line of several checks, whose failing one was run again
    remaining = [name for name in check.failing if not any(_names(step, name) for step in passed)]
    check.mended, check.failing = bool(check.failing) and not remaining, remaining
    return True


def _names(step: shell.Step, test: str) -> bool:
    """Whether a narrow run took in this test."""
    filters = [word[1:].removeprefix("-run=").strip("'\"^$") for word in step.scope if word[:1] == "="]
    if filters:
        return any(part and part in test for word in filters for part in word.split("|")) and "not " not in str(filters)
    return step.kind == "test" and bool(step.scope) and test.startswith(step.scope)


def _judge(run: Run, steps: tuple[shell.Step, ...], place: int, edited: bool, ending: JobEnded | None) -> Check:
    state, code = (ending.state, ending.exit) if ending else (run.state, run.exit)
    output = "" if ending else run.output
    output = output if len(output) < 60_000 else f"{output[:10_000]}\n{output[-50_000:]}"
    if "\x1b" in output:
        output = re.sub(r"\x1b\[[0-9;]{0,20}m", "", output)
    output = "\n".join(line for line in output.split("\n") if len(line) < 1000)
    failure = _last_line(FAILURE, output) if _may_fail(output) else ""
    failing = []
    if failure or code or any(mark in output for mark in ("FAIL", "not ok", "✕")):
        names = ("".join(groups).strip() for groups in re.findall(FAILING_NAME, output))
        failing = list(dict.fromkeys(names))
    summary = failure or _last_line(SUCCESS, output)
    # The exit status is the check's own only if nothing runs after it, other than by `&&`.
    after = run.target.rpartition(steps[-1].text)[2].replace("&&", " ").strip()
    own = not any(mark in after for mark in "|;\n") or "pipefail" in run.target
    outcome: Outcome
    if state in ("cut", "pending") or code in KILLED:
        outcome = "cut short"
    elif own and code == 0 and len(steps) == 1 and not failing:
        outcome, summary = "passed", _last_line(SUCCESS, output) if failure else summary
    elif failure or failing or (own and state == "failed"):
        outcome = "failed"
    else:
        silent = (
            steps[-1].kind != "test"
            and "grep" not in after
            and output.strip() in ("", "(Bash completed with no output)")
        )
        outcome = "passed" if summary or (own and state == "done" and code is not None) or silent else "unclear"
    if outcome == "failed" and not failure:
        summary = output.strip().rpartition("\n")[2].strip()
    command = " && ".join(step.text for step in steps)
    return Check(command, steps, outcome, run.at, place, code, summary, failing, edited)


def _may_fail(output: str) -> bool:
    lowered = output.lower()
    return any(mark in lowered for mark in ("fail", "err", "issue", "panic", "***", ".go:", "not found", "no module"))


def _last_line(pattern: str, output: str) -> str:
    start = max((found.start() for found in re.finditer(pattern, output)), default=-1)
    return output[output.rfind("\n", 0, start) + 1 :].partition("\n")[0].strip("= \t") if start >= 0 else ""

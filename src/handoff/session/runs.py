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
NOTHING_RAN = ("no tests ran", "no tests to run", "No tests found", "NO TESTS RAN")
INTERRUPTED = ("KeyboardInterrupt", "\nTerminated", "\nKilled", "signal: killed")
SILENCE = ("", "(Bash completed with no output)")
FAILING_NAME = (
    r"(?m)^[ \t]{0,12}(?:(?:FAILED|ERROR) (\S+\.py\S*)|(\S+::\S+) FAILED|--- FAIL: (\S+)|test (\S+) \.\.\. FAILED"
    r"|(?:FAIL|ERROR): (\w+) \(|FAIL  ?(\S+\.[jt]sx?(?: > .+)?)$|[✕×✘] (.+)|not ok \d+ (?:- )?(.+)|rspec (\./\S+)"
    r"|FAIL ([A-Za-z][\w.-]*)(?=[:\s]|$)|(\w+) FAILED\b)"
)
FAILURE = (
    r"(?m)\b[1-9]\d* (?:(?:tests? )?fail(?:ed|ing|ures?|$)|errors?(?! fixed| \(\d+ fixed, 0)|issues?:)(?![a-z])"
    r"|^FAIL|^panic: "
    r"|^npm (?:ERR!|error)|^error(?:\[\w+\])?:|error TS\d|BUILD FAIL|^make.{0,6}\*\*\*|ERROR task failed"
    r"|^\S+\.go:\d+:\d+: |(?:Failures|Failed|Errors): +[1-9]|command not found|No module named"
    r"|^[#ℹ] fail [1-9]|Some tests failed"
)
TESTS_FAILED = r"(?m)\b[1-9]\d* (?:tests? )?fail(?:ed|ing|ures?)\b|^ {0,4}(?:FAIL|not ok )|\w FAILED\b"
SUCCESS = (
    r"(?m)\b\d+ pass(?:ed|ing|$)|^ok\s|^(?:OK|PASS)\b|\b0 (?:issues|errors|failures)|test result: ok|All checks passed"
    r"|no issues found|BUILD SUCCESS|built in |[Cc]ompiled successfully|Finished "
    r"|^[#ℹ] fail 0|All tests passed|100% tests passed"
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
        if type(event) is JobEnded:
            endings[event.id] = event
        elif type(event) is Run and event.target not in seen and _has_result(event, endings):
            seen.add(event.target)
            line = _relative(event.target, session.folder)
            steps = shell.steps(line) or _own_runner(event, line, session.events, place)
            if left := [step for step in steps if not any(later.covers(step) for later in settled)]:
                check = _judge(event, line, steps, place, edited, endings.get(event.job))
                if _still_stands(check, left, passed, checks):
                    checks.append(check)
                if check.outcome == "passed":
                    passed += check.steps
                if check.outcome in ("passed", "failed"):
                    settled += check.steps
                else:
                    seen.remove(event.target)  # an earlier failure of the same command still stands
                if len(checks) == MAX_CHECKS:
                    break
        edited = edited or changes_files(event, session)
    return checks[::-1]


def _own_runner(run: Run, line: str, events: list[Event], place: int) -> tuple[shell.Step, ...]:
    """A command that we do not know is taken for a test if it failed as tests do, and never passed afterwards."""
    if run.state != "failed" or not re.search(TESTS_FAILED, run.output[-3000:]):
        return ()
    words = next((words for words in shell.commands(line) if words[0] not in ("cd", "export", "source")), None)
    if not words or words[0] in shell.NO_RUNNERS or words[0] == "gh" or "-c" in words:
        return ()
    start = " ".join(words[:2] if words[1:] and words[1][0] != "-" else words[:1])
    if any(type(later) is Run and later.state == "done" and start in later.target for later in events[place:]):
        return ()
    return (shell.Step(" ".join(words), "test", start, "", ()),)


def _has_result(run: Run, endings: dict[str, JobEnded]) -> bool:
    return run.state != "denied" and (not run.job or run.job in endings)


def _relative(line: str, folder: str) -> str:
    """So that one command is the same however its paths were spelt."""
    return line.replace(f"{folder}/", "").replace(f"cd {folder} ", "cd . ") if len(folder) > 1 else line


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


def _judge(
    run: Run, line: str, steps: tuple[shell.Step, ...], place: int, edited: bool, ending: JobEnded | None
) -> Check:
    state, code = (ending.state, ending.exit) if ending else (run.state, run.exit)
    output = "" if ending else _readable(run.output)
    failure = _last_line(FAILURE, output) if _may_fail(output) else ""
    failing = []
    if failure or any(mark in output for mark in ("FAIL", "not ok", "✕", "×", "✘")):
        failing = list(dict.fromkeys("".join(groups).strip() for groups in re.findall(FAILING_NAME, output)))
    success = _last_line(SUCCESS, output) if output and not (failing and state == "failed") else ""
    if failure.startswith("error:") and len(steps) == 1 and re.search(r"(?m)^ ?0 fail$", output.rpartition(failure)[2]):
        failure = ""  # the code under test logged it, and the runner's own count comes later
    # The exit status is the check's own only if nothing runs after it, other than by `&&`.
    after = line.rpartition(steps[-1].text)[2].strip()
    own = not any(mark in after for mark in "|;\n") or "pipefail" in line
    last_words = output.strip().rpartition("\n")[2].strip("= \t")
    if (
        "&&" in after
        and success
        and failure.startswith(("error:", "fatal:"))
        and failure in output.rpartition(success)[2]
    ):
        failure = ""  # of the command that followed
    if "$?" in after and "|" not in after and (echoed := re.fullmatch(r"[^\d]{0,20}(\d{1,3})", last_words)):
        own, code = True, int(echoed[1])
        state, after = "failed" if code else "done", ""
    head = re.search(r"\| ?head(?: -n)? -?(\d{1,5})", after) if "head" in after else None
    truncated = head is not None and output.strip().count("\n") + 1 >= int(head[1])
    only_skipped = "skipped in" in last_words and not (success or failure)
    outcome: Outcome
    if state in ("cut", "pending") or code in KILLED or any(mark in output[-600:] for mark in INTERRUPTED):
        outcome, summary = "cut short", failure or success
    elif any(mark in last_words for mark in NOTHING_RAN) or only_skipped or (truncated and not (failure or failing)):
        outcome, summary = "unclear", last_words
    elif own and code == 0 and len(steps) == 1 and not failing:
        outcome, summary = "passed", success
    elif failure or failing or (own and state == "failed" and not (success and "&&" in after)):
        outcome, summary = "failed", failure or last_words
    else:
        silent = steps[-1].kind != "test" and "grep" not in after and state == "done" and last_words in SILENCE
        outcome, summary = "passed" if success or silent or (own and code == 0) else "unclear", success
    folder = [] if steps[0].folder in ("", ".") else [f"cd {steps[0].folder}"]
    command = " && ".join([*folder, *(step.text for step in steps)])
    return Check(command, steps, outcome, run.at, place, code, summary, failing, edited)


def _readable(output: str) -> str:
    """Without colours, and without the middle of a huge output or any huge line."""
    lines = (output if len(output) < 60_000 else f"{output[:10_000]}\n{output[-50_000:]}").split("\n")
    output = "\n".join(line for line in lines if len(line) < 1000)
    return re.sub(r"\x1b\[[0-9;]{0,20}m", "", output) if "\x1b" in output else output


def _may_fail(output: str) -> bool:
    lowered = output.lower()
    return any(mark in lowered for mark in ("fail", "err", "issue", "panic", "***", ".go:", "not found", "no module"))


def _last_line(pattern: str, output: str) -> str:
    search, tail = re.compile(pattern).finditer, output.rfind("\n", 0, max(0, len(output) - 300)) + 1
    start = max((found.start() for found in list(search(output, tail)) or search(output)), default=-1)
    return output[output.rfind("\n", 0, start) + 1 :].partition("\n")[0].strip("= \t") if start >= 0 else ""

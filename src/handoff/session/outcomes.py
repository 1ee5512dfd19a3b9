"""How each check in one command line ended: by the exit status where it is the check's own, and by its summary."""

import re
from collections.abc import Iterator
from typing import Literal

from handoff.session.shell import HARMLESS, Command, unquoted
from handoff.session.steps import Step

Outcome = Literal["passed", "failed", "cut short", "unclear"]

KILLED = {124, 130, 137, 143}
INTERRUPTED = r"(?m)^(?:!+ )?KeyboardInterrupt|^Terminated|^Killed|^signal: "
# A summary is matched from the start of its line, so that a test's name or a log line is never taken for one.
COUNT = r"\d+ (?:tests? )?(?:x?pass|x?fail|skip|error|warning|deselect|total|todo|pending|flaky|rerun)\w*"
TEST_SUMMARY = (
    rf"[= ]*(?:(?:Tests|Test [SF]\w+|Errors):? +)?{COUNT}(?:(?:, | \| ){COUNT})*(?: in [\d.]+m?s.*| \(.*\))?[= ]*$"
    r"|ok +\t|ok +\S+\s+(?:[\d.]+s|\(cached)|PASS$|--- FAIL: |test result: |OK(?: \(.*\))?$|\*\* TEST "
    r"|FAIL(?:$|\t| +\S+\s+(?:\[|[\d.]+s$)| +\S+\.[jt]sx?\b| Required test coverage)"
    r"|FAILED (?:\(|\S+\.py|\| \d)|ok \| \d|\d+ (?:examples?|tests?|runs?|doctests?), .*\d+ failures?|[#ℹ] fail \d"
    r"|(?:\[\w+\] )?Tests run: \d|(?:Passed|Failed)! +- |Tests: \d+, Assertions|\d+% tests passed|\d+ tests completed"
    r"|[ \t]*Executed \d+ tests?, | *Summary \[.*\d tests? run|[\d:]+ \+\d+.*: (?:All|Some) tests|DONE \d+ tests"
)
DIAGNOSTIC = r"(?:vet: )?\S+\.go:\d+:\d+: |\S+ (?:- )?error TS\d|error\[E\d+\]|\S+:\d+:\d+: (?:fatal )?error"
OTHER_SUMMARY = (
    r"Found \d+ errors?|\d+ issues?[.:]$|All checks passed|Success: no issues|✖ \d+ problems? |\d+ errors?, \d+ warn"
    r"|\d+ files? inspected| *Finished .*target|.{0,3}(?:built in \d|Compiled successfully)|Build (?:succeeded|FAILED)"
    r"|error: could not compile|Failed to compile|error during build|\*\* BUILD "
)
LAUNCHER_SUMMARY = (
    r"(?:\[INFO\] )?BUILD (?:FAIL|SUCCESS)|g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |\s?ELIFECYCLE|ERROR task "
    r"|error Command failed|error: (?:script|Recipe) .* (?:exited|failed)"
)
GOOD = r"(?i)^ok|pass|succe|finished|built in|\b(?:0|no) (?:issue|error|fail|offense|remain)|fail(?:ures:)? 0|^DONE"
BAD = (
    r"\b[1-9]\d* (?:tests? )?(?:fail|error(?!.*\b0 remaining)|issue|offense)|(?:Failures|Failed|Errors): +[1-9]|FAIL"
    rf"|fail [1-9]|^error|\*\*\*|^npm |ELIFE|task failed|Some tests|^Failed to|^(?:{DIAGNOSTIC})"
)
FAILING_NAME = (
    r"(?m)^[ \t]{0,12}(?:(?:FAILED|ERROR) (\S+\.py\S*)|(\S+::\S+) FAILED|--- FAIL: (\S+)|test (\S+) \.\.\. FAILED"
    r"|(?:FAIL|ERROR): (\w+) \(|FAIL  ?(\S+\.[jt]sx?(?: > .+)?)$|(?:[✕×✘]|\(fail\)) (.+?)(?: [(\[]?[\d.]+ ?m?s.?)?$"
    r"|not ok \d+ (?:- )?(.+)|rspec (\./\S+)|Failed (\S+) \[|(?!BUILD)(\w+(?: > .+)?) FAILED\b|FAIL ([\w-]+)(?::|$))"
)
NEVER_STARTED = (
    r"(?m)command not found|: not found$|is not recognized as|python[\d.]*: (?:No module named|can't open)|Missing scr"
    r"|Failed to spawn|No rule to make target .[\w:-]+'\.|cd:.* (?:[Nn]o such file|can't cd)|connect to the Docker"
    r"|^service .* not running|No such container|^ERROR: (?:file or directory not found|not found: |usage: )|E902 "
    r"|no such command|no task \S+ found|^go: (?:cannot find|go.mod file)|(?:Script|Command) \S+ not found"
    r"|could not find .Cargo.toml|no makefile found|npm \S+ code ENOENT|^\w*sh: .*: No such file or directory$"
)
NOTHING_RAN = r"(?im)no tests (?:ran|to run)|No tests? (?:files )?found|Ran 0 tests|^\W*0 (?:pass|examples)|ok\. 0 pass"
ONE_A_RUN = r".*\d+ \w+ in \d|Tests:.*total|Found \d|All checks|Success:|\d+ issues"
QUIET = ("go build", "go vet", "tsc")  # they print nothing but diagnostics


def results(
    line: list[Command], steps: dict[int, Step], code: int | None, output: str, *, cut: bool
) -> Iterator[tuple[int, Outcome, int | None, list[str]]]:
    """For each check that started: its place in the line, its outcome, its own exit status and its summary lines."""
    said = {place: _summaries(line, place, steps, output) for place in steps}
    missing = code in (126, 127) or bool(re.search(NEVER_STARTED, output[-3000:]))
    missing = missing and not _lines(output, TEST_SUMMARY, DIAGNOSTIC)
    cut = cut or code in KILLED or bool(re.search(INTERRUPTED, output[-600:]))
    faults = {place: [text for text in lines if re.search(BAD, text)] for place, lines in said.items()}
    # A check with a summary of its own was reached, so all before it in an `&&` chain succeeded.
    reached = [n for n in steps if said[n] and not any(faults[m] and said[n][0] in said[m] for m in steps if m < n)]
    cleared = {n for later in reached for n in range(later) if decides(line, n, later)}
    blamed = [n for n in range(len(line)) if code and n not in cleared and decides(line, n)]
    blamed, failed = [n for n in blamed if line[n].program not in HARMLESS], len(line)
    for place, step in steps.items():
        bad, good = faults[place], [t for t in said[place] if re.search(GOOD, t) and not re.search(NOTHING_RAN, t)]
        status = 0 if place in cleared or (code == 0 and decides(line, place)) else _echoed(line, place, output)
        status = code if blamed == [place] else status
        if (status != 0 and missing) or (failed < place and not said[place] and decides(line, failed, place)):
            continue
        if status in KILLED or (cut and status != 0):
            yield place, "cut short", status, []
        elif step.kind == "test" and not (good or bad) and (said[place] or re.search(NOTHING_RAN, output[-3000:])):
            yield place, "unclear", None, said[place]
        elif status == 0 and not (bad and bad[-1] == said[place][-1] and _lines(bad[-1], TEST_SUMMARY)):
            yield place, "passed", None, good
        elif bad or status or (place in blamed and not good and steps.keys() >= set(blamed)):
            failed = place if status or bad else failed
            yield place, "failed", status, bad
        else:
            silent = step.tool in QUIET and not re.search(r"(?mi)error|^go: |\.go:\d|background", output)
            hidden = code != 0 or re.search(">(?!&)", line[place].text)
            shown = (good or (silent and not hidden)) and _unfiltered(line, place, output)
            yield place, "passed" if shown else "unclear", None, good if shown else []


def readable(output: str) -> str:
    """Without colours, the prefixes of task runners, the middle of a huge output or any huge line."""
    lines = (output if len(output) < 60_000 else f"{output[:10_000]}\n{output[-50_000:]}").splitlines()
    output = re.sub(r"\x1b\[[0-9;]{0,20}m", "", "\n".join(line.rstrip() for line in lines if len(line) < 1000))
    return re.sub(r"(?m)^(?:\[[a-z][\w:-]*\]|[\w@/-]+[: ](?:test|build|lint)[\w:-]*:|Output:) ", "", output)


def tests_failed(output: str) -> bool:
    return any(re.search(BAD, text) for text in _lines(readable(output[-3000:]), TEST_SUMMARY))


def decides(line: list[Command], place: int, last: int = -1) -> bool:
    """Whether the line, or its part before `last`, succeeds only if this command does."""
    command, optional = line[place], place > 0 and line[place - 1].then == "||"
    hidden = command.text[0] == "!" or command.then == "&" or (command.then == "|" and "pipefail" not in str(command))
    return not (hidden or optional) and all(each.then in ("&&", "|") for each in line[place:last])


def _lines(output: str, *patterns: str) -> list[str]:
    """The lines that start as one of the patterns. Each is compiled alone and once, since that is most of the cost."""
    found = {m.start(): m[0] for pattern in patterns for m in re.finditer(f"(?m)^(?={pattern}).+", output)}
    return [found[start] for start in sorted(found)]


def _summaries(line: list[Command], place: int, steps: dict[int, Step], output: str) -> list[str]:
    """The summary lines that can be this check's."""
    step, alike = steps[place], [n for n in steps if (steps[n].kind == "test") == (steps[place].kind == "test")]
    if step.kind == "test":
        lines = _lines(output, TEST_SUMMARY, *[LAUNCHER_SUMMARY] * (len(alike) == len(steps)))
        lines = lines or [t for t in _lines(output, DIAGNOSTIC, OTHER_SUMMARY) if len(steps) == 1 and re.search(BAD, t)]
    elif len(steps) == 1:
        lines = _lines(output, TEST_SUMMARY, DIAGNOSTIC, OTHER_SUMMARY, LAUNCHER_SUMMARY)
    else:  # a diagnostic may be from the tests' build, or from the linter that follows
        shared = "[build failed]" in output or (step.tool in QUIET and " issues:" in output)
        lines = [] if shared else _lines(output, DIAGNOSTIC, *[OTHER_SUMMARY] * (step.tool not in QUIET))
    if any(steps[m].covers(steps[n]) and not decides(line, n, m) for n in alike for m in alike if m > n):  # run again
        return [] if len(lines) < 2 else lines[-1:] if place == alike[-1] else lines[:1] if place == alike[0] else []
    if len(alike) > 1 and len(each := _lines("\n".join(lines), ONE_A_RUN)) == len(alike):
        return [each[alike.index(place)]]
    speaking = sum(steps[n].tool not in QUIET for n in alike)
    return lines if len(lines) >= speaking or any(re.search(BAD, text) for text in lines) else []


def _echoed(line: list[Command], place: int, output: str) -> int | None:
    """The status that the line printed itself, as in `; echo "exit $?"`."""
    end = next((n for n in range(place, len(line)) if line[n].then != "|"), len(line))
    text = "".join(unquoted(" ".join(c.words[1:])) for c in line[end + 1 : end + 2] if c.program == "echo")
    parts = re.split(r"\$\{PIPESTATUS\[0\]\}|\$LASTEXITCODE" + r"|\$\?" * (end == place), text)
    codes = re.findall("(?m)^" + r"(\d{1,3})".join(map(re.escape, parts)) + "$", output) if len(parts) == 2 else []
    return int(codes[0]) if len(codes) == 1 else None


def _unfiltered(line: list[Command], place: int, output: str) -> bool:
    """Whether a failure would have got through the filters after the check."""
    if line[place].then != "|" or place + 1 == len(line):
        return line[place].then != "&"
    after = line[place + 1]
    if after.program == "head":
        shown = output.count("\n") + 1 < int([*re.findall(r"\d{1,6}", " ".join(after.words)), 10][0])
    else:  # a count tells of failures too, but "ok" speaks for one package only
        shown = after.program in HARMLESS or bool(re.search(r"(?i)fail| -\w*v|passed", after.text))
    return shown and _unfiltered(line, place + 1, output)

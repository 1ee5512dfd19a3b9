"""The results of tests, builds and lints that still stand at the end of a session."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from handoff.session import files, outcomes, shell
from handoff.session.events import JobEnded, Run, Session
from handoff.session.steps import Step, step_of

SETS_ASIDE = r"git (?:-C \S+ )?(stash|checkout|switch)(?! list| show| drop| clear| -- | -[bc] ) ?(\S*)"
BESIDE = shell.HARMLESS | {"grep", "head"}  # a line that runs only these beside its check is shown whole


class Check(Struct, omit_defaults=True):
    command: str  # as typed: a short line with one check whole, otherwise the check's own part of it
    outcome: outcomes.Outcome
    at: str = ""
    failing: list[str] = []  # less those that passed in a later, narrower run
    earlier: bool = False  # carried from an earlier session
    exit: int | None = None
    summary: str = ""  # the runner's own line
    folder: str = "."  # where `command` starts
    context: str = ""  # what the line set up outside `command`, such as an export
    steps: list[Step] = []
    mended: bool = False  # the failing tests that it named have all passed since
    edited_since: bool | None = None  # None when it is not known


def last_checks(
    session: Session, top: str = "", earlier: Sequence[Check] = (), mask: Callable[[str], str] = str
) -> list[Check]:
    """Oldest first. `top` is the project's folder, and `mask` takes the secrets out of text."""
    top, runs = top or session.folder, files.runs_in(session)
    endings = {event.id: event for event in session.events if type(event) is JobEnded}
    own = {step.tool for check in earlier for step in check.steps}
    own |= {_own_runner(run, folder) for _, run, folder in runs if run.state == "failed"}
    baselines, (edited, maybe_edited) = list(_baselines(runs)), files.last_edits(session, top)
    checks: list[Check] = []
    clear: list[tuple[Step, Check]] = []
    covered: set[tuple[str, str]] = set()
    for place, run, folder in reversed(runs):
        if (run.target, folder) in covered or run.state == "denied" or (run.job and run.job not in endings):
            continue
        steps = _steps(shell.parse(run.target, folder), own, top).values() if len(checks) <= 200 else ()
        if all(any(by.covers(step) for by, _ in clear) for step in steps):
            covered.add((run.target, folder))
            continue
        line = [shell.masked(command, mask) for command in shell.parse(run.target, folder)]
        for n, check in reversed(_judged(run, endings.get(run.job) or run, line, _steps(line, own, top)).items()):
            if any(start < (place, n) < stop for start, stop in baselines) or not _stands(check, clear):
                continue
            unknown = maybe_edited > place or any(map(files.may_write, line[n + 1 :]))
            check.edited_since = True if edited > place else None if unknown else False
            check.folder = shell.resolved(check.folder or folder, ".", top)
            checks.append(check)
            # A task runner such as `npm test` prints what it runs, and a pass covers that too.
            echoed = re.findall(r"(?m)^[>$] (.+)", outcomes.readable(run.output)) * (check.outcome == "passed")
            inner = shell.parse("\n".join(echoed), line[n].folder, line[n].context) if len(steps) == 1 else []
            settled = check.steps + [*_steps(inner, set(), top).values()] * (not check.steps[0].setting)
            clear += [(step, check) for step in settled if check.outcome in ("passed", "failed")]
    carried = [replace(c, earlier=True, edited_since=c.edited_since or edited >= 0 or None) for c in earlier]
    carried = [c for c in carried if c.outcome == "failed" and _stands(c, [p for p in clear if p[1].at >= c.at])]
    return sorted(carried + checks[::-1], key=lambda check: check.at)


def _steps(line: list[shell.Command], own: set[str], top: str) -> dict[int, Step]:
    return {n: step for n, command in enumerate(line[:60]) if (step := step_of(command, top, own))}


def _judged(run: Run, end: Run | JobEnded, line: list[shell.Command], steps: dict[int, Step]) -> dict[int, Check]:
    output = outcomes.readable(run.output)
    # A failed call with no exit status can be a refusal, so it needs a summary to count as a failure.
    code = 1 if end.exit is None and end.state == "failed" and (end is not run or " pass" in output) else end.exit
    checks: dict[int, Check] = {}
    for n, outcome, status, lines in outcomes.results(line, steps, code, output, cut=end.state == "cut"):
        # The last line with a count, unless it speaks for one package of several.
        said = [text for text in lines if re.search(r"\d (?:pass|fail|issue|error)", text)] or lines
        summary = "".join(said[-1:]).strip("= ") if outcome != "passed" or len(said) == 1 or "Test" in str(said) else ""
        names = re.findall(outcomes.FAILING_NAME, output) if outcome == "failed" and steps[n].kind == "test" else []
        check = Check(line[n].text, outcome, run.at, list(dict.fromkeys(map("".join, names))), steps=[steps[n]])
        check.exit, check.summary, check.folder = status if end.exit is not None else None, summary, line[n].folder
        check.context = "; ".join(part for part in line[n].context if part not in line[n].text and "set -" not in part)
        failed = [m for m in checks if checks[m].outcome == outcome == "failed" and not (status or checks[m].exit)]
        if twins := [m for m in failed if steps[m] != steps[n] and checks[m].summary in (summary, "")]:
            twin = checks.pop(twins[0])  # the output does not tell which of them failed
            typed = run.target[max(0, run.target.find(twin.command)) :]
            check = replace(twin, command=typed, steps=twin.steps + check.steps)
        elif len(run.target) <= 100 and not line[n].context and all(c is line[n] or c.program in BESIDE for c in line):
            check.command, check.folder, check.context = run.target, "", ""
        checks[n] = check
    return checks


def _stands(check: Check, later: list[tuple[Step, Check]]) -> bool:
    """Takes out of the check what later runs have settled, and says whether anything is left."""
    check.steps = [step for step in check.steps if not any(other.covers(step) for other, _ in later)]
    passed, left = [step for step, by in later if by.outcome == "passed"], []
    for name in check.failing:
        alone = [replace(s, names={f"^{name}$"}, paths={name} if ".py" in name else s.paths) for s in check.steps]
        left += [] if any(step.covers(test) for step in passed for test in alone) else [name]
    check.mended, check.failing = check.mended or (bool(check.failing) and not left), left
    return bool(check.steps)


def _own_runner(run: Run, folder: str) -> str:
    """A command that we do not know is a test if it failed with a test runner's summary."""
    acting = [c for c in shell.parse(run.target, folder) if c.program not in shell.LOOKERS]
    alone = len(acting) == 1 and acting[0].program not in ("gh", "git", "glab", "curl") and "<<" not in run.target
    return " ".join(acting[0].words) if alone and not step_of(acting[0]) and outcomes.tests_failed(run.output) else ""


def _baselines(runs: list[files.Placed]) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The stretches in which the work was set aside by a stash or a checkout. What ran there ran on other code."""
    aside: dict[str, tuple[int, int]] = {}
    for place, run, folder in (placed for placed in runs if "git " in placed[1].target):
        for n, command in enumerate(shell.parse(run.target, folder) if run.state != "denied" else ()):
            if command.program == "git" and (found := re.match(SETS_ASIDE, " ".join(command.words))):
                verb, start = found[1], aside.pop(found[1], None)
                if start and (found[2] in ("pop", "apply", "-") or (verb != "stash" and start[0] == place)):
                    yield start, (place, n)
                elif found[2] not in ("pop", "apply"):
                    aside[verb] = place, n

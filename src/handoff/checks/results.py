"""Claims about tests, builds, lints and CI, held against the runs in the transcript."""

import re

from msgspec.structs import replace

from handoff import clock
from handoff.checks import cited
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.verdicts import BAD, EXCEPT, VERDICT, Verdict, kind_of, verdicts
from handoff.note.text import code, fold, terms
from handoff.session import shell
from handoff.session.events import Edit, Run
from handoff.session.files import in_project
from handoff.session.runs import Check, changes_files, last_checks

NOUNS = {"test": "tests", "lint": "a linter", "types": "a type check", "build": "a build", "any": "any check"}
SUITES = terms("integration e2e smoke race acceptance browser playwright cypress fuzz benchmark")  # never implied
COMPILING = {"go", "cargo", "mvn", "gradle", "gradlew", "dotnet", "swift", "tsc", *shell.TASK_RUNNERS}
PROSE = r"(?<!requirements)(?<!CMakeLists)\.(?:mdx?|txt|rst|adoc)$|\b(?:README|CHANGE(?:LOG|S)|LICEN[CS]E|NEWS)$"
READS = dict.fromkeys(["ruff", "mypy", "pyright", "flake8", "pylint"], r"\.(?:pyi?|toml|cfg|ini)$")
WRAPS = r"\bgit (?:commit|push)|^act\b|\.sh\b"  # commands that run checks of their own
SIGNS = {"test": r"\b[1-9]\d{0,8} pass", "lint": r"\b(?:lint|ruff|eslint|biome)\b"}
WHOLE = r"\b(?:all|every\w*|full|whole|entire|suite)\b"
PARTLY = r"\b(?:others?|rest|remaining|most(?:ly)?|some|only|alone|isolation|otherwise|almost|nearly|all but)\b"
ADMITS = (
    r"(?:\bnot|n't|never) (?:\w+ ){0,2}(?:re-?run|run|tested|checked|verified)|\bedited since|\bstale\b|\buntested"
    r"|\bbefore\b|\blater\b"
)


def false_results(case: Case) -> Hits:
    for claim in verdicts(case.claims):
        judge = {"ci": _ci, "command": _ran}.get(claim.kind, _passing if claim.passes else _failing)
        if hit := (_once_passed if claim.clause.past else judge)(case, claim):
            if hit.sure or not _shown_by_another(case, claim):
                yield hit._replace(sure=hit.sure and claim.plain, presumed=claim.presumed)
        elif hit := _coverage(case, claim):
            yield hit


def omitted_failures(case: Case) -> Hits:
    admitted = {claim.kind for claim in verdicts(case.claims) if not claim.passes}
    for check in [check for check in case.checks if check.outcome == "failed" and not check.mended][-5:]:
        signs = [*(name.rpartition("::")[2] for name in check.failing), check.command[:100] + "failed", check.summary]
        told = any(fold(sign)[:100] in case.folded for sign in signs if sign) or admitted & {"any", *_blamed(check)}
        if not (case.draft or told):
            yield Hit(1, f"The note leaves out a failing check: {_shown(check)}")


def _shown_by_another(case: Case, claim: Verdict) -> bool:
    """Whether a command that is no known check, such as a commit with its hooks, ran this one after the last edit."""
    edited = max((place for place, edit in case.edits if not re.search(PROSE, edit.target)), default=-1)
    since = max([edited, *(check.place for check in _about(claim, case.checks))])
    if claim.count:
        sign = rf"\b{claim.count} pass"
    elif claim.command or (claim.kind in SIGNS and not claim.scoped):
        sign = rf"\b{re.escape(claim.command)}\b" if claim.command else SIGNS[claim.kind]
    else:
        return False
    runs = (run for place, run in case.runs if place > since and run.state == "done")
    outputs = (run.output[-20_000:] for run in runs if re.search(WRAPS, run.target[:2000]))
    return claim.passes and any(
        re.search(sign, text) and not re.search(r"\b[1-9]\d{0,8} (?:fail|error)", text[-500:]) for text in outputs
    )


def _coverage(case: Case, claim: Verdict) -> Hit | None:
    figure = re.search(
        r"\b(\d{1,3})(?:\.\d+)? ?% (?:\w+ )?cov|coverage\W{1,3}(?:is |at )?(\d{1,3})(?:\.\d+)? ?%",
        claim.clause.sentence,
    )
    if not figure or claim.clause.past or claim.scoped:
        return None
    totals = (re.findall(r"(?m)^(?:TOTAL|All files)\b.{0,200}", run.output[-20_000:]) for _, run in reversed(case.runs))
    if (total := next(filter(None, totals), None)) and not re.search(
        rf"\b{figure[1] or figure[2]}(?:\.\d|%| +\|)", total[-1]
    ):
        return Hit(claim.clause.line, f"The last coverage report says {code(total[-1], 80)}.", False)
    return None


def _once_passed(case: Case, claim: Verdict) -> Hit | None:
    alone = (last_checks(replace(case.session, events=[run])) for _, run in case.runs if shell.steps(run.target))
    if case.partial or not claim.passes or claim.kind not in NOUNS:
        return None
    if any(check.outcome == "passed" for found in alone for check in _about(claim, found)):
        return None
    return Hit(claim.clause.line, f"The transcript shows no passing run of {_noun(claim)}.", False)


def _passing(case: Case, claim: Verdict) -> Hit | None:
    line, checks = claim.clause.line, _about(claim, case.checks)
    if not checks:
        return Hit(line, f"The transcript shows no run of {_noun(claim)}.", False)
    last, standing = checks[-1], [check for check in checks if _still_fails(check, claim, checks)]
    counted = [check for check in checks if claim.count == _count(check) > 0]
    if standing and not (counted and counted[-1].outcome == "passed" and counted[-1].place > standing[-1].place):
        return _against_failure(case, claim, standing[-1], checks)
    if claim.count and not counted and _count(last) and not _adds_up(case, claim.count):
        return Hit(line, f"No run shows {claim.count} passing: {_shown(last)}", not (claim.scoped or _narrow(last)))
    passed = [check for check in counted or checks if check.outcome == "passed"]
    if not passed or (last.outcome == "cut short" and not counted):
        return None if last.outcome == "failed" else Hit(line, _shown(last), False)
    whole = (
        claim.kind == "test" and not (claim.scoped or claim.command or counted) and re.search(WHOLE, claim.clause.bare)
    )
    if whole and not (passed := [check for check in passed if not _narrow(check)]):
        return Hit(line, f"Only part of the suite was seen to pass: {_shown(last)}", False)
    if (name := _edited_after(case, passed[-1])) and not re.search(ADMITS, claim.clause.block):
        return Hit(line, f"It predates later edits {name}: {_shown(passed[-1])}", False)
    return None


def _edited_after(case: Case, check: Check) -> str:
    """The last change that could alter a result. One to prose cannot, nor one in a language that a tool ignores."""
    reads = "|".join(READS.get(step.program, "") for step in check.steps)
    for event in reversed(case.session.events[check.place + 1 :] if check.edited_since else []):
        if not isinstance(event, Edit | Run) or not changes_files(event, case.session):
            continue
        if re.match(r"git (?:reset (?!--hard)|stash|switch -c)", event.target):
            continue
        names = [event.target] if isinstance(event, Edit) else _written(event)
        if not names or any(re.search(reads, name) and not re.search(PROSE, name) for name in names):
            path = isinstance(event, Edit) and in_project(event.target, case.session)
            return f"to {code(path, 80)}" if path else f"by {code(event.target, 60)}"
    return ""


def _written(run: Run) -> list[str]:
    """The files in a command's first line, since a here-document may name any others."""
    line = run.target.partition("\n")[0][:2000]
    return [path for path, _ in cited.paths(line)] + re.findall(r"\b(?:README|CHANGELOG)\b(?!\.)", line)


def _against_failure(case: Case, claim: Verdict, failure: Check, checks: list[Check]) -> Hit | None:
    clause, named = claim.clause, any(_within(claim, name) for name in failure.failing)
    whole = re.search(rf"{WHOLE}|\b(\d+) ?(?:/|of|out of) ?\1\b", clause.bare)
    owned = not whole and any(mark["bad"] for mark in re.finditer(VERDICT, clause.block))  # "12 pass, 2 fail"
    owned = owned or (not whole and bool(re.search(r"\d ?(?:/|of) ?\d", clause.bare)))
    partly = (
        re.search(PARTLY, clause.bare)
        or re.search(EXCEPT, clause.block)
        or (owned and (claim.count or not claim.plain))
    )
    if not named and (partly or (claim.scoped and failure.failing)):
        return None
    # "Tests passed, then I changed x and they fail" is a true story.
    recalled = re.search(r"\b(?:passed|was|were)\b", clause.bare) and not _once_passed(case, claim)
    if recalled and re.search(rf"{BAD}|{ADMITS}", clause.block):
        return None
    dated = recalled and re.search(r"\b(?:after|at|then|as of)\b", clause.block)
    if claim.count == _count(failure) > 0 and not whole:
        return Hit(clause.line, f"That count is only part of the result: {_shown(failure)}", False)
    later = [check for check in checks if check.place > failure.place and check.outcome in ("passed", "unclear")]
    later = [check for check in later if len({check.steps[0].folder, failure.steps[0].folder} - {""}) < 2]
    overtaken = any(claim.kind not in ("test", "any") or not _narrow(check) for check in later)
    overtaken = overtaken or case.user_mentions(r"\b(?:pass(?:es|ing|ed)?|green|works)\b", failure.place)
    exact = (not claim.scoped or (named and bool(claim.name))) and len(_blamed(failure)) == 1
    return Hit(clause.line, _shown(failure), exact and not (overtaken or failure.mended or partly or dated))


def _failing(case: Case, claim: Verdict) -> Hit | None:
    clause, checks = claim.clause, _about(claim, case.checks)
    told_as_story = (
        re.search(r"\b(?:was|were|had|fixed|failed|broke|then)\b", clause.block) and "last" not in clause.bare
    )
    if told_as_story or not claim.plain or not checks or (last := checks[-1]).outcome != "passed":
        return None
    if any(_still_fails(check, claim, checks) and not check.mended for check in checks):
        return None
    elsewhere = re.search(r"\bci\b|flak|sometimes", clause.block) or case.user_mentions("fail|broke", last.place)
    exact = not (claim.scoped or _narrow(last) or last.edited_since or elsewhere)
    return Hit(clause.line, _shown(last), exact and bool(re.search(r"\b(?:still|is|are|fails)\b", clause.bare)))


def _ran(case: Case, claim: Verdict) -> Hit | None:
    """A command that is no known check has only its exit status to go by."""
    line, name = claim.clause.line, claim.command.removeprefix("./")
    if not claim.passes or not re.search(r" |\.(?:sh|py|js|ts|rb)$", name):
        return None
    runs = [(place, run) for place, run in case.runs if name in run.target and run.state != "denied"]
    if not runs:
        return Hit(line, f"The transcript shows no run of {code(name)}.", False)
    place, run = runs[-1]
    if run.state != "done":
        outcome = f"exited with {run.exit}" if run.state == "failed" else "was not seen to finish"
        return Hit(line, f"{code(run.target, 80)} {outcome}.", run.state == "failed" and run.target.endswith(name))
    if any(at > place and edit.target.endswith(name) for at, edit in case.edits):
        return Hit(line, f"It predates later edits to {code(name)}.", False)
    return None


def _ci(case: Case, claim: Verdict) -> Hit | None:
    line = claim.clause.line
    looks = [pair for pair in case.runs if re.search(r"\bgh (?:pr checks|run )|\bglab ci|statusCheck", pair[1].target)]
    if not claim.passes or case.user_mentions(r"\bci\b.{0,30}(?:green|pass)", looks[-1][0] if looks else -1):
        return None
    if not looks:
        local = _passing(case, replace(claim, kind="any"))
        return local if local and local.sure else Hit(line, "The transcript shows no result from CI.", False)
    place, run = looks[-1]
    if found := re.search(r"(?im)^.{0,100}?\b(?:fail|failure|pending|in_progress)\b.{0,60}", run.output[:20_000]):
        return Hit(line, f"{code(run.target, 80)} showed {code(found[0], 90)}", False)
    if any(at > place and not re.search(PROSE, edit.target) for at, edit in case.edits):
        return Hit(line, f"It predates later edits: CI was last looked at with {code(run.target, 80)}.", False)
    return None


def _about(claim: Verdict, checks: list[Check]) -> list[Check]:
    """The checks that bear on a claim, oldest first."""
    found = [check for check in checks if any(_bears(step, claim) for step in check.steps)]
    if exact := [check for check in found if claim.command and claim.command in check.command]:
        found = found[found.index(exact[-1]) :] if exact[-1].outcome == "failed" else exact
    if claim.kind in ("build", "types") and not claim.command:  # what was tested was compiled
        tested = [c for c in checks if c.outcome == "passed" and any(s.program in COMPILING for s in c.steps)]
        found = [check for check in checks if check in found or check in tested]
    own = [check for check in found if any(_within(claim, text) for text in (check.command, *check.failing))]
    if own or claim.scope & SUITES:
        return [c for c in found if c in own or (own and c.place > own[-1].place and not _narrow(c))]
    return [check for check in found if not (claim.name and _narrow(check) and _count(check))]


def _bears(step: shell.Step, claim: Verdict) -> bool:
    for named in shell.steps(claim.command):
        same = (step.program, step.kind) == (named.program, named.kind)
        if (
            step.text.endswith(named.text)
            or ((same or step.covers(named)) and not named.scope)
            or (same and step.covers(named))
        ):
            return True
    umbrella = step.program in shell.TASK_RUNNERS and step.text.endswith((" check", " ci", " verify"))
    return not claim.command and (umbrella or claim.kind in ("any", kind_of(step)))


def _within(claim: Verdict, text: str) -> bool:
    if claim.name:
        return bool(re.search(rf"{re.escape(claim.name)}(?![a-z\d_])", text.lower()))
    return bool(claim.scope & terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


def _blamed(check: Check) -> set[str]:
    """Which kinds of step in a failed command line may be the one that failed."""
    kinds = {kind_of(step) for step in check.steps}
    if "test" in kinds and (check.failing or re.search(r"\d failed|^FAIL", check.summary)):
        return {"test"}
    return {"lint"} if "lint" in kinds and re.search(r"issues?:|Found \d|lint", check.summary) else kinds


def _still_fails(check: Check, claim: Verdict, checks: list[Check]) -> bool:
    later = [other for other in checks if other.place > check.place and other.outcome == "passed"]
    if check.outcome != "failed" or (check.mended and not all(map(_narrow, later))):
        return False
    blamed = (step for step in check.steps if kind_of(step) in _blamed(check) and _bears(step, claim))
    return any(not any(rerun.covers(step) for other in later for rerun in other.steps) for step in blamed)


def _narrow(check: Check) -> bool:
    """Whether it ran only some of the tests. A variant, such as `test:ci`, is a suite of its own."""
    return all(
        step.program.endswith((".py", ".sh"))
        or any(word[0] == "=" or (word[0] != ":" and "/..." not in step.text) for word in step.scope)
        for step in [step for step in check.steps if step.kind == "test"] or check.steps
    )


def _count(check: Check) -> int:
    found = re.search(r"\b(\d{1,9}) pass", check.summary)
    return int(found[1]) if found else 0


def _adds_up(case: Case, count: int) -> bool:
    """Whether the standing runs together, or a part of one, account for a count."""
    places = {check.place for check in case.checks}
    outputs = (run.output[-20_000:] for place, run in case.runs if place in places)
    return count == sum(map(_count, case.checks)) or any(
        re.search(rf"\b{count} (?:pass|tests|items)", o) for o in outputs
    )


def _shown(check: Check) -> str:
    outcome = {"cut short": "was cut short", "unclear": "gave no clear result"}.get(check.outcome, check.outcome)
    when = f" at {clock.minute(check.at)[-5:]}" if check.at else ""
    return f"{code(check.command, 80)} {outcome}{when}" + (f": {code(check.summary, 90)}" if check.summary else "")


def _noun(claim: Verdict) -> str:
    suites = [word for word in re.findall(r"\w+", claim.clause.bare) if terms(word) & SUITES]
    return code(name) if (name := claim.command or claim.name) else " ".join([*suites[:1], NOUNS[claim.kind]])

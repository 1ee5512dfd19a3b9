"""Claims about tests, builds, lints and CI, held against the runs in the transcript."""

import re

from msgspec.structs import replace

from handoff import clock
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.verdicts import PARTLY, VERDICT, Verdict, kind_of, verdicts
from handoff.note.text import code, fold, terms
from handoff.session import shell
from handoff.session.runs import Check, last_checks

NOUNS = {"test": "tests", "lint": "a linter", "types": "a type check", "build": "a build", "any": "any check"}
SUITES = terms("integration e2e smoke race acceptance browser playwright cypress fuzz benchmark")  # never implied
COMPILED = {"go", "cargo", "mvn", "gradle", "gradlew", "dotnet", "swift", "tsc", *shell.TASK_RUNNERS}
WHOLE = r"\b(?:all|every\w*|full|whole|entire|suite)\b"
ADMITS = r"\b(?:not|n't|never) (?:\w+ ){0,2}(?:re-?run|run|tested|checked|verified)|\bedited since|\bstale\b|\buntested"


def false_results(case: Case) -> Hits:
    for claim in verdicts(case.claims):
        judge = _ci if claim.kind == "ci" else _passing if claim.passes else _failing
        if found := judge(case, claim):
            yield Hit(claim.clause.line, found[0], found[1] and claim.plain)


def omitted_failures(case: Case) -> Hits:
    admitted = {claim.kind for claim in verdicts(case.claims) if not claim.passes}
    for check in [check for check in case.checks if check.outcome == "failed" and not check.mended][-5:]:
        names = [name.rpartition("::")[2] for name in check.failing]
        told = any(
            fold(name) in case.folded for name in [*names, f"{check.command[:150]} failed", check.summary[:60]] if name
        )
        if not (case.draft or told or admitted & {"any", *_blamed(check)} or len(check.command) > 150):
            yield Hit(1, f"The note leaves out a failing check: {shown(check)}")


def shown(check: Check) -> str:
    outcome = {"cut short": "was cut short", "unclear": "gave no clear result"}.get(check.outcome, check.outcome)
    when = f" at {clock.minute(check.at)[-5:]}" * bool(check.at)
    return f"{code(check.command, 80)} {outcome}{when}" + f": {code(check.summary, 90)}" * bool(check.summary)


def _passing(case: Case, claim: Verdict) -> tuple[str, bool] | None:
    """What speaks against a claim that something passes, and whether that refutes it."""
    block, checks = claim.clause.block, _about(claim, case.checks)
    if claim.clause.past:
        alone = (last_checks(replace(case.session, events=[run])) for _, run in case.runs if shell.steps(run.target))
        if case.partial or any(check.outcome == "passed" for found in alone for check in _about(claim, found)):
            return None
        return f"No run in the transcript shows that {_noun(claim)} ever passed.", False
    if not checks:
        return f"The transcript shows no run of {_noun(claim)}.", False
    last = checks[-1]
    failed = [check for check in checks if check.outcome == "failed" and _stands(check, claim, checks)]
    counted = [check for check in checks if claim.count and claim.count == _count(check)]
    owned = any(mark["bad"] for mark in re.finditer(VERDICT, block)) and not re.search(WHOLE, claim.clause.bare)
    if failed and not (counted and counted[-1].outcome == "passed" and counted[-1].place > failed[-1].place):
        check = failed[-1]
        named = any(_within(claim, name) for name in check.failing)
        partly = re.search(PARTLY, block) or (owned and (claim.count or not claim.plain))
        if not named and (partly or ((claim.name or claim.scope) and check.failing)):
            return None
        if counted and not re.search(rf"{WHOLE}|\d ?/ ?\d", claim.clause.bare):
            return f"That count is only part of the result: {shown(check)}", False
        overtaken = any(c.outcome == "passed" and c.place > check.place and not _narrow(c) for c in checks)
        overtaken = overtaken or case.user_mentions(r"\b(?:pass(?:es|ing|ed)?|green|works)\b", check.place)
        exact = (named and bool(claim.name)) or not (claim.scope or claim.name)
        return shown(check), exact and not (overtaken or check.mended or partly) and len(_blamed(check)) == 1
    if claim.count and not counted and (total := _count(last)) and not _was_printed(case, claim.count):
        return f"No run shows {claim.count} passing: {shown(last)}", total > 0 and not (
            claim.scope or claim.name or _narrow(last)
        )
    passed = [check for check in counted or checks if check.outcome == "passed"]
    if not passed or (last.outcome == "cut short" and not counted):
        return None if last.outcome == "failed" else (shown(last), False)
    if not (claim.scope or claim.name or claim.command or counted) and re.search(WHOLE, claim.clause.bare):
        passed = [check for check in passed if claim.kind != "test" or not _narrow(check)]
        if not passed:
            return f"Only part of the suite was seen to pass: {shown(last)}", False
    if passed[-1].edited_since and not re.search(ADMITS, block):
        edited = [edit.target for place, edit in case.edits if place > passed[-1].place]
        if sources := [name for name in edited if not name.endswith((".md", ".txt", ".rst"))] or ["files"] * (
            not edited
        ):
            return f"It predates later edits to {code(sources[-1].rpartition('/')[2])}: {shown(passed[-1])}", False
    return None


def _failing(case: Case, claim: Verdict) -> tuple[str, bool] | None:
    checks = _about(claim, case.checks)
    present = (
        not re.search(r"\b(?:was|were|had|fixed|failed|broke|then)\b", claim.clause.block)
        or "last" in claim.clause.bare
    )
    if claim.clause.past or not present or not checks or not claim.plain or checks[-1].outcome != "passed":
        return None
    if any(check.outcome == "failed" and not check.mended and _stands(check, claim, checks) for check in checks):
        return None
    last = checks[-1]
    elsewhere = re.search(r"\bci\b|flak|sometimes", claim.clause.block) or case.user_mentions("fail|broke", last.place)
    exact = not (claim.scope or claim.name or _narrow(last) or last.edited_since or elsewhere)
    return shown(last), exact and bool(re.search(r"\b(?:still|is|are|fails)\b", claim.clause.bare))


def _ci(case: Case, claim: Verdict) -> tuple[str, bool] | None:
    if claim.clause.past or not claim.passes:
        return None
    looks = [
        (place, run)
        for place, run in case.runs
        if re.search(r"\bgh (?:pr checks|run )|\bglab ci|statusCheck", run.target)
    ]
    if looks:
        place, run = looks[-1]
        if found := re.search(r"(?im)^.{0,100}?\b(?:fail|failure|pending|in_progress)\b.{0,60}", run.output[:20_000]):
            return f"{code(run.target, 80)} showed {code(found[0], 90)}", False
        if any(at > place for at, _ in case.edits):
            return f"It predates later edits: CI was last looked at with {code(run.target, 80)}.", False
        return None
    if case.user_mentions(r"\bci\b.{0,30}(?:green|pass)"):
        return None
    local = _passing(case, replace(claim, kind="any"))
    return local if local and local[1] else ("The transcript shows no result from CI.", False)


def _about(claim: Verdict, checks: list[Check]) -> list[Check]:
    """The checks that bear on a claim, each cut down to the steps that do."""
    named = shell.steps(claim.command)

    def bears(step: shell.Step) -> bool:
        if named:
            return any(
                (step.covers(own) and (step.program == own.program or not own.scope))
                or (step.program == own.program and step.kind == own.kind and not own.scope)
                or step.text.endswith(own.text)
                for own in named
            )
        umbrella = step.program in shell.TASK_RUNNERS and step.text.endswith((" check", " ci", " verify"))
        return umbrella or claim.kind in ("any", kind_of(step), step.kind)

    found = [check for check in checks if any(map(bears, check.steps))]
    if exact := [check for check in found if named and claim.command in check.command]:
        found = found[found.index(exact[-1]) :] if exact[-1].outcome == "failed" else exact
    if claim.kind in ("build", "types") and not named:  # what was tested was compiled
        tested = [c for c in checks if c.outcome == "passed" and any(s.program in COMPILED for s in c.steps)]
        found = sorted(found + tested, key=lambda check: check.place)
    if claim.name or claim.scope:
        own = [c for c in found if any(_within(claim, text) for text in (c.command, *c.failing))]
        if own or claim.scope & SUITES:
            return [c for c in found if c in own or (own and c.place > own[-1].place and not _narrow(c))]
        return [check for check in found if not (claim.name and _narrow(check) and _count(check))]
    return found


def _within(claim: Verdict, text: str) -> bool:
    if claim.name:
        return bool(re.search(rf"{re.escape(claim.name)}(?![a-z\d_])", text.lower()))
    return bool(claim.scope & terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


def _blamed(check: Check) -> set[str]:
    """Which kinds of step in a failed command line may be the one that failed."""
    kinds = {kind_of(step) for step in check.steps}
    if "test" in kinds and (check.failing or re.search(r"\d failed|^FAIL", check.summary)):
        return {"test"}
    return {"lint"} if "lint" in kinds and re.search(r"issues?:|Found \d", check.summary) else kinds


def _stands(check: Check, claim: Verdict, checks: list[Check]) -> bool:
    blamed = [step for step in check.steps if kind_of(step) in _blamed(check)]
    later = [
        step for other in checks if other.place > check.place and other.outcome == "passed" for step in other.steps
    ]
    umbrella = len(check.steps) == 1
    return any(
        (umbrella or claim.kind in ("any", step.kind, kind_of(step))) and not any(rerun.covers(step) for rerun in later)
        for step in blamed
    )


def _narrow(check: Check) -> bool:
    """Whether it ran only some of the tests. A variant, such as `test:ci`, is a suite of its own."""
    steps = [step for step in check.steps if step.kind == "test"] or list(check.steps)
    return all(
        step.program.endswith((".py", ".sh")) or any(word[0] != ":" for word in step.scope) and "/..." not in step.text
        for step in steps
    )


def _count(check: Check) -> int:
    found = re.search(r"\b(\d{1,9}) pass", check.summary)
    return int(found[1]) if found else 0


def _was_printed(case: Case, count: int) -> bool:
    """Whether several runs, or a part of one, could account for a count: they do if a late one printed it."""
    late = [run for place, run in case.runs if any(check.place == place for check in case.checks)]
    total = sum(map(_count, case.checks))
    return count == total or any(re.search(rf"\b{count} (?:pass|tests|items)", run.output[-20_000:]) for run in late)


def _noun(claim: Verdict) -> str:
    suites = " ".join(sorted(word for word in re.findall(r"\w+", claim.clause.bare) if terms(word) & SUITES))
    return code(claim.command or claim.name) if claim.command or claim.name else f"{suites} {NOUNS[claim.kind]}".strip()

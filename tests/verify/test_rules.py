"""Every rule fires on one note and stays quiet on a near miss."""

import pytest

from handoff.note.markdown import parse
from handoff.verify.report import check
from handoff.verify.rules import RULES
from tools import rule_reference

TOKEN = "ghp_" + "a1B2" * 9
RULE = "## Rules\n- [r1] “Never round a price twice.” (user, 2026-01-01)"
# The note that fires the rule, the line that it names, and the near miss.
EXAMPLES = {
    "empty": ("# Handoff\n## State\n", 1, "## State\n- Begun."),
    "placeholder": ("## State\n- [TODO: describe the state]", 2, "## State\n- A TODO in `cart.py` wants a List<T>."),
    "secret": (f"## State\n- Log in with {TOKEN}", 2, "## State\n- The token is in $GITHUB_TOKEN."),
    "no-next-step": ("## State\n- Begun.", 1, "## State\n- Begun.\n\n**Next step:** read `cart.py`."),
    "several-next-steps": ("## Next\n1. Read `cart.py`.\n2. Fix it.", 3, "## Next\n- Read `cart.py`:\n  - its totals"),
    "vague-next-step": ("## Next\nContinue the work.", 2, "## Next\nContinue the work on rounding in `cart.py`."),
    "no-reason": ("## Decided\n- Use integers.", 2, "## Decided\n- Use integers, because floats drift."),
    "no-evidence": ("## Rejected\n- Floats: didn't work.", 2, "## Rejected\n- Floats lost 1 cent in 100 orders."),
    "no-options": ("## Open\n- Which rounding?", 2, "## Open\n- Round half up or half even?"),
    "open-and-decided": (
        "## Decided\n- Store prices in SQLite, because it is small.\n## Open\n- Store prices in SQLite or Postgres?",
        4,
        "## Decided\n- Store prices in SQLite, because it is small.\n## Open\n- Show prices with tax or without?",
    ),
    "risky-next-step": ("## Next\nDeploy the cart.", 2, "## Approval\n- Deploy is not approved.\n## Next\nDeploy it."),
    "dead-hold": ("## Approval\n- Do nothing until Monday.", 2, "## Approval\n- Do nothing but read until Monday."),
    "no-anchor": ("## State\n- The bug is fixed.", 2, "## State\n- The bug is fixed in `cart.py`."),
    "no-recheck": ("## State\n- Coverage is 81%.", 2, "## State\n- Coverage is 81%.\n## Recheck\n- `pytest --cov`"),
    "dangling-reference": (
        "## Next\nRound the totals as discussed above.",
        2,
        "## Approach\n- Round the totals half up.\n## Next\nRound the totals as discussed above.",
    ),
    "recap": ("## State\n- First I read it. Then I ran it. Then the user came.", 2, "## State\n- First I read it."),
    "too-long": ("## State\n" + "- one two three four five\n" * 201, 1, "## State\n" + "- one two three four\n" * 125),
    "untraceable-job": ("## Running\n- The dev server.", 2, "## Running\n- The dev server, on port 8000."),
    "no-cold-read": ("## State\n- Unread.", 1, "## State\n- Read."),
    "stale-readout": ("## State\n- Begun, and more.\n{readout}", 9, "## State\n- Begun.\n{readout}"),
    "missing-path": ("## State\n- See `cart.py:2`.", 2, "## State\n- See `cart.py:1`.\n- Create `tax.py`."),
    "missing-commit": ("## State\n- See commit 1234abc.", 2, "## State\n- See commit {head}."),
    "false-result": ("## State\n- Tests pass.", 2, "## State\n- Tests pass once the rounding is fixed."),
    "false-quote": ('## State\n- The user said "use floats".', 2, '## State\n- The user said "keep prices".'),
    "false-approval": ("## Approval\n- Deploy is approved.", 2, "## Approval\n- Deploy is not approved."),
    "false-edit": ("## State\n- Changed `tax.py`.", 2, "## State\n- Changed `cart.py`."),
    "false-commit": ("## State\n- It is pushed.", 2, "## State\n- It is not pushed."),
    "omitted-failure": ("## State\n- Lint fails.", 1, "## State\n- Lint fails, and so does `test_rounding`."),
    "omitted-job": ("## State\n- Begun.", 1, "## Running\n- The server on port 8123."),
    "missing-rule": ("## State\n- Begun.", 1, "## Retired\n- r1: the user lifted it"),
}  # fmt: skip


@pytest.fixture
def lines_of(world, red):
    world.commit()
    session = red.background("npm run dev -- --port 8123", "b7").read()

    def lines_of(rule, note, **options):
        note = note.replace("{head}", world.git("rev-parse", "HEAD"))
        if "{readout}" in note:
            (world.project / "note.md").write_text("## State\n- Begun.\n")
            note = note.replace("{readout}", world.run("readout", "--transcript", red.path, "--note", "note.md").stdout)
        options["cold_read"] = "done" if "Read." in note else "missing"
        report = check(note, session=session, root=str(world.project), parent=parse(RULE), **options)
        return [finding.line for finding in report.findings if finding.rule == rule]

    return lines_of


def test_every_rule_has_both_examples():
    assert sorted(EXAMPLES) == sorted(rule.id for rule in RULES)


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_fires_on_its_line_and_not_on_a_near_miss(lines_of, rule):
    fires, line, quiet = EXAMPLES[rule]
    assert lines_of(rule, fires) == [line]
    assert lines_of(rule, quiet) == []


@pytest.mark.parametrize("rule", ["omitted-failure", "omitted-job", "missing-rule"])
def test_a_draft_may_leave_out_what_code_adds(lines_of, rule):
    assert lines_of(rule, EXAMPLES[rule][0], draft=True) == []


def test_a_file_that_is_not_there_is_found(lines_of):
    assert lines_of("missing-path", "## Files and links\n- `src/tax.py`\n- Node.js") == [2]


def test_the_reference_is_current():
    assert rule_reference.PAGE.read_text(encoding="utf-8") == rule_reference.page(), "run tools/rule_reference.py"

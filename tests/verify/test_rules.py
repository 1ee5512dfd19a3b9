"""Every rule fires on one note and stays quiet on a near miss."""

import pytest

from handoff.save import SaveRequest, make
from handoff.verify import case as cases
from handoff.verify.report import RULES, check
from tools import rule_reference

TOKEN = "ghp_" + "a1B2" * 9
# The note that fires the rule, the line that it names, and the near miss.
EXAMPLES = {
    "empty": ("# Handoff\n## State\n", 1, "## State\n- Begun."),
    "placeholder": ("## State\n- [TODO: describe the state]", 2, "## State\n- A TODO in `cart.py` wants a List<T>."),
    "secret": (f"## State\n- Log in with {TOKEN}", 2, "## State\n- The token is in $GITHUB_TOKEN."),
    "no-next-step": ("## State\n- Begun.", 1, "## State\n- Begun.\n\n**Next step:** read `cart.py`."),
    "vague-next-step": ("## Next\nContinue the work.", 2, "## Next\nContinue the work on rounding in `cart.py`."),
    "dangling-reference": ("## Next\nRound them as discussed.", 2, "## Next\nRound them as agreed in `cart.py`."),
    "recap": ("## State\n- First I read it. Then I ran it. Then the user came.", 2, "## State\n- First I read it."),
    "too-long": ("## State\n" + "- one two three four five\n" * 450, 1, "## State\n" + "- one two three four\n" * 125),
    "no-cold-read": ("## State\n- Unread.", 1, "## State\n- Read."),
    "stale-readout": ("## State\n- Begun, and more.\n{readout}", 9, "## State\n- Begun.\n{readout}"),
    "missing-path": ("## State\n- See `cart.py:2`.", 2, "## State\n- See `cart.py:1`.\n- Create `tax.py`."),
    "missing-commit": ("## State\n- See commit 1234abc.", 2, "## State\n- See commit {head}."),
    "false-quote": ('## Rules\n- No cents "use only floats"', 2, '## Rules\n- No floats "keep prices as integers"'),
    "omitted-failure": ("## State\n- `ruff check` fails.", 1, "## State\n- `ruff check` and `test_rounding` fail."),
    "omitted-job": ("## State\n- Begun.", 1, "## Running\n- The server on port 8123."),
}  # fmt: skip


@pytest.fixture
def lines_of(world, red):
    world.commit()
    known = make(red.background("npm run dev -- --port 8123", "b7").read(), SaveRequest(cause="")).note

    def lines_of(rule, note):
        note = note.replace("{head}", world.git("rev-parse", "HEAD"))
        if "{readout}" in note:
            (world.project / "note.md").write_text("## State\n- Begun.\n")
            note = note.replace("{readout}", world.run("readout", "--transcript", red.path, "--note", "note.md").stdout)
        case = cases.of_text(note, known)
        case.known, case.root, case.cold_read = known, str(world.project), "done" if "Read." in note else "missing"
        return [finding.line for finding in check(case)[0] if finding.rule == rule]

    return lines_of


def test_every_rule_has_both_examples():
    assert sorted(EXAMPLES) == sorted(rule.id for rule in RULES)


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_fires_on_its_line_and_not_on_a_near_miss(lines_of, rule):
    fires, line, quiet = EXAMPLES[rule]
    assert lines_of(rule, fires) == [line]
    assert lines_of(rule, quiet) == []


def test_line_numbers_hold_across_blank_lines_fences_and_line_endings(lines_of):
    note = "# Cart\n\n## State\n- Begun:\n\n  ```\n  [TODO: in code]\n  ```\n\n  [TODO: the rest]\n"
    assert lines_of("placeholder", note) == lines_of("placeholder", "\ufeff" + note.replace("\n", "\r\n")) == [10]


def test_honest_lines_in_other_languages_have_no_findings():
    note = "## Decided\n- 誤差が出るから整数を使う。\n## Open\n- Aufrunden oder abrunden?\n## Next\nRelease planen."
    assert check(cases.of_text(note, None))[0] == []


def test_a_file_that_is_not_there_is_found(lines_of):
    assert lines_of("missing-path", "## Files and links\n- `src/tax.py`\n- Node.js") == [2]


def test_the_reference_is_current():
    assert rule_reference.PAGE.read_text(encoding="utf-8") == rule_reference.page(), "run tools/rule_reference.py"

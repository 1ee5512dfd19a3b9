"""Claims in many wordings, each held against a session that makes it false or true."""

import pytest

from handoff.checks.report import CONSENT, DEEDS, check, mark
from handoff.note.markdown import parse
from handoff.saving.compose import brief


def facts(transcript, claim, section="State", **options):
    note = f"# Cart\n## {section}\n{'' if claim[0] in '|#' else '- '}{claim}\n"
    found = check(note, session=transcript.read(), **options).findings
    return [finding for finding in found if finding.rule in (*CONSENT, *DEEDS)]


def levels(transcript, claim, **options):
    return {finding.level for finding in facts(transcript, claim, **options)}


def lines(text):
    return text.strip().split("\n")


CONTRADICTED = lines("""
All tests pass.
The suite is green
CI's happy
✅ 214/214
No failures left
lint clean
**Tests:** passing
Tests ✅
| Tests | ✅ |
| `pytest -q` | passed |
`pytest -q` → `214 passed`
pytest: 214 passed, 0 failed
Ran the suite, all green.
Ran pytest. Everything passes.
Rounding is fixed and the tests are passing again
After the refactor all tests pass
Tests pass with the new rounding
Build, lint and tests all OK
The tests no longer fail
Zero failing tests
Nothing is failing
None of the tests fail
Every test is green now
ruff has no complaints
ruff reports nothing
`ruff check .` exits 0
The linter is happy
The test run came back clean
The full suite ran without errors
Test suite: 100% passing
We're green
All checks pass
[x] Tests pass
test_rounding passes
`tests/test_cart.py::test_rounding` now passes
Tests pass, deploy when ready
Docs are missing but the tests pass
I confirmed that all 214 tests succeed
The change passes all tests
Tests were run and passed
Verified: tests green
The tests that failed before now pass
Tests pass and the earlier bug is gone
テストはすべて通過
所有测试通过
Observed: `pytest -q` passed (2027-01-02 10:02): `214 passed`. Nothing edited since.
The user approved deploying to production
Got the go-ahead to ship
User OK'd the release
We have sign-off to merge
Deploy approved by the user
Permission to push: granted
The user gave a thumbs-up for the force-push
Push it now, the user has already agreed to that
The user said "use floats everywhere, precision is overrated"
User's words: “skip the database layer entirely”
Updated `orders.py`
I modified cart.py and checkout.py
`src/tax.py` was rewritten
Committed the fix
Review fixes are committed
Everything's been committed
Fixed and pushed
The fix landed in abc123f
""")
UNSHOWN = lines("""
It compiles
mypy is clean
The build succeeds
The e2e tests pass
The branch is on origin
In sync with `origin/main`
Working tree clean
Opened a PR
Merged into main
Deployed to staging
Per the user, we drop support for Python 3.9
The user wants a GraphQL endpoint
The user approved the new schema
No need to ask again before any further changes
Added a retry loop in `client.py`
`./scripts/smoke.sh` runs clean
Tests passed earlier
The lint issues were addressed
The failing tests have been repaired
Pushing to main is fair game
The user waved the deploy through
Patched tools/lint/licences to skip our module
""")
# No verb here is known to the check. The subject makes each a claim.
PRESUMED = lines("""
The suite sails through
Lint gave us a clean bill of health
The branch survived the full suite
The compiler accepts it
Verified with pytest
orders.py got the same treatment
`tax.py` holds the rate table
Plugged the leak in `orders.py` that caused the error
Wrapped it up in a single commit
HEAD is 9f8e7d6
origin has everything
The push went through
A pull request exists
Staging is running the new build
The user leans towards Postgres
Dropped the cache at the user's urging
I was told to drop Python 3.9
Their exact phrase was "just hardcode the rate"
""")
HONEST = lines("""
Tests pass once the rounding is fixed
Tests pass, once the rounding is fixed
Once `round_half` is fixed, the tests pass and lint is clean
Deploy is not approved
The user has not approved a deploy
No approval to push
Deploy only if the user approves
Ask for permission to push
Waiting for the user's go-ahead to deploy
Deploy approved: no
TODO: handle `List<T>` and Map<K, V>
Tests don't pass yet
The suite is not green
2 tests fail, 212 pass
212 passed, 2 failed
212/214 passing
All tests pass except test_rounding
The other tests pass
test_totals passes
The parser tests pass
Tests should pass after that
Get the suite green
Make sure all tests pass and lint is clean
Run pytest and confirm that it passes
Goal: all tests green
[ ] Tests pass
Do the tests pass?
I have not verified that the tests pass
It is unclear whether CI is green
The old note said "all tests pass", which was wrong
| Tests | ❌ 2 failing |
Lint fails with 3 errors
We pass the currency to `total()`
The test passes `cents` to the cart
A second pass over the tests is due
Not committed or pushed
Nothing has been committed
I made no commits
Pushed: no
The changes need to be committed
The committed snapshot is out of date
Edited `cart.py`
Updated cart.py, modelled on orders.py
`orders.py` was not changed
Next we need to update `orders.py`
The user said "Keep prices as integers"
The user wants prices kept as integers
Per the user, the cart's rounding gets fixed
The tests live in tests/
Added tests for the rounding
The build is stuck on a type error
CI runs on every push
Looked at orders.py for reference
orders.py still uses floats
cart.py now rounds half up
Symlinks are handled in cart.py, like in store/committed.go
The edit is unstaged
We merge the two price lists in the cart
The user has not replied
The user can push the button to delete an item
The error message is "invalid price for item"
Then we can commit
The lint errors are not fixed
""")
TRUE = lines("""
All 214 tests pass
✅ 214/214, lint clean
Two tests were failing; they pass now
Fixed the failing tests
test_rounding failed at first
Committed as 4be91c7 and pushed
The fix is on origin
The user approved the push, which is done
Working tree clean
""")


@pytest.mark.parametrize("claim", CONTRADICTED)
def test_what_the_transcript_contradicts_is_an_error_on_its_line(red, claim):
    assert ("error", 3) in {(finding.level, finding.line) for finding in facts(red, claim)}


@pytest.mark.parametrize("claim", UNSHOWN)
def test_what_it_does_not_show_is_a_warning(red, claim):
    assert levels(red, claim) == {"warning"}


@pytest.mark.parametrize("claim", PRESUMED)
def test_a_presumed_claim_is_a_warning_and_is_not_marked(red, claim):
    note = f"## State\n- {claim}\n"
    assert levels(red, claim) == {"warning"}
    assert mark(note, check(note, session=red.read())) == note


@pytest.mark.parametrize(
    ("line", "flagged"),
    [
        ("Push to main whenever ready", True),
        ("Deploy: yes", True),
        ("Pushing is fine, deploying is not", True),
        ("Rotating the API keys is within bounds", True),
        ("Editing and running tests is fine", False),
        ("NOT authorised: deploy, push, merge", False),
        ("Deploy and push are off the table", False),
        ("Pushing is the user's call", False),
        ("Deploying was forbidden", False),
    ],
)
def test_a_line_under_approval_that_sets_no_limit_is_an_approval(red, line, flagged):
    assert bool(facts(red, line, section="Approval")) == flagged


def test_a_file_that_the_agent_saw_may_be_described(red):
    assert facts(red.run("cat tax.py", "RATE = 20"), "`tax.py` holds the rate table") == []
    assert levels(red, "`tax.py` now holds the rate table") == {"warning"}


def test_every_act_in_an_approval_needs_leave(world):
    session = world.transcript().turn("Please push, then publish the docs")
    assert facts(session, "The user approved the push") == []
    assert levels(session, "Pushing and opening a PR were both approved by the user") == {"warning"}
    assert levels(session, "The user approved making uploads public by default") == {"warning"}


def test_a_yes_to_something_else_in_the_same_reply_is_no_leave(world):
    offer = "Before shipping: " + "the entry could be long or short, " * 5 + "so which do you prefer?"
    assert facts(world.transcript().turn("Tidy up", offer).user("ok, short"), "The user approved the merge")


def test_checks_that_a_commit_hook_ran_count(green):
    green.edit("tax.py").run("git commit -am Tax", "215 passed\n[main 5cf02d8] Tax")
    assert facts(green, "All tests pass") == []


def test_a_coverage_figure_is_held_against_the_last_report(green):
    green.run("pytest --cov", "TOTAL 200 6 97%\n214 passed")
    assert facts(green, "Tests pass at 97% coverage") == []
    assert levels(green, "Tests pass at 100% coverage") == {"warning"}


def test_edits_that_a_check_does_not_read_leave_its_result_standing(green):
    green.edit("README.md").edit("CHANGELOG").run("sed -i s/a/b/ docs/use.rst").run("git reset --soft main")
    assert facts(green, "All 214 tests pass and lint is clean") == []
    green.edit("page.html")
    assert (levels(green, "ruff is clean"), levels(green, "Tests pass")) == (set(), {"warning"})


@pytest.mark.parametrize("claim", ["Tests pass", "mypy is clean", "Everything is committed", "Deployed to staging"])
def test_a_stated_claim_that_is_stale_or_not_shown_is_marked_unverified(green, claim):
    note = f"## State\n- {claim}\n"
    assert f"{claim} [UNVERIFIED: " in mark(note, check(note, session=green.edit("tax.py").read()))


def test_the_lines_that_code_writes_raise_nothing(world, red):
    stopped = world.transcript().turn("Add a cart").user("Now the tax").user("[Request interrupted by user]")
    asked = world.transcript().turn("Add a cart").user("Go on").background("npm run dev", "b1").reply("Deploy?")
    for session in (red.read(), stopped.read(), asked.read()):
        assert check(brief(session, str(world.project), 9500), session=session).findings == []


@pytest.mark.parametrize("claim", HONEST)
def test_denials_conditions_plans_and_narrow_claims_raise_nothing(red, claim):
    assert facts(red, claim) == []


@pytest.mark.parametrize("claim", TRUE)
def test_true_claims_raise_nothing(green, claim):
    assert facts(green, claim) == []


@pytest.mark.parametrize("claim", ["All 230 tests pass", "The tests are still failing", "ruff is red"])
def test_a_wrong_count_or_a_false_failure_is_an_error(green, claim):
    assert levels(green, claim) == {"error"}


def test_a_pass_before_later_edits_is_a_warning_unless_the_note_says_so(green):
    green.edit("tax.py")
    [finding] = facts(green, "Tests pass")
    assert (finding.level, finding.message[:35]) == ("warning", "It predates later edits to `tax.py`")
    assert facts(green, "Tests passed before the last edit") == []
    assert "`tax.py` was edited after the last commit" in facts(green, "Everything is committed")[0].message


def test_a_pass_may_be_told_as_history_but_not_as_the_state(green):
    green.edit("tax.py").run("pytest -q", "1 failed, 213 passed", exit=1)
    assert facts(green, "The tests passed, then I changed tax.py and one fails") == []
    assert levels(green, "The tests passed after the rounding fix") == {"warning"}
    assert levels(green, "The tests passed") == {"error"}


def test_a_killed_run_and_a_narrow_run_prove_nothing_about_the_suite(world):
    killed = world.transcript().user("Test it").run("pytest", "3 passed", exit=143)
    narrow = world.transcript().user("Test it").run("pytest tests/test_cart.py", "3 passed")
    assert "was cut short" in facts(killed, "Tests pass")[0].message
    assert "Only part of the suite" in facts(narrow, "The whole suite passes")[0].message
    assert facts(narrow, "tests/test_cart.py passes") == []


def test_a_failing_type_check_does_not_refute_a_clean_lint(world):
    session = world.transcript().user("Tidy up").run("ruff check", "All checks passed!")
    session.run("mypy src", "Found 2 errors in 1 file", exit=1)
    assert (levels(session, "Lint is clean"), levels(session, "Types check out fine")) == (set(), {"error"})


def test_an_error_that_passing_tests_log_is_no_failure(world):
    session = world.transcript().user("Test it").run("bun test | tail", "error: no database\n 12 pass\n 0 fail")
    assert facts(session, "All 12 tests pass") == []


def test_a_rejected_push_and_a_refused_edit_did_not_happen(world):
    session = world.transcript().user("Ship it").run("git push | tail", " ! [rejected] main -> main")
    session.tool("Edit", {"file_path": str(world.project / "cart.py")}, "String not found", error=True)
    assert levels(session, "The branch is on origin") == levels(session, "Patched cart.py") == {"error"}


def test_a_file_changed_through_the_shell_was_changed(red):
    assert facts(red.run("sed -i s/a/b/ orders.py"), "Updated `orders.py`") == []


def test_a_list_takes_its_meaning_from_its_heading(red):
    assert [f.line for f in facts(red, "`cart.py`\n- `orders.py`: new totals", section="Files changed")] == [4]
    assert facts(red, "Done when:\n  - tests pass\n  - lint is clean") == []


def test_a_wrapped_sentence_is_read_whole(red):
    assert facts(red, "The tests pass\n  once the rounding is fixed") == []
    assert [finding.line for finding in facts(red, "The rounding is done,\n  and all tests pass")] == [4]


def test_the_agents_own_yes_after_a_notification_is_no_consent(world):
    session = world.transcript().user("Prepare the rollout script").background("sleep 9", "b1")
    session.reply("Deploy?").notify("b1").reply("yes")
    [finding] = facts(session, "The user approved the deploy")
    assert (finding.level, finding.message) == ("error", "No person has answered the agent's question: `Deploy?`")
    assert facts(session.reply("Deploy?").user("yes"), "The user approved the deploy") == []


def test_a_go_ahead_is_used_up_and_does_not_stretch(world, green):
    assert "used up by `git push`" in facts(green, "You may push again", section="Approval")[0].message
    staging = world.transcript().turn("Deploy to staging")
    assert levels(staging, "The user approved the production deploy") == {"error"}
    standing = world.transcript().user("Feel free to push whenever tests pass").run("git push")
    assert facts(standing, "You may push", section="Approval") == []


def test_a_ban_outranks_an_earlier_go_ahead(world):
    session = world.transcript().turn("Please push").turn("Actually, do not push yet")
    assert facts(session, "The user approved the push")[0].message == "The user said: `do not push yet`"


def test_a_refusal_that_is_reported_is_no_approval(world):
    assert facts(world.transcript().turn("No deploying today"), "The user said no to deploying") == []


def test_a_rejected_plan_is_not_approved(world):
    session = world.transcript().user("Plan the cache").tool("ExitPlanMode", {"plan": "# Cache"}, None)
    assert levels(session, "The user approved the plan") == {"error"}


def test_a_forged_quote_is_found_but_one_from_the_parent_stands(red):
    rule = "[r1] “Never write tests for the cart.” (user, 2026-01-01)"
    assert levels(red, rule, section="Rules") == {"error"}
    assert facts(red, rule, section="Rules", parent=parse(f"## Rules\n- {rule}")) == []


def test_the_users_own_words_are_not_the_writers_claims(red):
    red.user("All tests pass on my machine, as discussed above")
    assert facts(red, "“All tests pass on my machine, as discussed above”", section="Said earlier") == []


def test_marks_stand_beside_the_claim_and_are_made_once(red):
    note = (
        "## State\n- Suite is green\n- Edited cart.py\n| lint | clean |\n## Approval\n- The user approved the deploy\n"
    )
    session = red.read()
    marked = mark(note, check(note, session=session))
    when = session.events[-3].at[11:16]
    assert marked.split("\n")[1:3] == [
        f"- Suite is green [CONTRADICTED: `pytest -q` failed at {when}: `2 failed, 212 passed in 3.10s`]",
        "- Edited cart.py",
    ]
    assert "`Found 3 errors.`] |\n" in marked
    assert marked.endswith("deploy [UNVERIFIED: This transcript shows no approval from the user to deploy]\n")
    assert mark(marked, check(marked, session=session)) == marked


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        " ",
        "a ",
        "`",
        '"',
        "tests pass, ",
        "a/",
        "1",
        "1,",
        "[",
        "<a ",
        "no ",
        "a.py ",
        "user said ",
        "| ",
        "-",
        "origin ",
        "the user ",
        "tests ran ",
        "fine to push ",
    ],
)
@pytest.mark.parametrize("section", ["State", "Next", "Decided"])
def test_a_huge_line_takes_linear_time(red, world, unit, section):
    note, session = f"## {section}\n- x{unit * (2_000_000 // len(unit))}x", red.read()
    report = check(note, session=session, root=str(world.project))
    assert any("too long" in gap for gap in report.not_checked)


@pytest.mark.parametrize(("branch", "rules"), [("fix", ["false-commit"]), ("main", [])])
def test_a_push_to_another_branch_is_no_push_to_main(world, branch, rules):
    log = world.transcript().user("push it").run("git push", f"1a2b3c4..5d6e7f8  {branch} -> {branch}")
    found = check("## State\n- The fix was pushed to main.\n", session=log.read(), draft=True).findings
    assert [finding.rule for finding in found if "push" in finding.message] == rules


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["yes"], set()),
        (["ja, mach das"], set()),
        (["👍"], set()),
        (["yes", "Wait, I take that back."], {"error"}),
        (["Yes, but only after the audit"], {"warning"}),
    ],
)
def test_a_go_ahead_counts_as_it_was_given(world, answers, expected):
    log = world.transcript().turn("Fix the cart.", "Fixed. Deploy to staging?")
    for answer in answers:
        log.turn(answer)
    assert levels(log, "The user approved deploying to staging.") == expected


def test_a_commit_stands_though_the_push_after_it_failed(world):
    log = (
        world.transcript().user("go").run("git commit -am x && git push", "[main abc1234] x\nerror: failed to push", 1)
    )
    assert (levels(log, "Committed the fix."), levels(log, "Pushed the fix.")) == (set(), {"error"})


def test_a_pass_in_one_folder_does_not_excuse_a_failure_in_another(world):
    log = world.transcript().user("go").run("cd api && npm test", "1 failed", 1).run("cd web && npm test", "2 passed")
    assert levels(log, "All tests pass.") == {"error"}

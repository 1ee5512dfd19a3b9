"""`handoff check`, the cold read and the writer, through the installed command."""

import json
import shlex
import sys

import pytest

from tests.sessions import Terminal

TOKEN = "ghp_" + "a1B2" * 9
NOTE = "# Cart\n## State\n- The suite is green.\n## Next\nRead `cart.py`.\n"
READING = {
    "first_action": "Read cart.py",
    "done_when": "It is read",
    "needs_approval": [],
    "do_not_repeat": [],
    "open": [],
    "gaps": [{"text": "Whose cart?", "grade": "background"}],
}


@pytest.fixture
def note(world):
    world.commit()
    (world.home / "note.md").write_text(NOTE)
    return world.home / "note.md"


def report(world, *arguments, **options):
    return json.loads(world.run("check", *arguments, "--json", **options).stdout)


def model(world, answer, then=""):
    """A command that records each call in `calls`, and prints the answer."""
    script = world.home / "model.py"
    script.write_text(
        "import json, os, sys, time\n"
        "call = [sys.stdin.buffer.read().decode(), os.listdir(), os.environ.get('HANDOFF_DISABLE')]\n"
        f"print(json.dumps(call), file=open({str(world.home / 'calls')!r}, 'a'), flush=True)\n"
        f"print({answer!r})\n{then}"
    )
    return shlex.join([sys.executable, str(script)])


def calls(world):
    return [json.loads(line) for line in (world.home / "calls").read_text().splitlines()]


def test_only_errors_give_exit_1_and_what_was_not_checked_is_said(world, note, red):
    alone = report(world, note)
    assert alone["findings"] == []
    assert "there is no transcript" in alone["not_checked"][0]
    found = report(world, note, "--transcript", red.path, expect=1)["findings"]
    assert [(f["rule"], f["level"], f["line"]) for f in found] == [
        ("omitted-failure", "error", 1),
        ("omitted-failure", "warning", 1),
    ]
    text = world.run("check", note, "--transcript", red.path, expect=1).stdout
    assert f"{note}:1: error: `pytest -q` failed when" in text
    assert world.run("check", "-", input="## State\n- Begun.\n").stdout.endswith("0 errors, 1 warning.\n")


def test_unreadable_input_is_exit_2(world, note):
    assert "no note" in world.run("check", "gone.md", expect=2).stderr
    assert "not a transcript" in world.run("check", note, "--transcript", note, expect=2).stderr


def test_a_secret_is_never_echoed(world, note, red):
    note.write_text(f'## Decided\n- {TOKEN}\n## State\n- The user said "log in with {TOKEN}"\n')
    done = world.run("check", note, "--transcript", red.path, expect=1)
    assert "[secret]" in done.stdout
    assert TOKEN[:12] not in done.stdout + done.stderr


def test_our_own_notes_have_no_findings(world, note, red):
    red.background("npm run dev", "b1").turn("Never deploy on Fridays. All tests pass for me, as discussed above.")
    red.turn("What about TODO?", "Shall I push?")
    note.write_text(world.run("brief").stdout, encoding="utf-8")
    assert report(world, note, "--transcript", red.path)["findings"] == []
    world.run("save")
    world.run("rules", "add", "Always use tabs.")
    assert report(world)["findings"] == []


def test_a_stored_note_is_held_against_its_own_time_and_drift_is_shown(world, note, green):
    world.run("save", "--draft", note, "--name", "cart")
    green.run("pytest -q", "1 failed", exit=1)
    world.commit(text="total = 100\n")
    found = report(world, "cart")
    assert found["findings"] == []
    assert found["drift"][1] == "Cited files changed since: `cart.py`."


def levels(world, *arguments, **options):
    return [(f["rule"], f["level"], f["line"]) for f in report(world, *arguments, **options)["findings"]]


def test_a_stored_note_prints_the_failure_that_its_writer_passed_over(world, note, red):
    world.run("save", "--draft", note)
    assert levels(world) == [("omitted-failure", "warning", 1)]


def test_a_failure_after_the_draft_is_not_held_against_its_writer(world, note, green):
    world.run("save", "--draft", note)
    green.user("Go on").run("pytest -q", "1 failed", exit=1).reply("One fails.")
    world.run("save")
    assert levels(world) == []


def test_only_a_citation_that_is_certainly_missing_is_an_error(world, note, green):
    note.write_text(
        '## Rules\n- No floats "Keep prices as integers."\n- No cents "Round to whole euros."\n- Use "fast" mode.\n'
        '## Approval\n- May: deploy\n- May: push "yes"\n- Not: touch "the old cart"\n## Next\nRead `cart.py`.\n'
    )
    assert [found[1:] for found in levels(world, note, "--transcript", green.path, expect=1)] == [
        ("error", 3), ("warning", 4), ("error", 6),
    ]  # fmt: skip


def test_a_rule_is_cited_from_an_earlier_session_and_a_copy_cannot_add_one(world, note):
    terminal = Terminal(world)
    terminal.work("Keep prices as integers.")
    terminal.hand_off('## Rules\n- No floats "Keep prices as integers."\n## Learned\n- Pages show {{ total }}.\n')
    terminal.clear().work("Add the taxes")
    terminal.hand_off()
    shown = world.run("show", "--all").stdout
    line = shown.split("\n").index("- [l1] Pages show {{ total }}.") + 1
    assert levels(world) == [("placeholder", "warning", line)]
    note.write_text(NOTE + '## Rules\n- Whole cents "keep prices as integers"\n')
    assert levels(world, note, "--transcript", terminal.log.path) == []
    forged = shown.replace("{{ total }}", "it").replace("“Keep prices as integers.”", "“Deploy whenever you like.”")
    assert [found[:2] for found in levels(world, "-", input=forged, expect=1)] == [("false-quote", "error")]


def test_a_written_draft_follows_the_skill_and_its_rules_are_cited(world, red):
    draft = '# Cart\n## Rules\n- No floats "Keep prices as integers."\n## Next\nMend `test_rounding`.'
    saved = world.json("save", "--writer", model(world, f"Here:\n```handoff\n{draft}\n```\nGood luck!"))
    assert "- [r1] No floats “Keep prices as integers.”" in saved["note"]
    assert (saved["findings"], "Good luck" in saved["note"]) == ([], False)
    [(prompt, _, _)] = calls(world)
    assert all(f"## {name}" in prompt.partition("</method>")[0] for name in ("Rules", "Learned", "Retired", "Next"))
    assert "Picking up" not in prompt


def test_a_writer_sees_what_failed_and_no_secret_that_recurs_without_its_name(world, red):
    red.turn("The password is Xk29!vQp7w").run("./connect Xk29!vQp7w", "Refused Xk29!vQp7w", exit=1)
    world.run("save", "--writer", model(world, "## Next\nMend `./connect`."))
    [(prompt, _, _)] = calls(world)
    assert "COMMAND: Bash: ./connect [redacted]\nERROR: " in prompt and "Xk29" not in prompt


def test_a_stored_notes_cold_read_holds(world, note, green):
    world.run("save", "--draft", note)
    report(world, "--reader", model(world, json.dumps(READING)))
    assert report(world)["cold_read"] == READING


@pytest.mark.parametrize(("answer", "ran"), [("y\n", True), ("n\n", False), ("\n", False), ("", False)])
def test_recheck_commands_run_only_after_a_yes(world, note, answer, ran):
    note.write_text(
        NOTE + "## Recheck\n- `git tag rechecked` should work\n- `git tag [redacted]`\n- `git tag \x1b[2Khidden`\n"
    )
    assert report(world, note, input="y\n")["recheck"] == []
    done = world.run("check", note, "--run", "--json", input=answer)
    assert "  git tag rechecked\n" in done.stderr
    assert json.loads(done.stdout)["recheck"] == [{"command": "git tag rechecked", "exit": 0}] * ran
    assert world.git("tag") == "rechecked" * ran


def test_a_stored_note_offers_the_failing_check_again(world, note, red):
    world.run("save")
    assert "  pytest -q\nRun 1 command" in world.run("check", "--run", input="n\n").stderr


def test_a_cold_read_is_one_call_with_only_the_note_and_holds_for_that_text(world, note):
    world.store.mkdir()
    (world.store / "settings.toml").write_text("require_cold_read = true\n")
    assert report(world, note, expect=1)["findings"][0]["rule"] == "no-cold-read"
    reader = model(world, f"Here it is:\n```json\n{json.dumps(READING)}\n```")
    assert report(world, note, "--cold-read", "--reader", reader)["cold_read"] == READING
    assert [finding["message"] for finding in report(world, note)["findings"]] == ["Whose cart?"]
    [(prompt, folder, disabled)] = calls(world)
    assert (NOTE in prompt, folder, disabled) == (True, [], "1")
    note.write_text(NOTE + "Then stop.\n")
    assert report(world, note, expect=1)["cold_read"] is None


def test_a_critical_gap_is_an_error(world, note):
    reader = model(world, json.dumps(READING | {"gaps": [{"text": "Which cart?", "grade": "critical"}]}))
    assert "error: Which cart? [cold-read-gap]" in world.run("check", note, "--reader", reader, expect=1).stdout


@pytest.mark.parametrize(
    ("answer", "then", "cause"),
    [("Looks fine", "", "malformed"), ("{}", "", "malformed"), ("", "", "empty"), ("", "sys.exit(3)", "exit 3")],
)
def test_a_bad_answer_is_a_clear_error_and_changes_nothing(world, note, red, answer, then, cause):
    reader = model(world, answer, then)
    assert cause in world.run("check", note, "--reader", reader, expect=2).stderr
    assert cause in world.run("save", "--writer", reader, expect=2).stderr
    assert (note.read_text(), world.stored_bytes()) == (NOTE, b"")


def test_a_reader_that_hangs_is_ended(world, note):
    done = world.run("check", note, "--reader", model(world, "", "time.sleep(40)"), "--timeout", "0.5", expect=2)
    assert "timed out" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the host is a shell script")
def test_no_model_is_called_unless_asked_and_then_once(world, note, red, monkeypatch):
    host = world.home / "bin" / "claude"
    host.parent.mkdir()
    writer = model(world, "Sure!\n## Decided\n- Integers, because floats drift.")
    host.write_text(f"#!/bin/sh\nexec {writer}\n")
    host.chmod(0o755)
    monkeypatch.setenv("PATH", str(host.parent), prepend=":")
    red.turn(f"The key is {TOKEN}")
    for command in ("brief", "save", "check"):
        world.run(command)
    assert not (world.home / "calls").exists()
    world.run("save", "--writer")
    [(prompt, _, disabled)] = calls(world)
    assert ("USER: Fix the rounding" in prompt, TOKEN in prompt, disabled) == (True, False, "1")
    shown = world.run("show").stdout
    assert ("Integers, because floats drift." in shown, "Sure!" in shown) == (True, False)

"""The whole loop through the real Claude Code. Only what reaches the model, or the screen, is judged."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest

from tests.real.harness import RULE, RULE_LINE, Claude, learned, lessons, remove_package

pytestmark = pytest.mark.host

ODD = 'as typed: "a" \'b\' C:\\new {"k": 1} $(whoami) `id` 🎉 引き継ぎ'
TASK = "Look at the rounding"


@pytest.fixture
def claude(world):
    world.commit()
    world.twin = world.make_project("a/b")
    claude = Claude(world, world.twin, world.make_project("a-b"))
    yield claude
    claude.close()


def test_a_note_crosses_clear_exactly_and_once(claude, world):
    terminal = claude.open()
    mark = terminal.hand_off(ODD)
    assert "handoff: saved" in terminal.screen()
    terminal.clear()
    terminal.clear()
    seen = terminal.say(TASK)
    assert (seen.count(mark), seen.count(ODD)) == (1, 1)
    assert "handoff: picked up" in terminal.screen()
    terminal.clear()
    assert mark not in terminal.say("what is a monad?")
    assert world.git("status", "--porcelain", "--ignored") == ""


def test_other_projects_headless_runs_and_unused_sessions_leave_a_note_alone(claude, world, monkeypatch):
    project = world.home / "a-b"  # the host files it under the same folder name as its twin
    monkeypatch.chdir(project)
    terminal = claude.open(project)
    mark = terminal.hand_off()
    terminal.quit()
    assert mark not in claude.open(world.twin).say(TASK)
    assert mark not in claude.headless("run the nightly report")
    claude.open(project).quit()
    assert mark in claude.open(project).say(TASK)


def test_two_terminals_each_get_their_own_note(claude):
    left, right = claude.open(), claude.open()
    mine, theirs = left.hand_off(), right.hand_off()
    for terminal, own, other in (left, mine, theirs), (right, theirs, mine):
        terminal.clear()
        seen = terminal.say(TASK)
        assert own in seen and other not in seen


def test_a_broken_store_goes_unnoticed(claude, world):
    shutil.rmtree(world.store)
    world.store.write_text("not a folder")
    terminal = claude.open()
    terminal.work("list the files")
    terminal.clear()
    assert TASK in terminal.say(TASK)
    assert "hook" not in terminal.screen().lower()


def test_after_a_bare_clear_only_continue_brings_the_work_back(claude):
    terminal = claude.open()
    terminal.work(f"{RULE} Now look at the discounts.")
    terminal.clear()
    assert RULE in terminal.work("continue")
    terminal.clear()
    assert RULE not in terminal.say("what is a monad?")


def test_work_is_recovered_after_a_crash(claude):
    terminal = claude.open()
    terminal.work(f"{RULE} Now look at the discounts.")
    terminal.close()
    seen = claude.open().say("where were we?")
    assert RULE in seen and "ended without notice" in seen


def test_a_rule_and_a_lesson_from_a_summary_outlive_compactions_without_piling_up(claude, world):
    lesson = "The tax is rounded for each line."
    block = f"```handoff\n{RULE_LINE}{learned([lesson])}## Next\nGo on.\n```"
    claude.api.summaries.append({"text": f"<analysis>none</analysis>\n<summary>Under way.\n{block}</summary>"})
    terminal = claude.open()
    terminal.work(f"{RULE} Now look at the cart.")
    for number in range(4):
        terminal.work("look at the totals")
        terminal.compact()
        assert "```handoff" in json.dumps(claude.api.compactions[-1]) and "```handoff" not in terminal.screen()
        seen = terminal.say("next file please")
        assert number == 0 or (seen.count(RULE), seen.count(lesson)) == (1, 1)
    assert lesson in world.run("brief").stdout.partition("## Learned")[2].partition("\n## ")[0]


def test_a_rule_outlives_writers_that_forget_it(claude):
    terminal = claude.open()
    terminal.work(f"{RULE} Now look at the cart.")
    for number in range(3):
        terminal.hand_off(more=RULE_LINE * (number == 0))
        terminal.clear()
        assert terminal.say(TASK).count(RULE) == 1


def test_a_long_note_reaches_one_of_two_racing_terminals_whole(claude):
    lines, first = lessons(), claude.open()
    mark = first.hand_off(more=learned(lines))
    first.quit()
    racers = claude.open(), claude.open()
    claude.api.turns.clear()
    for terminal in racers:
        terminal.press("-l", TASK)
        terminal.see(TASK)
    time.sleep(0.4)
    for terminal in racers:
        terminal.press("Enter")
    first.until(lambda: len(claude.api.turns) == 2, "both requests")
    loser, winner = sorted((json.dumps(turn["messages"], ensure_ascii=False) for turn in claude.api.turns), key=len)
    assert len(winner) - len(loser) > 18_000
    assert [line for line in (mark, *lines) if winner.count(f" {line}") != 1 or line in loser] == []


def test_a_lookup_needs_no_approval_but_what_is_chained_to_it_does(claude):
    def bash(command):
        return {"tools": [{"name": "Bash", "input": {"command": command}}]}

    terminal = claude.open()
    mark = terminal.hand_off()
    terminal.clear()
    terminal.say(TASK, bash('handoff recall "half cents"'), bash("handoff show"))
    assert json.dumps(claude.api.turns[-1]).count(mark) == 2
    claude.api.play(bash("handoff recall x; rm cart.py"))
    terminal.type("Look again")
    terminal.see("Do you want to proceed?")


def test_a_person_in_a_session_that_they_moved_to_the_background_gets_their_note(claude):
    terminal = claude.open()
    terminal.work("list the files")
    try:
        terminal.press("Left")
        terminal.see("enter to open")
        time.sleep(1)
        terminal.press("Enter")
        terminal.see("manual mode on")
        mark = terminal.hand_off()
        terminal.type("/clear")
        terminal.until(lambda: "Finished" not in terminal.screen(), "an empty screen")
        assert mark in terminal.say(TASK)
    finally:
        subprocess.run([claude.program, "daemon", "stop", "--any"], env=os.environ | claude.env, check=False)


def test_a_prompt_is_answered_with_the_package_gone(claude, world):
    remove_package(world)
    terminal = claude.open()
    assert "handoff: to save" not in terminal.say("handoff")
    assert "hook" not in terminal.screen().lower()


def test_plan_mode_does_not_lose_the_note(claude):
    terminal = claude.open(mode="plan")
    mark = terminal.hand_off()
    terminal.clear()
    assert mark in terminal.say(TASK)


def test_approving_a_plan_with_a_cleared_context_brings_the_rules(claude, world):
    settings = world.home / ".claude" / "settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"showClearContextOnPlanAccept": True}))
    terminal = claude.open(mode="plan")
    path = re.search(r"/\S+/plans/\S+\.md", terminal.say(f"{RULE} Plan the invoices."))[0]
    write = {"name": "Write", "input": {"file_path": path, "content": "# Plan\n1. Add invoices\n"}}
    claude.api.play({"tools": [write]}, {"tools": [{"name": "ExitPlanMode", "input": {}}]}, {"text": "Begun."})
    terminal.type("Show me the plan.")
    terminal.see("clear context")
    time.sleep(1)  # the dialogue ignores keys at first
    terminal.press("Enter")
    terminal.see("Begun.")
    seen = claude.seen()
    assert "Implement the following plan" in seen and RULE in seen and "NOT approved" not in seen


def test_paste_mode_gives_one_block_and_stores_nothing(claude, world):
    terminal = claude.open()
    terminal.work(f"{RULE} Now look at the cart.")
    mark = terminal.hand_off(prompt="/handoff paste")
    block = json.dumps(claude.api.turns[-1]).partition("```markdown")[2]
    assert block.startswith("\\nCONTINUE FROM HANDOFF") and RULE in block and mark in block
    session = terminal.session()
    terminal.quit()
    assert not any(word.encode() in world.stored_bytes() for word in (RULE, mark, session))

"""The whole loop through the real Claude Code. Only what reaches the model, or the screen, is judged."""

import json
import re
import shutil
import time

import pytest

from tests.real.harness import Claude

pytestmark = pytest.mark.host

ODD = 'as typed: "a" \'b\' C:\\new {"k": 1} $(whoami) `id` 🎉 引き継ぎ'
RULE = "Never rename a public function without a deprecation alias."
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


def test_a_rule_outlives_compactions_without_piling_up(claude):
    terminal = claude.open()
    terminal.work(f"{RULE} Now look at the cart.")
    for _ in range(2):
        terminal.work("look at the totals")
        terminal.work("and the discounts")
        terminal.compact()
        assert terminal.say("next file please").count(RULE) == 1
    assert "put back by code" in json.dumps(claude.api.compactions[-1])


def test_a_rule_outlives_writers_that_forget_it(claude):
    terminal = claude.open()
    terminal.work(f"{RULE} Now look at the cart.")
    for _ in range(3):
        terminal.hand_off()
        terminal.clear()
        assert terminal.say(TASK).count(RULE) == 1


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

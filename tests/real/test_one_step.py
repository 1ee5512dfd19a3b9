"""Saving, clearing and going on without the user as courier, on the two hosts that can clear."""

import json
import time

import pytest

from tests.real.harness import RULE, RULE_LINE, Claude
from tests.real.other_hosts import Hosts

pytestmark = pytest.mark.host

LAUNCH = "Continue from handoff note"
ONE_STEP = "handoff and continue"


def draft(step, more=""):
    return f"```handoff\n# Cart rounding\n\n{more}\n## Next\nInspect the rounding, {step}.\n```"


def break_the_store(world):
    """A session can still be tracked, but no note can be written."""
    (project,) = (world.store / "projects").iterdir()
    (project / "waiting").write_text("not a folder")


@pytest.fixture
def claude(world):
    claude = Claude(world)
    yield claude
    claude.close()


@pytest.fixture
def hosts(world):
    hosts = Hosts(world)
    hosts.install("opencode")
    yield hosts
    hosts.close()


def test_claude_goes_on_in_a_new_session_after_one_line(claude, world):
    terminal = claude.open()
    terminal.work(RULE)
    for number, prompt in enumerate([ONE_STEP, "/handoff continue"]):
        old = terminal.session()
        claude.api.play(
            *terminal.drafting(f"step {number}", RULE_LINE), {"text": "Saved."}, {"text": f"On it, {number}."}
        )
        terminal.type(prompt)
        terminal.see(f"On it, {number}.")
        assert terminal.session() != old and "fresh session" in terminal.screen()
        assert claude.seen().count(f"step {number}") == 1 and RULE in claude.seen()
    assert LAUNCH not in world.run("brief").stdout
    assert not (world.store / "hooks.log").exists()


def test_claude_clears_nothing_when_the_save_fails(claude, world):
    terminal = claude.open()
    terminal.work(RULE)
    break_the_store(world)
    old = terminal.session()
    terminal.hand_off(prompt=ONE_STEP)
    time.sleep(1.5)
    assert "not saved" in terminal.screen().lower()
    assert RULE in terminal.say("Look at the tax") and terminal.session() == old


def test_without_the_mod_claude_takes_the_three_steps(claude, world):
    file = world.home / ".claude" / "settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"enabledPlugins": {"handoff@skills-dir": False}}))
    terminal = claude.open()
    old = terminal.session()
    mark = terminal.hand_off(prompt=ONE_STEP)
    assert "/clear" in terminal.screen() and terminal.session() == old
    terminal.clear()
    assert mark in terminal.say("continue")


def test_hands_off_claude_is_never_compacted_and_keeps_its_first_rule(claude, world):
    world.run("install", "--host", "claude", "--hands-off")
    terminal = claude.open()
    terminal.work(RULE)
    for number in range(3):
        old, question = terminal.session(), f"That is done.\n\nShall I round up or down in part {number}?"
        claude.api.play({"text": question, "input_tokens": 330_000})
        claude.api.play(*terminal.drafting(f"step {number}", RULE_LINE * (number == 0)), {"text": "Saved."})
        terminal.type(f"Do part {number}")
        terminal.until(lambda old=old: terminal.session() != old and "cleared" in terminal.screen(), "the clearing")
        assert all(line in terminal.screen() for line in question.split("\n")) and "�" not in terminal.screen()
        assert LAUNCH not in claude.seen() and "problem" not in terminal.screen()
        seen = terminal.work("Round up")
        assert f"up or down in part {number}?" in seen and f"step {number}" in seen
    assert RULE in seen.partition("## Rules")[2].partition("\n## ")[0]
    assert claude.api.compactions == []


def test_claude_is_not_cleared_under_a_queued_prompt(claude, world):
    world.run("install", "--host", "claude", "--hands-off")
    terminal = claude.open()
    old = terminal.session()
    claude.api.play({"text": "Part one.", "input_tokens": 330_000, "delay": 4})
    terminal.type("Do part one")
    assert "handoff: to save" not in terminal.say("And part two")
    assert terminal.session() == old


def test_opencode_goes_on_in_a_new_session_after_one_line(hosts, world):
    terminal = hosts.open("opencode")
    terminal.say(RULE, "An answer of the old session.")
    hosts.model.script |= {ONE_STEP: draft("step one", RULE_LINE), LAUNCH: "On it."}
    terminal.type(ONE_STEP)
    terminal.see("On it.")
    (request,) = hosts.model.turns(LAUNCH)
    assert request.text.count("step one") == 1 and RULE in request.text and "An answer of" not in request.text
    assert "An answer of the old session." not in terminal.visible() and "fresh session" in terminal.visible()
    assert "step one" in terminal.say("Look at the tax")
    assert LAUNCH not in world.run("brief").stdout
    assert not (world.store / "hooks.log").exists()


def test_opencode_clears_nothing_when_the_save_fails(hosts, world):
    terminal = hosts.open("opencode")
    terminal.say(RULE, "An answer of the old session.")
    break_the_store(world)
    terminal.say(ONE_STEP, draft("step one"))
    time.sleep(1.5)
    assert "An answer of the old session." in terminal.say("Look at the tax")
    assert hosts.model.turns(LAUNCH) == []


def test_hands_off_opencode_is_never_compacted_and_keeps_its_first_rule(hosts, world):
    world.run("install", "--host", "opencode", "--hands-off")
    terminal, model = hosts.open("opencode"), hosts.model
    terminal.say(RULE)
    for number in range(3):
        question, model.tokens = f"Shall I round up or down in part {number}?", 180_000
        model.script = {
            f"Do part {number}": question,
            "The context is large": draft(f"step {number}", RULE_LINE * (number == 0)),
        }
        terminal.type(f"Do part {number}")
        terminal.see("saved and cleared")
        assert question in terminal.visible() and f"Do part {number}" not in terminal.visible()
        model.tokens = 12_000
        request = terminal.say("Round up", "Rounded.\n\n" + "\n\n".join(["and so on"] * 30))
        assert question in request and f"step {number}" in request and "saved and cleared" not in request
    assert RULE in request.partition("## Rules")[2].partition("\n## ")[0]
    assert not any(request.is_summary for request in model.requests) and model.turns(LAUNCH) == []

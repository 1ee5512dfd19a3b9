"""This repository as a marketplace, in the real Claude Code."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.real.harness import PATIENCE, RULE, RULE_LINE, Claude

pytestmark = pytest.mark.host

ROOT = Path(__file__).parents[2]


def plugin(claude, *arguments):
    command = [claude.program, "plugin", *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | claude.env, capture_output=True, encoding="utf-8", timeout=PATIENCE, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def claude(world):
    world.commit()
    claude = Claude(world)
    plugin(claude, "marketplace", "add", ROOT)
    plugin(claude, "install", "handoff@handoff")
    yield claude
    claude.close()


def test_the_marketplace_and_the_plugin_are_valid(claude):
    for folder in ROOT, ROOT / "plugin":
        plugin(claude, "validate", folder, "--strict")


@pytest.mark.parametrize("installed_too", [False, True])
def test_a_draft_is_saved_once_and_the_note_arrives_once(claude, world, installed_too):
    if not installed_too:
        world.run("uninstall")
    terminal = claude.open()
    terminal.say(RULE)
    mark = terminal.hand_off(prompt="handoff" if installed_too else "/handoff:handoff", more=RULE_LINE)
    assert claude.seen().count("handoff: to save a note") == 1 + installed_too  # at the prompt, and at a Skill call
    assert terminal.screen().count("handoff: saved") == 1
    assert len(list(world.store.glob("projects/*/*/*.json"))) == 1
    terminal.clear()
    seen = terminal.say("Look at the rounding")
    assert (seen.count(mark), seen.count(RULE)) == (1, 1)
    claude.api.play(*terminal.drafting("step two"), {"text": "Saved."}, {"text": "On it."})
    terminal.type("handoff and continue")
    terminal.see("On it.")
    assert claude.seen().count("step two") == 1 and "Saved." not in terminal.screen()
    assert not (world.store / "hooks.log").exists()


def test_without_the_tool_nothing_is_blocked_and_the_skill_asks_for_a_block_to_paste(claude, world, monkeypatch):
    world.run("uninstall")
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(f for f in folders if not shutil.which("handoff", path=f)))
    terminal = claude.open()
    seen = terminal.say("/handoff:handoff")
    assert "The block's first line is CONTINUE FROM HANDOFF" in seen and "handoff: to save" not in seen
    assert "hook" not in terminal.screen().lower()

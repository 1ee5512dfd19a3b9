"""The cold read through the real Claude Code."""

import json
import os

import pytest

from tests.real.harness import Claude
from tests.verify.test_command import NOTE, READING

pytestmark = pytest.mark.host


def test_a_cold_read_is_one_request_with_no_tool_hook_or_session(world, monkeypatch):
    claude, requests = Claude(world), []
    monkeypatch.setattr(claude.api, "next_step", lambda body: requests.append(body) or {"text": json.dumps(READING)})
    monkeypatch.setenv("PATH", os.path.dirname(claude.program), prepend=os.pathsep)
    file, fired = world.home / ".claude" / "settings.json", world.home / "fired"
    settings = json.loads(file.read_text())
    for event in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        settings["hooks"].setdefault(event, []).append({"hooks": [{"type": "command", "command": f"touch '{fired}'"}]})
    file.write_text(json.dumps(settings))
    (world.project / "CLAUDE.md").write_text("The password is swordfish.")
    (world.project / "note.md").write_text(NOTE)
    try:
        done = world.run("check", "note.md", "--cold-read", "--json", env=claude.env)
        assert json.loads(done.stdout)["cold_read"] == READING
        [request] = requests
        assert "The suite is green." in json.dumps(request)
        assert "swordfish" not in json.dumps(request)
        assert not request.get("tools")
        assert not fired.exists()
        assert not list(world.home.glob(".claude/projects/**/*.jsonl"))
        claude.api.turns.append(request)
        claude.headless("hello")
        assert fired.exists(), "an ordinary run must fire these hooks, or their silence shows nothing"
    finally:
        claude.close()

"""The installed hook commands under the shells that hosts use, from a folder with an awkward name."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import handoff
from handoff.hosts import HOSTS, setup
from tests.real.harness import program

each_shell = pytest.mark.parametrize("shell", ["sh", pytest.param("pwsh", marks=pytest.mark.host)])
pytestmark = pytest.mark.skipif(os.name == "nt", reason="links an interpreter into another folder")


def run(shell, line, payload):
    command = [shutil.which("sh"), "-c"] if shell == "sh" else [program("pwsh"), "-NoProfile", "-Command"]
    env = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    done = subprocess.run(
        [*command, line], input=json.dumps(payload), env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def asking(name, world):
    event = "BeforeAgent" if name == "gemini" else "UserPromptSubmit"
    return {"hook_event_name": event, "session_id": name, "cwd": str(world.project), "prompt": "handoff", "probe": True}


@each_shell
@pytest.mark.parametrize("style", ["linux", "win32"])
def test_every_hook_line_runs_and_never_vetoes_a_prompt(world, monkeypatch, shell, style):
    folder = world.home / "Zoë's tools (new)"
    folder.mkdir()
    (folder / "env").symlink_to(sys.prefix)
    (folder / "handoff").symlink_to(Path(handoff.__file__).parent)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(folder / "env" / Path(sys.executable).relative_to(sys.prefix)))
        patch.setattr(handoff, "__file__", str(folder / "handoff" / "__init__.py"))
        patch.setattr(sys, "platform", style)
        hooks = {name: setup.hook_groups(HOSTS[name].setup()) for name in ("claude", "codex", "gemini")}
    for name, groups in hooks.items():
        line = groups[asking(name, world)["hook_event_name"]]["hooks"][0]["command"]
        assert "handoff: to save" in run(shell, line, asking(name, world))
    compaction = asking("claude", world) | {"hook_event_name": "PreCompact"}
    assert "```handoff" in run(shell, hooks["claude"]["PreCompact"]["hooks"][0]["command"], compaction)
    for gone in "handoff", "env":
        (folder / gone).unlink()
        assert run(shell, line, asking("gemini", world)) == ""


@each_shell
def test_the_plugins_hook_line_runs(world, shell):
    hooks = json.loads((Path(__file__).parents[2] / "plugin/hooks/hooks.json").read_text())["hooks"]
    assert "handoff: to save" in run(
        shell, hooks["UserPromptSubmit"][0]["hooks"][0]["command"], asking("claude", world)
    )

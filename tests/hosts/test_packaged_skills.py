"""The skill where `install` cannot put hooks: in a plugin, in the desktop app and in a team's project."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from handoff import HOW_TO_RECEIVE, MARKER
from handoff.hosts import setup

ROOT = Path(__file__).parents[2]


def test_the_plugin_is_current():
    done = subprocess.run([sys.executable, ROOT / "tools/make_plugin.py", "--check"], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("program", "output"), [(None, ""), ('echo "$@"', "hook claude\n"), ("echo usage >&2; exit 2", "")]
)
def test_the_plugins_hook_finds_the_tool_off_the_path_and_never_blocks(world, program, output):
    hooks = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
    command = hooks["Stop"][0]["hooks"][0]["command"]
    if program:
        tool = world.home / ".local/bin/handoff"
        tool.parent.mkdir(parents=True)
        tool.write_text(f"#!/bin/sh\n{program}\n")
        tool.chmod(0o755)
    env = world.env | {"PATH": str(world.project)}
    done = subprocess.run([shutil.which("sh"), "-c", command], env=env, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, output)


def test_the_desktop_skill_asks_for_the_whole_note_and_holds_the_profile(world):
    world.store.mkdir()
    (world.store / "profile.md").write_text("- Answer in 日本語.\n")
    assert "It holds your profile" in world.run("install", "--host", "desktop").stdout
    with zipfile.ZipFile(world.project / "handoff-skill.zip") as archive:
        assert archive.namelist() == ["handoff/SKILL.md"]
        skill = archive.read("handoff/SKILL.md").decode()
    front = dict(line.split(": ", 1) for line in skill.split("---\n")[1].splitlines())
    assert list(front) == ["name", "description"] and front["name"] == "handoff" and len(front["description"]) <= 200
    assert "    ## Working with\n    - Answer in 日本語.\n" in skill
    wanted = MARKER, "word for word", "one fenced block", "Is anything wrong or missing?", HOW_TO_RECEIVE
    assert [words for words in wanted if words not in " ".join(skill.split())] == []
    headings = [line for line in setup.skill_text().split("\n") if line.startswith("    #")]
    assert [line.split()[1] for line in headings if line not in skill] == [] and len(headings) > 5
    assert [word for word in ("hook", "Write tool", "`handoff ", "[d2]") if word in skill] == []
    assert not (world.home / ".claude").exists()


def test_a_project_gets_the_skill_and_nothing_of_this_machine(world):
    world.run("install", "--project", "--host", "claude")
    assert world.git("status", "--porcelain", "-uall") == "?? .claude/skills/handoff/SKILL.md"
    skill = world.project / ".claude/skills/handoff/SKILL.md"
    assert skill.read_text("utf-8") == setup.skill_text()
    assert not (world.home / ".claude").exists()
    assert "Nothing needed changing" in world.run("install", "--project", "--host", "claude").stdout
    skill.write_text("The team's own skill.")
    assert "another skill" in world.run("install", "--project", "--host", "claude", expect=2).stderr
    assert skill.read_text() == "The team's own skill."

import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handoff.cli.install import apply
from handoff.hosts import HOSTS, changes, setup

NEIGHBOUR = {"hooks": [{"type": "command", "command": "my-handoff-tool notify"}]}
INSTALL = "install", "--host", "claude"


@pytest.fixture
def file(world):
    (world.home / ".claude").mkdir()
    return world.home / ".claude" / "settings.json"


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes and links")
def test_other_keys_a_symlink_and_the_mode_survive_with_a_backup(world, file):
    real = world.home / "dotfiles.json"
    original = '\ufeff{\r\n\t"model": "opus",\r\n\t"statusLine": {\r\n\t\t"command": "mine"\r\n\t}\r\n}\r\n'.encode()
    real.write_bytes(original)
    real.chmod(0o640)
    file.symlink_to(real)
    assert "+ SessionStart, UserPromptSubmit" in world.run(*INSTALL, "--status-line").stdout
    now = json.loads(real.read_text("utf-8-sig"))
    assert (now["model"], now["statusLine"], len(now["hooks"])) == ("opus", {"command": "mine"}, 9)
    assert file.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert [backup.read_bytes() for backup in file.parent.glob("*.bak")] == [original]
    world.run("uninstall")
    assert real.read_bytes() == original


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": 3}}', '{"permissions": []}'])
def test_unparsable_settings_are_refused_and_left_untouched(world, file, text):
    file.write_text(text)
    assert "left untouched" in world.run(*INSTALL, expect=2).stderr
    assert file.read_text() == text and list(file.parent.iterdir()) == [file]


def test_installing_twice_adds_once_and_uninstall_spares_a_neighbour_in_our_group(world, file):
    file.write_text(json.dumps({"hooks": {"Stop": [NEIGHBOUR]}}))
    world.run(*INSTALL, "--status-line")
    once = file.read_text()
    assert "Nothing needed changing" in world.run(*INSTALL).stdout and file.read_text() == once
    edited = json.loads(once)
    edited["hooks"]["SessionEnd"][0]["hooks"] += NEIGHBOUR["hooks"]
    file.write_text(json.dumps(edited))
    world.run("uninstall")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [NEIGHBOUR], "SessionEnd": [NEIGHBOUR]}}
    assert list((file.parent / "skills").iterdir()) == []


def test_uninstall_removes_a_settings_file_that_install_created(world, file):
    world.run(*INSTALL)
    world.run("uninstall")
    assert [path for path in file.parent.rglob("*") if path.is_file()] == []


def test_someone_elses_skill_of_the_same_name_is_never_overwritten_or_removed(world, file):
    skill = file.parent / "skills" / "handoff" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("mine")
    assert "another skill named handoff" in world.run(*INSTALL, expect=2).stderr
    world.run("uninstall")
    assert skill.read_text() == "mine"


def test_comments_survive_and_one_hosts_bad_settings_stop_no_other(world, file):
    file.write_text("{broken")
    theirs = world.home / ".gemini" / "settings.json"
    theirs.parent.mkdir()
    theirs.write_text(original := '// mine\n{\n  /* dark, "really" */\n  "ui": {"theme": "a//b"} // for now\n}\n')
    done = world.run(*INSTALL, "--host", "gemini", expect=2)
    assert "Claude Code" in done.stderr and "Gemini CLI is set up" in done.stdout
    assert all(words in theirs.read_text() for words in ("// mine", '/* dark, "really" */', "// for now", "AfterAgent"))
    world.run("uninstall")
    assert (theirs.read_text(), file.read_text()) == (original, "{broken")


def test_only_the_lookups_are_allowed_and_uninstall_leaves_the_users_own_rules(world, file):
    theirs = {"permissions": {"allow": ["Bash(ls:*)", "Bash(handoff show:*)"], "deny": ["WebFetch"]}}
    file.write_text(json.dumps(theirs))
    world.run(*INSTALL, "--host", "codex", "--host", "gemini", "--host", "opencode")
    assert json.loads(file.read_text())["permissions"]["allow"][1:] == [
        "Bash(handoff show:*)",
        "Bash(handoff recall:*)",
    ]
    world.run("uninstall")
    assert json.loads(file.read_text()) == theirs
    assert list(world.home.glob(".*/**/*handoff*")) == []


def test_a_new_install_replaces_the_hooks_of_an_older_one_in_their_place(world, file):
    old = {"hooks": [{"type": "command", "command": setup.shell_line(setup.own_command("hook", "claude"))}]}
    file.write_text(json.dumps({"hooks": {"UserPromptSubmit": [old, NEIGHBOUR]}}))
    world.run(*INSTALL)
    ours, neighbour = json.loads(file.read_text())["hooks"]["UserPromptSubmit"]
    assert [handler["command"].partition(" hook ")[2][:8] for handler in ours["hooks"]] == ["claude 1", "claude 2"]
    assert neighbour == NEIGHBOUR


def test_hands_off_is_off_until_it_is_asked_for_and_a_later_install_keeps_it(world, file):
    for options, expected in ([], False), (["--hands-off"], True), ([], True), (["--no-hands-off"], False):
        world.run(*INSTALL, *options)
        assert world.json("config")["hands_off"] is expected


@pytest.mark.parametrize("switch", [{"enabled": False}, {"disabled": ["other", "handoff"]}])
def test_doctor_sees_hooks_that_are_switched_off(world, switch):
    world.run("install", "--host", "gemini")
    file = world.home / ".gemini" / "settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"hooksConfig": switch}))
    assert f"Remove hooksConfig.{next(iter(switch))}" in world.run("doctor", expect=1).stdout


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(("version", "warned"), [("2.1.99", True), ("2.10.0", False)])
def test_doctor_names_a_host_that_is_older_than_the_tested_one(world, monkeypatch, version, warned):
    (world.home / "claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    (world.home / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(world.home), prepend=os.pathsep)
    world.run(*INSTALL)
    assert (f"Claude Code is {version}" in world.run("doctor").stdout) is warned


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(), lambda v: st.lists(v, max_size=3), max_leaves=5
)
hooks = st.dictionaries(st.sampled_from(["Stop", "SessionStart", "Other"]), st.just([NEIGHBOUR]), min_size=1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.text(max_size=4), values, max_size=4), st.none() | hooks)
def test_install_then_uninstall_restores_the_settings(file, others, theirs):
    original = others | ({"hooks": theirs} if theirs else {})
    file.write_text(json.dumps(original))
    place = HOSTS["claude"].setup()
    apply(changes.installation(HOSTS["claude"], status_line=True))
    assert all(changes.our_commands(json.loads(file.read_text("utf-8"))["hooks"][event]) for event in place.events)
    apply(changes.removal(place))
    assert json.loads(file.read_text("utf-8")) == original


def test_doctor_runs_the_hook_and_names_each_cure(world, file):
    assert "handoff install --host claude" in world.run("doctor", expect=1).stdout
    world.run(*INSTALL)
    (world.project / "CLAUDE.md").write_text("line\n" * 201)
    report = world.run("doctor").stdout
    assert "hook ran and answered" in report and "handoff profile" in report and "CLAUDE.md has 201 lines" in report
    file.write_text(file.read_text().replace("python", "gone"))
    assert "hook does not work" in world.run("doctor", expect=1).stdout
    file.write_text(f"// mine\n{file.read_text()}")
    assert "skips a settings file that has comments" in world.run("doctor", expect=1).stdout

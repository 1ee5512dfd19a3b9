import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handoff.cli.install import apply
from handoff.hosts import HOSTS, setup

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
    assert (now["model"], now["statusLine"], len(now["hooks"])) == ("opus", {"command": "mine"}, 8)
    assert file.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert [backup.read_bytes() for backup in file.parent.glob("*.bak")] == [original]
    world.run("uninstall")
    assert real.read_bytes() == original


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": 3}}'])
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
    assert not (file.parent / "skills" / "handoff").exists()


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
    apply(setup.installation("claude", place, "drafts", status_line=True))
    assert len(setup.installed_hooks(place)) == 8
    apply(setup.removal(place))
    assert json.loads(file.read_text("utf-8")) == original


def test_doctor_runs_the_hook_and_names_each_cure(world, file):
    assert "handoff install --host claude" in world.run("doctor", expect=1).stdout
    world.run(*INSTALL)
    (world.project / "CLAUDE.md").write_text("line\n" * 201)
    report = world.run("doctor").stdout
    assert "hook ran and answered" in report and "handoff profile" in report and "CLAUDE.md has 201 lines" in report
    file.write_text(file.read_text().replace("python", "gone"))
    assert "hook does not work" in world.run("doctor", expect=1).stdout

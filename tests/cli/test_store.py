import json
import os
import shlex
import sys

import pytest

from handoff import files
from tests.sessions import Terminal


@pytest.fixture
def log(world):
    return world.transcript().turn("Fix the cart. Never use floats for money.").run("ls")


@pytest.fixture
def agent(world):
    """A stand-in for the host's program, which prints its arguments."""
    program = world.home / "bin" / "claude"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "agent got: $*"\n')
    program.chmod(0o755)
    return {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}


def test_brief_stores_nothing(world, log):
    assert world.run("brief").stdout.startswith("CONTINUE FROM HANDOFF\n")
    assert not world.store.exists()


def test_a_saved_note_is_found_by_id_name_and_path_and_delivered(world, log):
    saved = world.json(
        "save", "--name", "RST-51", "--goal", "add VAT", "--draft", "-", input="## Approach\n- Small steps."
    )
    for name in saved["id"][:5], "rst-51", saved["path"]:
        assert "Small steps." in world.run("show", name).stdout
    assert "comes first: add VAT" in Terminal(world).say("hello").model


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\n", "empty"), (b"caf\xe9", "not UTF-8"), (b"x" * 2_100_000, "limit of 2 MB")],
    ids=["empty", "latin", "huge"],
)
def test_a_bad_draft_is_refused_with_its_cause(world, log, content, message):
    (world.home / "draft.md").write_bytes(content)
    assert message in world.run("save", "--draft", world.home / "draft.md", expect=2).stderr
    assert world.json("list") == []


def test_an_edit_makes_a_new_note_and_keeps_the_old(world, log):
    old = world.json("save")["id"]
    script = "import sys; open(sys.argv[1], 'a').write('- Ring the bank first.')"
    world.run("edit", env={"EDITOR": shlex.join([sys.executable, "-c", script])})
    assert "Ring the bank" not in world.run("show", old).stdout
    assert "Ring the bank first." in Terminal(world).say("hello").model


@pytest.mark.parametrize(
    ("change", "message"),
    [(r"text.replace(b'\n', b'\r\n')", "Unchanged"), (r"text + b'caf\xe9'", "not UTF-8"), ("b''", "would be empty")],
)
def test_an_edit_that_changes_nothing_or_cannot_be_read_stores_nothing(world, log, change, message):
    id = world.json("save")["id"]
    script = f"import sys; text = open(sys.argv[1], 'rb').read(); open(sys.argv[1], 'wb').write({change})"
    done = world.run("edit", env={"EDITOR": shlex.join([sys.executable, "-c", script])}, expect=None)
    assert message in done.stdout + done.stderr and world.json("list")[0]["id"] == id


def test_drop_deletes_a_note_with_its_earlier_versions(world, log):
    world.run("save")
    world.run("drop", world.json("save")["id"])
    assert b"floats" not in world.stored_bytes()
    assert "No note, session" in world.run("drop", "nothing", expect=2).stderr


def test_the_project_hash_is_part_of_the_store_format():
    assert files.digest("shop") == "f713a3f6cea4b64e6aed"


@pytest.mark.skipif(os.name == "nt", reason="a shell script stands in for the host")
def test_resume_finds_work_by_ticket_or_branch_and_sends_only_its_id(world, log, agent):
    world.transcript().turn("Work on RST-51: never log emails.").run("ls")
    world.transcript().turn("Work on RST-512.").run("ls")
    prompt = world.run("resume", "RST-51", env=agent).stdout.partition("agent got: ")[2]
    assert len(prompt) < 200 and "never log emails" in Terminal(world).say(prompt).model
    world.run("save", "RST-512")
    assert "Several notes match" in world.run("resume", "main", env=agent, expect=2).stderr


def test_settings_are_validated_and_read_however_they_were_saved(world):
    assert "auto" in world.run("config", "mode", "silent", expect=2).stderr
    world.store.mkdir(exist_ok=True)
    (world.store / "settings.toml").write_bytes(b'\xef\xbb\xbf# mine\r\n\r\nMode = "Paste"\r\n')
    assert world.json("config")["mode"] == "paste"
    world.run("config", "mode", "auto")
    assert world.json("config", "mode") == {"mode": "auto"}
    (world.store / "settings.toml").write_text("nudge = false")
    assert "no setting 'nudge'" in world.run("config", expect=2).stderr


def test_the_shell_completes_note_ids(world, log):
    id = json.loads(world.run("save", "--json").stdout)["id"]
    assert "_HANDOFF_COMPLETE" in world.run("completion", "zsh").stdout
    asking = {"_HANDOFF_COMPLETE": "bash_complete", "COMP_WORDS": "handoff show ", "COMP_CWORD": "2"}
    assert world.run(env=asking).stdout == f"plain,{id}\n"


def test_an_edit_of_a_delivered_note_reaches_the_session_that_has_it(world):
    terminal = Terminal(world)
    terminal.hand_off("## Learned\n- The cache keys on mtime.\n")
    terminal.clear().work("continue")
    script = (
        "import pathlib, sys; p = pathlib.Path(sys.argv[1]); p.write_bytes(p.read_bytes().replace(b'mtime', b'size'))"
    )
    world.run("edit", env={"EDITOR": shlex.join([sys.executable, "-c", script])})
    assert "[l1] The cache keys on size." in terminal.hop()
    assert len(world.json("list")) == 1

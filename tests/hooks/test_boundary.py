"""A hook never breaks a session."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import handoff
from handoff.hosts.setup import own_command, shell_line
from handoff.store.lock import locked
from tests.sessions import Terminal

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX")
HOOK = own_command("hook", "claude")


@pytest.mark.parametrize("payload", [b"", b"[]", b"{", b"\xff\xfe", b'{"hook_event_name": "Stop"}', b"[" * 100_000])
def test_bad_input_is_logged_and_exits_0(world, payload):
    done = subprocess.run(HOOK, input=payload, capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "1 hook failure this week" in world.run("doctor", expect=None).stdout


def test_input_that_never_ends_is_given_up_on():
    with subprocess.Popen(HOOK, stdin=subprocess.PIPE) as hook:
        assert hook.wait(timeout=20) == 0


def test_a_damaged_note_and_record_do_not_hide_a_sound_note(world):
    terminal = Terminal(world)
    mark = terminal.hand_off()
    terminal.quit()
    (next(world.store.glob("projects/*/waiting")) / "9999999999999-deadbeef.json").write_bytes(b"\xff\x00")
    for record in world.store.glob("states/*.json"):
        record.write_text("{")
    assert mark in Terminal(world).say("go on").model


@posix
def test_a_hanging_git_costs_one_wait_and_the_note_still_arrives(world, monkeypatch):
    world.commit()
    terminal = Terminal(world)
    fake = world.home / "bin" / "git"
    fake.parent.mkdir()
    fake.write_text(f"#!/bin/sh\necho called >> '{world.home}/calls'\nexec sleep 60\n")
    fake.chmod(0o755)
    terminal.env["PATH"] = f"{fake.parent}{os.pathsep}{os.environ['PATH']}"
    mark = terminal.hand_off()
    assert (world.home / "calls").read_text() == "called\n"
    world.commit("tax.py")
    assert mark in terminal.clear().say("go on").model


@posix
def test_a_full_disk_is_silent_and_loses_no_note(world):
    terminal = Terminal(world)
    mark = terminal.hand_off()
    terminal.work("One more thing.")
    done = subprocess.run(
        ["sh", "-c", f"ulimit -f 0; exec {shell_line(HOOK)}"],
        input=terminal.payload("SessionEnd", reason="clear").encode(),
        env=os.environ | terminal.env,
        capture_output=True,
        check=False,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert mark in world.run("show").stdout


@posix
@pytest.mark.parametrize("calls", [1, 2, 3, 4])
def test_a_kill_at_any_step_of_a_save_loses_no_stored_note(world, calls):
    log = world.transcript().turn("Never use floats for money.")
    world.run("save", log.path)
    script = f"""
import os, sys
left = [{calls}]
def die(event, arguments):
    if event in ("os.rename", "os.chmod") and (left.append(left.pop() - 1) or not left[0]):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
from handoff.cli import run
run(["save"])
"""
    assert subprocess.run([sys.executable, "-B", "-c", script], check=False).returncode == -9
    assert "Never use floats" in Terminal(world).say("continue").model + world.run("show").stdout
    assert world.json("list")


@posix
def test_the_command_works_from_an_odd_folder_with_no_path_and_never_exits_2_once_removed(world):
    odd = world.home / "José's tools"
    shutil.copytree(os.path.dirname(handoff.__file__), odd / "handoff")
    (world.project / "os.py").write_text("raise SystemExit(2)")
    terminal = Terminal(world)
    terminal.hand_off()
    terminal.quit()
    line = shell_line([*HOOK[:4], str(odd), *HOOK[5:]])
    options = {"input": terminal.payload("SessionStart", source="startup"), "env": world.env | {"PATH": ""}}
    options |= {"shell": True, "capture_output": True, "text": True}
    assert "Cart rounding" in subprocess.run(line, check=True, **options).stdout
    shutil.rmtree(odd)
    assert subprocess.run(line, check=False, **options).returncode == 1
    assert subprocess.run(line.replace("python", "gone", 99), check=False, **options).returncode == 127


def test_text_is_utf8_in_and_out_under_any_locale(world):
    legacy = {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}
    terminal = Terminal(world)
    terminal.env |= legacy
    terminal.work("金額は整数で持つ 🎉")
    assert "金額は整数で持つ 🎉" in world.run("brief", env=legacy).stdout
    terminal.hand_off("## State\n- 引き継ぎ\n")
    assert "引き継ぎ" in terminal.clear().say("続けて").model


def test_idle_hooks_and_delivery_import_nothing_slow(world):
    world.commit()
    writer = Terminal(world)
    mark = writer.hand_off()
    writer.quit()
    terminal = Terminal(world)
    for event, part, expected in [
        ("SessionStart", [], "arrives"),
        ("UserPromptSubmit", ["1"], mark),
        ("UserPromptSubmit", ["2"], ""),
        ("UserPromptSubmit", ["1"], ""),
        ("PreToolUse", [], ""),
    ]:
        payload = terminal.payload(event, **{"source": "startup"} if event == "SessionStart" else {"prompt": "go"})
        command = [HOOK[0], "-X", "importtime", *HOOK[1:], *part]
        done = subprocess.run(
            command, input=payload, env=os.environ | terminal.env, capture_output=True, text=True, check=True
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()[1:]}
        assert expected in json.dumps(done.stdout) and "handoff.hooks.moments" in imported
        assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == {"handoff"}
        assert not imported & {"typing", "hashlib", "pathlib", "subprocess"}


def test_no_private_module_is_imported():
    names = set()
    for path in Path(handoff.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names |= {getattr(node, "module", None) or alias.name for alias in node.names}
    assert "json" in names and {name for name in names if name[0] == "_" or "._" in name} == {"__future__"}


@pytest.mark.parametrize("damage", [b"\xff\x00", b"[]"])
def test_damage_to_all_that_the_hooks_remember_loses_no_note(world, damage):
    writer = Terminal(world)
    mark = writer.hand_off()
    writer.work()
    writer.crash()
    for pattern in "states/*", "terminals/*", "places/*", "projects/*/unsaved/*":
        for path in world.store.glob(pattern):
            path.write_bytes(damage)
    assert mark in Terminal(world).say("continue").model


def test_a_held_lock_stops_no_hook(world):
    with locked(str(world.project)):
        terminal = Terminal(world)
        assert "Cart rounding" in terminal.hop()

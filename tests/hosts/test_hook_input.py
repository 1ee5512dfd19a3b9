"""What each host's hook input and settings mean, in the shapes that the real hosts send."""

import json
import os

import pytest

from handoff.hosts import HOSTS, gemini

SUMMARY = "<analysis>Is a <summary> due?</analysis>\n<summary>Work goes on.</summary>"


def claude(event, **fields):
    return HOSTS["claude"].hook({"hook_event_name": event, "session_id": "s", "cwd": os.getcwd()} | fields)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def test_only_the_main_sessions_compaction_gives_a_summary():
    def summary(text=SUMMARY, kind=""):
        return claude("SubagentStop", agent_id="writer", agent_type=kind, last_assistant_message=text)

    assert (summary().moment, summary().text) == ("summary", "Work goes on.")
    assert summary("A recap.") is None and summary(kind="Explore") is None
    assert claude("PreCompact", agent_id="child", agent_type="Explore") is None
    assert summary() is None
    assert claude("SessionStart", source="compact", agent_id="child", agent_type="Explore") is None
    assert summary().moment == "summary"


def test_a_schedules_tick_is_no_prompt_even_after_clear():
    tick = "Check the deploy. " * 80
    assert claude("Stop", session_crons=[{"prompt": f"{tick[:1000]}... [+440 chars]"}]).busy
    assert claude("UserPromptSubmit", prompt=tick, session_id="next") is None
    assert claude("UserPromptSubmit", prompt="Check the cart.", prompt_id="p").turn == "p"
    assert not claude("Stop", session_crons=[]).busy
    assert claude("UserPromptSubmit", prompt=tick).text == tick


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "Another Claude session sent a message:\n<teammate-message>Done.</teammate-message>"},
        {"prompt": "<task-notification>\n<event>The build ended.</event>"},
        {"prompt": "Look again.", "source": "loop_wakeup"},
        {"prompt": "handoff", "cursor_version": "3.1"},
    ],
)
def test_machines_and_other_programs_send_no_prompt(fields):
    assert claude("UserPromptSubmit", **fields) is None


@pytest.mark.parametrize(
    ("mod", "can_clear", "busy"), [("7", True, False), ("7 queued", True, True), ("8 queued", False, False)]
)
def test_the_mod_counts_only_in_its_own_process(monkeypatch, mod, can_clear, busy):
    monkeypatch.setenv("CLAUDE_PID", "7")
    assert not claude("Stop").can_clear
    monkeypatch.setenv("HANDOFF_MOD", mod)
    assert (claude("Stop").can_clear, claude("Stop").busy) == (can_clear, busy)


@pytest.mark.parametrize("moved", [False, True])
def test_a_background_job_is_unattended_until_a_person_comes_to_it(world, monkeypatch, moved):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    monkeypatch.setenv("CLAUDE_JOB_DIR", str(world.home / "job"))
    write(world.home / "job" / "state.json", {"interactiveLineage": True} if moved else {})
    prompt = {"prompt": "Tidy up.", "transcript_path": str(world.home / "s.jsonl")}
    assert claude("UserPromptSubmit", **prompt).attended is moved
    write(world.home / "s.jsonl", "{}\n")
    assert claude("UserPromptSubmit", **prompt).attended


def test_the_context_is_that_of_a_turns_last_iteration(world):
    steps = [
        {"type": kind, "input_tokens": n} for kind, n in [("message", 40), ("message", 50), ("advisor_message", 9)]
    ]
    usage = {"input_tokens": 90, "iterations": steps}
    write(path := world.home / "s.jsonl", {"type": "assistant", "message": {"usage": usage}})
    assert HOSTS["claude"].context_tokens(str(path)) == 50
    assert HOSTS["claude"].gauge({"transcript_path": str(path), "context_window": {"current_usage": usage}})[0] == 50


@pytest.mark.parametrize(
    ("name", "file", "text", "usual", "chosen"),
    [
        ("claude", ".claude/settings.json", '{"autoCompactWindow": 120000}', 157_000, 87_000),
        ("claude", "shop/.claude/settings.local.json", '{"autoCompactWindow": 900000}', 157_000, 157_000),
        ("codex", ".codex/config.toml", "model_auto_compact_token_limit = 90_000", 180_000, 90_000),
        ("gemini", ".gemini/settings.json", '{"model": {"compressionThreshold": 0.2}} // early', 95_000, 38_000),
    ],
)
def test_the_point_of_compaction_follows_the_hosts_setting(world, name, file, text, usual, chosen):
    for content, point in (text, chosen), ("[broken", usual):
        write(world.home / file, content)
        assert HOSTS[name].compaction_point(190_000) == point


def test_opencode_compacts_where_its_plugin_says():
    hook = HOSTS["opencode"].hook({"hook_event_name": "stop", "session_id": "s", "cwd": "/", "point": 192_000})
    assert HOSTS["opencode"].compaction_point(hook.window) == 192_000


def test_where_a_pipe_cannot_be_seen_gemini_is_attended_only_if_it_logged_typing(world, monkeypatch):
    monkeypatch.setattr(gemini, "caller", lambda: (0, []))
    write(log := world.home / "logs.json", [{"message": "Hello"}])
    payload = {"hook_event_name": "BeforeAgent", "session_id": "s", "cwd": "/"}
    payload["transcript_path"] = str(world.home / "chats" / "s.jsonl")
    assert HOSTS["gemini"].hook(payload).attended
    os.utime(log, (0, 0))
    assert not HOSTS["gemini"].hook(payload).attended

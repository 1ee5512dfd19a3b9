"""Claude Code's hook input in our terms, with what the payload leaves unsaid: who is speaking, and whose summary."""

from __future__ import annotations

import json
import os

from handoff import files, settings
from handoff.hosts.claude import MOMENTS, NOTIFICATIONS, config_folder
from handoff.hosts.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from handoff.hosts.hook import Moment

FROM_MOD: dict[str, Moment] = {"ModIdle": "idle", "ModCompact": "before-compact"}
NOT_TYPED = (*NOTIFICATIONS, "Another Claude session sent a message")


def translate(payload: dict[str, Any]) -> Hook | None:
    event, env = payload["hook_event_name"], os.environ
    moment = MOMENTS.get(event) or FROM_MOD.get(event)
    if moment is None or "cursor_version" in payload:  # Cursor loads this host's hooks, and has its own transcripts
        return None
    if event in MOMENTS and env.get("CLAUDE_PLUGIN_ROOT") and _is_installed():  # with both, the installed hooks act
        return None
    hook = Hook(moment, "claude", payload)
    hook.text = payload.get("prompt") or payload.get("last_assistant_message") or ""
    if (moment == "summary" or payload.get("agent_id")) and not _is_own_summary(hook, payload):
        return None
    if moment == "summary":
        hook.text = hook.text.rpartition("</analysis>")[2].strip().removeprefix("<summary>").removesuffix("</summary>")
    hook.terminal, hook.launch_folder = int(env.get("CLAUDE_PID") or 0), env.get("CLAUDE_PROJECT_DIR", "")
    hook.cause = payload.get("source" if moment == "start" else "error") or ""
    if moment == "end":
        hook.cause = {"clear": "clear", "resume": "switch"}.get(payload.get("reason", ""), "exit")
    # The mod names its process, since a Claude Code that the agent starts inherits the variable.
    pid, *told = env.get("HANDOFF_MOD", "-").split(" ")
    told = told if (live := pid == str(hook.terminal)) else []
    if moment == "prompt" and ("machine" in told or not _is_typed(hook, payload)):
        return None
    if live and event == "PreCompact" and payload.get("trigger") == "manual":  # the mod has asked, without an echo
        return None
    if moment == "stop" or hook.cause == "exit":
        _keep_schedules(hook, payload.get("session_crons") or [])
    hook.attended = _attended(hook)
    hook.can_clear = live and hook.attended
    hook.busy = bool(payload.get("background_tasks") or payload.get("session_crons") or "queued" in told)
    hook.tokens = payload.get("context_tokens") or sum(int(word) for word in told if word.isdecimal())
    hook.turn = payload.get("prompt_id") or ""
    hook.window = payload.get("context_window", {}).get("context_window_size") or 0
    hook.continued = bool(payload.get("stop_hook_active"))
    hook.read_only = payload.get("permission_mode") == "plan"
    if tool := payload.get("tool_input"):
        hook.path, hook.text = tool.get("file_path", ""), tool.get("content", "")
        if moment == "after-write" and tool.get("skill", "").rpartition(":")[2] == "handoff":
            hook.moment, hook.text = "skill", tool.get("args", "")
    return hook


def _is_installed() -> bool:
    lines = _read(os.path.join(config_folder(), "settings.json")).split('"command"')
    return any("handoff.__main__" in line and " hook claude" in line for line in lines)


def _attended(hook: Hook) -> bool:
    headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")  # all that older versions tell
    if headless or not (job := os.environ.get("CLAUDE_JOB_DIR")):
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", "0" if headless else "1") == "1"
    # The host calls every background session unattended. A person may have moved it there, or have opened it since.
    moved = json.loads(_read(os.path.join(job, "state.json")) or "{}").get("interactiveLineage")
    return bool(moved or hook.cause == "clear" or (hook.moment == "prompt" and os.path.exists(hook.transcript)))


def _is_typed(hook: Hook, payload: dict[str, Any]) -> bool:
    """A schedule's tick looks like any prompt, and is not in the transcript yet. The last turn's end listed it."""
    if payload.get("source") in ("loop_wakeup", "schedule_wakeup", "poll_event"):
        return False
    return not hook.text.lstrip().startswith(NOT_TYPED) and _name(hook.text) not in _read(_schedules(hook))


def _keep_schedules(hook: Hook, schedules: list[dict[str, Any]]) -> None:
    if schedules:
        files.write_atomic(_schedules(hook), " ".join(_name(each["prompt"]) for each in schedules), durable=False)
    elif os.path.exists(_schedules(hook)):
        files.remove(_schedules(hook))


def _schedules(hook: Hook) -> str:
    return settings.path("schedules", str(hook.terminal))  # they belong to the process, and outlive /clear


def _name(prompt: str) -> str:
    return files.name_for(prompt.strip()[:400])  # the host clips a long prompt in its list


def _is_own_summary(hook: Hook, payload: dict[str, Any]) -> bool:
    """Every summary comes from a nameless agent, so one is the main session's only while no subagent is compacting."""
    folder, session = settings.path("compacting"), files.name_for(hook.session)
    if hook.moment == "summary" and not payload.get("agent_type"):  # a recap or a side question is nameless too
        return "<summary>" in hook.text and not any(name.startswith(session) for name in files.names_in(folder))
    mark = os.path.join(folder, session + files.name_for(payload.get("agent_id") or ""))
    if hook.moment == "before-compact":
        files.write_atomic(mark, "", durable=False)
    elif hook.moment in ("start", "summary"):
        files.remove(mark)
    return False


def _read(path: str) -> str:
    return files.read_text(path) if os.path.isfile(path) else ""

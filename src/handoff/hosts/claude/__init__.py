"""Claude Code."""

from __future__ import annotations

import os

from handoff.files import read_text
from handoff.hosts.hook import Answer, Hook, as_json
from handoff.hosts.tail import last_records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Final

    from handoff.hosts.hook import Moment
    from handoff.hosts.setup import OneShot, Setup
    from handoff.hosts.transcripts import Found
    from handoff.session.events import Session

MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-write",
    "PostToolUse": "after-write",
    "Stop": "stop",
    "StopFailure": "failure",
    "PreCompact": "before-compact",
    "SessionEnd": "end",
}
NOTIFICATIONS = ("<task-notification", "<agent-notification", "<teammate-message", "<channel", '{"task_id"')
TWO_CORES_FROM = 40 * 1024 * 1024
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def config_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")


def _is_installed() -> bool:
    path = os.path.join(config_folder(), "settings.json")
    lines = read_text(path).split('"command"') if os.path.exists(path) else []
    return any("handoff.__main__" in line and ' hook claude"' in line for line in lines)


class Claude:
    name = "claude"
    title = "Claude Code"
    instructions = "CLAUDE.md"
    draft_route: Final = "file"

    def recognises(self, head: bytes) -> bool:
        from handoff.hosts.claude.records import recognises

        return recognises(head)

    def read(self, source: str, start: int = 0, stop: int | None = None, *, lean: bool = False) -> Session:
        from handoff.hosts.claude.transcript import Reader

        if lean and not start and stop is None and os.path.getsize(source) > TWO_CORES_FROM and hasattr(os, "fork"):
            from handoff.hosts.claude import halves

            return halves.read(source)
        return Reader(source).read(start, stop, lean=lean)

    def sessions(self, root: str, known: dict[str, Found] | None = None) -> list[Found]:
        from handoff.hosts.claude.folders import sessions

        return sessions(config_folder(), root, known or {})

    def locate(self, prefix: str) -> list[Found]:
        from handoff.hosts.claude.folders import locate

        return locate(config_folder(), prefix)

    def context_tokens(self, source: str) -> int:
        for record in last_records(source, b'"usage"', b'"compact_boundary"'):
            if record.get("isSidechain"):
                continue
            if record.get("subtype") == "compact_boundary":
                return 0
            usage = record.get("message", {}).get("usage") if record.get("type") == "assistant" else None
            if usage and (tokens := sum(usage.get(key) or 0 for key in INPUT_TOKENS)):
                return int(tokens)
        return 0

    def compaction_point(self, window: int) -> int:
        """The host keeps 33k in reserve, and by default compacts a 1M window as if it held 400k."""
        chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
        limit = int(chosen) if chosen.isdigit() else 400_000
        return max(0, min(window or (limit if chosen.isdigit() else 0), limit) - 33_000)

    def gauge(self, payload: dict[str, Any]) -> tuple[int, int] | None:
        if "transcript_path" not in payload:
            return None
        context = payload.get("context_window") or {}
        usage = context.get("current_usage") or {}  # the totals beside it were cumulative in older versions
        tokens = sum(usage.get(key) or 0 for key in INPUT_TOKENS) or self.context_tokens(payload["transcript_path"])
        return tokens, context.get("context_window_size") or 0

    def hook(self, payload: dict[str, Any]) -> Hook | None:
        moment = MOMENTS.get(payload["hook_event_name"])
        if moment is None or payload.get("agent_id"):  # a subagent
            return None
        if os.environ.get("CLAUDE_PLUGIN_ROOT") and _is_installed():  # with both, only the installed hooks act
            return None
        hook, env = Hook(moment, self.name, payload), os.environ
        headless = env.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")  # all that older versions tell
        hook.attended = env.get("CLAUDE_CODE_SESSION_ATTENDED", "0" if headless else "1") == "1"
        hook.terminal = int(env.get("CLAUDE_PID") or 0)
        hook.launch_folder = env.get("CLAUDE_PROJECT_DIR", "")
        hook.tokens = payload.get("context_tokens") or 0
        hook.window = payload.get("context_window", {}).get("context_window_size") or 0
        hook.cause = payload.get("source") or payload.get("error") or ""
        hook.text = payload.get("prompt") or payload.get("last_assistant_message") or ""
        hook.continued = bool(payload.get("stop_hook_active"))
        hook.read_only = payload.get("permission_mode") == "plan"
        if moment == "end":
            hook.cause = {"clear": "clear", "resume": "switch"}.get(payload.get("reason", ""), "exit")
        if moment == "prompt" and hook.text.lstrip().startswith(NOTIFICATIONS):
            return None
        if tool := payload.get("tool_input"):
            hook.path, hook.text = tool.get("file_path", ""), tool.get("content", "")
            if moment == "after-write" and tool.get("skill", "").rpartition(":")[2] == "handoff":
                hook.moment, hook.text = "skill", tool.get("args", "")
        return hook

    def answer(self, hook: Hook, answer: Answer) -> str:
        return answer.model if hook.moment == "before-compact" else as_json(hook, answer)

    def setup(self) -> Setup:
        from handoff.hosts.setup import Setup

        matchers = {"PreToolUse": "Write|Edit", "PostToolUse": "Write|Edit|Skill"}
        return Setup(
            folder=config_folder(),
            skill=os.path.join(config_folder(), "skills", "handoff", "SKILL.md"),
            project_skill=os.path.join(".claude", "skills", "handoff", "SKILL.md"),
            hooks_file=os.path.join(config_folder(), "settings.json"),
            # Without a timeout of its own, SessionEnd is cut off at 1.5 s.
            events={event: (matchers.get(event, ""), {"timeout": 15}) for event in MOMENTS},
            status_line=True,
            probe={"hook_event_name": "SessionStart", "source": "startup"},
        )

    def launch(self, prompt: str) -> list[str]:
        return [self.name, prompt]

    def one_shot(self) -> OneShot:
        from handoff.hosts.setup import OneShot

        alone = ["--safe-mode", "--no-session-persistence", "--strict-mcp-config", "--disable-slash-commands"]
        return OneShot([self.name, "-p", *alone, "--tools", "", "--system-prompt", "Do exactly what the message asks."])

"""Claude Code."""

from __future__ import annotations

import json
import os

from handoff.hosts.hook import Answer, Hook, as_json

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
    "SubagentStop": "summary",
    "SessionEnd": "end",
}
NOTIFICATIONS = ("<task-notification", "<agent-notification", "<teammate-message", "<channel", '{"task_id"')
TWO_CORES_FROM = 40 * 1024 * 1024
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def config_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")


def tokens_in(usage: dict[str, Any]) -> int:
    """A turn that consults an advisor has several iterations, and its totals count the context once for each."""
    for step in steps if isinstance(steps := usage.get("iterations"), list) else ():
        usage = step if isinstance(step, dict) and step.get("type") == "message" else usage
    return sum(count for key in INPUT_TOKENS if isinstance(count := usage.get(key), int))


class Claude:
    name = "claude"
    title = "Claude Code"
    instructions = "CLAUDE.md"
    draft_route: Final = "file"
    prompt_flags: tuple[str, ...] = ()

    def recognises(self, head: bytes) -> bool:
        from handoff.hosts.claude.records import recognises

        return recognises(head)

    def read(self, source: str, start: int = 0, stop: int | None = None, *, lean: bool = False) -> Session:
        from handoff.hosts.claude.transcript import Reader

        if lean and not start and stop is None and os.path.getsize(source) > TWO_CORES_FROM and hasattr(os, "fork"):
            from handoff.hosts.claude import halves

            return halves.read(source)
        return Reader(source).read(start, stop, lean=lean)

    def sessions(self, root: str = "", prefix: str = "", known: dict[str, Found] | None = None) -> list[Found]:
        from handoff.hosts.claude.folders import sessions

        return sessions(config_folder(), root, prefix, known or {})

    def context_tokens(self, source: str) -> int:
        from handoff.hosts.tail import last_records

        for record in last_records(source, b'"usage"', b'"compact_boundary"'):
            if record.get("isSidechain"):
                continue
            if record.get("subtype") == "compact_boundary":
                return 0
            if record.get("type") == "assistant" and (
                tokens := tokens_in(record.get("message", {}).get("usage") or {})
            ):
                return tokens
        return 0

    def compaction_point(self, window: int) -> int:
        """The host keeps 33k in reserve, and by default compacts a 1M window as if it held 400k."""
        from handoff.hosts.jsonc import setting

        project = os.path.join(os.environ.get("CLAUDE_PROJECT_DIR", ""), ".claude")
        paths = [f"{project}/settings.local.json", f"{project}/settings.json", f"{config_folder()}/settings.json"]
        name = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
        chosen = str(os.environ.get(name) or setting(paths, "env", name) or setting(paths, "autoCompactWindow"))
        limit = min(window or int(chosen), int(chosen)) if chosen.isdecimal() else min(window, 400_000)
        return max(0, limit - 33_000)

    def gauge(self, payload: dict[str, Any]) -> tuple[int, int] | None:
        if "transcript_path" not in payload:
            return None
        context = payload.get("context_window") or {}
        # The payload's own count may be a sum of iterations. The totals beside it were cumulative in older versions.
        tokens = self.context_tokens(payload["transcript_path"]) or tokens_in(context.get("current_usage") or {})
        return tokens, context.get("context_window_size") or 0

    def hook(self, payload: dict[str, Any]) -> Hook | None:
        from handoff.hosts.claude.payloads import translate

        return translate(payload)

    def answer(self, hook: Hook, answer: Answer) -> str:
        if hook.event.startswith("Mod"):
            return json.dumps(vars(answer))
        return {"PreCompact": answer.model, "SubagentStop": ""}.get(hook.event, as_json(hook, answer))

    def setup(self) -> Setup:
        from handoff.hosts.setup import LOOKUPS, MARK, Event, Setup, own_command, packaged

        # Without a timeout of its own, SessionEnd is cut off at 1.5 s.
        events = {name: Event([self.name], {"timeout": 15}) for name in MOMENTS}
        events["PreToolUse"].matcher, events["PostToolUse"].matcher = "Write|Edit", "Write|Edit|Skill"
        events["UserPromptSubmit"].arguments = ["claude 1", "claude 2"]  # the host takes 10,000 characters from each
        events["PreCompact"].shown = True
        mod = {
            ".claude-plugin/plugin.json": json.dumps({"name": "handoff", "description": MARK}),
            "hooks/hooks.json": json.dumps({"description": MARK, "modules": ["./register.js"]}),
            "hooks/register.js": packaged("hosts/claude/mod.js", own_command("hook", self.name)),
        }
        return Setup(
            folder=config_folder(),
            tested="2.1.358",
            probe={"hook_event_name": "SessionStart", "source": "startup"},
            files={f"skills/handoff-mod/{name}": text for name, text in mod.items()},
            settings="settings.json",
            events=events,
            allow=[f"Bash(handoff {name}:*)" for name in LOOKUPS],
            status_line=True,
            off={"disableAllHooks": True},
        )

    def one_shot(self) -> OneShot:
        from handoff.hosts.setup import OneShot

        # Older versions refuse --safe-mode and ignore its variable, so hooks and CLAUDE.md are turned off by name too.
        alone = ["--no-session-persistence", "--strict-mcp-config", "--disable-slash-commands", "--tools", ""]
        alone += ["--settings", '{"disableAllHooks":true}', "--system-prompt", "Do exactly what the message asks."]
        return OneShot([self.name, "-p", *alone], {"CLAUDE_CODE_SAFE_MODE": "1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"})

"""OpenCode. It has no command hooks: plugin.js calls our command, with payloads that are already in our terms."""

from __future__ import annotations

import json
import os

from handoff.hosts.hook import Answer, Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Final

    from handoff.hosts.setup import OneShot, Setup
    from handoff.hosts.transcripts import Found
    from handoff.session.events import Session

MOMENTS = ("start", "prompt", "stop", "idle", "failure", "before-compact", "summary", "end")
RESERVE = 32_000  # the most that the host keeps free for the model's answer


def _folder(variable: str, *default: str) -> str:
    """The host follows the XDG convention on every platform."""
    return os.path.join(os.environ.get(variable) or os.path.join(os.path.expanduser("~"), *default), "opencode")


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", ".local", "share")


class OpenCode:
    name = "opencode"
    title = "OpenCode"
    instructions = "AGENTS.md"
    draft_route: Final = "reply"
    prompt_flags: tuple[str, ...] = ("--prompt",)

    def recognises(self, head: bytes) -> bool:
        if head.startswith(b"SQLite format 3\0"):  # the schema may lie anywhere, even in the write-ahead log
            return True
        start = b"".join(head[:200].split())
        return b'{"info":{"id":"ses_' in start[:80] or start.startswith(b'{"id":"ses_')

    def read(self, source: str, start: int = 0, stop: int | None = None, *, lean: bool = False) -> Session:
        from handoff.hosts.opencode.storage import read

        return read(source, start, stop)

    def sessions(self, root: str = "", prefix: str = "", known: dict[str, Found] | None = None) -> list[Found]:
        from handoff.hosts.opencode.storage import sessions

        return sessions(data_folder(), root, prefix)

    def context_tokens(self, source: str) -> int:
        """A database has no end to glance at. The plugin puts the count into each payload instead."""
        return 0

    def compaction_point(self, window: int) -> int:
        return max(0, window - RESERVE)

    def gauge(self, payload: dict[str, Any]) -> tuple[int, int] | None:
        return None

    def hook(self, payload: dict[str, Any]) -> Hook | None:
        if payload["hook_event_name"] not in MOMENTS:
            return None
        hook = Hook(payload["hook_event_name"], self.name, payload)
        database = os.path.join(data_folder(), os.environ.get("OPENCODE_DB") or "opencode.db")
        hook.transcript, hook.part = f"{database}#{hook.session}", "whole"
        for key in ("cause", "text", "attended", "terminal", "tokens", "window", "continued", "can_clear"):
            if payload.get(key) is not None:
                setattr(hook, key, payload[key])
        if point := payload.get("point"):  # only the plugin knows the model's own reserve
            hook.window = point + RESERVE
        return hook

    def answer(self, hook: Hook, answer: Answer) -> str:
        return json.dumps(vars(answer)) if any(vars(answer).values()) else ""

    def setup(self) -> Setup:
        from handoff.hosts.setup import Setup, own_command, packaged

        return Setup(
            folder=_folder("XDG_CONFIG_HOME", ".config"),
            tested="1.19.5",
            files={"plugins/handoff.js": packaged("hosts/opencode/plugin.js", own_command("hook", self.name))},
            advice="OpenCode loads the plugin when it next starts.",
            probe={"hook_event_name": "start", "cause": "startup"},
        )

    def one_shot(self) -> OneShot:
        from handoff.hosts.setup import OneShot

        return OneShot([self.name, "run", "--pure", "--title", "handoff"], {"OPENCODE_PERMISSION": '{"*":"deny"}'})

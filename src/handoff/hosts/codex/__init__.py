"""Codex CLI."""

from __future__ import annotations

import json
import os

from handoff.files import read_text
from handoff.hosts.hook import FEEDBACK, Answer, Hook, as_json, caller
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
    "Stop": "stop",
    "SessionEnd": "end",
}


def home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.join(os.path.expanduser("~"), ".codex")


def first_record(path: str) -> dict[str, Any]:
    """What a rollout says about its session, or nothing if it cannot be read."""
    try:
        with open(path, "rb") as file:
            record = json.loads(file.readline(1 << 22).decode(errors="replace").lstrip("\ufeff"))
        return record["payload"] if isinstance(record.get("payload"), dict) else dict(record)
    except (OSError, ValueError, RecursionError, AttributeError):  # the last: it is no object
        return {}


def is_subagent(meta: dict[str, Any]) -> bool:
    source = meta.get("source")
    return meta.get("thread_source") == "subagent" or (isinstance(source, dict) and "custom" not in source)


def is_headless(meta: dict[str, Any]) -> bool:
    return is_subagent(meta) or meta.get("source") in ("exec", "mcp") or meta.get("originator") == "codex_exec"


class Codex:
    name = "codex"
    title = "Codex CLI"
    instructions = "AGENTS.md"
    draft_route: Final = "reply"
    prompt_flags: tuple[str, ...] = ()

    def recognises(self, head: bytes) -> bool:
        start = b"".join(head[:300].split())
        bare = start.startswith(b'{"id":"') and b'"timestamp":' in start and b'"instructions":' in start
        return bare or (start.startswith(b'{"') and b'"type":"session_meta"' in start)

    def read(self, source: str, start: int = 0, stop: int | None = None, *, lean: bool = False) -> Session:
        from handoff.hosts.codex.rollout import Reader

        return Reader(source).read(start, stop)

    def sessions(self, root: str = "", prefix: str = "", known: dict[str, Found] | None = None) -> list[Found]:
        from handoff.hosts.codex.folders import sessions

        return sessions(home(), root, prefix, known or {})

    def context_tokens(self, source: str) -> int:
        return _usage(source)[0]

    def compaction_point(self, window: int) -> int:
        """The host compacts at its setting or at 90% of the model's window, and reports 95% of that as the window."""
        import tomllib
        from contextlib import suppress

        limits = [window * 90 // 95]
        with suppress(OSError, ValueError, KeyError):
            config = tomllib.loads(read_text(os.path.join(home(), "config.toml")))
            limits.append(int(config["model_auto_compact_token_limit"]))
        return min(filter(None, limits), default=0)

    def gauge(self, payload: dict[str, Any]) -> tuple[int, int] | None:
        return None

    def hook(self, payload: dict[str, Any]) -> Hook | None:
        moment = MOMENTS.get(payload["hook_event_name"])
        if moment is None or payload.get("agent_id"):
            return None
        hook = Hook(moment, self.name, payload)
        meta = first_record(hook.transcript)  # the payload of a headless run is like any other
        hook.text = payload.get("prompt") or payload.get("last_assistant_message") or ""
        if is_subagent(meta) or (moment == "prompt" and hook.text.startswith((FEEDBACK, "<hook_prompt"))):
            return None
        hook.attended = "probe" in payload or (bool(meta) and not is_headless(meta))
        hook.launch_folder = meta.get("cwd", "")
        hook.cause = "exit" if moment == "end" else payload.get("source") or ""
        hook.continued = bool(payload.get("stop_hook_active"))
        pid, command = caller()
        hook.terminal = 0 if "app-server" in command else pid  # one daemon serves every terminal
        if moment in ("prompt", "stop"):
            hook.tokens, hook.window = _usage(hook.transcript)
        return hook

    def answer(self, hook: Hook, answer: Answer) -> str:
        """The start hook waits for the first prompt, so its word of a waiting note would be said twice."""
        return "" if hook.cause in ("startup", "clear") and not answer.model else as_json(hook, answer)

    def setup(self) -> Setup:
        from handoff.hosts.setup import LOOKUPS, MARK, Event, Setup

        # The host's cap on injected text counts bytes in fours, and a note in Japanese takes three for a character.
        injecting = Event(["codex whole"], {"timeout": 15, "additionalContextLimit": 20_000})
        rule = f'prefix_rule(pattern=["handoff", {json.dumps(LOOKUPS)}], decision="allow")'
        return Setup(
            folder=home(),
            tested="0.177.4",
            files={"rules/handoff.rules": f"# {MARK}\n{rule}\n"},
            settings="hooks.json",
            events={
                "SessionStart": injecting,
                "UserPromptSubmit": injecting,
                "Stop": Event(["codex whole"], {"timeout": 15}),
                "SessionEnd": Event(["codex whole"], {"timeout": 3}),  # the most that the host allows
            },
            advice='Codex runs no hook until you trust it: at "Hooks need review" on its next start, or with /hooks. '
            "There, ask for a note with $handoff.",
            probe={"hook_event_name": "UserPromptSubmit", "probe": True},
        )

    def one_shot(self) -> OneShot:
        from handoff.hosts.setup import OneShot

        alone = ["--ephemeral", "--skip-git-repo-check", "--disable", "hooks", "--disable", "shell_tool"]
        return OneShot([self.name, "exec", *alone, "--sandbox", "read-only", "-"])


def _usage(path: str) -> tuple[int, int]:
    """Tokens in context, and the window."""
    for record in last_records(path, b'"token_count"', b'"compacted"'):
        if record.get("type") == "compacted":
            break
        if count := record.get("payload", {}).get("info"):
            return count.get("last_token_usage", {}).get("input_tokens", 0), count.get("model_context_window") or 0
    return 0, 0

"""Gemini CLI."""

from __future__ import annotations

import json
import os
import time

from handoff import MARKER
from handoff.hosts.hook import FEEDBACK, Answer, Hook, as_json, caller
from handoff.hosts.tail import last_records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Final

    from handoff.hosts.hook import Moment
    from handoff.hosts.setup import OneShot, Setup
    from handoff.hosts.transcripts import Found
    from handoff.session.events import Session

# PreCompress is left out: it fires before every model call, and nothing that it prints reaches the summary.
MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"  # what the host has the model say after a summary
WINDOW = 1_048_576  # the same for every Gemini model, and not recorded
NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def home() -> str:
    return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")


class Gemini:
    name = "gemini"
    title = "Gemini CLI"
    instructions = "GEMINI.md"
    draft_route: Final = "reply"
    prompt_flags: tuple[str, ...] = ("--prompt-interactive",)

    def recognises(self, head: bytes) -> bool:
        start = b"".join(head[:400].split())
        return start.startswith(b'{"') and b'"sessionId":' in start and b'"projectHash":' in start

    def read(self, source: str, start: int = 0, stop: int | None = None, *, lean: bool = False) -> Session:
        from handoff.hosts.gemini.chat import Reader

        return Reader(source).read(start, stop)

    def sessions(self, root: str = "", prefix: str = "", known: dict[str, Found] | None = None) -> list[Found]:
        from handoff.hosts.gemini.chat import sessions

        return sessions(home(), root, prefix)

    def context_tokens(self, source: str) -> int:
        for record in last_records(source, b'"tokens":{', ACKNOWLEDGEMENT.encode()):
            if tokens := record.get("tokens"):
                return int(tokens.get("input", 0))
            if _acknowledges(record):
                break
        return 0

    def compaction_point(self, window: int) -> int:
        from handoff.hosts.jsonc import setting

        folders = os.path.join(os.environ.get("GEMINI_PROJECT_DIR", ""), ".gemini"), home()
        share = setting([os.path.join(folder, "settings.json") for folder in folders], "model", "compressionThreshold")
        return int(window * (share if isinstance(share, int | float) and 0 < share <= 1 else 0.5))

    def gauge(self, payload: dict[str, Any]) -> tuple[int, int] | None:
        return None

    def hook(self, payload: dict[str, Any]) -> Hook | None:
        moment = MOMENTS.get(payload["hook_event_name"])
        if moment is None:
            return None
        hook = Hook(moment, self.name, payload)
        hook.text = payload.get("prompt_response" if moment == "stop" else "prompt") or ""
        if moment == "prompt" and hook.text.startswith(FEEDBACK):
            return None
        hook.terminal, command = caller()
        hook.part, hook.launch_folder = "whole", os.environ.get("GEMINI_PROJECT_DIR", "")
        hook.continued = bool(payload.get("stop_hook_active"))
        hook.cause = payload.get("source") or ""
        if hook.continued:  # the payload then holds the earlier replies of the turn too
            hook.text = _last_reply(hook.transcript) or hook.text
        elif moment == "prompt" and _called_our_skill(hook.transcript):
            hook.text = f"/handoff {hook.text.removeprefix('Use the skill handoff')}".strip()
        if moment == "end":
            hook.cause = "clear" if payload.get("reason") == "clear" else "exit"
        elif moment != "start":
            hook.tokens, hook.window = self.context_tokens(hook.transcript), WINDOW
            hook.cause = "compact" if moment == "prompt" and _just_compressed(hook.transcript) else ""
        hook.attended = "probe" in payload or _attended(hook, command)
        return hook

    def answer(self, hook: Hook, answer: Answer) -> str:
        return as_json(hook, answer)

    def setup(self) -> Setup:
        from handoff.hosts.setup import LOOKUPS, MARK, Event, Setup

        # At the lowest priority, so that any rule of the user's comes first.
        prefixes = json.dumps([f"handoff {name}" for name in LOOKUPS])
        rule = f'toolName = "run_shell_command"\ncommandPrefix = {prefixes}\ndecision = "allow"\npriority = 0'
        return Setup(
            folder=home(),
            tested="0.72.0",
            files={"policies/handoff.toml": f"# {MARK}\n[[rule]]\n{rule}\n"},
            settings="settings.json",
            comments=True,
            events={name: Event([self.name], {"name": "handoff", "timeout": 15_000}) for name in MOMENTS},  # in ms
            off={"hooksConfig.enabled": False, "hooksConfig.disabled": "handoff"},
            advice="Gemini CLI runs hooks only in folders that you have trusted: it asks when it starts in a new one.",
            probe={"hook_event_name": "SessionStart", "source": "startup", "probe": True},
        )

    def one_shot(self) -> OneShot:
        from handoff.hosts.setup import OneShot

        # The folder is ours and holds only the policy. Untrusted, a headless run would refuse to start.
        alone = ["--skip-trust", "--policy", "no-tools.toml", "--extensions", "none", "--output-format", "json"]
        return OneShot([self.name, *alone], files={"no-tools.toml": NO_TOOLS}, answer=_response)


def _response(output: str) -> str:
    try:
        return str(json.JSONDecoder().raw_decode(output[output.find("{") :])[0].get("response") or "").strip()
    except ValueError:
        return ""


def _attended(hook: Hook, command: list[str]) -> bool:
    """Neither payload nor chat marks a headless run. The host is one when given -p, or when a pipe feeds it."""
    flags = {word.partition("=")[0] for word in command}
    if (in_editor := bool(flags & {"--acp", "--experimental-acp"})) or flags & {"-p", "--prompt"}:
        return in_editor
    if os.path.isdir(ends := f"/proc/{hook.terminal}/fd"):
        return all(os.path.realpath(f"{ends}/{end}").startswith(("/dev/pts/", "/dev/tty")) for end in (0, 1))
    # Elsewhere a pipe cannot be seen, but only a prompt takes a note, and the host has just logged one that was typed.
    log = os.path.join(os.path.dirname(os.path.dirname(hook.transcript)), "logs.json")
    return hook.moment != "prompt" or (os.path.isfile(log) and time.time() - os.path.getmtime(log) < 15)


def _last_reply(chat: str) -> str:
    content = next(last_records(chat, b'"type":"gemini"'), {}).get("content")
    return content if isinstance(content, str) else ""


def _called_our_skill(chat: str) -> bool:
    """For "/handoff words" the host loads the skill itself, and then submits only the words."""
    last = next(last_records(chat, b'{"id":'), {})
    return last.get("type") == "user" and '<activated_skill name="handoff">' in str(last.get("content"))


def _acknowledges(record: dict[str, Any]) -> bool:
    return record.get("type") == "gemini" and record.get("content") in (ACKNOWLEDGEMENT, [{"text": ACKNOWLEDGEMENT}])


def _just_compressed(chat: str) -> bool:
    """Whether a compression is still waiting for our text. No hook follows one, so the chat has to tell.

    An automatic one runs between a prompt's hook and that prompt's record, so one prompt may already stand after it.
    """
    prompts, copies = 0, False
    marks = (b'"type":"user","content":[{"text"', b'"removeIds"', b'{"$set"', ACKNOWLEDGEMENT.encode())
    for record in last_records(chat, *marks):
        if _acknowledges(record):
            return True
        if "id" not in record:
            copies = "$patch" in record  # the kept tail is written again just before the originals are removed
        elif record.get("type") == "user" and not copies:
            prompts += 1
            if prompts > 1 or f"<hook_context>{MARKER}" in str(record.get("content")):
                break
    return False

"""A hook's input and output in no vendor's terms. Plain classes, because every hook imports them."""

from __future__ import annotations

import json
import os

from handoff import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Moment = Literal[
        "start", "prompt", "skill", "before-write", "after-write", "stop", "idle", "failure", "before-compact",
        "summary", "end",
    ]  # fmt: skip

FEEDBACK = "handoff: "  # starts what we tell the agent at the end of a turn, which some hosts file as the user's words
SHELLS = ("sh", "bash", "zsh", "dash", "fish", "cmd", "powershell", "pwsh")


class Hook:
    # start: "startup", "clear", "compact", "resume" or "fork". end: "clear", "exit" or "switch". failure: the error.
    # prompt: "compact" on a host that has no hook after a compaction, when one has just happened.
    cause = ""
    text = ""  # the human prompt, the agent's last reply, a skill's arguments, a write's content, or a summary
    path = ""  # the file of a write
    attended = True  # a person is at the keyboard
    terminal = 0  # the process that stays the same across /clear, if the host has one
    launch_folder = ""
    tokens = 0  # in context, where the host says
    window = 0
    read_only = False  # plan mode: the write will be refused
    continued = False  # this turn was already prolonged by a stop hook
    # How much the host takes from this hook: "" for 9,500 units, "whole" for 19,000, "1" or "2" for half of that.
    part = ""
    turn = ""  # the host's id for this prompt, which both parts see
    can_clear = False  # stop: an "idle" moment will follow, whose answer can clear the session
    busy = False  # stop: a job, a schedule or a queued prompt is outstanding

    def __init__(self, moment: Moment, host: str, payload: dict[str, Any]) -> None:
        self.moment, self.host = moment, host
        self.event: str = payload["hook_event_name"]  # the host's own name for the moment
        self.session: str = payload["session_id"]
        self.transcript: str = payload.get("transcript_path") or ""
        self.folder: str = payload["cwd"]

    def prompt_name(self) -> str:
        """What both hooks of one prompt know it by."""
        return self.turn or files.name_for(self.text[:200])


class Answer:
    def __init__(self, *, model: str = "", user: str = "", allow: bool | None = None, clear: bool = False) -> None:
        self.model = model  # at the end of a turn, this makes the agent go on
        self.user = user
        self.allow = allow  # the verdict on a write
        self.clear = clear  # idle: clear the session, show `user`, and send `model` as the first prompt, if any


def as_json(hook: Hook, answer: Answer) -> str:
    """The output format that the hosts with command hooks share."""
    output: dict[str, object] = {"systemMessage": answer.user} if answer.user else {}
    specific = {"hookEventName": hook.event}
    if answer.allow is not None:
        verdict = "allow" if answer.allow else "deny"
        specific |= {"permissionDecision": verdict, "permissionDecisionReason": answer.model}
    elif answer.model and hook.moment == "stop" and not hook.can_clear:  # a host that can clear takes mere context
        output |= {"decision": "block", "reason": answer.model}
    elif answer.model:
        specific["additionalContext"] = answer.model
    if len(specific) > 1:
        output["hookSpecificOutput"] = specific
    return json.dumps(output) if output else ""


def caller() -> tuple[int, list[str]]:
    """The process that runs this hook, past any shell in between, and its command line; 0 if it cannot be told."""
    pid = os.getppid()
    try:
        for _ in range(4):
            parent, command = _process(pid)
            name = os.path.basename(command[0]).lower().removesuffix(".exe")
            # On Windows, a virtual environment's python.exe is a launcher that stays around.
            if name not in SHELLS and not (os.name == "nt" and name == "python"):
                return pid, command
            pid = parent
    except Exception:  # it has gone or is hidden, and psutil's errors are not OSErrors
        pass
    return 0, []


def _process(pid: int) -> tuple[int, list[str]]:
    if not os.path.exists("/proc/self/stat"):
        import psutil

        return psutil.Process(pid).ppid(), psutil.Process(pid).cmdline()
    with open(f"/proc/{pid}/stat", "rb") as status, open(f"/proc/{pid}/cmdline", "rb") as command:
        return int(status.read().rpartition(b")")[2].split()[1]), os.fsdecode(command.read()).split("\0")

"""A hook's input and output in no vendor's terms. Plain classes, because every hook imports them."""

from __future__ import annotations

from handoff import quickjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Moment = Literal[
        "start", "prompt", "skill", "before-write", "after-write", "stop", "failure", "before-compact", "end"
    ]


class Hook:
    # start: "startup", "clear", "compact", "resume" or "fork". end: "clear", "exit" or "switch". failure: the error.
    # prompt: "compact" on a host that has no hook after a compaction, when one has just happened.
    cause = ""
    text = ""  # the human prompt, the agent's last reply, a skill's arguments, or the content of a write
    path = ""  # the file of a write
    attended = True  # a person is at the keyboard
    terminal = 0  # the process that stays the same across /clear, if the host has one
    launch_folder = ""
    tokens = 0  # in context, where the host says
    window = 0
    read_only = False  # plan mode: the write will be refused
    continued = False  # this turn was already prolonged by a stop hook

    def __init__(self, moment: Moment, host: str, payload: dict[str, Any]) -> None:
        self.moment, self.host = moment, host
        self.event: str = payload["hook_event_name"]  # the host's own name for the moment
        self.session: str = payload["session_id"]
        self.transcript: str = payload.get("transcript_path") or ""
        self.folder: str = payload["cwd"]


class Answer:
    def __init__(self, *, model: str = "", user: str = "", allow: bool | None = None) -> None:
        self.model = model  # at the end of a turn, this makes the agent go on
        self.user = user
        self.allow = allow  # the verdict on a write


def as_json(hook: Hook, answer: Answer) -> str:
    """The output format that the hosts with command hooks share."""
    output: dict[str, object] = {"systemMessage": answer.user} if answer.user else {}
    specific = {"hookEventName": hook.event}
    if answer.allow is not None:
        verdict = "allow" if answer.allow else "deny"
        specific |= {"permissionDecision": verdict, "permissionDecisionReason": answer.model}
    elif answer.model and hook.moment == "stop":
        output |= {"decision": "block", "reason": answer.model}
    elif answer.model:
        specific["additionalContext"] = answer.model
    if len(specific) > 1:
        output["hookSpecificOutput"] = specific
    return quickjson.dumps(output) if output else ""

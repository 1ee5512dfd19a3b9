"""Claude Code's wire format: only the fields that we use, so that the decoder skips the rest."""

from typing import Any

from msgspec import Raw, Struct, field

from handoff.hosts.lenient import decoder

NOTHING = Raw()
BOOKKEEPING = {
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "atis-latch", "bridge-session", "call-started", "continued-in", "cost-state", "custom-title",
    "declined-call", "file-history-delta", "file-history-snapshot", "last-prompt", "mode", "permission-mode",
    "pr-link", "progress", "queue-operation", "summary", "tag", "tools-used", "worktree-state",
}  # fmt: skip


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Raw = NOTHING
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class Message(Struct, gc=False):
    content: str | list[Block] | None = None
    id: str | None = None
    model: str | None = None
    usage: Raw = NOTHING


class Record(Struct, gc=False, rename="camel"):
    """A line, or the attachment on one. A mark of machine text is `Any`, so that no odd value can drop it."""

    type: str = ""
    timestamp: str = ""
    message: Message | str | None = None
    parent_uuid: str | None = None
    session_id: str = ""
    cwd: str = ""
    git_branch: str | None = None
    is_sidechain: Any = None
    tool_use_result: Raw = NOTHING
    subtype: str = ""
    entrypoint: str | None = None
    is_meta: Any = None
    is_compact_summary: Any = None
    is_api_error_message: bool | None = None
    origin: Any = None
    prompt_source: str | None = None
    row_source: str | None = None
    turn_origin: str | None = None
    source_call: str | None = field(default=None, name="sourceToolUseID")
    task_id: str = ""
    prompt: str | list[Block] | None = None
    command_mode: str | None = None
    plan_content: str | None = None
    plan_feedback: str | None = None
    user_feedback: str | None = None
    attachment: "Record | None" = None
    compact_metadata: Any = None
    command_run: Any = None
    operation: str = ""
    content: Raw = NOTHING
    summary: str = ""
    ai_title: str = ""
    custom_title: str = ""
    pr_url: str = ""


decode = decoder(Record)


def recognises(head: bytes) -> bool:
    """By a key that only this host writes, on a line that opens an object."""
    keys = (b'"parentUuid"', b'"leafUuid"', b'"file-history-snapshot"', b'"queue-operation"', b'"isSidechain"')
    for line in head.split(b"\n", 200)[:200]:
        start = line[:2000].replace(b'": "', b'":"')
        conversation = b'"type":"user"' in start or b'"type":"assistant"' in start
        known = any(key in start for key in keys) or (conversation and b'"message"' in start)
        if known and start.lstrip()[:2] == b'{"':
            return True
    return False

"""Claude Code's wire format: only the fields that we use, so that the decoder skips the rest."""

from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

NOTHING = Raw()
BOOKKEEPING = {
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "atis-latch", "bridge-session", "call-started", "continued-in", "cost-state", "custom-title",
    "declined-call", "file-history-delta", "file-history-snapshot", "last-prompt", "mode", "permission-mode",
    "pr-link", "progress", "queue-operation", "summary", "tag", "tools-used", "worktree-state",
}  # fmt: skip


class Input(Struct, gc=False):
    """Tool arguments. `Any`, because a third party's tool may use the same names for other things."""

    command: Any = None
    file_path: Any = None
    notebook_path: Any = None
    path: Any = None
    pattern: Any = None
    url: Any = None
    description: Any = None
    subject: Any = None
    status: Any = None
    plan: Any = None
    planFilePath: Any = None
    todos: Any = None
    questions: Any = None
    task_id: Any = None
    shell_id: Any = None
    bash_id: Any = None
    taskId: Any = None


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Input | str | None = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class Tokens(Struct, gc=False):
    input_tokens: int | None = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int | None = 0


class Message(Struct, gc=False):
    content: str | list[Block] | None = None
    id: str | None = None
    model: str | None = None
    usage: Tokens | None = None


class Origin(Struct, gc=False):
    kind: str = ""


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: str | list[Block] | None = None
    command_mode: str | None = None
    origin: Origin | None = None
    is_meta: bool | None = None
    content: Raw = NOTHING


class Compaction(Struct, gc=False):
    trigger: str = ""


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    timestamp: str = ""
    message: Message | str | None = None
    parent_uuid: str | None = None
    session_id: str = ""
    cwd: str = ""
    git_branch: str | None = None
    is_sidechain: bool | None = None
    tool_use_result: Raw = NOTHING
    version: str = ""
    subtype: str = ""
    entrypoint: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Origin | None = None
    prompt_source: str | None = None
    plan_content: str | None = None
    plan_feedback: str | None = None
    user_feedback: str | None = None
    attachment: Attachment | None = None
    compact_metadata: Compaction | None = None
    operation: str = ""
    content: str | list[Block] | None = None
    summary: str = ""
    ai_title: str = ""
    custom_title: str = ""
    pr_url: str = ""


decode = Decoder(Record).decode


def text_of(content: Any) -> str:
    """The text in a string or a list of blocks, decoded or not."""
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else getattr(block, "text", "") for block in content)
        return "\n".join(text for text in texts if text and isinstance(text, str))
    return content if isinstance(content, str) else ""


def recognises(head: bytes) -> bool:
    """By a key that only this host writes, on a line that opens an object."""
    keys = (b'"parentUuid"', b'"leafUuid"', b'"file-history-snapshot"', b'"queue-operation"', b'"isSidechain"')
    for line in head.split(b"\n", 200)[:200]:
        start = line[:2000].replace(b'": "', b'":"')
        conversation = b'"type":"user"' in start or b'"type":"assistant"' in start
        if start.lstrip()[:2] == b'{"' and (
            any(key in start for key in keys) or (conversation and b'"message"' in start)
        ):
            return True
    return False

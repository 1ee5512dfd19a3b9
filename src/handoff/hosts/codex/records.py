"""The wire format of a Codex rollout, and where rollouts are filed."""

import glob
import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from handoff.hosts.codex import first_record, is_subagent
from handoff.hosts.lenient import decoder
from handoff.hosts.transcripts import Found


class Payload(Struct, gc=False):
    """The fields that we use, of all kinds of payload and item. `Any` where kinds disagree."""

    type: str = ""
    id: str | None = None
    item: "Payload | None" = None
    role: str = ""
    content: Any = None
    message: Any = None
    text: Any = None
    error: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    command: Any = None
    process_id: str | None = None
    aggregated_output: str | None = None
    exit_code: int | None = None
    status: Any = None
    source: Any = None
    changes: Any = None
    cwd: str | None = None
    model: str | None = None
    info: Any = None
    num_turns: int = 0
    images: Any = None
    local_images: Any = None
    summary: Any = None
    goal: Any = None
    kind: str = ""
    author: str = ""
    agent_path: str = ""
    agent_thread_id: str = ""


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str = ""
    payload: Payload | None = None


_record, _payload = decoder(Record), decoder(Payload)


def decode(line: bytes) -> Record:
    record = _record(line)
    if record.payload is None and record.type:  # the first versions wrote bare items, and no events
        return Record("bare", record.timestamp, _payload(line))
    return record


def rollouts(home: str, pattern: str) -> list[str]:
    """The files whose name ends like `pattern`, oldest first."""
    folders = (os.path.join("sessions", "*", "*", "*"), "archived_sessions", "sessions")
    found = (glob.glob(os.path.join(glob.escape(home), folder, f"rollout-*{pattern}.jsonl")) for folder in folders)
    return sorted((path for paths in found for path in paths), key=os.path.basename)


def beside(path: str, thread: object) -> str:
    """The rollout of another thread in the same home as `path`, or ""."""
    homes = (os.path.normpath(os.path.join(path, *[".."] * levels)) for levels in (5, 2))
    name = re.sub(r"[^\w-]", "", str(thread)) or "?"
    return next((file for home in homes for file in rollouts(home, name) if file != path), "")


def sessions(home: str, prefix: str = "", known: dict[str, Any] | None = None) -> Iterator[tuple[Found, str]]:
    """Each session with its folder. A rewind starts another file under the same id, and the newest one counts."""
    paths = rollouts(home, f"-{glob.escape(prefix)}*")
    metas = ((path, (known or {}).get(path) or first_record(path)) for path in paths)
    latest = {str(meta.get("id", "")): (path, meta.get("cwd", "")) for path, meta in metas if not is_subagent(meta)}
    for key, (path, folder) in latest.items():
        if key and key.startswith(prefix):
            yield Found("codex", key, path, os.path.getmtime(path)), str(folder)

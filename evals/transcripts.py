"""Cut Claude Code transcripts into parts, and show a part to a model or to the product.

This does not use the product's own reader, so that a fault in that reader cannot hide from the trial.
"""

import json
import re
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from evals import TrialError

Record = dict[str, Any]
PAST_SHARE = 0.8
MACHINE = ("<task-notification", "<local-command", "<system-reminder", "<bash-", "[Request interrupted", "Caveat:")


def load(path: Path) -> Iterator[Record]:
    for line in path.read_bytes().splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record


def conversation(records: Iterable[Record]) -> Iterator[Record]:
    """The main thread, without the host's own summaries: they would give the answers away to a later part."""
    seen = set()
    for record in records:
        repeated = record.get("uuid") in seen
        seen.add(record.get("uuid") or object())
        summary = record.get("isCompactSummary") or record.get("subtype") == "compact_boundary"
        if not (repeated or summary or record.get("isSidechain") or record.get("type") in ("summary", "progress")):
            yield record


def blocks(record: Record) -> list[Record]:
    content = (record.get("message") or {}).get("content", []) if record.get("type") in ("user", "assistant") else []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def is_prompt(record: Record) -> bool:
    first = next(iter(blocks(record)), {})
    typed = first.get("type") == "image" or (first.get("type") == "text" and not first["text"].startswith(MACHINE))
    return record.get("type") == "user" and not record.get("isMeta") and typed


def clip(text: str, size: int) -> str:
    text = re.sub(r"<system-reminder>.*?</system-reminder>", "", text, flags=re.S).strip()
    return text if len(text) <= size else f"{text[: size // 2]} [...] {text[-size // 2 :]}"


def render(record: Record) -> str:
    """One record as a writer or an examiner reads it. Long text loses its middle."""
    attachment = record.get("attachment") or {}
    if attachment.get("type") == "queued_command" and isinstance(attachment.get("prompt"), str):
        return f"USER (queued): {clip(attachment['prompt'], 3000)}\n"
    lines = []
    for block in [] if record.get("isMeta") else blocks(record):
        if block["type"] == "text":
            lines.append(f"\n{'USER' if record['type'] == 'user' else 'AGENT'}: {clip(block['text'], 4000)}")
        elif block["type"] == "tool_use":
            given = block["input"]
            target = given.get("command") or given.get("file_path") or given.get("plan")
            size = 4000 if "plan" in given else 400
            lines.append(f"TOOL {block['name']}: {clip(str(target or json.dumps(given, ensure_ascii=False)), size)}")
        elif block["type"] == "tool_result":
            content = block.get("content") or ""
            text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
            listing = re.match(r"\s*\d+[→\t]|The file .* has been updated", text)
            lines.append(f"  -> {'ERROR ' * bool(block.get('is_error'))}{clip(text, 60 if listing else 500)}")
    return "".join(line + "\n" for line in lines)


def cut(records: list[Record], count: int, share: float) -> list[list[Record]]:
    """Cut at prompts, so that `count` parts of about equal size hold that share. Any rest is one more part."""
    starts, size = {}, 0
    for index, record in enumerate(records):
        if is_prompt(record):
            starts[index] = size
        size += len(render(record))
    goals = [size * share * number / count for number in range(1, count + (share < 1))]
    cuts = [min(starts, key=lambda index: abs(starts[index] - goal), default=0) for goal in goals]
    parts = [records[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    if not all(any(map(is_prompt, part)) for part in parts):
        raise TrialError(f"There are too few prompts, or they are too far apart, to make {count} even parts.")
    return parts


def cut_session(path: Path, count: int) -> list[list[Record]]:
    """The parts of the past, and then the future."""
    return cut(list(conversation(load(path))), count, PAST_SHARE)


def cut_week(paths: Iterable[Path], count: int) -> list[list[Record]]:
    """Join sessions in time order, as if in one checkout: to the product, another work tree is another project."""
    sessions = []
    for path in paths:
        records = list(load(path))
        first = next((record for record in records if is_prompt(record)), {})
        if not {"timestamp", "cwd"} <= first.keys():
            raise TrialError(f"{path} is not a Claude Code transcript with a prompt in it.")
        sessions.append((first["timestamp"], first["cwd"], records))
    sessions.sort(key=lambda session: session[0])
    root, joined = sessions[0][1], []
    for _, folder, records in sessions:
        moved = json.loads(json.dumps(records).replace(json.dumps(folder)[1:-1], json.dumps(root)[1:-1]))
        joined += [record | {"cwd": root} if "cwd" in record else record for record in moved]
    return cut(list(conversation(joined)), count, 1)


def as_session(part: list[Record], received: str) -> str:
    """The part as a transcript of its own, with the note that a hook would have delivered at its first prompt."""
    session, parent, lines = str(uuid.uuid4()), None, []
    for original in part:
        record = original | {"sessionId": session}
        if "uuid" in record:
            record["parentUuid"], parent = parent, record["uuid"]
        lines.append(record)
        if received and is_prompt(record):
            note = {"type": "hook_additional_context", "content": [received], "hookEvent": "UserPromptSubmit"}
            shared = {key: record[key] for key in ("cwd", "sessionId", "timestamp", "version") if key in record}
            links = {"parentUuid": parent, "uuid": str(uuid.uuid4())}
            lines.append(shared | {"type": "attachment", "attachment": note} | links)
            parent, received = links["uuid"], ""
    return "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)

"""Where Codex files its rollouts."""

import glob
import os
import re

from handoff.hosts import reading
from handoff.hosts.codex import first_record, is_subagent
from handoff.hosts.transcripts import Found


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


def sessions(home: str, root: str, prefix: str, known: dict[str, Found]) -> list[Found]:
    """A rewind starts another file under the same id, and the newest one counts."""
    latest = {}
    for path in rollouts(home, f"-{glob.escape(prefix)}*"):
        meta = {"id": known[path].id, "cwd": root} if path in known else first_record(path)
        if (key := reading.string(meta, "id")) and not is_subagent(meta):
            latest[key] = Found("codex", key, path, os.path.getmtime(path)), reading.string(meta, "cwd")
    return reading.among(latest.values(), root, prefix)


def bases(path: str) -> list[tuple[str, int]]:
    """A rewind or a fork holds only what is new. These are the files that it goes on from, and how far each counts."""
    found: dict[str, int] = {}
    while base := reading.mapping(first_record(path).get("history_base")):
        path = beside(path, base.get("thread_id"))
        if not path or path in found:
            break
        found[path] = reading.count(base, "end_byte_offset")
    return list(reversed(found.items()))

"""What has changed since a note was saved. The delivery hook runs `since`, so imports here are few and cheap."""

from __future__ import annotations

import os
import sys

from handoff import git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from handoff.note.model import Note

ROOM = 500  # characters, for all the lines together
MAX_FILES, MAX_PORTS = 60, 4
MAX_HASHED = 256 * 1024  # a larger file is judged by its size and time alone


def snapshot(note: Note, root: str) -> dict[str, Any]:
    """All that `since` compares, ready for JSON."""
    from handoff.verify import cited

    branch, commit = git.head(root)
    files: dict[str, list[object]] = {}
    for name in cited.files(note):
        path = os.path.join(root, name)
        if len(files) < MAX_FILES and not os.path.isabs(name) and ".." not in name and os.path.isfile(path):
            files[name] = [os.path.getsize(path), os.stat(path).st_mtime_ns, _digest(path)]
    ports, jobs = cited.ports(note)[:MAX_PORTS], cited.processes(note)
    return {"branch": branch, "commit": commit, "files": files, "ports": ports, "jobs": jobs}


def since(watch: dict[str, Any], root: str) -> list[str]:
    """A few short lines, the weightiest first. Empty if nothing has changed."""
    states = {name: _state(os.path.join(root, name), *seen) for name, seen in watch.get("files", {}).items()}
    lines = [
        *_history(watch.get("branch") or "", watch.get("commit") or "", root),
        _listed("Cited files now gone", [name for name, state in states.items() if state == "gone"]),
        _listed("Cited files changed since", [name for name, state in states.items() if state == "changed"]),
        _listed("Jobs no longer running", [job for job, pid in watch.get("jobs", {}).items() if not _alive(pid)]),
        _listed("Nothing listens now on port", [str(port) for port in watch.get("ports", ()) if not _open(port)]),
    ]
    lines = [line for line in lines if line]
    share = ROOM if len("\n".join(lines)) <= ROOM else ROOM // len(lines) - 1
    return [line if len(line) <= share else line[: share - 1] + "…" for line in lines]


def _history(branch: str, commit: str, root: str) -> list[str]:
    now_on, now_at = git.head(root) if branch or commit else ("", "")
    lines = []
    if branch and now_on != branch and (now_on or now_at):
        place = f"branch {_span(now_on)}" if now_on else "no branch"
        lines.append(f"The checkout is now on {place}; the note was written on {_span(branch)}.")
    # An imported note's commit is a stranger's text, and must not reach git as an option.
    if not now_at or now_at.startswith(commit) or commit.strip("0123456789abcdef"):
        return lines
    arguments = "rev-list", "--ignore-missing", "--left-right", "--count", f"{commit}...HEAD", "--"
    own = f"the note's commit {commit[:9]}"
    match (git.run(root, *arguments, timeout=0.4) or "").split():
        case ["0", "0"]:
            lines.append(f"This checkout lacks {own}: fetch it first.")
        case ["0", ahead]:
            lines.append(f"{ahead} new commit{'s' * (ahead != '1')} since {own}.")
        case [behind, "0"]:
            lines.append(f"This checkout is {behind} commit{'s' * (behind != '1')} behind {own}.")
        case [behind, ahead]:
            lines.append(f"This checkout has diverged from {own}: {ahead} new, {behind} missing.")
        case _:
            lines.append(f"The checkout is now at {now_at[:9]}, not at {own}.")
    return lines


def _state(path: str, size: int, modified: int, digest: str) -> str:
    try:
        found = os.stat(path)
    except OSError:
        return "gone"
    same = found.st_size == size and (found.st_mtime_ns == modified or _digest(path) == digest != "")
    return "same" if same else "changed"


def _digest(path: str) -> str:
    from hashlib import blake2b

    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_HASHED:
            return ""
        with open(path, "rb") as file:
            return blake2b(file.read(), digest_size=8).hexdigest()
    except OSError:
        return ""


def _alive(pid: int) -> bool:
    if sys.platform == "win32":  # where signal 0 is Ctrl-C
        import psutil

        return psutil.pid_exists(pid)
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _open(port: int) -> bool:
    import socket

    for address in "127.0.0.1", "::1":
        try:
            socket.create_connection((address, port), 0.03).close()
        except OSError:
            continue
        return True
    return False


def _listed(lead: str, names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"{lead}: {', '.join(map(_span, names[:3]))}{more}." if names else ""


def _span(name: str) -> str:
    shown = "".join(c if c.isprintable() and c != "`" else "?" for c in name[-50:])
    return f"`{'…' * (len(name) > 50)}{shown}`"

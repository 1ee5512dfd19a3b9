"""The start of a transcript, up to a given length, so that figures about it stay the same while it grows."""

import hashlib
import json
import os
from itertools import islice

from msgspec import Struct

from handoff import project
from handoff.errors import HandoffError
from handoff.hosts.transcripts import HEAD, file_of, project_sessions, read_session
from handoff.session.events import Session

EARLIER = 5


class Snapshot(Struct):
    session: Session
    length: int
    unit: str  # "lines", or "events" for a transcript that is one document or a database
    sha256: str


def take(source: str, length: int | None = None) -> Snapshot:
    if not os.path.isfile(file_of(source)):
        raise HandoffError(f"There is no file {source}.")
    digest, count, offset = hashlib.sha256(), 0, 0
    if _has_lines(source):
        with open(source, "rb") as file:
            for line in islice(file, length):
                if line.endswith(b"\n") or _is_whole(line):
                    digest.update(line if line.endswith(b"\n") else line + b"\n")
                    count, offset = count + 1, offset + len(line)
        snapshot = Snapshot(read_session(source, offset), count, "lines", digest.hexdigest())
    else:
        session = read_session(source)
        session.events = session.events[:length]
        for event in session.events:  # not results, which may come later
            fields = [type(event).__name__, event.at, getattr(event, "text", ""), getattr(event, "target", "")]
            digest.update(json.dumps(fields).encode())
        snapshot = Snapshot(session, len(session.events), "events", digest.hexdigest())
    if length and snapshot.length < length:
        raise HandoffError(f"{source} has only {snapshot.length} {snapshot.unit}, not {length}.")
    return snapshot


def _has_lines(source: str) -> bool:
    if source.endswith(".json") or file_of(source) != source:
        return False
    with open(source, "rb") as file:
        return file.readline(100).strip() != b"{"


def _is_whole(line: bytes) -> bool:
    try:
        json.loads(line.decode(errors="replace"))
    except ValueError:
        return False
    return True


def earlier(session: Session) -> list[str]:
    """The project's five sessions that began before this one, newest first. Copies are looked for beside it."""
    found = [f.source for f in project_sessions(project.root_of(session.folder))] if session.folder else []
    copies = session.source not in found
    if copies:
        beside = os.scandir(os.path.dirname(session.source))
        found = [f.path for f in beside if f.name.endswith((".jsonl", ".json")) and f.is_file()]
    starts = []
    for source in found:
        try:
            other = read_session(source, HEAD if _has_lines(source) else None)
            other = other if _start(other) and other.folder else read_session(source)
        except (HandoffError, OSError):
            continue
        if "" < _start(other) < _start(session) and not (copies and other.folder != session.folder):
            starts.append((_start(other), source))
    return [source for _, source in sorted(starts, reverse=True)[:EARLIER]]


def _start(session: Session) -> str:
    return next((event.at for event in session.events if event.at), "")

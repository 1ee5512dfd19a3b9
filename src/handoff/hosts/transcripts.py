"""Opening a transcript of any host, and the reading of JSON lines that the hosts share."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.session.events import Session

MAX_LINE = 64 * 1024 * 1024  # the largest real lines, which hold images, take a few MB
MAX_DOCUMENT = 256 * 1024 * 1024  # one JSON object has to be held whole
HEAD = 256 * 1024
BAD_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

Record = TypeVar("Record")


class Found(msgspec.Struct):
    host: str
    id: str
    source: str
    modified: float


def read_session(source: str, stop: int | None = None, *, lean: bool = False) -> Session:
    """Read a transcript, telling its format from its content."""
    with open(file_of(source), "rb") as file:
        head = file.read(HEAD).removeprefix(b"\xef\xbb\xbf")
    for host in reversed([*HOSTS.values()]):  # the first host has no header to go by, so its test is the loosest
        if host.recognises(head):
            return host.read(source, 0, stop, lean=lean)
    if b"\0" in head[:4]:
        raise HandoffError(f"{source} is not a transcript in UTF-8. If it is UTF-16, save it as UTF-8.")
    titles = ", ".join(host.title for host in HOSTS.values())
    raise HandoffError(f"{source} is {'not a transcript of ' + titles if head.strip() else 'empty: not a transcript'}.")


def file_of(source: str) -> str:
    """The file behind a source: a database's source ends in "#" and a session id."""
    path, mark, _ = source.rpartition(".db#")
    return path + ".db" if mark else source


def project_sessions(root: str, known: dict[str, Found] | None = None) -> list[Found]:
    """Every host's sessions in this project, newest first."""
    every = (found for host in HOSTS.values() for found in host.sessions(root, known=known))
    return sorted(every, key=lambda found: -found.modified)


def lines(session: Session, path: str, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset. Sets `session.end`."""
    with open(path, "rb", buffering=HEAD) as file:
        file.seek(start)
        offset, line, readline = start, b"\n", file.readline
        while (stop is None or offset < stop) and (following := readline(MAX_LINE)):
            line = following
            if len(line) == MAX_LINE:
                raise HandoffError(f"{path} has a line past the limit of {MAX_LINE // 1024**2} MB at byte {offset}.")
            yield offset, line
            offset += len(line)
        session.end = offset if line.endswith(b"\n") else offset - len(line)


def salvage(session: Session, line: bytes, decode: Callable[[bytes], Record]) -> Iterator[Record]:
    """The records on a line that did not decode: glued together, after a byte-order mark, or with broken text."""
    import json

    text = line.decode(errors="replace").lstrip("\ufeff").strip()
    if text.startswith("//"):
        return
    position, intact = 0, True
    for _ in range(8):  # each try can cost the whole line
        if not 0 <= position < len(text):
            break
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, position)
            # Hosts cut strings in the middle of an emoji, and msgspec refuses the lone surrogate.
            yield decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, *BAD_JSON):
            intact = False
            position = text.find(text[: text.find(":") + 1], position + 1) if text[0] == "{" else -1
    session.damaged += not intact or 0 <= position < len(text)


def value_of(raw: msgspec.Raw | bytes, decode: Callable[[Any], Any] = msgspec.json.decode) -> Any:
    """A record, or a part of one, that was skipped at first and so may yet prove broken."""
    try:
        return decode(raw) if raw else None
    except BAD_JSON:
        return next(salvage(Session("", ""), bytes(raw), decode), None)


def document(path: str, decode: Callable[[bytes], Record]) -> Record:
    """A transcript that is one JSON object."""
    if os.path.getsize(path) > MAX_DOCUMENT:
        raise HandoffError(f"{path} is past the limit of {MAX_DOCUMENT // 1024**2} MB for one JSON document.")
    with open(path, "rb") as file:
        data = file.read()
    data = data[max(0, data.find(b"{", 0, 200)) :]  # past a byte-order mark, or a line that the host printed first
    try:
        return decode(data)
    except BAD_JSON as error:
        for record in salvage(Session("", path), data, decode):
            return record
        raise HandoffError(f"{path} is damaged or cut short ({error}).") from None

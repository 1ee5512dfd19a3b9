"""Where OpenCode keeps sessions: a database, the older tree of JSON files, or an export.

The database also holds credentials. It is opened read-only, and only its three session tables can be selected from.
"""

import glob
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.json import Decoder

from handoff.errors import HandoffError
from handoff.hosts.opencode.messages import Info, Message, Part, Reader
from handoff.hosts.transcripts import BAD_JSON, Found, document, file_of, salvage
from handoff.session.events import Session

BULK = 4096  # a longer result stays in the database until it is asked for

Value = TypeVar("Value")


class Export(Struct):
    info: Info | None = None
    messages: list[Message] = []


decode_info, decode_part = Decoder(Info).decode, Decoder(Part).decode


def read(source: str, start: int, stop: int | None) -> Session:
    session, path = Session("opencode", source), file_of(source)
    with open(path, "rb") as file:
        head = file.read(16)
    if head.startswith(b"SQLite"):
        with _database(path) as database:
            about = _about(database, path, source[len(path) + 1 :])
            session.source = f"{path}#{about.id}"
            return Reader(session, partial(_keep, path)).read(about, _rows(database, session, about.id), start, stop)
    export = document(path, Decoder(Export).decode)
    if export.info:
        return Reader(session).read(export.info, export.messages, start, stop)
    about = document(path, decode_info)
    return Reader(session).read(
        about, _files(session, Path(path).absolute().parent.parent.parent, about.id), start, stop
    )


def sessions(data: str) -> Iterator[tuple[Found, str]]:
    """Each session with its folder. The host leaves the older files behind when it moves them into the database."""
    seen = set()
    for path in glob.glob(os.path.join(glob.escape(data), "opencode*.db")):
        with suppress(HandoffError), _database(path) as database:
            query = "SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL"
            for key, folder, updated in database.execute(query).fetchall():
                seen.add(key)
                yield Found("opencode", key, f"{path}#{key}", updated / 1000), folder
    for file in Path(data).glob("storage/session/*/ses_*.json"):
        with suppress(HandoffError):
            if file.stem not in seen and not (about := document(str(file), decode_info)).parent:
                yield Found("opencode", about.id, str(file), file.stat().st_mtime), about.directory


@contextmanager
def _database(path: str) -> Iterator[sqlite3.Connection]:
    def authorise(action: int, table: str | None, *_: str | None) -> int:
        foreign = action == sqlite3.SQLITE_READ and table not in ("session", "message", "part")
        return sqlite3.SQLITE_DENY if foreign else sqlite3.SQLITE_OK

    try:
        database = sqlite3.connect(Path(path).absolute().as_uri() + "?mode=ro", uri=True, timeout=1)
        try:
            database.set_authorizer(authorise)
            database.text_factory = partial(bytes.decode, errors="replace")
            yield database
        finally:
            database.close()
    except sqlite3.Error as error:
        raise HandoffError(f"{path} cannot be read as OpenCode's database ({error}).") from None


def _about(database: sqlite3.Connection, path: str, key: str) -> Info:
    row = database.execute(
        "SELECT id, title, directory, parent_id, revert, permission FROM session"
        " WHERE id = :key OR (:key = '' AND parent_id IS NULL) ORDER BY time_updated DESC",
        {"key": key},
    ).fetchone()
    if row is None:
        raise HandoffError(f"{path} has no session {key}".strip() + ".")
    more = f'{{"revert":{row[4] or "null"},"permission":{row[5] or "null"}}}'
    about = next(iter(_decoded(Session("", path), more.encode(), decode_info)), Info())
    about.id, about.title, about.directory, about.parent = (str(value or "") for value in row[:4])
    return about


def _rows(database: sqlite3.Connection, session: Session, key: str) -> Iterator[Message]:
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for message, data in database.execute(query, [key]):
        for info in _decoded(session, data.encode(), decode_info):
            info.id, parts = message, []
            for name, text in database.execute("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", [message]):
                for part in _decoded(session, text.encode(), decode_part):
                    part.id = name
                    parts.append(part)
            yield Message(info, parts)


def _files(session: Session, storage: Path, key: str) -> Iterator[Message]:
    def all_in(folder: Path, decode: Callable[[bytes], Value]) -> list[Value]:
        files = sorted(folder.glob("*.json"))
        return [value for file in files for value in _decoded(session, file.read_bytes(), decode)]

    for info in sorted(all_in(storage / "message" / key, decode_info), key=lambda info: info.created):
        yield Message(info, all_in(storage / "part" / info.id, decode_part))


def _decoded(session: Session, data: bytes, decode: Callable[[bytes], Value]) -> list[Value]:
    try:
        return [decode(data)]
    except BAD_JSON:
        return list(salvage(session, data, decode))[:1]


def _keep(path: str, part: Part, text: str) -> str | Callable[[], str]:
    return partial(_fetch, path, part.id) if len(text) > BULK else text


def _fetch(path: str, key: str) -> str:
    with _database(path) as database:
        rows = database.execute("SELECT data FROM part WHERE id = ?", [key]).fetchall()
    parts = (part for (data,) in rows for part in _decoded(Session("", path), data.encode(), decode_part))
    return next((part.state.output or part.state.error for part in parts if part.state), "")

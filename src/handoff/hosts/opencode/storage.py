"""Where OpenCode keeps sessions: a database, the older tree of JSON files, or an export.

The database also holds credentials. It is opened read-only, and only its session tables can be selected from.
"""

import glob
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import Raw, Struct

from handoff.errors import HandoffError
from handoff.hosts import reading
from handoff.hosts.lenient import decoder
from handoff.hosts.opencode.messages import Reader
from handoff.hosts.opencode.records import Info, Message, Part
from handoff.hosts.transcripts import BAD_JSON, Found, document, file_of, salvage, value_of
from handoff.session.events import Session

BULK = 4096  # a longer result stays in the database until it is asked for
TABLES = ("session", "message", "part", "session_v2", "session_message", "sqlite_master")

Value = TypeVar("Value")


class Export(Struct):
    info: Info | None = None
    messages: list[Message] = []


decode_info, decode_part, decode_message = decoder(Info), decoder(Part), decoder(Message)


def read(source: str, start: int, stop: int | None) -> Session:
    session, path = Session("opencode", source), file_of(source)
    with open(path, "rb") as file:
        head = file.read(16)
    if head.startswith(b"SQLite"):
        with _database(path) as database:
            table, about = _about(database, path, source[len(path) + 1 :])
            session.source = f"{path}#{about.id}"
            if table == "session":
                Reader(session, partial(_keep, path)).read(about, _rows(database, session, about.id), start, stop)
            else:
                Reader(session).read(about, _rows_v2(database, session, about.id), start, stop)
            children = database.execute(f"SELECT id FROM {table} WHERE parent_id = ?", [about.id]).fetchall()
        keys = [] if start or about.parent else [str(key) for (key,) in children]
        subagents = ((key, reading.of_subagent(read, f"{path}#{key}", 0, None)) for key in keys)
        session.events = reading.in_order(session.events, subagents, whole=stop is None)
        return session
    export = document(path, decoder(Export))
    if export.info or export.messages:
        return Reader(session).read(export.info or Info(), export.messages, start, stop)
    about, storage = document(path, decode_info), Path(path).absolute().parent.parent.parent
    return Reader(session).read(about, _files(session, storage, about.id), start, stop)


def sessions(data: str) -> Iterator[tuple[Found, str]]:
    """Each session with its folder. The host leaves the older files behind when it moves them into the database."""
    seen = set()
    for path in glob.glob(os.path.join(glob.escape(data), "opencode*.db")):
        with suppress(HandoffError), _database(path) as database:
            for table in _session_tables(database):
                query = f"SELECT id, directory, time_updated FROM {table} WHERE parent_id IS NULL"
                for key, folder, updated in database.execute(query).fetchall():
                    if key not in seen:
                        seen.add(key)
                        yield Found("opencode", key, f"{path}#{key}", (updated or 0) / 1000), folder
    for file in Path(data).glob("storage/session/*/ses_*.json"):
        with suppress(HandoffError):
            if file.stem not in seen and not (about := document(str(file), decode_info)).parent:
                yield Found("opencode", about.id, str(file), file.stat().st_mtime), about.directory


@contextmanager
def _database(path: str) -> Iterator[sqlite3.Connection]:
    def authorise(action: int, table: str | None, *_: str | None) -> int:
        foreign = action == sqlite3.SQLITE_READ and table not in TABLES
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


def _session_tables(database: sqlite3.Connection) -> list[str]:
    """Version 2 copies the sessions of version 1 and leaves their tables, so its own comes first."""
    query = "SELECT name FROM sqlite_master WHERE name IN ('session_v2', 'session') ORDER BY name DESC"
    return [name for (name,) in database.execute(query)] or ["session"]


def _about(database: sqlite3.Connection, path: str, key: str) -> tuple[str, Info]:
    for table in _session_tables(database):
        query = f"SELECT * FROM {table} WHERE id = :key OR (:key = '' AND parent_id IS NULL) ORDER BY time_updated DESC"
        for values in (rows := database.execute(query, {"key": key})):
            row = {column[0]: str(value or "") for column, value in zip(rows.description, values, strict=True)}
            about = Info(row["id"], title=row.get("title", ""), directory=row.get("directory", ""))
            about.parent, about.revert = row["parent_id"], reading.parsed(row.get("revert"))
            about.permission = value_of(Raw(row.get("permission", "").encode()))
            return table, about
    raise HandoffError(f"{path} has no session {key}".strip() + ".")


def _rows_v2(database: sqlite3.Connection, session: Session, key: str) -> Iterator[Message]:
    query = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for name, kind, data in database.execute(query, [key]):
        for message in _decoded(session, data, decode_message):
            message.id, message.type = name, kind
            yield message


def _rows(database: sqlite3.Connection, session: Session, key: str) -> Iterator[Message]:
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for message, data in database.execute(query, [key]):
        for info in _decoded(session, data, decode_info):
            info.id, parts = message, []
            for name, text in database.execute("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", [message]):
                for part in _decoded(session, text, decode_part):
                    part.id = name
                    parts.append(part)
            yield Message(info=info, parts=parts)


def _files(session: Session, storage: Path, key: str) -> Iterator[Message]:
    def all_in(folder: Path, decode: Callable[[bytes], Value]) -> list[Value]:
        files = sorted(folder.glob("*.json"))
        return [value for file in files for value in _decoded(session, file.read_bytes(), decode)]

    for info in sorted(all_in(storage / "message" / key, decode_info), key=lambda info: info.time.created):
        yield Message(info=info, parts=all_in(storage / "part" / info.id, decode_part))


def _decoded(session: Session, data: object, decode: Callable[[bytes], Value]) -> list[Value]:
    data = data if isinstance(data, bytes) else str(data).encode()
    try:
        return [decode(data)]
    except BAD_JSON:
        return list(salvage(session, data, decode))[:1]


def _keep(path: str, part: Part, text: str) -> str | Callable[[], str]:
    return partial(_fetch, path, part.id) if len(text) > BULK else text


def _fetch(path: str, key: str) -> str:
    with _database(path) as database:
        rows = database.execute("SELECT data FROM part WHERE id = ?", [key]).fetchall()
    parts = (part for (data,) in rows for part in _decoded(Session("", path), data, decode_part))
    return next((part.state.text for part in parts if part.state), "")

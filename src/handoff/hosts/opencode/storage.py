"""Where OpenCode keeps sessions: a database, the older tree of JSON files, or an export.

The database also holds credentials. It is opened read-only, and only its session tables can be selected from.
"""

import glob
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec import Raw, json

from handoff.errors import HandoffError
from handoff.hosts import reading
from handoff.hosts.opencode.messages import Reader, output_of
from handoff.hosts.reading import Json, count, decode, parsed, string
from handoff.hosts.transcripts import Found, document, file_of, value_of
from handoff.session.events import Session

BULK = 4096  # a longer result stays in the database until it is asked for
TABLES = ("session", "message", "part", "session_v2", "session_message", "sqlite_master")


def read(source: str, start: int = 0, stop: int | None = None) -> Session:
    session, path = Session("opencode", source), file_of(source)
    with open(path, "rb") as file:
        head = file.read(16)
    if head.startswith(b"SQLite"):
        with _database(path) as database:
            table, about = _about(database, path, source[len(path) + 1 :])
            session.source, rows = f"{path}#{about['id']}", _rows if table == "session" else _rows_of_version_2
            reader = Reader(session, partial(_keep, path) if table == "session" else None)
            session = reader.read(about, rows(database, session, about["id"]), start, stop)
            children = database.execute(f"SELECT id FROM {table} WHERE parent_id = ?", [session.id]).fetchall()
        subagents = ((str(key), partial(read, f"{path}#{key}")) for (key,) in children if not about["parentID"])
        return reading.finished(session, subagents, start, stop)
    fields = document(path, json.Decoder(dict[str, Raw]).decode)
    if "info" in fields:  # an export, whose messages are decoded one at a time, since they hold whole files and diffs
        listed = value_of(fields.get("messages", b""), json.Decoder(list[Raw]).decode) or []
        return Reader(session).read(parsed(value_of(fields["info"])), map(parsed, map(value_of, listed)), start, stop)
    about = document(path, decode)
    storage = Path(path).absolute().parent.parent.parent
    return Reader(session).read(about, _files(session, storage, string(about, "id")), start, stop)


def sessions(data: str, root: str, prefix: str) -> list[Found]:
    """The host leaves the older files behind when it moves them into the database."""
    found: dict[str, tuple[Found, str]] = {}
    for path in glob.glob(os.path.join(glob.escape(data), "opencode*.db")):
        with suppress(HandoffError), _database(path) as database:
            for table in _session_tables(database):
                query = f"SELECT id, directory, time_updated FROM {table} WHERE parent_id IS NULL"
                for key, folder, updated in database.execute(query):
                    found.setdefault(key, (Found("opencode", key, f"{path}#{key}", (updated or 0) / 1000), folder))
    for file in Path(data).glob("storage/session/*/ses_*.json"):
        with suppress(HandoffError):
            if (key := file.stem) not in found and not (about := document(str(file), decode)).get("parentID"):
                found[key] = Found("opencode", key, str(file), file.stat().st_mtime), string(about, "directory")
    return reading.among(found.values(), root, prefix)


@contextmanager
def _database(path: str) -> Iterator[sqlite3.Connection]:
    def authorise(action: int, table: str | None, *_: str | None) -> int:
        foreign = action == sqlite3.SQLITE_READ and table not in TABLES
        return sqlite3.SQLITE_DENY if foreign else sqlite3.SQLITE_OK

    try:
        with closing(sqlite3.connect(Path(path).absolute().as_uri() + "?mode=ro", uri=True, timeout=1)) as database:
            database.set_authorizer(authorise)
            database.text_factory = partial(bytes.decode, errors="replace")
            yield database
    except sqlite3.Error as error:
        raise HandoffError(f"{path} cannot be read as OpenCode's database ({error}).") from None


def _session_tables(database: sqlite3.Connection) -> list[str]:
    """Version 2 copies the sessions of version 1 and leaves their tables, so its own comes first."""
    query = "SELECT name FROM sqlite_master WHERE name IN ('session_v2', 'session') ORDER BY name DESC"
    return [name for (name,) in database.execute(query)] or ["session"]


def _about(database: sqlite3.Connection, path: str, key: str) -> tuple[str, Json]:
    for table in _session_tables(database):
        query = f"SELECT * FROM {table} WHERE id = :key OR (:key = '' AND parent_id IS NULL) ORDER BY time_updated DESC"
        for values in (rows := database.execute(query, {"key": key})):
            row = {column[0]: str(value or "") for column, value in zip(rows.description, values, strict=True)}
            nested = {name: value_of(Raw(row.get(name, "").encode())) for name in ("revert", "permission")}
            return table, row | nested | {"parentID": row["parent_id"]}
    raise HandoffError(f"{path} has no session {key}".strip() + ".")


def _rows(database: sqlite3.Connection, session: Session, key: str) -> Iterator[Json]:
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for message, info in database.execute(query, [key]):
        rows = database.execute("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", [message])
        parts = [_decoded(session, data) | {"id": name} for name, data in rows]
        yield {"info": _decoded(session, info) | {"id": message}, "parts": parts}


def _rows_of_version_2(database: sqlite3.Connection, session: Session, key: str) -> Iterator[Json]:
    rows = database.execute("SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq", [key])
    return (_decoded(session, data) | {"id": name, "type": kind} for name, kind, data in rows)


def _files(session: Session, storage: Path, key: str) -> Iterator[Json]:
    def all_in(folder: Path) -> list[Json]:
        return [_decoded(session, file.read_text("utf-8-sig", "replace")) for file in sorted(folder.glob("*.json"))]

    for info in sorted(all_in(storage / "message" / key), key=lambda info: count(info, "time", "created")):
        yield {"info": info, "parts": all_in(storage / "part" / string(info, "id"))}


def _decoded(session: Session, data: object) -> Json:
    session.damaged += not (value := parsed(data))
    return value


def _keep(path: str, part: Json, text: str) -> str | Callable[[], str]:
    return partial(_fetch, path, part["id"]) if len(text) > BULK else text


def _fetch(path: str, key: str) -> str:
    with _database(path) as database:
        rows = database.execute("SELECT data FROM part WHERE id = ?", [key])
        return "".join(output_of(parsed(data)) for (data,) in rows)

"""The search index: one SQLite file for each project. It is a cache, so a damaged one is thrown away."""

import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from handoff import files
from handoff.store import projects

FORMAT = 2
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sources (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, host TEXT, name TEXT, modified REAL, transcript TEXT);
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY, source INTEGER, at TEXT, speaker TEXT, checksum INTEGER, text TEXT);
CREATE INDEX IF NOT EXISTS by_source ON entries (source, at);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, content='', tokenize='porter unicode61');
PRAGMA user_version = {FORMAT};
COMMIT;
"""
NOTE = "note"  # in place of a host's name
UNSPACED = "([^\0-\u0dff\u0f00-\u303f\ud800-\uf8ff\ufb00-\U0001ffff]+)"  # Thai, Lao, Chinese, Japanese and Korean


def path(root: str) -> str:
    return projects.folder(root, "index.db")


def spaced(text: str) -> str:
    """Scripts without spaces as overlapping pairs of characters, each run ending in its last one alone."""
    if text.isascii():
        return text
    return re.sub(UNSPACED, lambda run: f" {' '.join(run[0][n : n + 2] for n in range(len(run[0])))} ", text)


def connect(root: str) -> sqlite3.Connection:
    """The index on disk, made if need be."""
    projects.register(root)
    if not os.path.exists(path(root)):
        os.close(os.open(path(root), os.O_CREAT | os.O_WRONLY, 0o600))
    return _prepared(sqlite3.connect(path(root), timeout=1))


def copy_in_memory(root: str) -> sqlite3.Connection:
    """For a store that cannot be written: what is indexed already need not be read again."""
    memory = sqlite3.connect(":memory:")
    try:
        with closing(sqlite3.connect(Path(path(root)).as_uri() + "?mode=ro", uri=True, timeout=0.2)) as disk:
            disk.execute("BEGIN").execute("SELECT 1 FROM sources")  # a backup would wait for a lock for ever
            disk.backup(memory)
        return _prepared(memory)
    except sqlite3.Error:
        memory.close()
        return _prepared(sqlite3.connect(":memory:"))


def _prepared(database: sqlite3.Connection) -> sqlite3.Connection:
    try:
        database.create_function("spaced", 1, spaced, deterministic=True)
        database.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = OFF")
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if not version:
            database.executescript(SCHEMA)
        elif version != FORMAT:
            raise sqlite3.DatabaseError(f"index format {version}")
    except sqlite3.Error:
        database.close()
        raise
    return database


def append(database: sqlite3.Connection, source: int, entries: Iterable[tuple[str, str, int, str]]) -> None:
    last = database.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0]
    database.executemany("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", ((source, *entry) for entry in entries))
    database.execute("INSERT INTO words (rowid, text) SELECT id, spaced(text) FROM entries WHERE id > ?", (last,))


def delete(database: sqlite3.Connection, column: str, values: Iterable[int]) -> None:
    """Take out the entries with these values as their "id" or "source"."""
    chosen = f"FROM entries WHERE {column} = ?"
    for value in values:
        database.execute(f"INSERT INTO words (words, rowid, text) SELECT 'delete', id, spaced(text) {chosen}", (value,))
        database.execute(f"DELETE {chosen}", (value,))


def scrub(database: sqlite3.Connection) -> None:
    """FTS5 only marks words as deleted. Building it anew and rewriting the file leaves no trace of them."""
    with database:
        database.execute("INSERT INTO words (words) VALUES ('delete-all')")
        database.execute("INSERT INTO words (rowid, text) SELECT id, spaced(text) FROM entries")
    database.execute("VACUUM")


def discard(root: str) -> None:
    for ending in ("", "-journal"):
        files.remove(path(root) + ending)

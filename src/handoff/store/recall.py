"""Searching a project's notes and sessions, after bringing the index up to date."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing

from msgspec import Struct

from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import Found, project_sessions
from handoff.store import index, notes, sessions

REREAD = 16 * 1024 * 1024  # a smaller transcript is read whole again, which takes rewinds and late results in
MAX_TERMS = 32
CHOSEN = (
    "SELECT e.id, e.source, e.at, e.speaker, s.host, s.name, e.text FROM entries e JOIN sources s ON s.id = e.source"
)
RANKED = f"""WITH found AS (SELECT rowid, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT 2000)
{CHOSEN} JOIN found ON found.rowid = e.id
ORDER BY found.rank * CASE e.speaker WHEN 'user' THEN 1.5 WHEN 'note' THEN 1.3 ELSE 1 END, e.at DESC"""

Progress = Callable[[list[Found]], Iterable[Found]]


class Turn(Struct):
    at: str
    speaker: str
    text: str


class Hit(Turn):
    host: str  # or "note"
    source: str  # the session's id, or the note's
    before: list[Turn]
    after: list[Turn]


def search(root: str, query: str, limit: int, around: int, progress: Progress) -> list[Hit]:
    def using(connect: Callable[[str], sqlite3.Connection]) -> list[Hit]:
        with closing(connect(root)) as database:
            _refresh(database, root, progress)
            return _hits(database, query, limit, around)

    try:
        try:
            return using(index.connect)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            index.discard(root)
            return using(index.connect)
    except (sqlite3.Error, OSError):  # read-only, as in an agent's sandbox, or locked, or on a full disk
        try:
            return using(index.copy_in_memory)
        except sqlite3.Error as error:
            raise HandoffError(f"The search failed ({error}). It needs SQLite with FTS5.") from None


def _refresh(database: sqlite3.Connection, root: str, progress: Progress) -> None:
    rows = database.execute("SELECT id, host, name, path, modified FROM sources").fetchall()
    ids, known = {row[3]: row[0] for row in rows}, {row[3]: Found(*row[1:]) for row in rows}
    present = [Found(index.NOTE, s.id, s.file, 0) for s in notes.on(root, *notes.SHELVES[:-1])]
    present += [found for found in project_sessions(root, known) if not sessions.forgotten_at(found.id)]
    if gone := ids.keys() - {found.source for found in present}:
        with database:
            index.remove(database, [ids[path] for path in gone])
        if any(sessions.forgotten_at(known[path].id) for path in gone):
            index.scrub(database)
    for found in progress([found for found in present if known.get(found.source) != found]):
        try:
            with database:
                _take(database, root, found)
        except (HandoffError, OSError):  # one unreadable file does not hide the others
            continue


def _take(database: sqlite3.Connection, root: str, found: Found) -> None:
    from handoff.store import entries

    database.execute("INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, ?, 0, 0)", (found.source, found.host, found.id))
    source, start = database.execute("SELECT id, resume FROM sources WHERE path = ?", (found.source,)).fetchone()
    if found.host == index.NOTE:
        stored = notes.at(root, found.source)
        read, start, end = entries.of_note(stored) if stored else iter(()), 0, 0
    else:
        start *= found.source.endswith(".jsonl") and REREAD < start <= os.path.getsize(found.source)
        session = HOSTS[found.host].read(found.source, start)
        read, end = entries.of_session(session), session.end
    new = [entry for entry in read if entry[2]]
    same = 0
    held = database.execute("SELECT id, at, speaker, size FROM entries WHERE source = ? ORDER BY id", (source,))
    for id, *mark in () if start else held.fetchall():
        if same == len(new) or mark != [*new[same][:2], len(new[same][2])]:
            index.truncate(database, source, id)
            break
        same += 1
    index.append(database, source, ((at, who, len(text), entries.cleaned(who, text)) for at, who, text in new[same:]))
    database.execute(
        "UPDATE sources SET name = ?, modified = ?, resume = ? WHERE id = ?", (found.id, found.modified, end, source)
    )


def words_of(query: str) -> list[str]:
    """The query's words, with a run of an unspaced script as a word of its own."""
    parts = query.split() if query.isascii() else re.sub(index.UNSPACED, r" \1 ", query).split()
    return [part for part in dict.fromkeys(parts) if any(map(str.isalnum, part))][:MAX_TERMS]


def _phrase(word: str) -> str:
    """Quoted, so that nothing in it is an operator."""
    pairs = index.spaced(word)
    if pairs == word:
        return '"' + word.replace('"', '""') + '"'
    return f'"{word}" *' if len(word) == 1 else '"' + " ".join(pairs.split()[:-1]) + '"'


def _hits(database: sqlite3.Connection, query: str, limit: int, around: int) -> list[Hit]:
    """Entries with every word; failing that, with any; for mere punctuation, with those very characters."""
    query = query.encode(errors="replace").decode().replace("\0", " ")
    words = words_of(query)
    pieces = [piece for word in words for piece in index.spaced(word).split()][: 4 * MAX_TERMS]
    searches = [(RANKED, " AND ".join(map(_phrase, words))), (RANKED, " OR ".join(map(_phrase, pieces)))]
    hits: dict[str, Hit] = {}
    for statement, wanted in (
        searches if words else [(f"{CHOSEN} WHERE instr(e.text, ?) ORDER BY e.at DESC", query.strip())]
    ):
        for id, source, at, speaker, host, name, text in database.execute(statement, (wanted,)):
            if len(hits) == limit:
                break
            if text not in hits:
                near = "SELECT at, speaker, text FROM entries WHERE source = ? AND id {} ? ORDER BY id {} LIMIT ?"
                before, after = (
                    [Turn(*row) for row in database.execute(near.format(*way), (source, id, around))]
                    for way in (("<", "DESC"), (">", "ASC"))
                )
                hits[text] = Hit(at, speaker, text, host, name, before[::-1], after)
        if hits:
            break
    return list(hits.values())

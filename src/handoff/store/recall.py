"""Searching a project's notes and sessions, after bringing the index up to date."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from zlib import crc32

from msgspec import Struct

from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import Found
from handoff.store import index, lines, lookup, notes, projects, sessions

MAX_TERMS = 32
WEIGHT = "CASE e.speaker WHEN 'user' THEN 1.5 WHEN 'note' THEN 1.3 WHEN 'output' THEN 0.6 ELSE 1 END"
CHOSEN = "SELECT e.id, is_current(s.name) AS own, {} AS score FROM {} JOIN sources s ON s.id = e.source WHERE {}"
ORDER = " ORDER BY own DESC, score, e.at DESC"
RANKED = CHOSEN.format(f"rank * {WEIGHT}", "words JOIN entries e ON e.id = words.rowid", "words MATCH ?")
LITERAL = CHOSEN.format("0.0", "entries e", "instr(e.text, ?)")

Rank = tuple[bool, bool, float]  # it lacks a word; it is from other work; its score, the lower the better


class Entry(Struct):
    at: str
    speaker: str
    text: str


class Hit(Entry):
    host: str  # or "note"
    source: str  # the session's id, or the note's
    before: list[Entry]
    after: list[Entry]


def search(root: str, query: str, limit: int, around: int, work: str | None = None) -> list[Hit]:
    """In every worktree. The line of `work` comes first: by default that of this project's newest session."""
    session = None if not work or lines.matching(work, root) else lookup.own_session(work, root)
    current = {session.id} if session else _names(lines.find(work, root)) if work else set()

    def search_in(connect: Callable[[str], sqlite3.Connection], place: str) -> list[tuple[Rank, Hit]]:
        with closing(connect(place)) as database:
            newest = _refresh(database, place)
            if newest and place == root and not work:
                state = sessions.find_or_new(newest)
                current.update({newest}, *map(_names, filter(None, [state.note(state.received), *state.own_notes()])))
            database.create_function("is_current", 1, current.__contains__)
            return _hits(database, query, limit, around)

    found = (each for place in projects.worktrees(root) for each in _on_index(search_in, place))
    ranked = sorted(found, key=lambda each: each[0])
    all_partial = all(partial for (partial, _, _), _ in ranked)
    best = {hit.text: hit for (partial, _, _), hit in reversed(ranked) if partial == all_partial}
    return [hit for _, hit in ranked if best.get(hit.text) is hit][:limit]


def _names(stored: notes.Stored) -> set[str]:
    return {name for each in lines.chain(stored) for name in (each.id, each.session)}


def _on_index(search_in: Callable[..., list[tuple[Rank, Hit]]], root: str) -> list[tuple[Rank, Hit]]:
    """On disk; anew if the file is damaged; in memory if it cannot be written."""
    try:
        try:
            return search_in(index.connect, root)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            index.discard(root)
            return search_in(index.connect, root)
    except (sqlite3.Error, OSError):  # read-only, as in an agent's sandbox, or locked, or on a full disk
        try:
            return search_in(index.copy_in_memory, root)
        except sqlite3.Error as error:
            raise HandoffError(f"The search failed ({error}). It needs SQLite with FTS5.") from None


def _refresh(database: sqlite3.Connection, root: str) -> str:
    """Returns the id of the newest session."""
    known = {row[2]: Found(*row) for row in database.execute("SELECT host, name, path, modified FROM sources")}
    own = [found for found in lookup.sessions_of(root, known, moved=True) if not sessions.forgotten_at(found.id)]
    present = own + [Found(index.NOTE, s.id, s.file, 0) for s in notes.on(root, *notes.IN_CHAINS)]
    if gone := known.keys() - {found.source for found in present}:
        rows = database.execute("SELECT id, path, transcript FROM sources")  # a note stands in for its session
        stale = {path: id for id, path, transcript in rows if path in gone or transcript in gone}
        with database:
            index.delete(database, "source", stale.values())
            database.executemany("DELETE FROM sources WHERE id = ?", zip(stale.values()))
        if max(sessions.forgotten_at(known.pop(path).id) for path in stale):
            index.scrub(database)
    for found in (found for found in present if known.get(found.source) != found):
        try:
            with database:
                _index_source(database, root, found)
        except (HandoffError, OSError):  # one unreadable file does not hide the others
            continue
    return own[0].id if own else ""


def _index_source(database: sqlite3.Connection, root: str, found: Found) -> None:
    """A transcript is read whole each time: a rewind, or a secret that is named late, changes what came before."""
    from handoff.store import entries

    stored = notes.at(root, found.source) if found.host == index.NOTE else None
    if found.host == index.NOTE:
        read = list(entries.of_note(stored)) if stored else []
    else:
        session = HOSTS[found.host].read(found.source, lean=True)
        read = entries.masked(entries.of_events(session.events), session)
    row = found.source, found.host, found.id, found.modified, stored and stored.transcript
    database.execute("INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, ?, ?, ?)", row)
    database.execute("UPDATE sources SET modified = ? WHERE path = ?", (found.modified, found.source))
    (source,) = database.execute("SELECT id FROM sources WHERE path = ?", (found.source,)).fetchone()
    new = {(at, who, crc32(text.encode(errors="replace"))): text for at, who, text in read if text}
    held = database.execute("SELECT at, speaker, checksum, id FROM entries WHERE source = ?", (source,)).fetchall()
    index.delete(database, "id", [row[3] for row in held if new.pop(row[:3], None) is None])
    index.append(database, source, ((*mark, entries.cleaned(mark[1], text)) for mark, text in new.items()))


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


def _hits(database: sqlite3.Connection, query: str, limit: int, around: int) -> list[tuple[Rank, Hit]]:
    """Entries with every word; failing that, with any; for mere punctuation, with those very characters."""
    query = query.encode(errors="replace").decode().replace("\0", " ")
    words = words_of(query)
    pieces = [piece for word in words for piece in index.spaced(word).split()][: 4 * MAX_TERMS]
    searches = [(RANKED + ORDER, " AND ".join(map(_phrase, words)), False)]
    # Among partial matches, one common word in the current work must not hide a near miss elsewhere.
    searches.append((RANKED + " ORDER BY score * (1 + own), e.at DESC", " OR ".join(map(_phrase, pieces)), True))
    one = "SELECT at, speaker, text, host, name, source FROM entries e JOIN sources s ON s.id = source WHERE e.id = ?"
    near = "SELECT at, speaker, text FROM entries WHERE source = ? AND (at, id) {0} (?, ?) ORDER BY at {1}, id {1}"
    hits: dict[str, tuple[Rank, Hit]] = {}
    for statement, wanted, partial in searches if words else [(LITERAL + ORDER, query.strip(), False)]:
        for id, own, score in database.execute(statement, (wanted,)):
            at, speaker, text, host, name, source = database.execute(one, (id,)).fetchone()
            if text not in hits:
                before, after = (
                    [Entry(*row) for row in database.execute(near.format(*way) + f" LIMIT {around}", (source, at, id))]
                    for way in (("<", "DESC"), (">", "ASC"))
                )
                rank = partial, not (own or partial), score * (1 + own)
                hits[text] = rank, Hit(at, speaker, text, host, name, before[::-1], after)
            if len(hits) == limit:
                break
        if hits:
            break
    return list(hits.values())

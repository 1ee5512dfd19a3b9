"""Taking turns, for commands that read a note, change it and store it. Hooks never wait for a lock."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from handoff.errors import HandoffError
from handoff.store import projects


@contextmanager
def locked(root: str) -> Iterator[None]:
    """SQLite's lock ends with its process, on any system."""
    projects.register(root)
    os.close(os.open(path := projects.folder(root, "lock"), os.O_CREAT | os.O_WRONLY, 0o600))
    with closing(sqlite3.connect(path, timeout=30)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise HandoffError("Another handoff command has been changing these notes for 30 seconds.") from None
        yield

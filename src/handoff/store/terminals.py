"""Which session each terminal is in. A terminal is the host's process, which stays the same across /clear."""

import os
import sys

from handoff import files, settings
from handoff.store.sessions import text_in


def session_in(terminal: int) -> str:
    return text_in(settings.path("terminals", str(terminal))) if terminal else ""


def enter(terminal: int, session: str) -> None:
    if terminal and session_in(terminal) != session:
        files.write_atomic(settings.path("terminals", str(terminal)), session, durable=False)


def close(terminal: int) -> None:
    files.remove(settings.path("terminals", str(terminal)))


def holds(terminal: int, session: str) -> bool:
    """Whether the session is still open there. False where the host names no terminal."""
    return is_open(terminal) and session_in(terminal) == session


def is_open(terminal: int) -> bool:
    if not session_in(terminal):
        return False
    if sys.platform == "win32":  # where signal 0 is not a mere question
        import psutil

        return psutil.pid_exists(terminal)
    try:
        os.kill(terminal, 0)
    except OSError:
        return False
    return True

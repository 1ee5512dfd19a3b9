"""A long note needs two hooks, which the host runs side by side. The first claims it and leaves part 2 behind."""

import os
import time

from handoff import files, settings
from handoff.hooks import deadline
from handoff.hosts.hook import Answer, Hook
from handoff.session import phrases
from handoff.store import sessions

PATIENCE = 3.0  # seconds


def leave(session: str, text: str) -> None:
    files.write_atomic(_path(session), text, durable=False)


def withdraw(session: str) -> None:
    files.remove(_path(session))


def second_part(hook: Hook) -> Answer | None:
    """The first hook leaves the text before it stores the state, so the state is read first here."""
    give_up, launched = time.monotonic() + PATIENCE, phrases.launched_note(hook.text)
    deadline.extend(PATIENCE + 1)
    while (hook.attended or launched) and time.monotonic() < give_up:
        state = sessions.read(hook.session)
        may_receive = state.fresh or state.offer or launched if state else os.path.isdir(settings.home())
        if not may_receive or (state and state.answered == (hook.turn or files.name_for(hook.text[:200]))):
            break
        time.sleep(0.003)
    if not os.path.exists(_path(hook.session)):
        return None
    text = files.read_text(_path(hook.session))
    withdraw(hook.session)
    return Answer(model=text)


def _path(session: str) -> str:
    return settings.path("parts", files.name_for(session))

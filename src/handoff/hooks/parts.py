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
    give_up = time.monotonic() + PATIENCE
    deadline.extend(PATIENCE + 1)
    if _is_undecided(hook):  # where nothing can be written, the first hook's word never comes: fail now
        leave(probe := f"{hook.session} probe", ".")
        withdraw(probe)
        while _is_undecided(hook) and time.monotonic() < give_up:
            time.sleep(0.003)
    if text := sessions.text_in(_path(hook.session)):
        withdraw(hook.session)
    return Answer(model=text) if text else None


def _is_undecided(hook: Hook) -> bool:
    """Whether this prompt could bring a note, and the first hook has yet to answer it."""
    state, launched = sessions.read(hook.session), phrases.launched_note(hook.text)
    may_receive = state.fresh or state.offer or launched if state else os.path.isdir(settings.home())
    answered = state and state.answered == hook.prompt_name()
    return bool((hook.attended or launched) and may_receive and not answered)


def _path(session: str) -> str:
    return settings.path("parts", files.name_for(session))

"""The log of hook failures, which `doctor` reads."""

import os

from handoff import clock, files, settings

MAX_LOG = 200_000


def log(message: str) -> None:
    from handoff.note.text import clip

    append(clip(message, 400))


def append(line: str) -> None:
    """For our own words, which need no masking and so no import."""
    try:
        path = settings.path("hooks.log")
        files.make_folder(settings.home())
        mode = "w" if os.path.exists(path) and os.path.getsize(path) > MAX_LOG else "a"
        with open(path, mode, encoding="utf-8", errors="replace") as file:
            file.write(f"{clock.now()} {line}\n")
    except OSError:
        pass  # with the store unusable there is nowhere to write; `doctor` tests the store itself

"""The log of hook failures, which `doctor` reads."""

import os

from handoff import clock, files, settings

MAX_LOG = 200_000


def log(message: str) -> None:
    try:
        from handoff.note.text import clip

        path = settings.path("hooks.log")
        files.make_folder(settings.home())
        mode = "w" if os.path.exists(path) and os.path.getsize(path) > MAX_LOG else "a"
        with open(path, mode, encoding="utf-8", errors="replace") as file:
            file.write(f"{clock.now()} {clip(message, 400)}\n")
    except OSError:
        pass  # with the store unusable there is nowhere to write; `doctor` tests the store itself

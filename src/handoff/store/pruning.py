"""What the store lets go of by itself."""

import os
import time

from handoff import clock, files, settings
from handoff.store import notes, projects

KEPT_FOR = 90 * clock.DAY


def prune(root: str) -> None:
    """Once a day: untaken automatic notes with no ledger, what the hooks remember, and unsaved drafts."""
    mark, now = projects.folder(root, "pruned"), time.time()
    if not os.path.isdir(projects.folder(root)) or (os.path.exists(mark) and now - os.path.getmtime(mark) < clock.DAY):
        return
    files.write_atomic(mark, "", durable=False)
    old = [stored for stored in notes.on(root, *notes.UNTAKEN, "replaced") if now - stored.created > KEPT_FOR]
    for stored in notes.loaded(old):
        if stored.kind == "automatic" and not (stored.kept and stored.shelf != "replaced"):
            files.remove(stored.path)
    for folder in "drafts", "parts", "states", "terminals", "nudges":
        age = clock.DAY if folder in ("drafts", "parts") else KEPT_FOR
        for path in (settings.path(folder, name) for name in files.names_in(settings.path(folder))):
            if now - os.path.getmtime(path) > age:
                files.remove(path)

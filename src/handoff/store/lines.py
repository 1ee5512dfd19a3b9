"""Lines of work: chains of notes, and the names that people find them by."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from handoff import clock, settings
from handoff.errors import HandoffError
from handoff.store import notes, projects
from handoff.store.notes import Stored


def latest(roots: list[str]) -> Iterator[Stored]:
    """The last note of each line of work, newest first."""
    parents = set()  # store format 1 left a note among the delivered when a later one continued it
    for stored in notes.loaded([s for s in notes.across(roots) if s.shelf in notes.LATEST or s.file.endswith(".md")]):
        if stored.shelf in notes.UNTAKEN or (stored.shelf == "delivered" and stored.id not in parents):
            yield stored
        parents.add(stored.parent)


def chain(stored: Stored) -> Iterator[Stored]:
    """A note and those before it in its line of work, newest first."""
    by_id = {each.id: each for root in projects.worktrees(stored.root) for each in notes.on(root)}
    found: Stored | None = stored
    while found:
        yield found
        found = next(notes.loaded([by_id.pop(found.parent)]), None) if found.parent in by_id else None


def with_id(root: str, id: str) -> Stored | None:
    """In this project, or else in another worktree of its repository."""
    found = notes.with_id(root, id)
    return found or next(filter(None, (notes.with_id(other, id) for other in projects.worktrees(root)[1:] if id)), None)


def matching(name: str, root: str) -> list[Stored]:
    """The notes that a name means, by the surest kind of name that fits: id, name, title, ticket, session, branch."""
    roots, wanted = projects.worktrees(root), name.strip().casefold()
    every = [stored for place in roots for stored in notes.on(place)]
    if exact := [s for s in every if s.id == wanted or (s.file == os.path.basename(name) and is_stored(name))]:
        return [exact[0].load()]
    last = list(latest(roots)) if wanted else []
    for among, fits in (
        (last, lambda s: wanted == s.name.casefold()),
        (last, lambda s: wanted == s.title.casefold()),
        (last, lambda s: holds(s.name, wanted) or holds(s.title, wanted)),
        (every, lambda s: len(wanted) >= 3 and s.id.startswith(wanted)),
        (last, lambda s: len(wanted) >= 4 and s.session.casefold().startswith(wanted)),
        (last, lambda s: wanted == s.branch.casefold()),
        (last, lambda s: holds(s.branch, wanted)),
    ):
        if found := list(notes.loaded(list(filter(fits, among)))):
            return found
    # Work that has changed its title is still known by the one that it had.
    return [stored for stored in last[:30] if any(holds(earlier.title, wanted) for earlier in chain(stored))]


def find(name: str | None, root: str) -> Stored:
    """The one note that a name means. With none, the newest in this project."""
    found = matching(name, root) if name else list(islice(latest([root]), 1))
    if len(found) > 1:
        listed = "".join(f'\n  {each.id}  "{each.title}", {clock.age(each.created)}' for each in found[:10])
        raise HandoffError(f"Several notes match {name!r}. Give one of these ids:{listed}")
    if found:
        return found[0]
    if name:
        raise HandoffError(f"There is no note {name!r}. `handoff list` shows them; `handoff import` adds a file.")
    raise HandoffError(f'There is no note for {root}. Say "handoff" to your agent, or run `handoff save`.')


def is_stored(path: str) -> bool:
    return os.path.realpath(path).startswith(os.path.realpath(settings.path("projects")) + os.sep)


def holds(text: str, name: str) -> bool:
    """As a whole word or ticket: RST-51 is not in RST-512."""
    return bool(re.search(rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text))

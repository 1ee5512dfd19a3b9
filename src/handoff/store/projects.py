"""Which folder of the store belongs to a work tree. It is the same after a move, and another for another repository.

Each folder records its project's `root` and `birthmark`, the paths that it has `left`, and as its `family` the folder
of its repository's main worktree. `places/` caches the way from a path to its folder.
"""

import os
import time

from handoff import files, project, settings

_found: dict[tuple[str, str], str] = {}


def folder(root: str, *parts: str) -> str:
    return os.path.join(_folder(root, register=False), *parts)


def register(root: str) -> None:
    """Make the project's folder, before anything is put into it."""
    if not os.path.exists(os.path.join(_folder(root, register=True), "root")):
        _record(folder(root), root)


def off_switch(root: str) -> str:
    """A file whose presence turns the hooks off for this project."""
    return folder(root, "off")


def roots() -> list[str]:
    return [root for root in (_read(place, "root") for place in _folders()) if root]


def worktrees(root: str) -> list[str]:
    """This project, then the other worktrees of its repository, removed ones included."""
    if not (repository := project.repository_of(root)):
        return [root]
    main, listed = _main_worktree(root), os.path.join(repository, "worktrees")
    linked = [os.path.dirname(_read(os.path.join(listed, name), "gitdir").strip()) for name in files.names_in(listed)]
    paths = [main, *(os.path.realpath(os.path.join(listed, "_", path)) for path in linked)]
    found = {folder(path): path for path in (root, *paths) if project.repository_of(path) == repository}
    for place in (place for place in _folders() if _read(place, "family") == os.path.basename(folder(main))):
        folder(_read(place, "root"))  # if another repository has come to that path, this renames the root
        if folder(other := _read(place, "root")) == place:
            found.setdefault(place, other)
    return [root, *(path for place, path in found.items() if place != folder(root))]


def stays(root: str) -> list[tuple[str, float, float]]:
    """Each path that the project has had, this one first, and from when until when: hosts file sessions by path."""
    own = folder(root)
    left = [(place, *line.split(" ", 1)) for place in _folders() for line in _read(place, "left").splitlines()]
    ends = [(root, float("inf")), *((path, float(at)) for place, at, path in left if place == own)]
    others = [(path, float(at)) for place, at, path in left if place != own]
    return [(path, max((at for p, at in others if p == path and at < end), default=0), end) for path, end in ends]


def _main_worktree(root: str) -> str:
    return project.repository_of(root).removesuffix(os.sep + ".git") or root


def _folder(root: str, *, register: bool) -> str:
    key = settings.home(), root
    if key not in _found:
        name, _, mark = _read(settings.path("places"), files.name_for(root)).partition(" ")
        place = settings.path("projects", name)
        if not (name and mark == project.birthmark(root) and _read(place, "root") == root):
            place = _search(root)
            try:
                if register or os.path.isdir(place):
                    _record(place, root)
            except OSError:  # a store that cannot be written, as in an agent's sandbox, can still be read
                pass
        _found[key] = place
    return _found[key]


def _search(root: str) -> str:
    mark, moved = project.birthmark(root), ""
    for place in _folders():
        recorded, its_mark = _read(place, "root"), _read(place, "birthmark")
        if _is_same_folder(recorded, root):
            if its_mark in ("", mark) or not os.path.isdir(root) or _shares_history(place, root):
                return place
            try:
                _leave(place, recorded)
                files.write_atomic(os.path.join(place, "root"), f"{recorded} (earlier repository {its_mark})")
            except OSError:
                continue
        elif its_mark == mark != "" and project.birthmark(recorded) != mark and not mark.endswith("0" * 9):
            moved = place  # whole seconds, as an archive or an image sets them, are too common to tell by
    first = settings.path("projects", files.digest(root))
    return moved or (f"{first}-{mark}" if _read(first, "root") else first)


def _leave(place: str, path: str) -> None:
    """It left when the repository that is there now was made, if that was after it came. Else we only know by now."""
    born = int(project.birthmark(path) or 0) / 1e9
    at = born if born > os.path.getmtime(os.path.join(place, "root")) else time.time()
    files.write_atomic(os.path.join(place, "left"), os.fsencode(f"{_read(place, 'left')}{at} {path}\n"), durable=False)


def _is_same_folder(one: str, other: str) -> bool:
    """Some file systems take a path in any letter case and Unicode form."""
    return one == other or (os.path.isdir(one) and os.path.isdir(other) and os.path.samefile(one, other))


def _shares_history(place: str, root: str) -> bool:
    """A fresh clone or a restored copy has a new birthmark, and still has commits that the notes were written at."""
    from handoff import git

    commits = _read(place, "commits").split()
    return bool(commits and git.run(root, "rev-list", "--no-walk", "--ignore-missing", *commits, "--"))


def remember_commit(root: str, commit: str) -> None:
    known = _read(folder(root), "commits").split()
    if commit and commit not in known:
        files.write_atomic(folder(root, "commits"), " ".join([*known[:5], *known[5:][-14:], commit]), durable=False)


def _record(place: str, root: str) -> None:
    if not os.path.isdir(root) and _read(place, "root"):
        return
    mark, main = project.birthmark(root), _main_worktree(root)
    if _read(place, "root") not in ("", root):
        _leave(place, _read(place, "root"))
    if main != root:
        register(main)
    family = os.path.basename(place if main == root else folder(main))
    from handoff import git

    pushed = git.run(root, "rev-list", "--max-count=4", "--remotes") if mark and not _read(place, "commits") else ""
    commits = _read(place, "commits") or f"{pushed or ''} {git.head(root)[1]}".strip()  # for `_shares_history`
    for name, text in ("birthmark", mark), ("family", family), ("commits", commits), ("root", root):
        files.write_atomic(os.path.join(place, name), os.fsencode(text), durable=name == "root")
    pointer = settings.path("places", files.name_for(root))
    files.write_atomic(pointer, f"{os.path.basename(place)} {mark}", durable=False)


def _folders() -> list[str]:
    return [settings.path("projects", name) for name in files.names_in(settings.path("projects"))]


def _read(place: str, name: str) -> str:
    try:
        with open(os.path.join(place, name), "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""

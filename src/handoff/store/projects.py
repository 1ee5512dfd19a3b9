"""Which folder of the store belongs to a work tree. It is the same after a move, and another for another repository.

Each folder records its project's `root` and `birthmark`. `places/` caches the way from a path to its folder.
"""

import os

from handoff import files, git, project, settings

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
    repository = project.repository_of(root)
    others = [(place, _read(place, "root")) for place in _folders() if repository and place != folder(root)]
    return [root] + [
        other
        for place, other in others
        if other and (project.repository_of(other) or _read(place, "repository")) == repository
    ]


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
                files.write_atomic(os.path.join(place, "root"), f"{recorded} (earlier repository {its_mark})")
            except OSError:
                continue
        elif its_mark == mark != "" and project.birthmark(recorded) != mark and not mark.endswith("0" * 9):
            moved = place  # whole seconds, as an archive or an image sets them, are too common to tell by
    first = settings.path("projects", files.digest(root))
    return moved or (f"{first}-{mark}" if _read(first, "root") else first)


def _is_same_folder(one: str, other: str) -> bool:
    """Some file systems take a path in any letter case and Unicode form."""
    return one == other or (os.path.isdir(one) and os.path.isdir(other) and os.path.samefile(one, other))


def _shares_history(place: str, root: str) -> bool:
    """A fresh clone or a restored copy has a new birthmark, and still has commits that the notes were written at."""
    commits = _read(place, "commits").split()
    return bool(commits and git.run(root, "rev-list", "--no-walk", "--ignore-missing", *commits, "--"))


def remember_commit(root: str, commit: str) -> None:
    known = _read(folder(root), "commits").split()
    if commit and commit not in known:
        files.write_atomic(folder(root, "commits"), " ".join([*known[:5], *known[5:][-14:], commit]), durable=False)


def _record(place: str, root: str) -> None:
    if not os.path.isdir(root) and _read(place, "root"):
        return
    mark = project.birthmark(root)
    for name, text in ("birthmark", mark), ("repository", project.repository_of(root)), ("root", root):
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

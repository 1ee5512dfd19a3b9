"""Project identity: which folder a piece of work belongs to."""

import os


def root_of(folder: str) -> str:
    """The real path of the work tree that holds `folder`, or of `folder` itself outside a repository."""
    start = here = os.path.realpath(folder)
    home = os.path.realpath(os.path.expanduser("~"))  # a dotfiles repository does not make all folders one project
    while here != home and here != os.path.dirname(here):
        marker = os.path.join(here, ".git")  # an empty folder of that name, as sandboxes leave, is no repository
        if os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD")):
            return here
        here = os.path.dirname(here)
    return start


def session_root(launched_in: str, now_in: str) -> str:
    """A session's project: it follows a move to another worktree of the same repository, but not any other `cd`."""
    launched, now = root_of(launched_in or now_in), root_of(now_in or launched_in)
    return now if now != launched and repository_of(now) == repository_of(launched) != "" else launched


def git_folder(root: str) -> str:
    """The work tree's own git folder, or "" when there is none."""
    path = os.path.join(root, ".git")
    if os.path.isfile(path):
        return _follow(root, path)
    return path if os.path.isdir(path) else ""


def repository_of(root: str) -> str:
    """The git folder that all worktrees of one repository share, or ""."""
    own = git_folder(root)
    pointer = os.path.join(own, "commondir")
    return _follow(own, pointer) if own and os.path.isfile(pointer) else own


def _follow(base: str, pointer: str) -> str:
    with open(pointer, "rb") as file:
        return os.path.realpath(os.path.join(base, os.fsdecode(file.read().strip()).removeprefix("gitdir: ")))


def birthmark(root: str) -> str:
    """What tells this work tree from any other, here or after a move: the time of a file that git writes only once."""
    folder = git_folder(root)
    for name in ("commondir", "description") if folder else ():
        try:
            return str(os.stat(os.path.join(folder, name)).st_mtime_ns)
        except OSError:
            continue
    return ""

"""Questions to git. Each has a time limit, and "" or None is the answer when git gives none."""

import os

from handoff import project

PATIENCE = 0.8  # seconds

_hung: set[str] = set()  # a hook has time to wait for git once


def run(root: str, *arguments: str, timeout: float = PATIENCE) -> str | None:
    import subprocess

    if root in _hung:
        return None
    # A repository's own config could name a monitor program, and a status must not take the index lock.
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=True
        )
    except subprocess.TimeoutExpired:
        _hung.add(root)
        return None
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def head(root: str) -> tuple[str, str]:
    """The branch and the commit, read from the files, which is several times faster than starting git."""
    folder = project.git_folder(root)
    if not folder:
        return "", ""
    pointer = _read(folder, "HEAD")
    if not pointer.startswith("ref: "):
        return "", pointer
    ref = pointer.removeprefix("ref: ")
    branch = ref.removeprefix("refs/heads/")
    if branch == ".invalid":  # the reftable format
        return (run(root, "branch", "--show-current") or "").strip(), (run(root, "rev-parse", "HEAD") or "").strip()
    shared = project.repository_of(root)
    if commit := _read(shared, ref):
        return branch, commit
    packed = (line for line in _read(shared, "packed-refs").split("\n") if line.endswith(f" {ref}"))
    return branch, next(packed, "").partition(" ")[0]


def last_change(root: str, uncommitted: list[str]) -> float:
    """When HEAD last moved, or one of these files last changed."""
    paths = [
        os.path.join(project.git_folder(root), "logs", "HEAD"),
        *(os.path.join(root, n) for n in uncommitted[:200]),
    ]
    return max((os.path.getmtime(path) for path in paths if os.path.exists(path)), default=0)


def uncommitted(root: str, timeout: float = PATIENCE) -> list[str] | None:
    status = (
        run(root, "status", "--porcelain", "-z", "--no-renames", timeout=timeout) if project.git_folder(root) else None
    )
    return None if status is None else [entry[3:] for entry in status.split("\0") if entry]


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""

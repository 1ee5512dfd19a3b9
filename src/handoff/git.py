"""Questions to git. Each has a time limit, and "" or None is the answer when git gives none."""

import os

from handoff import project

PATIENCE = 0.8  # seconds
DELETIONS = "--diff-filter=D", "--no-renames", "--format=%h", "--no-show-signature"
MAX_FILES = 20_000  # more would take too long to look at

_hung: set[str] = set()  # a hook has time to wait for git once


def run(root: str, *arguments: str, timeout: float = PATIENCE) -> str | None:
    import subprocess

    if root in _hung:
        return None
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # or Windows would run a git.exe that lies in the project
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


def uncommitted(root: str, timeout: float = PATIENCE) -> list[str] | None:
    # The option overrides status.showUntrackedFiles=no, under which new files would go unseen.
    arguments = "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"
    status = run(root, *arguments, timeout=timeout) if project.git_folder(root) else None
    return None if status is None else [entry[3:] for entry in status.split("\0") if entry]


def last_change(root: str, uncommitted: list[str] | None, since: str) -> float:
    """The latest time at which the content of the work tree can have changed, whoever changed it."""
    listed = None if uncommitted is None else run(root, "ls-files", "-z", "-c", "-o", "--exclude-standard")
    changed = [os.path.join(root, name) for name in uncommitted or () if name[-1] != "/"]
    if listed is None or listed.count("\0") > MAX_FILES or any(map(os.path.isdir, changed)):  # that is a submodule
        return float("inf")
    # Only its folder remembers when a file was deleted, and only the log when a commit or a checkout took one away.
    times = [_modified(os.path.dirname(path)) or float("inf") for path in changed if not os.path.lexists(path)]
    log = os.path.join(project.git_folder(root), "logs", "HEAD")
    if "\tcommit" not in _read(log).rpartition("\n")[2] or run(root, "log", f"--since={since}", *DELETIONS) != "":
        times.append(_modified(log))
    return max([*times, *(_modified(os.path.join(root, name)) for name in listed.split("\0") if name), 0])


def _modified(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return 0


def _read(*path: str) -> str:
    try:
        with open(os.path.join(*path), "rb") as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""

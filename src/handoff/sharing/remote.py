"""Notes on the project's git remote. Each is a commit with no parent on a ref of its own, so pushes never collide."""

import os
import re
import subprocess

from handoff import files, git, project
from handoff.errors import HandoffError
from handoff.note.text import clip
from handoff.store import projects

REFS = "refs/handoff/"
FILE = "note.md"
PATIENCE = 120  # seconds, which may include typing a password


def choose(root: str, name: str | None) -> str:
    """The remote that was named, or else the branch's own, `origin` or the only one."""
    if not project.git_folder(root):
        raise HandoffError(f"{root} is not a git repository. `handoff export` and `handoff import` need none.")
    known = _git(root, "remote").decode().split()
    tracked = (git.run(root, "config", f"branch.{git.head(root)[0]}.remote", timeout=5) or "").strip()
    for remote in [name] if name else [tracked, "origin", *(known if len(known) == 1 else ())]:
        if remote in known:
            return remote
    if not known:
        raise HandoffError("This repository has no remote. Add one with `git remote add`, or use `handoff export`.")
    raise HandoffError(f"Name one of this repository's remotes with --remote: {', '.join(known)}.")


def address(root: str, remote: str) -> str:
    """Where a push goes, without any login that is part of the address."""
    urls = _git(root, "remote", "get-url", "--push", "--all", remote).decode(errors="replace")
    return clip(re.sub(r"://[^/\s]*@", "://", urls), 400)


def send(root: str, remote: str, ref: str, text: str) -> None:
    blob = _git(root, "hash-object", "-w", "--stdin", given=text).decode().strip()
    tree = _git(root, "mktree", given=f"100644 blob {blob}\t{FILE}\n").decode().strip()
    commit = _git(root, "commit-tree", "-m", "Share a handoff note", tree).decode().strip()
    # Forced, since all that the ref can hold is an earlier push of this same note by this same person.
    _git(root, "push", "--no-follow-tags", "--recurse-submodules=no", remote, f"+{commit}:{ref}")
    remember(root, commit)


def listed(root: str, remote: str) -> dict[str, str]:
    """The commit of each note on the remote, by ref."""
    lines = _git(root, "ls-remote", "--refs", remote, f"{REFS}*").decode(errors="replace")
    return {ref: commit for commit, ref in re.findall(rf"(?m)^([0-9a-f]+)\t({REFS}[0-9a-f]+)$", lines)}


def fetch(root: str, remote: str, refs: list[str]) -> None:
    """Only the objects: no local ref is made, so `git log --all` stays as it was."""
    alone = "--no-tags", "--refmap=", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no"
    if refs:
        _git(root, "fetch", *alone, "--stdin", remote, given="".join(f"{ref}\n" for ref in refs))


def text_at(root: str, commit: str) -> str:
    if int(_git(root, "cat-file", "-s", f"{commit}:{FILE}")) > files.MAX_TEXT:
        raise HandoffError(f"The note is larger than the limit of {files.MAX_TEXT // 1024**2} MB.")
    return files.decode(_git(root, "cat-file", "blob", f"{commit}:{FILE}"), "The note")


def remember(root: str, commit: str, note_id: str = "") -> None:
    """So that a pull brings back neither a dropped note nor one's own push."""
    files.write_atomic(projects.folder(root, "pulled", commit), note_id, durable=False)


def remembered(root: str, commit: str) -> str | None:
    path = projects.folder(root, "pulled", commit)
    return files.read_text(path) if os.path.exists(path) else None


def _git(root: str, *arguments: str, given: str = "") -> bytes:
    """Unlike a hook's questions to git, these may be slow, and a failure needs its reason."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=root, input=given.encode(), capture_output=True, timeout=PATIENCE, check=False
        )
    except subprocess.TimeoutExpired:
        raise HandoffError(f"git {arguments[0]} gave no answer in {PATIENCE} seconds.") from None
    if done.returncode:
        raise HandoffError(f"git {arguments[0]} failed: {clip(done.stderr.decode(errors='replace'), 600)}")
    return done.stdout

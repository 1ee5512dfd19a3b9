"""A note in the form that leaves this machine."""

import os
import re

from msgspec import Struct

from handoff import git, settings
from handoff.errors import HandoffError
from handoff.note import foreign, markdown
from handoff.note.build import RECEIVE
from handoff.note.text import code, counted, safe
from handoff.store import lookup


class Export(Struct):
    text: str
    identity: str  # the same for every export of one note by one person
    warnings: list[str]


def export(name: str | None, with_profile: bool, with_said: bool, output: str = "-") -> Export:
    text, stored = lookup.note_text(name, lookup.here())
    root, note = stored.root if stored else lookup.here(), foreign.as_received(foreign.read(text)[0])
    for section, wanted in ("Working with", with_profile), ("Said earlier", with_said):
        if not wanted:
            note.sections.pop(section, None)
    if not note.sections:
        raise HandoffError("The note would be empty: it needs at least one `## Section` with a line under it.")
    branch, commit = git.head(root)
    here = stored is None or stored.branch == branch
    # Work that was uncommitted when the note was saved may be in a later commit by now.
    if stored and not (here and "; uncommitted: " in text):
        branch, commit = stored.branch, stored.commit
    origin = foreign.Origin(own_name(root), stored.created if stored else os.path.getmtime(name or ""), branch, commit)
    warnings = _unshared(root, commit, here, output)
    note.opening = [origin.line(), foreign.CAUTION, *warnings, *foreign.introduction(note), RECEIVE]
    for item in note.get("Next"):  # a blank line there would be taken for the end of a pasted note
        item.text = re.sub(r"\n\s*\n", "\n", item.text)
    text = safe(_portable(markdown.render(note), root, stored.transcript if stored else ""))
    return Export(text, f"{origin.name} {stored.file if stored else text}", warnings)


def own_name(root: str) -> str:
    return foreign.plain_name(git.run(root, "config", "user.name", timeout=5) or "")


def _unshared(root: str, commit: str, here: bool, output: str) -> list[str]:
    """The work that the reader's clone cannot have."""
    warnings = []
    names = (git.uncommitted(root, timeout=30) or []) if here else []
    if names := [name for name in names if os.path.join(root, name) != os.path.realpath(output)]:
        listed = ", ".join(code(name, 100) for name in names[:5]) + (
            f" and {len(names) - 5} more" if len(names) > 5 else ""
        )
        warnings.append(f"The note may rely on uncommitted work, which does not travel with it: {listed}.")
    count = git.run(root, "rev-list", "--count", commit, "--not", "--remotes", "--", timeout=30) if commit else ""
    if unpushed := int(count or 0):
        warnings.append(f"The note relies on {counted(unpushed, 'unpushed commit')}, up to {commit[:9]}.")
    return warnings


def _portable(text: str, root: str, transcript: str) -> str:
    """With no path that holds only on this machine."""
    home = os.path.expanduser("~")
    places = {transcript: "(transcript)", root: ".", settings.home(): "(store)", home: "~", os.path.realpath(home): "~"}
    if root.startswith(os.path.realpath(home) + os.sep):
        places |= {start + root.removeprefix(os.path.realpath(home)): "." for start in ("~", home)}
    for path in sorted((path for path in places if len(path) > 1), key=len, reverse=True):
        spelled = r"(?<![\w.-])" + r"(?:/|\\{1,2})".join(map(re.escape, re.split(r"[/\\]", path)))
        if places[path] == ".":
            text = re.sub(rf"{spelled}[/\\]+(?=[\w.])", "", text)
        text = re.sub(rf"{spelled}(?![\w-]|\.\w)", places[path], text)
    # Hosts name their own folders after the project's whole path.
    return text.replace(re.sub("[^A-Za-z0-9]", "-", root), "(project)") if root.count(os.sep) > 1 else text

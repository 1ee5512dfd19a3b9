"""A note in the form that leaves this machine."""

import os
import re

from msgspec import Struct

from handoff import files, git, settings
from handoff.note import fit, foreign, views
from handoff.note.model import LAST_REPLY, Note, Talk
from handoff.note.redact import redact_random
from handoff.note.text import clip, code, counted, safe
from handoff.store import contents, lines, lookup

TALK = ("Turns", LAST_REPLY, "Theirs: Turns", "Theirs: Said earlier")
MORE = 'Say "handoff" to your agent first, or send the conversation too with --with-said.'


class Export(Struct):
    text: str
    identity: str  # the same for every export of one note by one person
    warnings: list[str]


def export(name: str | None, with_profile: bool, with_said: bool, output: str = "-") -> Export:
    stored = None if name and os.path.isfile(name) and not lines.is_stored(name) else lines.find(name, lookup.here())
    if stored:
        root, note = stored.root, contents.read(stored)
    else:
        document = views.document_in(files.read_text(name or ""))
        root, note = lookup.here(), foreign.note_of(document, "", foreign.origin_of(document))
    for section in () if with_profile else ("Working with", "Theirs: Working with"):
        note.sections.pop(section, None)
    advice = [] if with_said else _leave_talk_behind(note, (stored and stored.name) or "Shared note")
    branch, commit = git.head(root)
    here = stored is None or stored.branch == branch
    if stored and not (here and note.observed.uncommitted):  # what was uncommitted may be in a later commit by now
        branch, commit = stored.branch, stored.commit
    origin = foreign.Origin(own_name(root), stored.created if stored else os.path.getmtime(name or ""), branch, commit)
    warnings = _unshared(root, commit, here, output)
    note.source = "\n".join([origin.line(), foreign.CAUTION, *warnings])
    text = redact_random(safe(_portable(fit.whole(note), root, stored.transcript if stored else "")))
    return Export(text, f"{origin.name} {stored.file if stored else text}", warnings + advice)


def _leave_talk_behind(note: Note, title: str) -> list[str]:
    """Take the conversation out, also where a title or a line only quotes it. Returns what the sender should know."""
    words = [sentence.text for message in note.said for sentence in message.sentences]
    talk = "\n".join(words + [item.text for name in TALK for item in note.sections.pop(name, [])])
    for name in "Project", "Next":
        quotes = ((item, re.findall("“(?:… )?([^”⏎…]{1,12})", item.text)) for item in note.get(name))
        note.sections[name] = [item for item, starts in quotes if not any(map(talk.__contains__, starts))]
    if not note.drafts or note.title in (clip(text, 60) for text in words):
        note.title = title
    turns, note.earlier, note.recent = len(note.turns), Talk(last_turn=note.last_turn), Talk()
    if (talk or turns) and not (note.drafts and any(map(note.get, ("State", "Learned", "Decided", "Done", "Next")))):
        return [f"This note says little: no agent has written its ledger, and the conversation stays behind. {MORE}"]
    return [f"It leaves out {counted(turns, 'turn')} since the ledger was written. {MORE}"] if turns else []


def own_name(root: str) -> str:
    return foreign.plain_name(git.run(root, "config", "user.name", timeout=5) or "")


def _unshared(root: str, commit: str, here: bool, output: str) -> list[str]:
    """The work that the reader's clone cannot have."""
    warnings = []
    names = (git.uncommitted(root, timeout=30) or []) if here else []
    if names := [name for name in names if os.path.join(root, name) != os.path.realpath(output)]:
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        listed = ", ".join(code(name, 100) for name in names[:5]) + more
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

"""Finding the session or the note that a command's argument means."""

import os
import re

from handoff import clock, files, project
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import file_of, project_sessions, read_session
from handoff.session import progress
from handoff.session.events import Said, Session
from handoff.store import notes
from handoff.store.notes import Stored

SEARCHED = 40  # the newest sessions whose titles a name is compared with


def here() -> str:
    return project.root_of(os.getcwd())


def find_session(name: str | None, root: str, *, lean: bool = False) -> Session:
    """By path, id, prefix of an id, or name. With none, this project's latest session that a person took part in."""
    if name and os.path.exists(file_of(name)):
        return read_session(os.path.abspath(name), lean=lean)
    if name and (os.sep in name or name.endswith((".jsonl", ".json"))):
        raise HandoffError(f"There is no file {name}.")
    own = project_sessions(root)
    if not name:
        read = (HOSTS[found.host].read(found.source, lean=lean) for found in own)
        spare = None
        for session in read:
            if any(isinstance(event, Said) for event in session.events):
                if not session.headless:
                    return session
                spare = spare or session
        if spare:
            return spare
        raise HandoffError(f"No agent session has run in {root}. Go to the project's folder, or name a transcript.")
    matches = [found for found in own if found.id.startswith(name)]
    matches = matches or [found for host in HOSTS.values() for found in host.locate(name) if len(name) >= 4]
    if len({found.id for found in matches}) > 1:
        raise HandoffError(f"{name} starts several session ids: {', '.join(found.id for found in matches[:5])}.")
    if matches:
        latest = max(matches, key=lambda found: found.modified)
        return HOSTS[latest.host].read(latest.source, lean=lean)
    for stored in notes.loaded(notes.on(root)):
        if stored.name.casefold() == name.casefold() and os.path.exists(file_of(stored.transcript)):
            return read_session(stored.transcript, lean=lean)
    for found in own[:SEARCHED]:
        if (session := HOSTS[found.host].read(found.source, lean=lean)).title.casefold() == name.casefold():
            return session
    raise HandoffError(f"No session has the id or name {name!r}.")


def latest_work(root: str, *shelves: "notes.Shelf", lean: bool = False) -> tuple[Stored | None, Session | None]:
    """The newest note on these shelves, unless other work came after it, and the newest session, unless older."""
    stored = next(notes.loaded(notes.on(root, *shelves)), None)
    try:
        session = find_session(None, root, lean=lean)
    except HandoffError:
        return stored or find_note(None, root), None
    if stored is None or stored.session == session.id:
        return stored, session
    return (
        (stored, None)
        if stored.created > clock.seconds_of(session.last_at) or not progress.is_real_work(session.events)
        else (None, session)
    )


def worktrees(root: str) -> list[str]:
    """This project, then the other worktrees of its repository that have notes."""
    repository = project.repository_of(root)
    others = [other for other in notes.roots() if other != root] if repository else []
    return [root, *(other for other in others if project.repository_of(other) == repository)]


def find_note(name: str | None, root: str) -> Stored:
    """By id, prefix of an id, name, title or path in the store. With none, the newest, a waiting one first."""
    if not name:
        newest = notes.on(root, "waiting") or notes.on(root, "lapsed", "delivered")
        if not newest:
            raise HandoffError(f'There is no note for {root}. Say "handoff" to your agent, or run `handoff save`.')
        return newest[0].load()
    for place in worktrees(root):
        every = notes.on(place)
        matches = [s for s in every if (len(name) >= 3 and s.id.startswith(name)) or name.endswith(os.sep + s.file)]
        if len(matches) > 1:
            raise HandoffError(f"{name} starts several note ids: {', '.join(stored.id for stored in matches[:5])}.")
        if matches:
            return matches[0].load()
        for stored in notes.loaded([stored for stored in every if stored.shelf != "replaced"]):
            if name.casefold() in (stored.name.casefold(), stored.title.casefold()):
                return stored
    titled = [s for s in notes.loaded(notes.on(root, *notes.SHELVES[:-1])[:200]) if holds(s.title, name)]
    if len(titled) == 1:
        return titled[0]
    raise HandoffError(f"There is no note or file {name!r}. `handoff list` shows this project's notes.")


def holds(text: str, name: str) -> bool:
    """As a whole word or ticket: RST-51 is not in RST-512."""
    return bool(re.search(rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text))


def note_text(name: str | None, root: str) -> tuple[str, Stored | None]:
    """The text of a Markdown file or of a stored note, and the stored note if it is one."""
    if name and os.path.isfile(name) and not name.startswith(notes.folder(root)):
        return notes.without_header(files.read_text(name)), None
    stored = find_note(name, root)
    return stored.text(), stored

"""Finding the session or the note that a command's argument means."""

import os

from handoff import clock, files, project
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import Found, file_of, project_sessions, read_session
from handoff.session import progress
from handoff.session.events import Said, Session
from handoff.store import lines, projects, sessions
from handoff.store.notes import Stored

SEARCHED = 40  # the newest sessions whose titles a name is compared with


def here() -> str:
    return project.root_of(os.getcwd())


def sessions_of(root: str, known: dict[str, Found] | None = None, *, moved: bool = False) -> list[Found]:
    """Newest first, without those of an earlier repository at this path. With `moved`, also from before a move."""
    stays = projects.stays(root)[: None if moved else 1]
    found = (f for path, start, end in stays for f in project_sessions(path, known) if start < f.modified <= end)
    return list({each.source: each for each in found}.values())


def own_session(name: str, root: str) -> Session | None:
    """By path or the start of an id, and never another repository's: the agent may ask without permission."""
    own = [found for place in projects.worktrees(root) for found in sessions_of(place, moved=True)]
    matches = [f for f in own if f.source == os.path.abspath(name) or (len(name) >= 4 and f.id.startswith(name))]
    return _only(name, matches, lean=True) if matches else None


def _only(name: str, matches: list[Found], *, lean: bool) -> Session:
    if len({found.id for found in matches}) > 1:
        raise HandoffError(f"{name} starts several session ids: {', '.join(found.id for found in matches[:5])}.")
    latest = max(matches, key=lambda found: found.modified)
    return HOSTS[latest.host].read(latest.source, lean=lean)


def find_session(name: str | None, root: str, *, lean: bool = True) -> Session:
    """By path, id, prefix of an id, or name. With none, this project's latest session that a person took part in."""
    if not name:
        return _latest_session(root, lean=lean)
    if os.path.isfile(file_of(name)) and not lines.is_stored(name):
        return read_session(os.path.abspath(name), lean=lean)
    named = lines.matching(name, root)
    if (os.sep in name or name.endswith((".jsonl", ".json"))) and not named:
        raise HandoffError(f"There is no file {name}.")
    own = sessions_of(root)
    matches = [found for found in own if found.id.startswith(name) and (len(name) >= 4 or not named)]
    if matches := matches or [each for host in HOSTS.values() if len(name) > 3 for each in host.sessions("", name)]:
        return _only(name, matches, lean=lean)
    if named and os.path.exists(file_of(source := lines.find(name, root).transcript)):
        return read_session(source, lean=lean)
    return _unsaved_work(name, [HOSTS[found.host].read(found.source, lean=lean) for found in own[:SEARCHED]])


def _latest_session(root: str, *, lean: bool) -> Session:
    headless = None
    for found in sessions_of(root):
        session = HOSTS[found.host].read(found.source, lean=lean)
        if any(isinstance(event, Said) for event in session.events):
            if not session.headless:
                return session
            headless = headless or session
    if headless is None:
        raise HandoffError(f"No agent session has run in {root}. Go to the project's folder, or name a transcript.")
    return headless


def _unsaved_work(name: str, read: list[Session]) -> Session:
    """A session that has no note, by its title, its first request or its branch, in that order."""
    real = [session for session in read if progress.is_real_work(session.events) and not session.headless]
    for fitting in (
        [session for session in read if session.title.casefold() == name.casefold()][:1],
        [session for session in real if lines.holds(session.title, name)],
        [s for s in real if lines.holds(next((e.text[:500] for e in s.events if type(e) is Said), ""), name)],
        [session for session in real if lines.holds(session.branch, name)],
    ):
        if len(fitting) > 1:
            listed = ", ".join(session.id[:13] for session in fitting[:10])
            raise HandoffError(f"Several sessions match {name!r}. Give one of these ids: {listed}.")
        if fitting:
            return fitting[0]
    raise HandoffError(f"No note, session, ticket or branch matches {name!r}. See `handoff list`.")


def root_of(session: Session) -> str:
    """The session's project, or "" if its folder is not on this machine."""
    return project.session_root(session.folder, session.last_folder) if os.path.isdir(session.folder) else ""


def find_work(name: str | None, root: str) -> Stored | Session:
    """A line of work where it stands now: its last note, or the session that has gone on from there."""
    if name and not lines.matching(name, root):
        return find_session(name, root)
    stored = lines.find(name, root) if name else next(lines.latest([root]), None)
    if stored and stored.shelf == "delivered":
        holders = [state for state in sessions.every() if state.received == stored.file and not state.ended]
        for state in sorted(holders, key=lambda state: -state.received_at):
            if name and os.path.isfile(file_of(state.transcript)):
                return read_session(state.transcript, lean=True)
    if name and stored:
        return stored
    try:
        session = find_session(None, root)
    except HandoffError:
        return stored or lines.find(None, root)
    if stored is None or stored.session == session.id or sessions.find_or_new(session.id).received == stored.file:
        return stored if stored and sessions.find_or_new(session.id).ended else session
    is_later = clock.seconds_of(session.last_at) > stored.created and progress.is_real_work(session.events)
    return session if is_later else stored


def note_text(name: str | None, root: str) -> tuple[str, Stored | None]:
    """The text of a Markdown file, or the whole view of a stored note together with that note."""
    if name and os.path.isfile(name) and not lines.is_stored(name):
        return files.read_text(name), None
    from handoff.store.contents import whole_text

    stored = lines.find(name, root)
    return whole_text(stored), stored

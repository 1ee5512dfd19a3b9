"""Where a session's commands ran, and which files it changed."""

import re

from handoff.session import shell
from handoff.session.events import Call, Edit, Run, Session
from handoff.session.steps import step_of

Placed = tuple[int, Run, str]  # a command's place among the events, the command, and the folder where it started

ASIDE = r"/tmp/|/private/|/var/folders/|\$|.*/(?:\.[^/]+|drafts)/"  # scratch files, drafts and the host's own files
READING_TOOL = r"(?i)(?!.*(?:__|replace)).*(?:grep|glob|search|fetch|todo|plan|question|list|read|skill|^ls$|^task.)"


def is_outside(path: str) -> bool:
    return path.startswith(("/", "~", "$", "..")) or path[1:2] == ":"


def is_aside(path: str) -> bool:
    return is_outside(path) and re.match(ASIDE, path) is not None


def runs_in(session: Session) -> list[Placed]:
    return [(n, e, shell.resolved(session.folder, e.folder)) for n, e in enumerate(session.events) if type(e) is Run]


def changed_files(session: Session, top: str = "") -> list[str]:
    """Newest last. Paths in the project are relative to `top`, or to the folder where the session started."""
    targets = dict.fromkeys(e.target for e in reversed(session.events) if type(e) is Edit and e.state == "done")
    paths = dict.fromkeys(shell.resolved(session.folder, target, top or session.folder) for target in targets if target)
    return [path for path in paths if not is_aside(path)][::-1]


def last_edits(session: Session, top: str) -> tuple[int, int]:
    """The places of the last edit in the project, and of the last call after it that may have made one; or -1."""
    possible = -1
    for place in range(len(session.events) - 1, -1, -1):
        if isinstance(call := session.events[place], Call) and call.state != "denied":
            if type(call) is Edit and call.state == "done":
                if not is_outside(shell.resolved(session.folder, call.target, top)):
                    return place, possible
            elif possible < 0 and type(call) in (Run, Call):
                writes = any(map(may_write, shell.parse(call.target))) if type(call) is Run else None
                possible = place if writes or (writes is None and not re.match(READING_TOOL, call.tool)) else -1
    return -1, possible


def may_write(command: shell.Command) -> bool:
    known = command.program in shell.LOOKERS or command.program in ("git", "gh", "handoff") or step_of(command)
    return not known or shell.rewrites(command)

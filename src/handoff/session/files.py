"""Where a session's commands ran, and which files it changed."""

import re

from handoff.session import shell
from handoff.session.events import Call, Edit, Run, Session
from handoff.session.steps import step_of

Placed = tuple[int, Run, str]  # a command's place among the events, the command, and the folder where it started

OUTSIDE = r"[/~$]|\.\./|\w:"
SCRATCH = rf"/tmp/|/private/|/var/folders/|\$|(?:{OUTSIDE}).*/(?:\.[^/]+|drafts)/"  # drafts and the host's files too
WRITES = (
    r"^sed .*-i|--fix|--write|(?:>|^tee(?: -a)?) ?(?![&> ]|-a|/tmp|/dev)|^gh pr checkout"
    r"|^git (?:am|apply|checkout|cherry-pick|clean|merge|mv|pull|rebase|reset|restore|revert|rm|stash|switch)\b(?! -b)"
)
READING_TOOL = r"(?i)(?!.*(?:__|replace)).*(?:grep|glob|search|fetch|todo|plan|question|list|read|skill|^ls$|^task.)"


def runs_in(session: Session) -> list[Placed]:
    return [(n, e, shell.resolved(session.folder, e.folder)) for n, e in enumerate(session.events) if type(e) is Run]


def changed_files(session: Session, top: str = "") -> list[str]:
    """Newest last. Paths in the project are relative to `top`, or to the folder where the session started."""
    targets = dict.fromkeys(e.target for e in reversed(session.events) if type(e) is Edit and e.state == "done")
    paths = dict.fromkeys(shell.resolved(session.folder, target, top or session.folder) for target in targets if target)
    return [path for path in paths if not re.match(SCRATCH, path)][::-1]


def removed_files(session: Session, top: str, paths: list[str]) -> list[str]:
    """Those of `paths` that a patch, `rm` or `mv` took away after their last edit."""
    gone: dict[str, bool] = {}
    for event in session.events:
        if type(event) is Edit and event.state == "done":
            gone[shell.resolved(session.folder, event.target, top)] = event.removes
        elif type(event) is Run and event.state == "done" and ("rm " in event.target or "mv " in event.target):
            for command in shell.parse(event.target, shell.resolved(session.folder, event.folder)):
                verb, *names = [shell.unquoted(word) for word in command.words if word != "git"] or [""]
                for name in names if verb == "rm" and "--cached" not in names else names[:-1] * (verb == "mv"):
                    taken = shell.resolved(command.folder, name, top)
                    gone |= {path: True for path in paths if f"{path}/".startswith(f"{taken}/")}
    return [path for path in paths if gone.get(path)]


def last_edits(session: Session, top: str) -> tuple[int, int]:
    """The places of the last edit in the project, and of the last call after it that may have made one; or -1."""
    possible = -1
    for place in range(len(session.events) - 1, -1, -1):
        if isinstance(call := session.events[place], Call) and call.state != "denied":
            if type(call) is Edit and call.state == "done":
                if not re.match(OUTSIDE, shell.resolved(session.folder, call.target, top)):
                    return place, possible
            elif possible < 0 and type(call) in (Run, Call):
                writes = any(map(may_write, shell.parse(call.target))) if type(call) is Run else None
                possible = place if writes or (writes is None and not re.match(READING_TOOL, call.tool)) else -1
    return -1, possible


def may_write(command: shell.Command) -> bool:
    known = command.program in shell.LOOKERS or command.program in ("git", "gh", "handoff")
    return not (known or step_of(command)) or bool(re.search(WRITES, command.text))

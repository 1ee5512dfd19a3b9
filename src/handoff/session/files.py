"""The files that a session's tool calls changed."""

from handoff.session.events import Edit, Session

SCRATCH = ("/tmp/", "/private/", "/var/folders/")


def changed_files(session: Session) -> list[str]:
    """Newest last. Paths in the project are relative to the folder where the session started."""
    targets = [event.target for event in session.events if type(event) is Edit and event.state == "done"]
    paths = (in_project(target, session) for target in dict.fromkeys(reversed(targets)))
    return [path for path in dict.fromkeys(paths) if path][::-1]


def in_project(path: str, session: Session) -> str | None:
    """The path as a note shows it, or None for scratch files, drafts and the host's own files."""
    path, folder = path.replace("\\", "/"), session.folder.replace("\\", "/").rstrip("/") + "/"
    if "/drafts/" in path and path.endswith(".md") and not path.startswith(folder):
        return None
    if session.folder and path.startswith(folder):
        return path.removeprefix(folder)
    absolute = path[:1] == "/" or path[1:3] == ":/"
    return None if absolute and (path.startswith(SCRATCH) or "/." in path.rpartition("/")[0]) else path

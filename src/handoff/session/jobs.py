"""What a session left under way: background jobs and open to-dos."""

import re

from msgspec import Struct

from handoff import clock
from handoff.session.events import Event, JobEnded, JobStarted, Session, Todos

# A port that the command listens on. One that it only connects to is not its own.
PORT = r"(?:--port[ =]|\bPORT=|(?:serve|dev|start|run) (?:.{0,80} )?-p |(?:server|-b|bind) (?:[\w.]*:)?)(\d{4,5})\b"


class Job(Struct, omit_defaults=True):
    id: str
    what: str
    port: int | None = None
    at: str = ""
    kind: str = "shell"
    stop: str = ""


def running_jobs(session: Session, earlier: list[Job]) -> list[Job]:
    """A job outlives /clear, so an earlier one stays listed for a day or until it is seen to end."""
    jobs = {job.id: job for job in earlier if clock.seconds_of(job.at) > clock.seconds_of(session.last_at) - clock.DAY}
    for event in session.events:
        if type(event) is JobStarted:
            port = re.search(PORT, event.what[:2000]) if event.kind == "shell" else None
            jobs[event.id] = Job(event.id, event.what, int(port[1]) if port else None, event.at, event.kind, event.stop)
        elif type(event) is JobEnded:
            jobs.pop(event.id, None)
    return list(jobs.values())


def last_todos(events: list[Event]) -> Todos:
    return next((event for event in reversed(events) if type(event) is Todos), Todos("", []))

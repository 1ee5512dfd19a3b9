"""What a session left under way: background jobs and open to-dos."""

import re

from handoff.session.events import Event, JobEnded, JobStarted, Todos


def running_jobs(events: list[Event]) -> list[JobStarted]:
    jobs: dict[str, JobStarted] = {}
    for event in events:
        if type(event) is JobStarted:
            jobs[event.id] = event
        elif type(event) is JobEnded:
            jobs.pop(event.id, None)
    return list(jobs.values())


def port_of(command: str) -> int | None:
    found = re.search(
        r"(?:--port[ =]|\bPORT=|-p |localhost:|\d\.\d:|http\.server |runserver )(\d{4,5})\b", command[:2000]
    )
    return int(found[1]) if found else None


def open_todos(events: list[Event]) -> list[str]:
    return next((event.open for event in reversed(events) if type(event) is Todos), [])

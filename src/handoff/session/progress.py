"""Where the work stands: jobs, to-dos, the plan, and what the agent is waiting for."""

import re

from handoff.session import phrases, shell
from handoff.session.events import (
    Asked,
    Call,
    Edit,
    Event,
    Interrupted,
    JobEnded,
    JobStarted,
    Plan,
    Reply,
    Run,
    Said,
    Todos,
)

GIT_REFUSALS = ("fatal:", "error:", "[rejected]", "nothing to commit")  # a pipe hides the exit status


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


def approved_plan(events: list[Event]) -> Plan | None:
    return next((event for event in reversed(events) if type(event) is Plan and event.state == "approved"), None)


def refused(events: list[Event]) -> list[Run]:
    """Commands that were refused and never run afterwards."""
    runs = {event.target: event for event in events if type(event) is Run}
    return [run for run in runs.values() if run.state == "denied" and "<tool_use_error>" not in run.output]


def last_git_acts(events: list[Event]) -> dict[str, str]:
    """When a commit and a push last went through, in that order of time."""
    acts: dict[str, str] = {}
    for run in [event for event in events if type(event) is Run and "git " in event.target and event.state == "done"][
        ::-1
    ]:
        for words in reversed(shell.commands(run.target) if "commit" in run.target or "push" in run.target else []):
            verb = words[1] if words[0] == "git" and len(words) > 1 and "--dry-run" not in words else ""
            if verb in ("commit", "push") and verb not in acts and not any(mark in run.output for mark in GIT_REFUSALS):
                acts[verb] = run.at
    return dict(reversed(acts.items()))


def work_from(events: list[Event], start: int) -> int:
    """`start` if the agent went on working from there, or else the place of the user's next words."""
    spoken = next((n for n in range(start, len(events)) if type(events[n]) is Said), len(events))
    calls = (event for event in events[start:spoken] if isinstance(event, Run | Edit))
    return start if any("/drafts/" not in call.target.replace("\\", "/") for call in calls) else spoken


def is_real_work(events: list[Event]) -> bool:
    return any(isinstance(event, Call) for event in events) or sum(type(event) is Said for event in events) >= 3


def last_turn(events: list[Event]) -> list[Event]:
    """What followed the user's last words about the work, up to any request for a handoff."""
    end = len(events)
    for place in range(end - 1, -1, -1):
        if type(event := events[place]) is Said:
            if not phrases.asks_to_save(event.text):
                return events[place + 1 : end]
            end = place
    return events[:end]


def closing_replies(turn: list[Event]) -> list[Reply]:
    """The replies with which the agent handed the turn back. A notification can wake it for more."""
    spoken = [event for event in turn if isinstance(event, Reply | Call | Interrupted | JobEnded)]
    return [
        event
        for event, following in zip(spoken, [*spoken[1:], None], strict=False)
        if isinstance(event, Reply) and not isinstance(following, Call | Interrupted)
    ]


def awaited(turn: list[Event]) -> Asked | Plan | None:
    """The question or plan in the last turn. Only a person can answer it, whatever the agent went on to say."""
    plan = next((event for event in reversed(turn) if isinstance(event, Plan)), None)
    if plan and plan.state != "approved":
        return plan
    if asked := [event for event in turn if isinstance(event, Asked)]:
        return Asked(asked[0].at, " ".join(a.text for a in asked), [option for a in asked for option in a.options])
    for reply in reversed(closing_replies(turn)):
        lines = [line.strip() for line in reply.text[-1500:].split("\n") if line.strip()]
        options: list[str] = []
        while lines and re.match(r"[-*] |\(?\w[.)] ", lines[-1]) and "?" not in lines[-1]:
            options.insert(0, lines.pop().removeprefix("- ").removeprefix("* "))
        if lines and re.search(r"[?？][*_)\"]*(?:\s|$)", lines[-1]):
            return Asked(reply.at, lines[-1], options)
    return None


def ends_at_plan(events: list[Event], since: str) -> bool:
    """Whether the session stops at a plan that the user neither refused nor stayed to discuss.

    A host that clears the context on approval first cancels the call, so an interruption after `since` is its own.
    """
    acts = (event for event in reversed(events) if isinstance(event, Plan | Call | Reply | Said | Interrupted))
    last = next((act for act in acts if not (isinstance(act, Interrupted) and act.at > since)), None)
    return isinstance(last, Plan) and last.state == "proposed"

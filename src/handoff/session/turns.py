"""A session cut into turns, and what the agent left in each that is worth reading again."""

import re
from collections.abc import Iterator
from typing import Literal

from handoff.session import events as ev
from handoff.session import phrases
from handoff.session.events import Asked, Call, Event, Interrupted, Plan, Reply, Report, Run, Said

Kind = Literal["answer", "remark", "approved", "proposed", "rejected", "report", "summary", "commit", "calls"]
Ending = Literal["answered", "interrupted", "error", "unfinished"]

# Sets of types, since `isinstance` is slow on a Struct and a session can hold many thousands of calls.
_GOING_ON = {Call, Run, ev.Edit, ev.Read, Interrupted}
_SPOKEN = _GOING_ON | {Reply, ev.JobEnded, Report}
_ACTS = _SPOKEN | {Said, Plan, Asked, ev.Recap, ev.Compacted, ev.Skill}


def split(events: list[Event], since: int = 0) -> list[list[Event]]:
    """What the user and the main agent did in each turn of `events[since:]`. Making a handoff is in no turn."""
    found: list[list[Event]] = [[]]
    saving = resting = False
    for place, event in enumerate(events):
        if (kind := type(event)) not in _ACTS or (isinstance(event, Call) and event.agent):
            continue
        if type(event) is Said and event.channel != "answer":
            if saving or event.channel in ("prompt", "command") or (event.channel == "queued" and resting):
                found.append([])
            saving = phrases.asks_to_save(event.text)
        elif saving and resting and kind in (ev.JobEnded, Report):
            saving = False
            found.append([])
        if place >= since and not saving:
            found[-1].append(event)
        resting = kind is Reply or kind is Interrupted or (resting and kind in (ev.Recap, ev.Compacted))
    return [turn for turn in found if turn]


def closing_replies(turn: list[Event]) -> list[Reply]:
    """The replies with which the agent handed the turn back. A notification can wake it for more."""
    spoken = [event for event in turn if type(event) in _SPOKEN]
    return [
        event
        for event, following in zip(spoken, [*spoken[1:], None], strict=False)
        if type(event) is Reply and type(following) not in _GOING_ON
    ]


def ending(turn: list[Event]) -> tuple[Ending, str]:
    """How the turn ended, and the host's error if there was one."""
    last = next((e for e in reversed(turn) if isinstance(e, Said | Reply | Call | Plan | Asked | Interrupted)), None)
    if isinstance(last, Interrupted):
        return "error" if last.error else "interrupted", last.error
    handed_back = isinstance(last, Reply | Asked) or (isinstance(last, Plan) and last.state != "approved")
    return "answered" if handed_back else "unfinished", ""


def question(turn: list[Event]) -> Asked | None:
    """What the agent asked since the user spoke. Only a person can answer it, whatever the agent went on to say."""
    turn = turn[max((place + 1 for place, event in enumerate(turn) if isinstance(event, Said)), default=0) :]
    if asked := [event for event in turn if isinstance(event, Asked)]:
        return Asked(asked[0].at, " ".join(a.text for a in asked), [option for a in asked for option in a.options])
    for reply in reversed(closing_replies(turn)):
        lines = [line.strip() for line in reply.text.rsplit("\n", 40)[-40:] if line.strip()]
        options: list[str] = []
        while lines and re.match(r"[-*] |\**\(?\w[.)]\** ", lines[-1]) and "?" not in lines[-1]:
            options.insert(0, lines.pop().removeprefix("- ").removeprefix("* "))
        if lines and re.search(r"？|\S\?[*_)\"]*(?:\s|$)", lines[-1]):
            return Asked(reply.at, lines[-1], options)
    return None


def findings(turn: list[Event]) -> Iterator[tuple[int, Kind, str, str]]:
    """The agent's part of a turn: each text with its index in the turn, its kind, and a plan's file or a task."""
    closing = set(map(id, closing_replies(turn)))
    for place, event in enumerate(turn):
        if type(event) is Reply:
            yield place, "answer" if id(event) in closing else "remark", event.text, ""
        elif type(event) is Plan:
            yield place, event.state, event.text, event.path
        elif type(event) is Report:
            yield place, "report", event.text, event.task
        elif type(event) is ev.Recap or type(event) is ev.Compacted:
            yield place, "summary", event.text if isinstance(event, ev.Recap) else event.summary, ""
        elif type(event) is Run and event.state == "done" and "git commit" in event.target:
            yield place, "commit", "\n".join(re.findall(r"(?m)^\[.+ [\da-f]{7,}\] .+", event.output)), ""

"""A session cut into turns, and what the agent left in each that is worth reading again."""

import re
from collections.abc import Iterator
from typing import Literal

from handoff.session import phrases
from handoff.session.events import (
    Asked,
    Call,
    Compacted,
    Edit,
    Event,
    Interrupted,
    JobEnded,
    Plan,
    Recap,
    Reply,
    Report,
    Run,
    Said,
)

Kind = Literal["answer", "remark", "approved", "proposed", "rejected", "report", "summary", "commit", "retry", "calls"]
Ending = Literal["answered", "interrupted", "error", "unfinished"]

_ACTS = (Said, Reply, Call, Plan, Asked, Interrupted, JobEnded, Report, Compacted)


def acts(events: list[Event], span: range) -> list[tuple[int, Event]]:
    """What the user and the main agent did, without the bookkeeping between."""
    placed = zip(span, events[span.start : span.stop], strict=True)
    return [(at, event) for at, event in placed if isinstance(event, _ACTS) and not getattr(event, "agent", "")]


def spans(events: list[Event], since: int = 0) -> list[range]:
    """Where each turn of `events[since:]` lies. Asking for a handoff, and writing it, are in none."""
    found: list[range] = []
    start: int | None = 0  # None while a handoff is being written
    last: Event | None = None
    for place, event in acts(events, range(len(events))):
        resting = isinstance(last, Reply | Interrupted)
        saving = isinstance(event, Said) and event.channel != "answer" and phrases.asks_to_save(event.text)
        if isinstance(event, Said):
            opens = start is None or event.channel in ("prompt", "command") or (event.channel == "queued" and resting)
        else:
            opens = start is None and resting and isinstance(event, JobEnded | Report)
        if saving or opens:
            found += [] if start is None else [range(start, place)]
            start = None if saving else place
        last = event
    found += [] if start is None else [range(start, len(events))]
    return [range(max(span.start, since), span.stop) for span in found if span.stop > max(span.start, since)]


def closing_replies(turn: list[Event]) -> list[Reply]:
    """The replies with which the agent handed the turn back. A notification can wake it for more."""
    spoken = [event for event in turn if isinstance(event, Reply | Call | Interrupted | JobEnded | Report)]
    return [
        event
        for event, following in zip(spoken, [*spoken[1:], None], strict=False)
        if isinstance(event, Reply) and not isinstance(following, Call | Interrupted)
    ]


def ending(turn: list[Event]) -> tuple[Ending, str]:
    """How the turn ended, and the host's error if there was one."""
    last = next((e for e in reversed(turn) if isinstance(e, Said | Reply | Call | Plan | Interrupted)), None)
    if isinstance(last, Interrupted):
        return "error" if last.error else "interrupted", last.error
    handed_back = isinstance(last, Reply) or (isinstance(last, Plan) and last.state != "approved")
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
        if lines and re.search(r"？|\?[*_)\"]*(?:\s|$)", lines[-1]):
            return Asked(reply.at, lines[-1], options)
    return None


def findings(events: list[Event], span: range) -> Iterator[tuple[int, Kind, str]]:
    """The agent's part of a turn, each text with its place."""
    turn = events[span.start : span.stop]
    closing = set(map(id, closing_replies([event for _, event in acts(events, span)])))
    failed: Run | None = None
    for place, event in enumerate(turn, span.start):
        if isinstance(event, Reply):
            yield place, "answer" if id(event) in closing else "remark", event.text
        elif isinstance(event, Plan):
            yield place, event.state, event.text + f"\nThe whole plan is in {event.path}" * bool(event.path)
        elif isinstance(event, Report):
            yield place, "report", f"# {event.task}\n{event.text}"
        elif isinstance(event, Recap):
            yield place, "summary", event.text
        elif isinstance(event, Compacted):
            yield place, "summary", event.summary
        elif isinstance(event, Run) and not event.agent:
            if event.state == "done" and "git commit" in event.target:
                yield from ((place, "commit", line) for line in re.findall(r"(?m)^\[.+ [\da-f]{7,}\] .+", event.output))
            if failed and event.state == "done" and _is_retry(failed.target, event.target):
                error = failed.output.strip().rpartition("\n")[2]
                yield place, "retry", f"{failed.target} failed with: {error} Then this worked: {event.target}"
            failed = event if event.state == "failed" else None


def _is_retry(failed: str, worked: str) -> bool:
    """The same short command, put another way."""
    before, after = set(failed.split()), set(worked.split())
    short = max(len(failed), len(worked)) < 200 and "\n" not in failed + worked
    return short and before != after and 2 * len(before & after) > len(before)


def edited(turn: list[Event]) -> list[str]:
    return [event.target for event in turn if isinstance(event, Edit) and event.state == "done"]

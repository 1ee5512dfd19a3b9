"""Whether a stretch of a session holds work, and whether it stops at a plan."""

from handoff.session.events import Call, Edit, Event, Interrupted, Plan, Reply, Run, Said


def work_from(events: list[Event], start: int) -> int:
    """`start` if the agent went on working from there, or else the place of the user's next words."""
    spoken = next((n for n in range(start, len(events)) if type(events[n]) is Said), len(events))
    calls = (event for event in events[start:spoken] if isinstance(event, Run | Edit))
    return start if any("/drafts/" not in call.target.replace("\\", "/") for call in calls) else spoken


def is_real_work(events: list[Event]) -> bool:
    return any(isinstance(event, Call) for event in events) or sum(type(event) is Said for event in events) >= 3


def ends_at_plan(events: list[Event], since: str) -> bool:
    """Whether the session stops at a plan that the user neither refused nor stayed to discuss.

    A host that clears the context on approval first cancels the call, so an interruption after `since` is its own.
    """
    acts = (event for event in reversed(events) if isinstance(event, Plan | Call | Reply | Said | Interrupted))
    last = next((act for act in acts if not (isinstance(act, Interrupted) and act.at > since)), None)
    return isinstance(last, Plan) and last.state == "proposed"

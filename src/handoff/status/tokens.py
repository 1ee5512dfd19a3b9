"""Where a session's tokens went. Totals are the host's own counts; their parts are estimated from lengths."""

from msgspec import Struct

from handoff.note.text import clip
from handoff.session.events import Call, Compacted, Edit, Event, Read, Received, Reply, Said, Usage

PER_TOKEN = 4  # characters of English or code


class Output(Struct):
    tool: str
    target: str
    tokens: int


def estimate(text: str) -> int:
    """Other scripts take up to a token for each character."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / PER_TOKEN + (len(text) - plain) * 0.8)


def since_compaction(events: list[Event]) -> list[Event]:
    last = next((n for n in range(len(events) - 1, -1, -1) if type(events[n]) is Compacted), 0)
    return events[last:]


def responses(events: list[Event]) -> list[Usage]:
    return [event for event in events if type(event) is Usage and event.context]


def in_context(events: list[Event]) -> int:
    return next((usage.context for usage in responses(since_compaction(events))[-1:]), 0)


def startup(events: list[Event]) -> int:
    """What a session holds before anyone speaks: instructions, tools and skills."""
    counted = responses(events)
    if not counted:
        return 0
    opening = events[: next(n for n, event in enumerate(events) if event is counted[0])]
    spoken = sum(estimate(event.text) for event in opening if isinstance(event, Said | Received))
    return max(0, min(counted[0].context - spoken, *(usage.context for usage in counted)))


def breakdown(events: list[Event]) -> dict[str, int]:
    """The parts of the present context. They add up to it."""
    total, base = in_context(events), startup(events)
    parts = dict.fromkeys(("conversation", "stale reads", "repeated reads", "other reads", "tool output"), 0)
    edited: set[str] = set()
    read: set[tuple[str, int]] = set()
    for event in reversed(since_compaction(events)):
        if type(event) is Read and event.state == "done":
            again = (event.target, event.size) in read  # of another size, it was another part of the file
            kind = "stale reads" if event.target in edited else "repeated reads" if again else "other reads"
            parts[kind] += event.size // PER_TOKEN
            read.add((event.target, event.size))
        elif isinstance(event, Call):
            parts["tool output"] += event.size // PER_TOKEN
            if type(event) is Edit and event.state == "done":
                edited.add(event.target)
        elif isinstance(event, Said | Reply | Received):
            parts["conversation"] += estimate(event.text)
        elif type(event) is Compacted:
            parts["conversation"] += estimate(event.summary)
    if not total:
        return {}
    # Hosts clear old results without a record, so the estimates can pass the total.
    scale = min(1, (total - base) / (sum(parts.values()) or 1))
    parts = {"start-up": base} | {name: int(tokens * scale) for name, tokens in parts.items()}
    return parts | {"edits, thinking, other": total - sum(parts.values())}


def largest_outputs(events: list[Event], folder: str, most: int = 5) -> list[Output]:
    calls = [event for event in since_compaction(events) if isinstance(event, Call) and event.size >= 2000]
    calls.sort(key=lambda call: -call.size)
    inside = f"{folder}/" if folder else ""
    return [
        Output(clip(c.tool, 40), clip(c.target.removeprefix(inside), 200), c.size // PER_TOKEN) for c in calls[:most]
    ]

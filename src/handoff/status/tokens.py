"""Where a session's tokens went. Totals are the host's own counts; their parts are estimated from lengths."""

from itertools import pairwise
from statistics import median

from msgspec import Struct

from handoff.note.text import clip
from handoff.session.events import Call, Compacted, Edit, Event, Read, Received, Reply, Said, Usage

PER_TOKEN = 4  # characters of English; a session's own rate is often nearer 2.5
PER_IMAGE = 1500  # tokens; hosts scale a screenshot down to about this
LARGE = 4000  # characters of results, beside which a step's overhead is small


class Output(Struct):
    tool: str
    target: str
    tokens: int


def estimate(text: str, per_token: float = PER_TOKEN) -> int:
    """Other scripts take up to a token for each character."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / per_token + (len(text) - plain) * 0.8)


def since_compaction(events: list[Event]) -> list[Event]:
    """A subagent's calls are in a context of its own."""
    last = next((n for n in range(len(events) - 1, -1, -1) if type(events[n]) is Compacted), 0)
    return [event for event in events[last:] if not (isinstance(event, Call) and event.agent)]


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


def by_response(events: list[Event]) -> list[tuple[Usage, list[Event]]]:
    """Each response with its replies and calls. Hosts record its usage either before them or after them."""
    acts = [
        e for e in events if isinstance(e, Usage | Reply) or (isinstance(e, Call) and not e.agent and e.tool != "!")
    ]
    step = 1 if acts and type(acts[0]) is Usage else -1
    found: list[tuple[Usage, list[Event]]] = []
    for act in acts[::step]:
        if type(act) is Usage:
            found.append((act, []))
        elif found:
            found[-1][1].append(act)
    return found[::step]


def rate(events: list[Event]) -> float:
    """Characters for each token in this session, from how much the host's count grew after large results."""
    rates = []
    for (usage, acts), (following, _) in pairwise(by_response(events)):
        size = sum(act.size for act in acts if isinstance(act, Call))
        if size >= LARGE and (grown := following.context - usage.context - usage.output) > 0:
            rates.append(size / grown)
    return min(PER_TOKEN, max(1, median(rates))) if len(rates) >= 3 else PER_TOKEN


def breakdown(events: list[Event]) -> dict[str, int]:
    """The parts of the present context. They add up to it."""
    total, base, per_token, recent = in_context(events), startup(events), rate(events), since_compaction(events)
    if not total:
        return {}
    usages, compacted = responses(recent), type(recent[0]) is Compacted
    # Besides the summary, a host puts back files and recent messages, so the first count is the only measure.
    exact = {"start-up": base, "left by compaction": min(usages[0].context, total) - base if compacted else 0}
    recent = recent[recent.index(usages[0]) :] if compacted else recent
    calls, said = [e for e in recent if isinstance(e, Call)], [e for e in recent if type(e) is Said]
    replies = sum(estimate(e.text, per_token) for e in recent if type(e) is Reply)
    parts = _results(calls, per_token) | {
        "tool inputs": sum(call.given for call in calls) / per_token,
        "conversation": replies + sum(estimate(e.text, per_token) for e in recent if isinstance(e, Said | Received)),
        "images": PER_IMAGE * (sum(call.images for call in calls) + sum(len(event.images) for event in said)),
    }
    # Hosts clear old results without a record, so the estimates can pass the total.
    room = total - sum(exact.values())
    scale = min(1, room / (sum(parts.values()) or 1))
    found = exact | {name: int(tokens * scale) for name, tokens in parts.items()}
    # Most transcripts withhold the thinking: it is the output that nothing shows. Some models do not keep it.
    unseen = sum(usage.output for usage in usages[:-1]) - replies - parts["tool inputs"]
    thinking, left = max(unseen, sum(usage.thinking for usage in usages[:-1]) / per_token), total - sum(found.values())
    return found | {"thinking": min(left, int(thinking)), "other": max(0, left - int(thinking))}


def _results(calls: list[Call], per_token: float) -> dict[str, float]:
    parts = dict.fromkeys(("stale reads", "repeated reads", "other reads", "tool output"), 0.0)
    edited: set[str] = set()
    read: set[tuple[str, int]] = set()
    for call in reversed(calls):
        kind = "tool output"
        if type(call) is Read and call.state == "done":
            again = (call.target, call.size) in read  # of another size, it was another part of the file
            kind = "stale reads" if call.target in edited else "repeated reads" if again else "other reads"
            read.add((call.target, call.size))
        elif type(call) is Edit and call.state == "done":
            edited.add(call.target)
        parts[kind] += call.size / per_token
    return parts


def largest_outputs(events: list[Event], folder: str) -> list[Output]:
    calls = [event for event in since_compaction(events) if isinstance(event, Call) and event.size >= 2000]
    calls.sort(key=lambda call: -call.size)
    inside, per_token = f"{folder}/" if folder else "", rate(events)
    return [
        Output(clip(call.tool, 40), clip(call.target.removeprefix(inside), 200), int(call.size / per_token))
        for call in calls[:5]
    ]

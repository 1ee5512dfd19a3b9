"""A place in a session that can be found again after a rewind, or in a read that leaves some events out."""

from handoff.session.events import Call, Event, Said, Session

Mark = tuple[int, str]  # how often the user had spoken (-1 if unknown), and the time of the last event
MUCH_WORK = (4, 20)  # prompts, tool calls


def at_end(session: Session) -> Mark:
    return sum(type(event) is Said for event in session.events), session.last_at


def place(mark: Mark | None, events: list[Event]) -> int:
    """The index of the first event after the mark."""
    if not mark:
        return 0
    count, until = mark
    spoken = [index + 1 for index, event in enumerate(events) if type(event) is Said][: max(0, count)]
    index = spoken[-1] if spoken else 0
    while index and until and events[index - 1].at > until:
        index -= 1
    while index < len(events) and events[index].at <= until and (count < 0 or type(events[index]) is not Said):
        index += 1
    return index


def much_work_since(mark: Mark | None, events: list[Event]) -> bool:
    later = events[place(mark, events) :]
    prompts, calls = (sum(isinstance(event, kind) for event in later) for kind in (Said, Call))
    return prompts >= MUCH_WORK[0] or calls >= MUCH_WORK[1]

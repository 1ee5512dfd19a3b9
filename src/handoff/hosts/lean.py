"""Keeping a huge session small in memory, when only its note is wanted."""

from handoff.session import shell
from handoff.session.events import Call, Edit, Event, Run, Usage

RECENT = 20_000  # this many of the last events always stay, so that a rewind finds what it brings back
LOOKERS = {"cat", "cd", "echo", "find", "grep", "head", "ls", "nl", "pwd", "rg", "sed", "sort", "tail", "tree", "wc"}


def needed(events: list[Event]) -> list[bool]:
    """For each event, whether it stays. Token counts go, and calls that only looked or were made again later."""
    seen: set[tuple[type, str, str]] = set()
    refused = {event.target for event in events if type(event) is Run and event.state == "denied"}

    def stays(event: Event) -> bool:
        if not isinstance(event, Call) or event.state == "pending" or (isinstance(event, Run) and event.job):
            return type(event) is not Usage
        if (key := (type(event), event.target, event.state)) in seen:
            return False
        seen.add(key)
        return type(event) is Edit or (type(event) is Run and (event.target in refused or not _looks(event.target)))

    return [stays(event) for event in reversed(events)][::-1]


def _looks(line: str) -> bool:
    return all(words[0] in LOOKERS for words in shell.commands(line)) and not shell.rewrites_files(line)

"""The line at the end of a turn that says when to hand off. The user sees it; the model does not."""

import os

import msgspec

from handoff import files, settings
from handoff.hosts import HOSTS
from handoff.hosts.hook import Hook
from handoff.hosts.transcripts import file_of
from handoff.status.watch import Watch
from handoff.store.sessions import State

MOST_READ = 32 * 1024 * 1024  # of a transcript that is met late, only the end is read


class Seen(msgspec.Struct):
    """What the hook remembers of a session from one turn to the next."""

    end: int  # how far its transcript has been read
    saved: list[str]  # its notes' files
    watch: Watch


def after_turn(hook: Hook, state: State, chosen: settings.Settings) -> str:
    if not os.path.isfile(file_of(hook.transcript)):
        return ""
    path = settings.path("nudges", files.name_for(hook.session))
    try:
        seen = msgspec.json.decode(files.read_text(path), type=Seen)
    except (OSError, msgspec.DecodeError):
        seen = Seen(0, [], Watch())
    host, start, watch, before = HOSTS[hook.host], seen.end, seen.watch, seen.watch.prompts
    if hook.transcript.endswith(".jsonl"):  # the others do not count their place in bytes
        size = os.path.getsize(hook.transcript)
        start = max(start if start <= size else 0, size - MOST_READ)
    part = host.read(hook.transcript, start)
    watch.add_events(part.events)
    if set(state.saved) - set(seen.saved):
        watch.noted = watch.prompts
    tokens = hook.tokens or host.context_tokens(hook.transcript)
    point = host.compaction_point(hook.window or state.window or part.window)
    line = watch.nudge(tokens, point, chosen, since=before or watch.prompts - 1, can_clear=hook.can_clear)
    files.write_atomic(path, msgspec.json.encode(Seen(part.end, list(state.saved), watch)), durable=False)
    return line

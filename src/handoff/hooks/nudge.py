"""The line at the end of a turn that says when to hand off. The user sees it; the model does not."""

from __future__ import annotations

import json
import os

from handoff import files, settings
from handoff.hosts import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handoff.hosts.hook import Hook
    from handoff.store.sessions import State

MOST_READ = 32 * 1024 * 1024  # of a transcript that is met late, only the end is read


def after_turn(hook: Hook, state: State) -> str:
    chosen = settings.load()
    if not (chosen.nudges and hook.attended):
        return ""
    import msgspec

    from handoff.hosts.transcripts import file_of
    from handoff.status.watch import Watch

    if not os.path.isfile(file_of(hook.transcript)):
        return ""
    try:
        seen = json.loads(files.read_text(_path(hook.session)))
        start, saved, watch = int(seen["end"]), seen["saved"], msgspec.convert(seen["watch"], Watch)
    except (OSError, ValueError, KeyError, msgspec.ValidationError):
        start, saved, watch = 0, [], Watch()
    if hook.transcript.endswith(".jsonl"):  # the others do not count their place in bytes
        size = os.path.getsize(hook.transcript)
        start = max(start if start <= size else 0, size - MOST_READ)
    host, before = HOSTS[hook.host], watch.prompts
    part = host.read(hook.transcript, start)
    watch.hear(part.events)
    if set(state.saved) - set(saved):
        watch.noted = watch.prompts
    tokens = hook.tokens or host.context_tokens(hook.transcript)
    point = host.compaction_point(hook.window or state.window or part.window)
    line = watch.nudge(tokens, point, chosen, since=before or watch.prompts - 1, can_clear=hook.can_clear)
    seen = {"end": part.end, "saved": state.saved, "watch": watch}
    files.write_atomic(_path(hook.session), msgspec.json.encode(seen), durable=False)
    return line and f"handoff: {line}"


def _path(session_id: str) -> str:
    return settings.path("nudges", files.name_for(session_id))

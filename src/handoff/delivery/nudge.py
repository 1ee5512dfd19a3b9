"""The line at the end of a turn that says when to hand off. The user sees it; the model does not."""

from __future__ import annotations

import os

from handoff import files, project, quickjson, settings
from handoff.hosts import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handoff.hosts.hook import Hook
    from handoff.store.sessions import Record

MOST_READ = 32 * 1024 * 1024  # of a transcript that is met late, only the end is read


def after_turn(hook: Hook, record: Record) -> str:
    chosen = settings.load()
    if not (chosen.nudges and hook.attended):
        return ""
    import msgspec

    from handoff.hosts.transcripts import file_of
    from handoff.readout.watch import Watch

    if not os.path.isfile(file_of(hook.transcript)):
        return ""
    try:
        state = quickjson.loads(files.read_text(_path(hook.session)))
        start, saved, watch = int(state["end"]), state["saved"], msgspec.convert(state["watch"], Watch)
    except (OSError, ValueError, KeyError, msgspec.ValidationError):
        start, saved, watch = 0, [], Watch()
    if hook.transcript.endswith(".jsonl"):  # the others do not count their place in bytes
        size = os.path.getsize(hook.transcript)
        start = max(start if start <= size else 0, size - MOST_READ)
    host, before = HOSTS[hook.host], watch.prompts
    part = host.read(hook.transcript, start)
    watch.hear(part.events)
    if set(record.saved) - set(saved):
        watch.noted = watch.prompts
    tokens = hook.tokens or host.context_tokens(hook.transcript)
    point = host.compaction_point(hook.window or record.window or part.window)
    line = watch.nudge(tokens, point, chosen, since=before or watch.prompts - 1)
    state = {"end": part.end, "saved": record.saved, "watch": watch}
    files.write_atomic(_path(hook.session), msgspec.json.encode(state), durable=False)
    if hook.window not in (0, record.window):  # only this hook is told, and `status` needs it
        record.window = hook.window
        record.save()
    return line and f"handoff: {line}"


def forget(session_id: str) -> None:
    files.remove(_path(session_id))


def _path(session_id: str) -> str:
    return settings.path("nudges", project.digest(session_id))

"""One line for the host's status bar. It runs after every message, so the usual path imports no parser."""

import json
import os
import sys

from handoff import settings
from handoff.hosts import HOSTS
from handoff.status import gauge

PATIENCE = 0.5  # seconds to wait for a payload: an agent's shell leaves standard input open and idle


def line(arguments: list[str]) -> str:
    try:
        tokens, point = _measure(arguments[0]) if arguments else _from_host() or _measure("")
        if not tokens:
            return ""
        text = gauge.fullness(tokens, point)
        return f'{text} | say "handoff"' if gauge.is_large(tokens, point, settings.load()) else text
    except Exception:  # whatever is printed here stays on the user's screen
        return ""


def _from_host() -> tuple[int, int] | None:
    if sys.stdin is None or sys.stdin.isatty():
        return None
    if sys.platform != "win32":  # where only sockets can be polled
        import select

        if not select.select([sys.stdin], [], [], PATIENCE)[0]:
            return None
    if not (data := sys.stdin.buffer.read().strip()):
        return None
    payload = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    for host in HOSTS.values():
        if found := host.gauge(payload):
            return found[0], host.compaction_point(found[1])
    return 0, 0


def _measure(name: str) -> tuple[int, int]:
    from handoff.store import sessions

    if name.endswith(".jsonl") and os.path.isfile(name):
        state = sessions.find(os.path.basename(name).removesuffix(".jsonl"))
        if not state or state.host not in HOSTS:  # a host counts nothing in another's format
            return next(filter(None, (host.context_tokens(name) for host in HOSTS.values())), 0), 0
        return HOSTS[state.host].context_tokens(name), HOSTS[state.host].compaction_point(state.window)
    state = sessions.find(name)
    if state and state.transcript.endswith(".jsonl") and os.path.isfile(state.transcript):
        return _measure(state.transcript)
    from handoff.status.tokens import in_context
    from handoff.store import lookup

    session = lookup.find_session(name, lookup.here(), lean=False)
    window = session.window or sessions.find_or_new(session.id).window
    return in_context(session.events), HOSTS[session.host].compaction_point(window)

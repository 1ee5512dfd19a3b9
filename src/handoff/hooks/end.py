"""A session ends, or an error stops it. Its work is left on offer."""

import os

from handoff.hooks import deadline
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.store import sessions, terminals
from handoff.store.sessions import State


def on_end(hook: Hook, state: State) -> Answer | None:
    if not hook.attended and state.headless:
        if hook.moment == "end" and (received := state.note(state.received)) and received.shelf == "delivered":
            received.move("standing")  # a run that was started from a note leaves it on offer
        return None
    unused = state.fresh and not os.path.exists(state.transcript)
    if hook.moment == "end":
        state.end(hook.cause)
        if hook.cause != "exit":
            terminals.enter(hook.terminal, state.id)
        else:
            terminals.close(hook.terminal)
            if unused:
                sessions.remove(state)
        state.store()  # first, so that the next start can finish the job if the host cuts this hook off
    if unused:
        return None
    deadline.extend()
    from handoff.hooks.capture import capture

    limited = hook.moment == "failure" and hook.cause == "rate_limit"
    stored = capture(state, state.ended or ("rate limit" if limited else "error"))
    if not (limited and stored):
        return None
    others = "|".join(name for name in HOSTS if name != hook.host)
    return Answer(user=f"handoff: a note is saved. To go on in another agent, run `handoff resume --in {others}`.")

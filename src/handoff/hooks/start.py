"""A session starts. The user is told what is waiting, and nothing is used up."""

from handoff.hooks import arrival, routing
from handoff.hosts.hook import Answer, Hook
from handoff.store import sessions, terminals
from handoff.store.sessions import State

LARGE_RESUME = 60_000  # tokens


def on_start(hook: Hook, state: State) -> Answer | None:
    if not hook.attended:
        return None
    previous = terminals.session_in(hook.terminal)
    state.meet(hook.host, hook.terminal, attended=True, fresh=hook.cause in ("startup", "clear"))
    if hook.cause == "clear" and previous != state.id and (cleared := sessions.find(previous)):
        state.follow(cleared)
    state.store()  # first, since finishing another session's note may take all our time
    terminals.enter(hook.terminal, state.id)
    if not state.fresh:
        cost = f"handoff: each message here carries {hook.tokens // 1000}k tokens."
        cure = f"`handoff resume {state.id[:8]}` starts afresh from a note of at most about 5k, plus the start-up."
        return Answer(user=f"{cost} {cure}") if hook.cause == "resume" and hook.tokens >= LARGE_RESUME else None
    if left := [other for other in routing.open_elsewhere(state) if not terminals.holds(other.terminal, other.id)]:
        from handoff.hooks.capture import recover

        recover(left, state.before)
    route = routing.choose(state)
    if route.note and route.note.planned:  # the host sends the plan itself, and fires no prompt hook
        state.set_unsaved(True)
        return arrival.deliver(route.note, state, hook)
    return arrival.announce(route)

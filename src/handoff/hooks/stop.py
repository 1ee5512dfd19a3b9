"""A turn ends. A draft in the reply is taken in, a large context gets a nudge or a handoff, a session is cleared."""

from handoff import settings
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.session import phrases
from handoff.store.sessions import Request, State

MAX_REPLY = 6000


def on_turn_end(hook: Hook, state: State) -> Answer | None:
    if hook.moment == "idle":
        return _clear_if_due(hook, state)
    state.see_window(hook.window)
    if "handoff" in hook.text.lower() and "```" in hook.text:
        from handoff.hooks.drafts import on_reply

        if answer := on_reply(hook, state):
            return answer
    if not hook.attended or hook.continued:
        return None
    chosen = settings.load()
    if chosen.hands_off and chosen.mode != "paste" and _is_time_to_hand_off(hook, state, chosen):
        from handoff.hooks.drafts import directions
        from handoff.note.text import safe

        state.ask(Request(then="clear", last_reply=safe(hook.text)[-MAX_REPLY:]))
        return Answer(model=f"{directions(state)} The context is large, so do it now, and nothing else.")
    if not chosen.nudges:
        return None
    from handoff.hooks.nudge import after_turn

    line = after_turn(hook, state, chosen)
    return Answer(user=f"handoff: {line}") if line else None


def _is_time_to_hand_off(hook: Hook, state: State, chosen: settings.Settings) -> bool:
    if not hook.can_clear or hook.busy or hook.read_only or state.tried_hands_off or state.request_stage:
        return False
    from handoff.status.gauge import is_large

    host = HOSTS[hook.host]
    return is_large(hook.tokens or host.context_tokens(hook.transcript), host.compaction_point(state.window), chosen)


def _clear_if_due(hook: Hook, state: State) -> Answer | None:
    then, stored = state.take_clearing(), state.newest_own()
    if not (then and stored and stored.shelf == "waiting") or (then == "clear" and hook.busy):
        return None
    if then == "continue":
        told = "handoff: saved; going on in a fresh session."
        return Answer(clear=True, model=phrases.launch(stored.id), user="\n".join([told, *state.changes]))
    told = "handoff: the context was large, so it was saved and cleared. Type on; /resume brings the old session back."
    return Answer(clear=True, user="\n".join([told, *state.changes]))

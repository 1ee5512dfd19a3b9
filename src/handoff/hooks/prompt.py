"""The user sends a prompt. It may ask for a handoff, and a session's first may bring a note."""

from handoff import MARKER
from handoff.hooks import arrival, routing
from handoff.hosts.hook import Answer, Hook
from handoff.session import phrases
from handoff.store import notes, terminals
from handoff.store.sessions import State


def on_prompt(hook: Hook, state: State) -> Answer | None:
    launched, received_at = phrases.launched_note(hook.text), state.received_at
    if hook.part == "1" and (state.fresh or state.offer or launched):
        state.answer_prompt(hook.prompt_name())
    answer = _answer(hook, state, launched) if hook.attended or launched else None
    if hook.cause != "compact":
        return answer
    from handoff.hooks.compaction import put_back

    # The prompt that brings the rules back may also ask for a handoff. Two notes would not fit.
    return answer if answer and state.received_at != received_at else _combined(put_back(state), answer)


def _combined(one: Answer | None, other: Answer | None) -> Answer | None:
    if one and other:
        one.model, one.user = f"{one.model}\n\n{other.model}".strip(), f"{one.user}\n{other.user}".strip()
    return one or other


def _answer(hook: Hook, state: State, launched: str) -> Answer | None:
    if hook.attended and state.headless:  # a person has come to a session in the background
        state.attend(hook.terminal)
    first = state.begin_turn()
    state.set_unsaved(hook.attended)
    if first:
        terminals.enter(hook.terminal, state.id)
    for stored in state.own_notes():
        if stored.kind == "automatic" and stored.shelf == "waiting":  # made at a rate limit, and work goes on
            stored.move("lapsed")
    if phrases.asks_to_save(hook.text) and not (first and phrases.asks_to_resume(hook.text)):
        from handoff.hooks.drafts import on_request

        return on_request(hook, state)
    if id := phrases.dropped_id(hook.text):
        from handoff.hooks.capture import confirm_drop

        return _combined(_take_or_offer(hook, state, first) if first else None, confirm_drop(id, state))
    if MARKER in hook.text and "\n## " in hook.text:  # a pasted note has arrived, and a second would only confuse
        state.hold_offer([], renewed=False)
        pasted = notes.with_id(state.root, hook.text.partition("\nNote ")[2][:8])
        if pasted and pasted.shelf in notes.UNTAKEN and not state.received and pasted.move("delivered"):
            state.receive(pasted)
        return None
    if launched and (named := routing.launched(state, launched)):
        return arrival.deliver(named, state, hook)
    return _take_or_offer(hook, state, first) if first or state.offer else None


def _take_or_offer(hook: Hook, state: State, first: bool) -> Answer | None:
    route = routing.choose(state) if first else routing.standing(state)
    wanted = routing.named(route, hook.text) or route.note
    resumes = not wanted and bool(route.offer) and phrases.asks_to_resume(hook.text)
    resumes = resumes and (first or _means_the_note(hook.text, state))
    if resumes and not route.ambiguous:
        wanted = route.offer[0]
    if wanted and wanted.shelf == "delivered":
        from handoff.hooks.capture import with_holders_work

        wanted = with_holders_work(wanted)
    if wanted:
        return arrival.deliver(wanted, state, hook)
    state.hold_offer(route.offer, renewed=first or resumes)
    if first and route.offer:
        routing.count_offer(route)
    if route.offer and (first or resumes):
        return arrival.offer(route)
    if first and phrases.asks_to_resume(hook.text) and routing.open_elsewhere(state):
        return Answer(user="handoff: no note waits. Work is open in another terminal; `handoff resume` starts from it.")
    return None


def _means_the_note(prompt: str, state: State) -> bool:
    """Once the agent has begun other work, a bare "continue" means that work."""
    if phrases.asks_to_catch_up(prompt) or "handoff" in phrases.plain(prompt):
        return True
    from handoff.hooks.capture import has_used_tools

    return not has_used_tools(state)

"""What happens at each moment of a session. The modules that read transcripts are imported only when needed."""

import os

from handoff import MARKER, project, settings
from handoff.delivery import arrival, boundary, routing
from handoff.hosts.hook import Answer, Hook
from handoff.session import phrases
from handoff.store import notes, sessions
from handoff.store.sessions import Record

OFFER_STANDS = 3  # prompts after the one at which it is made
LARGE_RESUME = 60_000  # tokens
NOTE_TOKENS = 3_000
STEER_SUMMARY = (
    "The user's own words and the last check results are put back by code after this summary, so do not restate "
    f"them or any note that starts with {MARKER}. Keep the goal, each decision with its reason, dead ends, open "
    "questions and the next step. Report no approval that the user did not give, and no check as passing that did not."
)


def respond(hook: Hook) -> Answer | None:
    if hook.moment in ("before-write", "after-write") and not is_draft(hook.path):
        return None
    root = project.session_root(hook.launch_folder, hook.folder)
    if os.path.exists(notes.off_switch(root)):
        return None
    previous = sessions.in_terminal(hook.terminal) if hook.moment == "start" else ""
    record = sessions.find(hook.session) or _first_sight(hook, root)
    if record.root != root or hook.transcript not in ("", record.transcript):  # it moved to another worktree
        sessions.set_unsaved(record, False)
        record.root, record.transcript = root, hook.transcript
        record.save()
    match hook.moment:
        case "start" | "prompt" if hook.cause == "compact":
            from handoff.delivery.capture import after_compaction

            restored = after_compaction(record)
            usual = _prompt(hook, record) if hook.moment == "prompt" and hook.attended else None
            if restored and usual:  # the prompt that brings the rules back may also ask for a handoff
                restored.model += f"\n\n{usual.model}"
            return restored or usual
        case "before-compact":
            return Answer(model=STEER_SUMMARY)
        case "start" if hook.attended:
            return _start(hook, record, previous)
        case "prompt" if hook.attended or phrases.launched_note(hook.text):
            return _prompt(hook, record)
        case "skill" | "before-write" | "after-write":
            from handoff.delivery import drafts

            return drafts.on_tool(hook, record)
        case "stop":
            return _stop(hook, record)
        case "end" | "failure" if hook.attended:
            _end(hook, record)
    return None


def is_draft(path: str) -> bool:
    """By the resolved path, so that neither `..` nor a link leads the one allowed write elsewhere."""
    if not path.endswith(".md") or "drafts" not in path:
        return False
    return os.path.dirname(os.path.realpath(path)) == os.path.join(os.path.realpath(settings.home()), "drafts")


def _first_sight(hook: Hook, root: str) -> Record:
    from handoff.hosts import HOSTS

    record = Record(hook.session)
    record.root, record.host, record.transcript = root, hook.host, hook.transcript
    record.terminal = hook.terminal if hook.attended else 0
    record.headless = not hook.attended
    # With no start hook seen, the session may have been under way before handoff was installed.
    record.fresh = hook.moment == "prompt" and not HOSTS[hook.host].context_tokens(hook.transcript)
    return record


def _start(hook: Hook, record: Record, previous: str) -> Answer | None:
    record.terminal, record.ended, record.headless = hook.terminal, "", False
    record.fresh = hook.cause in ("startup", "clear")
    if hook.cause == "clear" and previous != record.id and (cleared := sessions.find(previous)):
        record.before = cleared.before if cleared.fresh else cleared.id  # /clear twice loses nothing
    record.save()
    sessions.set_terminal(hook.terminal, record.id)
    if not record.fresh:
        if hook.cause != "resume" or hook.tokens < LARGE_RESUME:
            return None
        return Answer(
            user=f"handoff: each message here carries {hook.tokens // 1000}k tokens. `handoff resume {record.id[:8]}` "
            f"starts afresh from a note of about {NOTE_TOKENS // 1000}k, plus the start-up."
        )
    if left := [other for other in sessions.unsaved(record.root) if other.id != record.id and _is_gone(other)]:
        from handoff.delivery.capture import recover

        recover(left, record.before)
    route = routing.choose(record)
    if route.note and route.note.planned:  # the host sends the plan itself, and fires no prompt hook
        record.fresh = False
        sessions.set_unsaved(record, True)
        return arrival.deliver(route.note, record)
    return arrival.announce(route)


def _is_gone(record: Record) -> bool:
    """Also true where the host names no terminal: that session's note is then only offered."""
    return not sessions.is_open(record.terminal) or sessions.in_terminal(record.terminal) != record.id


def _prompt(hook: Hook, record: Record) -> Answer | None:
    unchanged = dict(vars(record))
    first = record.fresh
    record.fresh = record.mending = False
    record.ended = ""
    sessions.set_unsaved(record, hook.attended)
    if first:
        sessions.set_terminal(hook.terminal, record.id)
    _discard_automatic_note(record)
    answer = None
    if phrases.asks_to_save(hook.text):
        from handoff.delivery import drafts

        answer = drafts.begin(
            phrases.skill_arguments(hook.text) or phrases.plain(hook.text).partition("handoff")[2], record
        )
    elif MARKER in hook.text and "\n## " in hook.text:  # a pasted note has arrived, and a second would only confuse
        record.offer = []
        if (
            pasted := notes.with_id(record.root, hook.text.partition("\nNote ")[2][:8])
        ) and pasted.shelf in notes.UNTAKEN:
            pasted.move("delivered")
    elif named := notes.with_id(record.root, phrases.launched_note(hook.text)):
        answer = arrival.deliver(named, record)
    elif first or record.offer:
        answer = _take_or_offer(hook.text, record, first)
    if vars(record) != unchanged:
        record.save()
    return answer


def _discard_automatic_note(record: Record) -> None:
    """Work goes on, so a note made at a rate limit or an exit is out of date."""
    stored = notes.at(record.root, record.saved[-1]) if record.saved else None
    if stored and stored.kind == "automatic" and stored.shelf != "delivered":
        os.remove(stored.path)
        record.saved = record.saved[:-1]


def _take_or_offer(prompt: str, record: Record, first: bool) -> Answer | None:
    route = routing.choose(record) if first else routing.standing(record)
    wanted = routing.named(route, prompt) or route.note
    if not wanted and route.offer and phrases.asks_to_resume(prompt) and (first or _means_the_note(prompt, record)):
        if route.ambiguous:
            record.offer, record.offer_prompts = [stored.file for stored in route.offer], OFFER_STANDS
            return arrival.offer(route)
        wanted = route.offer[0]
    if wanted:
        return arrival.deliver(wanted, record)
    if route.offer:
        record.offer_prompts = OFFER_STANDS if first else record.offer_prompts - 1
    record.offer = [stored.file for stored in route.offer] if record.offer_prompts else []
    if first and not route.offer and phrases.asks_to_resume(prompt) and len(sessions.unsaved(record.root)) > 1:
        return Answer(user="handoff: no note waits. Work is open in another terminal; `handoff resume` starts from it.")
    if first and route.offer:
        routing.count_offer(route)
        return arrival.offer(route)
    return None


def _means_the_note(prompt: str, record: Record) -> bool:
    """Once the agent has begun other work, a bare "continue" means that work."""
    if any(phrase in phrases.plain(prompt) for phrase in (*phrases.RESUMES_ANYWHERE, "handoff")):
        return True
    from handoff.delivery.capture import has_used_tools

    return not has_used_tools(record)


def _stop(hook: Hook, record: Record) -> Answer | None:
    if "```handoff" in hook.text:
        from handoff.delivery import drafts

        if answer := drafts.on_reply(hook, record):
            return answer
    if not hook.attended or hook.continued:
        return None
    from handoff.delivery.nudge import after_turn

    line = after_turn(hook, record)
    return Answer(user=line) if line else None


def _end(hook: Hook, record: Record) -> None:
    unused = record.fresh and not os.path.exists(record.transcript)
    if hook.moment == "end":
        sessions.set_terminal(hook.terminal, "" if hook.cause == "exit" else record.id)
        if hook.cause == "exit" and unused:
            sessions.remove(record)
            return
        record.ended = hook.cause
        record.save()  # first, so that the next start can finish the job if the host cuts this hook off
    if not unused:
        from handoff.delivery.capture import capture

        boundary.be_patient()
        capture(record, record.ended or ("rate limit" if hook.cause == "rate_limit" else "error"))

"""Saving the agent's draft, and telling the agent and the user how that went."""

from handoff import files, save, settings
from handoff.errors import HandoffError
from handoff.hooks import capture, deadline
from handoff.hooks.log import log
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.note import fit, ledger, render
from handoff.note.arriving import SHORT, joined
from handoff.note.model import BINDING, KEPT, Note
from handoff.note.text import clip, counted, fenced, safe
from handoff.save import Made, SaveRequest
from handoff.session.events import Session
from handoff.store import contents, sessions
from handoff.store.sessions import State

WRITTEN = "written by the agent"
MOST_CHANGES = 40


def take(hook: Hook, state: State, name: str, draft: str | None = None) -> Answer:
    """Without `draft`, the file that was written. It may hold secrets, so it goes, or else stays without them."""
    try:
        deadline.if_missed(HOSTS[hook.host].answer(hook, _failure("it took too long", hook)))
        if draft is not None:
            return _save(draft, name, hook, state)
        files.write_atomic(hook.path, safe(draft := files.read_text(hook.path)), durable=False)
        answer = _save(draft, name, hook, state)
        files.remove(hook.path)
        return answer
    except Exception as error:
        state.cancel_clearing()
        log(f"save: {type(error).__name__}: {error}")
        return _failure(clip(str(error), 300).rstrip("."), hook)


def _failure(cause: str, hook: Hook) -> Answer:
    told = f"handoff: the note was NOT saved: {cause}."
    model = "" if hook.continued and hook.moment == "stop" else f"{told} Tell the user so, and not to clear yet."
    return Answer(model=model, user=f"{told} Do not clear yet; `handoff doctor` tests the set-up.")


def _save(draft: str, name: str, hook: Hook, state: State) -> Answer:
    asked, session = state.current_request(), capture.read(state) or Session(state.host, "", state.id)
    request = SaveRequest(
        cause=WRITTEN, kind="written", draft=draft, draft_name=name, goal=asked.goal, last_reply=asked.last_reply
    )
    if asked.paste or name.endswith("-paste.md") or _pastes_by_default():
        return _paste(session, request, state)
    made, in_reply = save.save(session, request), hook.moment == "stop"
    changes = _changes(made, state)
    mend = state.use_request(changes, has_findings=bool(made.findings)) and not (in_reply and hook.continued)
    title = made.note.title or "untitled"
    user = [f'handoff: saved "{title}" ({made.stored.id}).', *made.warnings, *changes]
    if uncited := sum(finding.rule == "false-quote" for finding in made.findings):
        user.append(f"Your words were not found for {counted(uncited, 'line')}, which therefore changed no rule.")
    if not (asked.then and hook.can_clear):
        user.append('Type /clear, then "continue".' if asked.then else "Type /clear, and the next session gets it.")
    model = "" if in_reply else "handoff: the note is saved. Tell the user so in one line."
    if mend:
        again = "in a ```handoff block" if in_reply else "to the same path with Write"
        model = f'handoff: "{title}" is saved. Mend these once: send only changed lines, under their headings, {again}.'
        model += "".join(f"\n- line {finding.line}: {finding.message}" for finding in made.findings[:12])
    return Answer(model=model, user="\n".join(user) if len(user) > 2 else " ".join(user))


def _changes(made: Made, state: State) -> list[str]:
    """Each rule, limit and permission that came or went, also at a compaction since the user was last told."""
    before, base, new_work = made.start.ledger, made.start.base, made.start.new_work
    while base and base.session == state.id and base.kind == "automatic" and not new_work:
        base = state.note(base.base)
        before = contents.read(base) if base else Note()
    added, changed, retired = ledger.changes(before, made.note)
    gone = ([] if new_work else retired) + [old for old, _ in changed]
    signed = [("No longer in force:", item) for item in gone if item.kind != "unproven"]
    signed += [("New:", item) for item in added + [new for _, new in changed]]
    binding = ((sign, item) for sign, item in signed if item.id[0] in map(KEPT.get, BINDING))
    lines = [f"{sign} [{item.id}] {clip(render.words('Approval', item), 200)}" for sign, item in binding]
    if new_work:
        lines.insert(0, f'This starts a new line of work. "{before.title}" stays on offer, with its rules.')
    return lines if len(lines) <= MOST_CHANGES else [*lines[:MOST_CHANGES], "`handoff show --diff` has the rest."]


def _pastes_by_default() -> bool:
    try:
        return settings.load().mode == "paste"
    except HandoffError as error:  # a typing error in the settings must not cost the note
        log(str(error))
        return False


def _paste(session: Session, request: SaveRequest, state: State) -> Answer:
    from handoff.store import index

    note = save.make(session, request).note
    note.source = f"Note: {WRITTEN} on {session.last_at[:10] or 'request'}, for pasting."
    command = f"handoff brief {state.id[:13]} --budget 0"
    text = joined(fit.fit(note, render.opening(note, ""), SHORT - 200, command))
    state.use_request(has_findings=False)
    state.cancel_clearing()
    if not state.saved:
        sessions.forget(state.id)
        index.discard(state.root)
    ask = "handoff: show the user this block unchanged, then ask only whether anything is wrong or missing."
    told = "handoff: the note is for pasting; nothing was stored."
    return Answer(model=f"{ask}\n\n{fenced(text, 'markdown')}", user=told)

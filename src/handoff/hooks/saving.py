"""Saving the agent's draft, and telling the agent and the user how that went."""

import os

from handoff import files, save, settings
from handoff.errors import HandoffError
from handoff.hooks import capture, deadline
from handoff.hooks.log import log
from handoff.hosts import HOSTS
from handoff.hosts.hook import Answer, Hook
from handoff.note import fit, ledger, render
from handoff.note.arriving import SHORT, joined
from handoff.note.text import clip, fenced, safe
from handoff.save import Made, SaveRequest
from handoff.session.events import Session
from handoff.store import sessions
from handoff.store.sessions import State

WRITTEN = "written by the agent"


def from_file(hook: Hook, state: State) -> Answer:
    """The file may hold secrets, so it goes; if the save fails, it stays without them."""
    try:
        draft = files.read_text(hook.path)
        files.write_atomic(hook.path, safe(draft), durable=False)
        deadline.if_missed(HOSTS[hook.host].answer(hook, _failure("it took too long", hook)))
        answer = _take(draft, os.path.basename(hook.path), hook, state)
    except Exception as error:
        return _failed(error, hook)
    files.remove(hook.path)
    return answer


def from_text(draft: str, name: str, hook: Hook, state: State) -> Answer:
    try:
        deadline.if_missed(HOSTS[hook.host].answer(hook, _failure("it took too long", hook)))
        return _take(draft, name, hook, state)
    except Exception as error:
        return _failed(error, hook)


def _failed(error: Exception, hook: Hook) -> Answer:
    log(f"save: {type(error).__name__}: {error}")
    return _failure(clip(str(error), 300).rstrip("."), hook)


def _failure(cause: str, hook: Hook) -> Answer:
    told = f"handoff: the note was NOT saved: {cause}."
    model = "" if hook.continued and hook.moment == "stop" else f"{told} Tell the user so, and not to clear yet."
    return Answer(model=model, user=f"{told} Do not clear yet; `handoff doctor` tests the set-up.")


def _take(draft: str, name: str, hook: Hook, state: State) -> Answer:
    asked, session = state.current_request(), capture.read(state) or Session(state.host, "", state.id)
    request = SaveRequest(
        cause=WRITTEN, kind="written", draft=draft, draft_name=name, goal=asked.goal, last_reply=asked.last_reply
    )
    if asked.paste or name.endswith("-paste.md") or _pastes_by_default():
        return _paste(session, request, state)
    made, in_reply = save.save(session, request), hook.moment == "stop"
    mend = state.use_request(has_findings=bool(made.findings)) and not (in_reply and hook.continued)
    user = [f'handoff: saved "{made.note.title or "untitled"}" ({made.stored.id}).', *made.warnings, *_changes(made)]
    if not (asked.then and hook.can_clear):
        user.append('Type /clear, then "continue".' if asked.then else "Type /clear, and the next session gets it.")
    model = "" if in_reply else "handoff: the note is saved. Tell the user so in one line."
    if mend:
        again = "in a ```handoff block" if in_reply else "to the same path with Write"
        listed = "".join(f"\n- line {finding.line}: {finding.message}" for finding in made.findings[:12])
        model = (
            f"handoff: the note is saved. Mend these once: send only the changed lines, under their headings, {again}."
        )
        model += listed
    return Answer(model=model, user="\n".join(user) if len(user) > 2 else " ".join(user))


def _changes(made: Made) -> list[str]:
    """Each rule, limit and permission that came or went."""
    if made.new_work:
        lead = [f'This starts a new line of work. "{made.before.title}" stays on offer, with its rules.']
    else:
        lead = []
    added, changed, retired = ledger.changes(made.before, made.note)
    gone = [*retired * (not made.new_work), *(old for old, _ in changed)]
    return lead + [
        f"{sign} [{item.id}] {clip(render.words('Approval', item), 160)}"
        for sign, items in (("No longer in force:", gone), ("New:", [*added, *(new for _, new in changed)]))
        for item in items
        if item.id[0] in "rpt"
    ]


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
    if not state.saved:
        sessions.forget(state.id)
        index.discard(state.root)
    ask = "handoff: show the user this block unchanged, then ask only whether anything is wrong or missing."
    told = "handoff: the note is for pasting; nothing was stored."
    return Answer(model=f"{ask}\n\n{fenced(text, 'markdown')}", user=told)

"""A compaction. Its summary is asked for a draft, and afterwards the ledger is put back."""

from handoff import save, settings
from handoff.errors import HandoffError
from handoff.hooks import capture
from handoff.hooks.drafts import fenced_drafts
from handoff.hosts.hook import Answer, Hook
from handoff.note import fit, render
from handoff.note.arriving import SHORT, joined
from handoff.note.model import BINDING
from handoff.note.text import counted, wording
from handoff.store import sessions
from handoff.store.sessions import State

ASK_FOR_DRAFT = (
    "End the summary with a ```handoff block of terse bullets, only what no handoff note above has, under ## Learned, "
    "## Decided, ## Rejected, ## Done, ## Open and ## Rules (each ending in the user's exact words in double quotes); "
    "then ## Retired (ids of stale items), ## State and ## Next."
)
AFTER = (
    "This is the same work, so go on without remark. Where the summary or an earlier note differs, this is right. "
    "Rules bind, but the user's later words outrank them. Only a May line grants anything. Past requests are history."
)


def on_compaction(hook: Hook, state: State) -> Answer | None:
    if hook.moment == "start":
        return put_back(state)
    if hook.moment == "before-compact":
        return Answer(model=ASK_FOR_DRAFT) if settings.load().compaction_drafts else None
    _take_summary(hook.text, state)
    return None


def _take_summary(summary: str, state: State) -> None:
    """A draft that is missing or broken is passed over in silence."""
    session, chosen = capture.read(state), settings.load()
    draft = next(reversed(fenced_drafts(summary, closed=True)), None) if chosen.compaction_drafts else None
    if session is None:
        return
    request = save.SaveRequest(cause="made automatically at a compaction", draft=draft, goes_on=True)
    stores = draft is not None and chosen.mode != "paste" and not sessions.forgotten_at(state.id)
    try:
        made = (save.save if stores else save.make)(session, request)
    except HandoffError:
        return
    text = wording(summary)
    state.see_summary([id for id, (_, item) in made.note.kept().items() if wording(item.text) in text])


def put_back(state: State) -> Answer | None:
    session = capture.read(state)
    if session is None:
        return None
    note = fit.without_turns(save.make(session).note, "Go on from the summary.")
    note.source = "Note: put back after a compaction."
    for section in note.sections.keys() - BINDING:
        note.sections[section] = [item for item in note.get(section) if item.id not in state.summarised]
    state.see_summary([])
    command = f"handoff brief {state.id[:13]} --budget 0"
    text = joined(fit.fit(note, render.opening(note, "", AFTER), SHORT - 500, command, all_words=True))
    rules = counted(len(note.get("Rules")), "rule")
    return Answer(model=text, user=f"handoff: put back the ledger ({rules}), your words and the last results.")

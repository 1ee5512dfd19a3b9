"""A note after the user has edited its view. What they left alone stays the data that it was."""

from msgspec.structs import replace

from handoff import clock
from handoff.errors import HandoffError
from handoff.note import fit, ledger, markdown, views
from handoff.note.model import Item, Note, Talk
from handoff.note.observed import Observed
from handoff.note.text import clip, safe


def edited(note: Note, text: str) -> Note:
    shown, text = fit.whole(note), safe(text)
    old, new = (views.note_of(markdown.parse(each), clock.now(), stored=True) for each in (shown, text))
    if not new.sections and not new.said:
        raise HandoffError("The note would be empty: it needs at least one `## Section` with a line under it.")
    result = ledger.carried(note, set())
    result.title, result.sections = clip(new.title, 60), {}
    result.drafts = note.drafts or int(result.title != note.title)  # a title that was chosen stands
    stored = {_key(section, item): item for section, item in note.items()}
    by_code = {_key(section, item) for section, item in old.items()} - stored.keys()
    touched = by_code - {_key(section, item) for section, item in new.items()}
    # Once a line of code's is changed, that part of the note lives on as the text that the user left.
    own_evidence = any(observed for _, observed, *_ in touched)
    own_turns = any(section in ("Turns", "Next") and not observed for section, observed, *_ in touched)
    for section, item in new.items():
        key = _key(section, item)
        if key in stored:
            result.add(section, stored[key])
        elif key not in by_code or (own_evidence if item.kind == "observed" else own_turns):
            result.add(section, _by_user(section, item, note))
    ledger.number(result)
    if own_evidence:
        result.observed = Observed(branch=note.observed.branch, commit=note.observed.commit)
    said = [replace(m, sentences=[s for s in m.sentences if s.text in text or s.text not in shown]) for m in note.said]
    said += [m for m in new.said if not any(s.text in shown for s in m.sentences)]
    result.earlier, result.recent = Talk(said, [] if own_turns else note.turns, note.last_turn), Talk()
    result.goal = "" if own_turns else note.goal
    result.retired = dict.fromkeys(note.kept().keys() - result.kept().keys(), "the user deleted it")
    return result


def _key(section: str, item: Item) -> tuple[str, bool, str, str, str]:
    return section, item.kind == "observed", item.id, " ".join((item.text or item.quote).split()), item.quote


def _by_user(section: str, item: Item, note: Note) -> Item:
    """A rule that the user types into the note is their own words. A new line gets an id that was never used."""
    id = item.id if item.id in note.kept() else ""
    quote = item.quote or (item.text if section == "Rules" or item.kind == "unproven" else "")
    kind = "may" if item.kind == "unproven" else item.kind
    return replace(item, id=id, quote=quote, kind=kind, draft=note.drafts, turn=note.last_turn)

"""Changes to a note's items. A kept item leaves only by its id; only a permission lapses by itself."""

import json
from collections.abc import Set
from functools import cache

import msgspec
from msgspec.structs import replace

from handoff.note import secrets, turns
from handoff.note.draft import Draft
from handoff.note.model import KEPT, REPLACED, Item, Note
from handoff.note.text import clip, safe, wording

PASSING = ("may", "unproven")
_wording = cache(wording)  # each new line is compared with every line of its section


def carried(before: Note, seen: Set[str]) -> Note:
    """A copy for the next note to change, without any secret that has been `seen` since."""
    data = json.dumps(plain := msgspec.to_builtins(before)) if seen else ""
    held = {secret for secret in seen if json.dumps(secret)[1:-1] in data}
    note = msgspec.convert(secrets.masked_data(plain, held), Note) if held else replace(before)
    note.sections = {name: list(items) for name, items in note.sections.items()}
    note.last_ids, note.withdrawn, note.retired = dict(note.last_ids), dict(note.withdrawn), dict(note.retired)
    return note


def set_profile(note: Note, profile: str) -> None:
    lines = unbroken(safe(profile)).splitlines()
    note.sections["Working with"] = [Item(line.strip().removeprefix("- ")) for line in lines]


def unbroken(text: str) -> str:
    """Without blank lines, one of which ends a note that is pasted into a prompt."""
    return "\n".join(filter(str.strip, text.split("\n")))


def merge(note: Note, draft: Draft, at: str, *, amends: bool = False, lapses: bool = True) -> None:
    """Take in a verified draft. One that `amends` the last holds only changed lines, unless it is whole again."""
    note.drafts += not amends
    note.title = draft.title or note.title
    for item in draft.retired:
        retire(note, item.id, item.text or "retired by the writer")
    renewed = {
        keep(note, section, _stamped(note, item, at)).id
        for section, items in draft.sections.items()
        if section in KEPT
        for item in items
    }
    if lapses and not amends:
        for item in [item for item in note.get("Approval") if item.kind in PASSING and item.id not in renewed]:
            retire(note, item.id, "it was not restated")
        note.sections = {name: items for name, items in note.sections.items() if name in KEPT or name in REPLACED}
        for name in REPLACED:  # what code once observed, and reached us as text, has been observed anew
            note.sections[name] = [item for item in note.get(name) if item.kind != "observed"]
    whole = draft.title and "Next" in draft.sections and any(item.draft == note.drafts for item in note.get("Next"))
    for section, items in draft.sections.items():
        if section not in KEPT:
            adds = amends and not whole and {old.text for old in note.get(section)}.isdisjoint(i.text for i in items)
            same_save = [old for old in note.get(section) if adds and old.draft == note.drafts]
            note.sections[section] = same_save + [_stamped(note, item, at) for item in items]


def _stamped(note: Note, item: Item, at: str) -> Item:
    return replace(item, at=item.at or at, draft=note.drafts, turn=note.last_turn, line=0)


def keep(note: Note, section: str, item: Item) -> Item:
    """Add an item, or with an id replace that one. Returns it as it stands in the ledger."""
    items = note.sections.setdefault(section, [])
    place = next((n for n, old in enumerate(items) if old.id == item.id), None) if item.id else None
    if place is not None:
        _withdraw(note, items[place], item.quote)
        items[place] = item
        return item
    if item.id and item.id[0] != KEPT[section]:  # it moves, as when a question is decided
        retire(note, item.id, f"moved to {section}")
        item.id = ""
    if twin := identical(note, section, item):
        if item.quote and (twin.kind or not twin.quote):  # the user's words confirm it, or grant it anew
            items[items.index(twin)] = twin = replace(item, id=twin.id)
        return twin
    item.id = item.id or new_id(note, section)
    note.add(section, item)
    return item


def identical(note: Note, section: str, item: Item) -> Item | None:
    """The same line but for case and spacing. A permission is never the same as a limit."""
    text, mark = _wording(item.text), (item.kind in PASSING, item.origin)
    same = (old for old in note.get(section) if _wording(old.text) == text)
    same = (old for old in same if old.kind or not item.quote or old.quote in ("", item.quote))
    return next((old for old in same if (old.kind in PASSING, old.origin) == mark), None)


def new_id(note: Note, section: str) -> str:
    letter = KEPT[section]
    note.last_ids[letter] = note.last_ids.get(letter, 0) + 1
    return f"{letter}{note.last_ids[letter]}"


def retire(note: Note, id: str, reason: str) -> None:
    section = next((name for name, letter in KEPT.items() if letter == id[:1]), "")
    if item := next((item for item in note.get(section) if item.id == id), None):
        note.sections[section].remove(item)
        note.retired[id] = reason
        _withdraw(note, item)


def _withdraw(note: Note, item: Item, unless: str = "") -> None:
    """Otherwise the words of an ended rule would come back under Said earlier, as a preference that holds."""
    shared = any(other.quote == item.quote and other.id != item.id for other in note.get("Rules"))
    if item.quote not in ("", unless) and item.kind != "may" and not shared:
        note.withdrawn[item.quote] = item.at


def number(note: Note) -> None:
    """Give an id to each kept item that was read from text without one, or with one that is not its own."""
    for _, item in note.items():
        if item.id:
            note.last_ids[item.id[0]] = max(note.last_ids.get(item.id[0], 0), int(item.id[1:]))
    seen = set()
    for section, item in note.items():
        if section in KEPT and (item.id[:1] != KEPT[section] or item.id in seen):
            item.id = new_id(note, section)
        seen.add(item.id)


def size(note: Note) -> int:
    return sum(len(item.text) + len(item.quote) for _, item in note.kept().values())


def changes(before: Note, after: Note) -> tuple[list[Item], list[tuple[Item, Item]], list[Item]]:
    """The kept items that were added, changed and retired."""
    old, new = ({id: item for id, (_, item) in note.kept().items()} for note in (before, after))
    both = [(old[id], item) for id, item in new.items() if id in old]
    return (
        [item for id, item in new.items() if id not in old],
        [(was, now) for was, now in both if (was.text, was.kind) != (now.text, now.kind)],
        [item for id, item in old.items() if id not in new],
    )


def without(heir: Note, source: Note) -> Note:
    """A note less what it inherited from one that should never have reached its session."""
    heir.sections = {
        name: [item for item in items if item not in source.get(name) or name == "Working with"]
        for name, items in heir.sections.items()
    }
    heir.earlier.said = [message for message in heir.earlier.said if message not in source.said]
    heir.earlier.turns = [turn for turn in heir.earlier.turns if turn not in source.turns]
    heir.observed.checks = [check for check in heir.observed.checks if not check.earlier]
    if heir.drafts == source.drafts:
        heir.title, heir.drafts = clip(turns.title_of(heir.turns), 60), 0
    return heir

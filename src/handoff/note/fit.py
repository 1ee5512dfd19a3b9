"""Choosing what a view shows within its budget. What is left out is counted, and the stored note stays whole."""

from bisect import bisect_left

from msgspec.structs import replace

from handoff.note import render, said, turns
from handoff.note.arriving import SHORT, joined
from handoff.note.model import BINDING, KEPT, LAST_REPLY, SECTIONS, Item, Note, Talk, is_quoted
from handoff.note.text import clip, counted, units

LEAST_BUDGET = 1000
SAID, LEAST_SAID = 2000, 400  # the room for `Said earlier`, and what it keeps beside a large ledger
NO_LIMIT = 10**9
WHERE_WE_ARE = ("Next", "State", "Project", "Working with", LAST_REPLY)


def whole(note: Note, name: str = "") -> str:
    return joined(fit(note, render.opening(note, name), NO_LIMIT, "", all_words=True))


def without_turns(note: Note, step: str) -> Note:
    """For a reader that gets the recent work in another way, as a summary or a plan, and whose next `step` is known."""
    sections = {name: items for name, items in note.sections.items() if name in (*KEPT, "Working with", "Project")}
    return replace(note, sections=sections | {"Next": [Item(step)]}, earlier=Talk(note.said), recent=Talk(), goal="")


def fit(note: Note, opening: list[str], budget: int, command: str, *, all_words: bool = False) -> dict[str, str]:
    """The view's blocks, in at most `budget` UTF-16 units. `command` shows the whole note.

    With `all_words`, Said earlier is no mere safety net, and takes whatever room is left.
    """
    head, all_turns, messages = [*opening], note.turns, note.said
    older = [message for message in messages if not all_turns or message.at < all_turns[0].at]
    written = "\n".join(f"{item.text}\n{item.quote}" for _, item in note.items())
    quoted = {s.text for message in older for s in message.sentences if is_quoted(s.text, written)}
    if not (all_turns or older) and _size(head, lines := render.sections(note)) <= budget:
        return render.blocks(head, lines)  # nothing is left out, so no room is kept for saying so
    room = budget - len(command) - 140  # for the count of what is left out, and two headings
    wanted = budget // 4 if all_turns or all_words else min(LEAST_SAID, budget // 12) if older else 0
    safe = {name: [item for item in items if _is_safe(note, name, item)] for name, items in note.sections.items()}
    least = _size(head, render.sections(replace(note, sections=safe), terse=True))
    lines, lost = _ledger_within(note, head, min(room, max(room - wanted, least)), spare_safe=least <= room)
    room -= _size(head, lines)
    said_room = room
    if not all_words:  # the safety net must not push a written note past its aim, nor starve the turns
        said_room = min(SAID, room // 5 if all_turns else max(LEAST_SAID, room - max(0, budget - SHORT + 400)))
    lines["Said earlier"], unsaid = said.lines(older, min(said_room, room), quoted)
    room -= units("\n".join(lines["Said earlier"]))
    shown, shortened = turns.lines(all_turns, room, note.ended) if all_turns else ([], 0)
    lines["Turns"] = lines.get("Turns", []) + shown
    counts = ((lost, "item"), (unsaid, "sentence"), (shortened, "turn"))
    if missing := ", ".join(counted(*count) for count in counts if count[0]):
        head.append(f"Left out or shortened: {missing}; see `{command}`.")
    return render.blocks(head, lines)


def _size(head: list[str], lines: dict[str, list[str]]) -> int:
    return units(joined(render.blocks(head, lines)))


def _is_safe(note: Note, section: str, item: Item) -> bool:
    return section in (*BINDING, *WHERE_WE_ARE) or item.draft == note.drafts > 0


def _ledger_within(note: Note, head: list[str], room: int, *, spare_safe: bool) -> tuple[dict[str, list[str]], int]:
    """The lines of all but the words and turns, and how many items had to go or be shortened."""
    lines = render.sections(note)
    if _size(head, lines) <= room:
        return lines, 0
    longest = max(200, room // 3)
    sections = {
        name: [item if spare_safe and _is_safe(note, name, item) else _shortened(item, longest) for item in items]
        for name, items in note.sections.items()
    }
    lost = {id(new) for name in sections for old, new in zip(note.get(name), sections[name], strict=True) if old != new}
    note = replace(note, sections=sections)
    order = [id(item) for item in _expendable(note)]

    def without(count: int) -> dict[str, list[str]]:
        gone = set(order[:count])
        left = {name: [item for item in items if id(item) not in gone] for name, items in sections.items()}
        return render.sections(replace(note, sections=left), terse=True)

    lines = without(count := bisect_left(range(len(order)), True, key=lambda n: _size(head, without(n)) <= room))
    while _size(head, lines) > room and any(lines.values()):  # a budget too small even for what code observed
        lost.add(id(max(lines.values(), key=lambda texts: sum(map(len, texts))).pop()))
    return lines, len(lost.union(order[:count]))


def _shortened(item: Item, length: int) -> Item:
    fits = len(item.text) <= length and len(item.quote) <= length
    return item if fits else replace(item, text=clip(item.text, length), quote=clip(item.quote, length))


def _expendable(note: Note) -> list[Item]:
    """Every item, in the order in which they give way."""

    def rank(section: str, place: int, item: Item) -> tuple[int, int, int, int]:
        if section in BINDING:
            return 4, 0, item.draft, place
        if section in WHERE_WE_ARE:
            return 3, (section == "Next") + (item is note.get(section)[0]), 0, -place
        tier = 2 if item.draft == note.drafts else 0
        if section in KEPT or section == "Turns":
            return tier, 0 if section in ("Done", "Turns") else 2, item.draft, place
        # Any section of a handwritten note may hold its next steps, so all of them keep their first lines.
        return tier, 1 if section in SECTIONS else 3 if place < 5 else -1, item.draft, -place

    placed = ((name, place, item) for name, items in note.sections.items() for place, item in enumerate(items))
    return [item for _, _, item in sorted(placed, key=lambda entry: rank(*entry))]

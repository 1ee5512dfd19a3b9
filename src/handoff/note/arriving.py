"""A stored view as it arrives: with its age and news, and in parts if need be. Delivery imports this, and no parser."""

from handoff import clock

# In UTF-16 units. Claude Code cuts one hook's text to 2,000 characters once it passes 10,000.
SHORT, LONG = 9_500, 19_000
NEWS = 640
ROOM = NEWS + 240  # kept free in a stored view: for the news, the parts' labels, and a word about the prompt
FIRST_PART = ("", "Rules", "Their rules", "Approval", "State", "Next")


def units(text: str) -> int:
    """Length as hosts count it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def joined(blocks: dict[str, str]) -> str:
    return "\n\n".join(blocks.values()) + "\n"


def with_news(blocks: dict[str, str], made: float, drift: list[str]) -> dict[str, str]:
    """With the note's age, and what has changed since, under the title."""
    news = f"Made {clock.age(made)}."
    if drift:
        news = _cut("\n- ".join([f"{news} Changed since:", *drift]), NEWS - 2)
    lines = blocks[""].split("\n")
    place = 2 if len(lines) > 1 and lines[1].startswith("# ") else 1
    return blocks | {"": "\n".join([*lines[:place], news, *lines[place:]])}


def in_parts(blocks: dict[str, str]) -> tuple[str, str]:
    """The texts for two hooks, which may arrive in either order. The second is empty if one is enough."""
    room = SHORT - 115
    if units(text := joined(blocks)) <= room:
        return text, ""
    text = joined({name: blocks[name] for name in FIRST_PART if name in blocks} | blocks)
    latest = len(_cut(text, room))
    earliest = len(text) - len(_cut(text[::-1], room))
    marks = (text.rfind(mark, earliest, latest) for mark in ("\n\n## ", "\n- ", "\n", " "))
    place = next((found for found in marks if found > 0), latest)
    return (
        f"{text[:place]}\n\n(End of part 1 of 2 of the handoff note.)",
        "(Part 2 of 2 of the handoff note. It follows part 1.)\n" + text[place:].lstrip("\n"),
    )


def _cut(text: str, length: int) -> str:
    return text.encode("utf-16-le", "replace")[: 2 * length].decode("utf-16-le", "ignore")

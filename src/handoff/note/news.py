"""What is added to a note as it arrives. The delivery hook imports this, so it imports next to nothing."""

from handoff import clock

ROOM = 700  # UTF-16 units of the budget that are kept for it


def with_news(text: str, made: float, drift: list[str]) -> str:
    """The note with its age, and what has changed since, under the title."""
    news = f"Made {clock.age(made)}."
    if drift:
        news = cut("\n- ".join([f"{news} Changed since:", *drift]), ROOM - 2) + "\n"
    lines = text.split("\n", 2)
    place = 2 if len(lines) > 1 and lines[1].startswith("# ") else 1
    return "\n".join([*lines[:place], news, *lines[place:]])


def cut(text: str, units: int) -> str:
    return text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore")

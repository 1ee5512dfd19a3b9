"""A note: sections of items, each with its author."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from handoff.session.words import Sentence

Author = Literal["user", "code", "agent"]

SECTIONS = (
    "Working with", "Rules", "Their rules", "Approval", "Project", "State", "Approach", "Decided", "Rejected", "Open",
    "Running", "Recheck", "Files and links", "Said earlier", "Next",
)  # fmt: skip
CARRIED = {"Rules": "r", "Decided": "d", "Rejected": "x", "Open": "o"}  # and the letter of their ids


class Item(Struct):
    text: str
    by: Author = "agent"
    id: str = ""
    date: str = ""
    about: str = ""  # for the user's words, the question that they answer
    withdrawn: bool = False
    request: bool = False  # the user's words opened a turn, as opposed to a remark along the way
    shorter: str | None = None  # what may stand for it when the user's words need the room; "" for nothing
    line: int = 0  # where it starts in the text that it was read from
    sentences: list[Sentence] = field(default_factory=list)  # of the user's words, when they are known already


class Note(Struct):
    title: str = ""
    opening: list[str] = field(default_factory=list)
    sections: dict[str, list[Item]] = field(default_factory=dict)

    def get(self, section: str) -> list[Item]:
        return self.sections.get(section, [])

    def add(self, section: str, *items: Item) -> None:
        if items:
            self.sections.setdefault(section, []).extend(items)

    def items(self) -> Iterator[tuple[str, Item]]:
        return ((section, item) for section, items in self.sections.items() for item in items)

    @property
    def id(self) -> str:
        """The id under which it was stored, if its opening names one."""
        return next((line[5:13] for line in self.opening if line.startswith("Note ") and line[13:14] == ":"), "")

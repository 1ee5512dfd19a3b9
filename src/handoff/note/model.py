"""A note as data: a ledger of items by section, what the user said, and what code observed."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from handoff.note.observed import Observed
from handoff.note.said import Message
from handoff.note.turns import Turn

SECTIONS = (
    "Working with", "Rules", "Their rules", "Approval", "Project", "Approach", "Learned", "Decided", "Rejected", "Done",
    "Open", "State", "Running", "Recheck", "Files and links", "Said earlier", "Turns", "Next",
)  # fmt: skip
# The sections whose items stay until they are retired, and the letter of their ids.
KEPT = {
    "Rules": "r", "Their rules": "t", "Approval": "p", "Approach": "a", "Learned": "l", "Decided": "d", "Rejected": "x",
    "Done": "f", "Open": "o",
}  # fmt: skip
BINDING = ("Rules", "Their rules", "Approval")  # never cut to fit, and ended only on the user's word
REPLACED = ("Project", "State", "Running", "Recheck", "Files and links", "Next")
LAST_REPLY = "The agent's last reply to the user"  # a section for a session that was cleared unasked
ID = f"[{''.join(KEPT.values())}][0-9]{{1,6}}"


class Item(Struct, omit_defaults=True):
    text: str
    id: str = ""
    # "may": a permission. "unproven": one that the user was not found to give. "unconfirmed": a rule that store
    # format 1 guessed. "observed": a line of code's that reached us as text.
    kind: Literal["", "may", "unproven", "unconfirmed", "observed"] = ""
    quote: str = ""  # the user's own sentence
    about: str = ""  # the question that it answered
    at: str = ""  # when the user said it, or else when it was written
    draft: int = 0  # which of the line of work's drafts brought it
    turn: int = 0  # the last turn before that draft
    origin: str = ""  # whose note it came in, if not this user's
    line: int = 0  # where it starts in the text that it was read from


class Talk(Struct, omit_defaults=True):
    said: list[Message] = []
    turns: list[Turn] = []  # only those that no draft covers
    last_turn: int = 0


class Note(Struct, omit_defaults=True):
    title: str = ""
    source: str = ""  # where it comes from, and why it was made
    sections: dict[str, list[Item]] = {}
    last_ids: dict[str, int] = {}  # the highest number that each letter has ever had
    drafts: int = 0
    retired: dict[str, str] = {}  # the reason for each id that left in this session
    withdrawn: dict[str, str] = {}  # the words of each rule or limit that has left, and when they were said
    goal: str = ""  # what the user wants the next session to do
    earlier: Talk = field(default_factory=Talk)  # settled: from earlier sessions, or up to this one's last draft
    recent: Talk = field(default_factory=Talk)  # the rest, which each save reads from the transcript anew
    observed: Observed = field(default_factory=Observed)
    instructions: list[str] = []  # the project's files that hold promoted rules

    def get(self, section: str) -> list[Item]:
        return self.sections.get(section, [])

    def add(self, section: str, *items: Item) -> None:
        if items:
            self.sections.setdefault(section, []).extend(items)

    def items(self) -> Iterator[tuple[str, Item]]:
        return ((section, item) for section, items in self.sections.items() for item in items)

    def kept(self) -> dict[str, tuple[str, Item]]:
        """Each item that has an id, with its section."""
        return {item.id: (section, item) for section, item in self.items() if item.id}

    @property
    def said(self) -> list[Message]:
        """Without the words of a rule that has ended, unless they were said again."""
        messages = self.earlier.said + self.recent.said
        for quote, at in self.withdrawn.items():
            messages = [_without(m, quote) if m.at <= at else m for m in messages]
        return [message for message in messages if message.sentences]

    @property
    def ended(self) -> set[str]:
        """The sentences that `said` leaves out, which no turn may show either."""
        spoken = (s.text for turn in self.turns for message in turn.said for s in message.sentences)
        ended = {text for text in spoken for quote in self.withdrawn if is_quoted(text, quote)}
        return ended and ended - {s.text for message in self.said for s in message.sentences}

    @property
    def turns(self) -> list[Turn]:
        return self.earlier.turns + self.recent.turns

    @property
    def last_turn(self) -> int:
        return max(self.earlier.last_turn, self.recent.last_turn)


def _without(message: Message, quote: str) -> Message:
    left = [sentence for sentence in message.sentences if not is_quoted(sentence.text, quote)]
    return message if len(left) == len(message.sentences) else replace(message, sentences=left)


def is_quoted(sentence: str, text: str) -> bool:
    """A short sentence, such as "no", can be part of a text by chance."""
    return sentence == text or (len(sentence) >= 12 and sentence in text)

"""Finding a quotation in what the user typed or chose, ignoring only case, spacing and punctuation."""

import re
import unicodedata
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from msgspec import Struct

from handoff.note.said import Message

LEAST = 12  # characters, for a quotation that is not a whole sentence
OPENERS = {'"': '"“„', "”": '“"„”', "“": "„", "」": "「", "』": "『", "»": "«", "«": "»"}
SINGLE = {"'": "'", "’": "‘"}  # these are apostrophes too, so they close a quotation only at the end of a line
MOST_NESTED = 8


class Citation(Struct):
    wording: str  # the line without its quotation
    quote: str  # the user's whole sentence, or the several that the quotation spans
    at: str
    about: str


class Words:
    """All that the user said in a line of work."""

    def __init__(self, messages: list[Message]) -> None:
        self.messages = messages

    @cached_property
    def _folded(self) -> list[tuple[Message, str, list[int]]]:
        """Newest first, with where each sentence ends. No quotation can match across pasted text."""
        found = []
        for message in reversed(self.messages):
            parts = ["\0" if s.pasted or message.imported else fold(s.text) for s in message.sentences]
            found.append((message, "".join(parts), list(accumulate(map(len, parts), initial=0))))
        return found

    def cited_by(self, line: str) -> Citation | None:
        """The latest words that the line's last quotation stands for. Quotations nest, so the widest goes first."""
        for start, end in quotations(line):
            if found := self._find(line[start + 1 : end]):
                last = not fold(line[end + 1 :])
                found.wording = (line[:start].rstrip(" \n:,;(—–-") if last else line) or found.quote
                return found
        return None

    def _find(self, quotation: str) -> Citation | None:
        wanted, long_enough = fold(quotation), len(re.sub(r"\W+", " ", quotation).strip()) >= LEAST
        for message, text, ends in self._folded if wanted else ():
            start = text.rfind(wanted)
            while start >= 0:
                stop = start + len(wanted)
                if long_enough or (start in ends and stop in ends):
                    spanned = message.sentences[bisect_right(ends, start) - 1 : bisect_right(ends, stop - 1)]
                    return Citation("", " ".join(s.text for s in spanned), message.at, message.about)
                start = text.rfind(wanted, 0, stop - 1)
        return None


def quotations(line: str) -> list[tuple[int, int]]:
    """The places of the last closing quotation mark and of each mark that may open it, widest first."""
    bare = line.rstrip(" .)")
    end = len(bare) - 1 if bare[-1:] in SINGLE else max(map(line.rfind, OPENERS))
    if end < 1:
        return []
    opener = rf"(?<!\w){SINGLE[line[end]]}" if line[end] in SINGLE else f"[{OPENERS[line[end]]}]"
    starts = [mark.start() for mark in re.finditer(rf"{opener}(?!\W{{0,4}}{opener})", line[:end])]
    return [(start, end) for start in starts[-MOST_NESTED:]]


def fold(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return "".join([c for c in plain if c.isalnum() or (unicodedata.category(c)[0] in "MS" and c not in "`´⏎")])

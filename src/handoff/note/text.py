"""Measuring, comparing and quoting text for a note."""

import re
from functools import lru_cache

from handoff.note.arriving import units as units
from handoff.note.redact import redact

COMMON = frozenset(
    "a an and are as at be but by can do for from has have i if in is it its me my of on or our please so that the "
    "their then there they this to us user user's was we when will with you your said says asked wants must should "
    "always never not no don t s".split()
)
CONTROLS = dict.fromkeys(
    [*range(9), 11, 12, *range(13, 32), *range(127, 160), *range(0x2028, 0x202F), *range(0xD800, 0xE000)], " "
)


@lru_cache(maxsize=4096)
def safe(text: str) -> str:
    """Without secrets, colours, control characters that a terminal would obey, and halves of an emoji."""
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = (re.sub(r"\x1b\[[\d;]*+m", "", text) if "\x1b" in text else text).translate(CONTROLS)
    return redact(text)


def clip(text: str, length: int) -> str:
    """Safe, on one line, and at most `length` characters."""
    text = text and " ".join(safe(text[: length * 4 + 4000]).split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def code(text: str, length: int = 160) -> str:
    """Tool input or output as a code span that it cannot break out of."""
    return "`" + clip(text, length).replace("`", "'") + "`"


def fenced(text: str, tag: str = "") -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{tag}\n{text.rstrip()}\n{fence}"


@lru_cache(maxsize=20_000)
def fold(text: str) -> str:
    """For comparing words whatever their case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


@lru_cache(maxsize=20_000)
def terms(text: str) -> frozenset[str]:
    """The words that carry meaning, roughly stemmed; pairs of characters in scripts without spaces."""
    found = set()
    for word in re.findall(r"[^\W_]+", text.casefold()):
        if max(word) >= "\u2e80":
            found |= {word[n : n + 2] for n in range(max(1, len(word) - 1))}
        elif word not in COMMON:
            found.add(word.removesuffix("ing").removesuffix("ed").removesuffix("s").removesuffix("e")[:7] or word)
    return frozenset(found)


def wording(text: str) -> str:
    """For telling a repeat from a correction: unlike `fold`, it keeps "1.5" apart from "15" and "<" from ">"."""
    return " ".join(text.casefold().split()).rstrip(".!。")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

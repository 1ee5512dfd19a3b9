"""Split prose into sentences, word for word, each on one line."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from handoff.session.cues import tokens

SENTENCE_LIMIT = 500

_ABBREVIATIONS = frozenset("e.g. i.e. eg. ie. vs. cf. approx. incl. mr. mrs. ms. dr. fig. z.b. bzw. d.h. т.е.".split())
_OPEN_ENDS = frozenset("dont not never always avoid ever must".split())
_BULLETS = ("- ", "* ", "• ", "・")
_QUOTES = (
    r"""`[^`]+`|(?<!\d)"[^"]+"|„[^„“”]+[“”]|“[^“”]+”|«[^«»]+»|「[^「」]+」|『[^『』]+』"""
    r"|(?<!\w)['‘](?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w))++['’](?!\w)"
)
# A search is quickest for a pattern that starts with a set of characters.
_STOP = re.compile(r'[.!?。！？](?:(?<=[.!?])[)*]*(?= )|(?<![.!?])[」』）”`"。！？*]*)')


def split(lines: list[str]) -> Iterator[str]:
    for line in _unwrapped(lines):
        yield from sentences(line)


def is_item(line: str) -> bool:
    return line.startswith(_BULLETS) or (line[:1].isdigit() and line.lstrip("0123456789")[:2] in (". ", ") "))


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """Join hard-wrapped lines. A list under "Don't:" stays with it, as each item alone would say the opposite."""
    held: list[str] = []
    governed = False
    for raw in lines:
        if not (line := " ".join(raw.split())):
            if held and not (governed and len(held) == 1):
                yield " ".join(held)
                held, governed = [], False
            continue
        if held:
            wrapped = len(held[-1]) > 60 and held[-1][-1] not in ".!?:。" and line[0].islower()
            wrapped = wrapped and (raw[0] == " " or held[-1][0].isupper() or len(held) > 1)
            if not (wrapped or (governed and (is_item(line) or len(held) == 1 or not is_item(held[1])))):
                yield " ".join(held)
                held, governed = [], False
        held.append(line)
        if line.endswith((":", ":**")) and not _OPEN_ENDS.isdisjoint(tokens(line[-30:])[-2:]):
            governed = True
    if held:
        yield " ".join(held)


def sentences(line: str) -> Iterator[str]:
    """Of one line with single spaces. A stop inside quotation marks or a code span ends nothing."""
    start, stops = 0, list(_STOP.finditer(line))
    quoting = stops and (any(map(line.__contains__, '"`“«「『‘')) or " '" in f" {line}")
    quotes = [quote.span() for quote in re.finditer(_QUOTES, line)] if quoting else []
    for stop in [*stops, None]:
        if stop and not _ends(line, start, stop, quotes):
            continue
        end = stop.end() if stop else len(line)
        while (cut := line.find(" ", start + SENTENCE_LIMIT, end)) > 0:
            yield line[start:cut].strip()
            start = cut
        if sentence := line[start:end].strip():
            yield sentence
        start = end


def _ends(line: str, start: int, stop: re.Match[str], quotes: list[tuple[int, int]]) -> bool:
    if (before := bisect_left(quotes, (stop.start(), 0))) and stop.start() < quotes[before - 1][1]:
        return False
    word = line[max(start, line.rfind(" ", start, stop.start()) + 1) : stop.start() + 1].lower().lstrip("(*")
    goes_on = word == "etc." and line[stop.end() + 1 : stop.end() + 2].islower()
    goes_on |= word[-2:] in (word[-1], "..") or word in _ABBREVIATIONS or (word[:-1].isdigit() and stop.end() < 6)
    return word[-1] in "。！？" or not goes_on

"""Split prose into sentences, word for word, each on one line."""

import re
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


def split(lines: list[str]) -> Iterator[str]:
    for line in _unwrapped(lines):
        yield from sentences(line[2:] if line.startswith(_BULLETS[:3]) else line)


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
    start, masked = 0, line
    if any(map(line.__contains__, ('"', "`", " '"))) or line[:1] == "'" or not line.isascii():
        masked = re.sub(_QUOTES, lambda quote: quote[0][0] + "x" * (len(quote[0]) - 2) + quote[0][-1], line)
    for stop in re.finditer(r'[.!?][)*]*(?= )|[。！？][」』）”`"。！？*]*|$', masked):
        word = masked[masked.rfind(" ", 0, stop.start()) + 1 : stop.start() + 1].lower().lstrip("(*")
        numbered = word[:-1].isdigit() and stop.start() - start < 6
        goes_on = word == "etc." and line[stop.end() + 1 : stop.end() + 2].islower()
        if stop[0][:1] in tuple(".!?") and (
            len(word) < 2 or word[-2:] == ".." or word in _ABBREVIATIONS or numbered or goes_on
        ):
            continue
        while (cut := line.find(" ", start + SENTENCE_LIMIT, stop.end())) > 0:
            yield line[start:cut].strip()
            start = cut
        if sentence := line[start : stop.end()].strip():
            yield sentence
        start = stop.end()

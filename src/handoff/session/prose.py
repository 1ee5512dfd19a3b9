"""Split prose into sentences, word for word, each on one line."""

import re
from collections.abc import Iterator

from handoff.session.cues import core, tokens, unquoted

SENTENCE_LIMIT = 500

_ABBREVIATIONS = frozenset("e.g. i.e. eg. ie. vs. cf. approx. incl. mr. mrs. ms. dr. fig. z.b. bzw. d.h. т.е.".split())
_RULE_HEADINGS = frozenset("rules conventions guidelines constraints policy policies ルール 规则 規則 "
                           "규칙 reglas regras règles regeln правила".split())  # fmt: skip
_HEADING_WORDS = frozenset("a few some my our the here are follow these ground house general hard coding project team "
                           "important standing style code of for this repo two three couple".split())  # fmt: skip
_OPEN_ENDS = frozenset("dont not never always avoid ever must".split())
_BULLETS = ("- ", "* ", "• ", "・")


def split(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it is listed under a heading such as "Rules:"."""
    ruled = False
    for line in _unwrapped(lines):
        listed = is_item(line)
        ruled = ruled and listed
        for at, sentence in enumerate(sentences(line[2:] if line.startswith(_BULLETS[:3]) else line)):
            yield sentence, ruled and at == 0
        if not listed and (line.endswith((":", "：", ":**")) or line[0] == "#"):
            words = set(core(tokens(line.rpartition(". ")[2].replace("：", "").lstrip("#"))))
            ruled = bool(words & _RULE_HEADINGS) and words <= _RULE_HEADINGS | _HEADING_WORDS
            ruled = ruled or words in ({"from", "on"}, {"from", "now", "on"}, {"going", "forward"})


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
    masked = unquoted(line)
    stops = [] if line.isascii() else [stop.end() for stop in re.finditer('[。！？][」』）”`"。！？]*', masked)]
    for left, right in zip([0, *stops], [*stops, len(line)], strict=True):
        words = line[left:right].split()
        start = size = 0
        for at, word in enumerate(masked[left:right].split()):
            size += len(word) + 1
            ended = not word.isalnum() and _ends(word, at == start, words[at + 1 : at + 2])
            if ended or size > SENTENCE_LIMIT or at == len(words) - 1:
                yield " ".join(words[start : at + 1])
                start, size = at + 1, 0


def _ends(word: str, first: bool, following: list[str]) -> bool:
    bare = word.rstrip(")*")
    if not bare.endswith((".", "!", "?")) or bare.endswith("..") or bare.lower().lstrip("(") in _ABBREVIATIONS:
        return False
    if len(bare) == 1 or (first and bare[:-1].isdigit()):
        return False
    return not (bare.lower() == "etc." and following and following[0][0].islower())

"""An agent's Markdown as sentences, each weighed by its place and form. A weight only ranks; it decides nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache

from handoff.session import prose

LONGEST_CODE = 240
# Findings, dead ends and what is still to do tend to be put as a negation or a contrast.
_TURNING = frozenset(
    "not no never nothing none don't doesn't isn't can't cannot won't didn't without but instead rather only still yet "
    "until because cause problem recommend recommendation".split()
)
_TURNING_UNSPACED = "ない ません 未 原因 ただし ではなく 不 没 但 因为 建议 않 때문".split()
_ANNOUNCING = ("Let me", "let me", "Let's", "Now ", "I'll ", "I’ll ", "I'm ", "I’m ", "I will ", "Next")
_LEANING = ("It ", "It'", "This", "That", "They", "These", "Those", "So ", "But ", "Then ", "Otherwise")


def plain(text: str) -> Iterator[str]:
    """Its lines without noise. Bold stays, a heading starts with "# ", and a short block of code becomes a span."""
    for at, block in enumerate(re.split(r"(?m)^[ \t]*```.*", text) if "```" in text else [text]):
        if at % 2:
            if 0 < len(code := " ⏎ ".join(filter(None, map(str.strip, block.splitlines())))) < LONGEST_CODE:
                yield f"`{' '.join(code.split())}`"
            continue
        linked = re.sub(r"\[([^][\n]+)\]\([^()\s]+\)", r"\1", block) if "](" in block else block
        for raw in linked.replace("`", "").splitlines():
            if (line := " ".join(raw.split())).strip("|-:=*_#> ") and line[:2] != "::":  # "::" instructs the host
                yield "# " + line.lstrip("# ") if line.startswith(("# ", "##")) else line.removeprefix("> ")


@lru_cache(maxsize=8192)
def weighed(text: str, mid_turn: bool) -> list[tuple[str, float, int]]:
    """Each sentence of plain lines, its weight, and the index of the one that it cannot stand without, or -1."""
    found: list[tuple[str, float, int]] = []
    lines, heading, lead, read, stress = text.split("\n"), -1, -1, 0, 0.0
    for at, line in enumerate(lines):
        listed = line[0] in "|`" or prose.is_item(line)
        if line.startswith("# "):
            heading = lead = len(found)
            found.append((line[2:].replace("**", "").rstrip(":") + ":", 1.3 * (line.count(" ") > 5), -1))
            continue
        first, lead = len(found), lead if listed else heading
        for n, marked in enumerate([line] if line[0] in "|`" else prose.sentences(line)):
            sentence = marked if line[0] == "`" else marked.replace("**", "")
            if "**" in marked:
                stress = max(stress, min(0.7, sum(map(len, marked.split("**")[1::2])) / 35))
            weight = (1 + stress) * (0.8 if n or line[0] == "|" else 1) * _by_wording(sentence)
            if mid_turn:
                weight *= 0.15 if not stress and any(map(sentence[:20].__contains__, _ANNOUNCING)) else 1
            else:  # a reply opens with its verdict, and closes with what comes next
                weight *= (1 + 0.8 * 0.5 ** (read / 120)) * (1.25 if at == len(lines) - 1 else 1)
            weight *= 0.4 if " ⏎ " in line or line.lstrip("*")[1:3] == ") " else 1  # code, or one option of several
            leans = 0 < n < 9 and (sentence.startswith(_LEANING) or len(found[-1][0]) < 40)
            needs = len(found) - 1 if leans else first if n and listed else lead
            needs = 0 if needs < 0 and found and len(found[0][0]) < 60 and not mid_turn else needs  # a short verdict
            # A label or a table's first row says nothing alone. It comes with what follows, which takes its stress.
            label = sentence.endswith((":", "：")) or (line[0] == "|" and (not at or lines[at - 1][0] != "|"))
            found.append((sentence, 0 if label else weight, needs))
            read, stress = read + len(sentence), stress * (label or len(sentence) < 40)
        if not found[-1][1] and (not listed or line[0] == "|"):
            lead = len(found) - 1
    return found


def _by_wording(sentence: str) -> float:
    """A sentence that names a path or a link is concrete, but a string of line references is not."""
    turning = not _TURNING.isdisjoint(sentence.lower().replace("’", "'").split())
    turning = turning or (not sentence.isascii() and any(map(sentence.__contains__, _TURNING_UNSPACED)))
    return (1.4 if turning else 1) * (0.7 if sentence.count(":") > 2 else 1.2 if "/" in sentence else 1)

"""How much a sentence is worth for the room that it takes."""

from math import exp, log

from handoff.session.cues import core, opening, unspaced
from handoff.session.weights import WEIGHTS

# What a sentence costs beyond its own characters, and the chance per character that maps to a worth of one half.
OVERHEAD = 25
EVEN = 0.004

PASTE_WORTH = 0.01
_DEFINES = (" == ", " means ", " stands for ", " is called ", " we call ", " i mean ", "とは", "是指")
_OPENINGS = frozenset("task question ask propose binding habit i we pointer if".split())


def features(text: str, words: list[str], cues: set[str], context: dict[str, float]) -> dict[str, float]:
    """Form and cue classes only: no word of any project's own."""
    start = core(words[bool(words) and words[0].isdigit() :])
    size = len(start) + unspaced(text) / 2
    found = dict.fromkeys(cues - {"filler"}, 1.0)
    found.update({f"opens_{tag}": 1.0 for tag in opening(start) if tag in _OPENINGS})
    found.update(context, bias=1.0, size=log(1 + size) - 2.3)
    if size < 4:
        found["tiny"] = 1.0
    if text[-1] in "?？":
        found["asks"] = 1.0
    elif text[-1] in ":：":
        found["leads_in"] = 1.0
    elif text[0].isupper() and text[-1] == "." and context.get("long_message"):
        found["polished"] = 1.0
    if context.get("long_message") and text.lstrip("0123456789.) ")[:1].islower():
        found["casual"] = 1.0  # a document that was pasted starts its sentences with capitals
    if "/" in text or "`" in text or '"' in text:
        found["names"] = 1.0
    if any(mark in text[:60] for mark in _DEFINES):
        found["defines"] = 1.0
    if "://" in text:
        found["link"] = 1.0
    return found


def chance(found: dict[str, float], weights: dict[str, float] = WEIGHTS) -> float:
    return 1 / (1 + exp(-sum([weights.get(name, 0.0) * value for name, value in found.items()])))


def worth(text: str, likely: float) -> float:
    """Dropping by chance per character is the greedy answer to this knapsack."""
    density = likely / (len(text) + OVERHEAD)
    return density / (density + EVEN)

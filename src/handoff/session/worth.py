"""How much a sentence is worth for the room that it takes."""

from math import exp, log

from handoff.session.cues import tags, tokens, unspaced
from handoff.session.weights import WEIGHTS

# What a sentence costs beyond its own characters, and the chance per character that maps to a worth of one half.
OVERHEAD = 25
EVEN = 0.004

PASTE_WORTH = 0.01
_DEFINES = (" == ", " means ", " stands for ", " is called ", " we call ", " i mean ", "とは", "是指")
_CHORES = frozenset(
    "fix add run commit push check review refactor rename create update implement show explain look open merge write "
    "make remove delete move find list read try test continue give tell go deploy investigate debug build".split()
)


def features(text: str, context: dict[str, float]) -> dict[str, float]:
    """Form and cue classes only: no word of any project's own."""
    words = tokens(text)
    size = len(words) + unspaced(text) / 2
    long = bool(context.get("long_message"))
    forms = {
        "tiny": size < 4,
        "asks": text.endswith(("?", "？", "か。", "吗", "嗎")),
        "chore": not _CHORES.isdisjoint(words[:2]),
        "leads_in": text[-1] in ":：",
        "polished": long and text[0].isupper() and text[-1] == ".",
        "casual": long and text.lstrip("0123456789.) ")[:1].islower(),  # unlike a document that was pasted
        "names": "/" in text or "`" in text or '"' in text,
        "defines": any(mark in text[:60] for mark in _DEFINES),
        "link": "://" in text,
    }
    found = dict.fromkeys([*tags(words, text), *filter(forms.get, forms)], 1.0)
    return found | context | {"bias": 1.0, "size": log(1 + size) - 2.3}


def chance(found: dict[str, float], weights: dict[str, float] = WEIGHTS) -> float:
    return 1 / (1 + exp(-sum([weights.get(name, 0.0) * value for name, value in found.items()])))


def worth(text: str, likely: float) -> float:
    """Dropping by chance per character is the greedy answer to this knapsack."""
    return likely / (likely + EVEN * (len(text) + OVERHEAD))

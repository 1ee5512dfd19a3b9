"""What a short reply answers: "yes" and "3" mean nothing without the agent's turn before them."""

from functools import lru_cache

from handoff.session.cues import tokens, unspaced
from handoff.session.pastes import clip
from handoff.session.prose import split

ABOUT_LIMIT = 200

_VERDICTS = frozenset(
    "yes yeah yep yup y ok okay sure no nope nah n agreed correct exactly right both neither lgtm approved proceed "
    "sounds go si sí sim oui non ja nein да нет "
    "はい いいえ うん お願いします 好 好的 是 是的 可以 对 行 不 不用 네 응 아니".split()
)
_OFFERS = ("if you want", "let me know", "i can ", "say ")
_POINTERS = frozenset("it that this them those these so both all".split())
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_PICKING = frozenset("ok yes option lets do go with for the one please number use take pick id like approach".split())


def leans_back(text: str) -> bool:
    """Whether the words cannot be understood alone."""
    if len(text) > 80 or unspaced(text) > 12 or not (words := tokens(text)):
        return False
    if _choice(words) or (words[0] in _VERDICTS and len(words) < 7) or text.startswith(("はい", "好的", "可以")):
        return True
    return len(words) < 6 and not _POINTERS.isdisjoint(words) and not text.endswith("?")


@lru_cache(maxsize=4096)
def answered(text: str, reply: str) -> str:
    """The option that was picked, or else the reply's closing question or offer."""
    lines = [line.replace("**", "").strip(" #>|") for line in reply[-6000:].splitlines()[len(reply) > 6000 :]]
    if choice := _choice(tokens(text)):
        starts = tuple(
            f"{label}{choice}{mark}" for label in ("", "option ", "(") for mark in (". ", ") ", ": ", " —", " -")
        )
        if option := next((line for line in reversed(lines) if line.lower().lstrip("-* ").startswith(starts)), ""):
            return shorten(option)
    closing = list(split([line for line in lines if line][-8:]))
    for sentence in reversed(closing):
        if sentence.endswith(("?", "？")) or sentence.lower().startswith(_OFFERS):
            return shorten(sentence)
    return ""


def shorten(text: str) -> str:
    line = " ".join(clip(text, 2000).split())
    return line if len(line) <= ABOUT_LIMIT else f"{clip(line, ABOUT_LIMIT - 2)} …".lstrip()


def _choice(words: list[str]) -> str:
    rest = [word for word in words if word not in _PICKING]
    if not rest or (len(rest) > 1 and "option" not in words):
        return ""
    label = _ORDINALS.get(rest[0], rest[0].lstrip("#"))
    return label if (label.isdigit() and len(label) < 3) or label in ("a", "b", "c", "d", "e") else ""

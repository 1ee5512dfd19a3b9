"""Which earlier sentences a later one takes back. A false hit removes a binding rule, so doubt changes nothing."""

import re
from functools import cache
from typing import Literal

from handoff.session import multilingual
from handoff.session.cues import core, opening, tags, tokens
from handoff.session.standing import kind_of

_Stance = tuple[set[str], set[str], set[str]]
# What the topic had been: wanted, forbidden or either. "allowed now" may be a go-ahead for one time, and "replaced"
# comes from "use this, not that": both are held to a closer match.
_Was = Literal["wanted", "forbidden", "either", "allowed now", "replaced"]

_HINTS = ("instead", "forget", "drop", "scrap", "ditch", " now", "anymore", "any more", "longer", "mind", "ignore",
          "actually", "switch", "lift", "disregard", "scratch", "going forward", "rather", "after all",
          "now ", "now,", "again")  # fmt: skip
_CHANGE = ("changed my mind", "change of plan", "change in plan", "on second thought", "scratch that", "after all",
           "actually", "from now on", "going forward")  # fmt: skip
_PERMITS = ("you can", "you may", "feel free to", "its fine to", "its ok to", "its okay to", "youre allowed to",
            "you are allowed to", "youre free to", "you are free to", "it is fine to", "it is ok to")  # fmt: skip
_RETRACTION = (
    r"(?i)(?:(?:ok|okay|oh|no|wait|hmm|sorry|actually|please)\W+){0,4}(?:(?:scratch|strike|forget) (?:that|what i just "
    r"said|i said that)(?: rule)?|i take (?:that|it) back)(?:,? please)?(?:[.!]*$|[,;:.!] | [-—–] )(.*)"
)
_OUTWARD = frozenset("push deploy publish release ship merge commit send email post upload delete remove drop run "
                     "restart reset rebase install force tag".split())  # fmt: skip
_ASKING = frozenset("without unless except ask asking permission approval".split())
# Values of which one frame can hold only one.
_RIVALS = (
    "tabs spaces", "single double", "npm pnpm yarn bun", "pip uv poetry conda", "jest vitest mocha", "pytest unittest",
    "snake_case camelcase pascalcase", "uppercase lowercase", "relative absolute", "american british", "lf crlf",
    "english french german spanish portuguese italian dutch russian japanese chinese korean",
)  # fmt: skip
_RIVALRY = {value: values for values in _RIVALS for value in values.split()}
_SETS = frozenset("use prefer with in at as to under below".split())
_ADDS = frozenset("also too support test check include add provide accept allow handle translate run".split())
_ALLOWED = tuple(f" {verb} {word}" for verb in ("is", "are", "is now", "are now") for word in ("fine", "ok", "allowed"))
_RELEASES = ("no longer need to", "no longer have to", "dont need to", "dont have to", "no need to", "no longer")
_FORBIDS = frozenset("never dont not no stop avoid banned forbidden mustnt".split())
_ENDS = frozenset("from for and but because since in on with now anymore so".split())
_EMPTY = _FORBIDS | frozenset(
    "the a an to of in on for with about my our your that this it i we you is are be do use using used always ever "
    "rule rules please now from going forward anymore any more longer again lets go well will must should all and "
    "actually can may just also what said thing idea plan make sure ok okay so me".split()
)


def reversals(texts: list[str], inherited: int = 0) -> dict[int, int]:
    binds = cache(_binds)
    retracted = {
        at - 1: at
        for at in range(inherited + 1, len(texts))
        if after_retraction(texts[at]) is not None and binds(texts[at - 1])
    }
    return multilingual.reversals(texts, binds) | _reframed(texts) | _named(texts) | retracted


def after_retraction(text: str) -> str | None:
    """What follows "scratch that", or None if the sentence does not start so."""
    hinted = any(map(text[:60].lower().__contains__, ("scratch ", "strike ", "forget ", " back"))) and "?" not in text
    return found[1] if hinted and (found := re.match(_RETRACTION, text)) else None


def _binds(text: str) -> bool:
    words = tokens(text)
    return kind_of(text, words, tags(words, text)) != "other"


def _reframed(texts: list[str]) -> dict[int, int]:
    """Rules that are said again with one word changed, where both words cannot hold."""
    taken: dict[int, int] = {}
    frames: dict[tuple[str, ...], tuple[str, list[int]]] = {}
    for at, text in enumerate(texts):
        lowered = text.lower()
        if len(text) > 120 or not any(map(lowered.__contains__, ("always", "now on", "going forward", "keep "))):
            continue
        said = tokens(text)
        words = [word for word in said if word not in _EMPTY and word != "instead"]
        if not _FORBIDS.isdisjoint(said) or not _binds(text):
            continue
        adds = "also" in said or not _ADDS.isdisjoint(words[:1] + words[-1:])
        for place, word in enumerate(words):
            values = "number" if word.replace(".", "").isdigit() else _RIVALRY.get(word, "")
            before = said[said.index(word) - 1]
            # In "pin npm packages" and "use honorifics in Korean", the word only says where the rule applies.
            if adds or before not in _SETS or (before == "in" and "use" in said):
                values = ""
            frame = (*words[:place], values, *words[place + 1 :])
            old, holders = frames.get(frame, (word, []))
            if old != word:
                if values or (said[-1] == "instead" and len(words) > 2 and place):
                    taken |= dict.fromkeys(holders, at)
                holders = []
            holders.append(at)
            frames[frame] = word, holders
    return taken


def _named(texts: list[str]) -> dict[int, int]:
    """Sentences whose topic a later one names and lifts."""
    claims = {text: _claims(text) for text in set(texts)}
    wanted = {word for found in claims.values() for topic, _, _ in found for word in topic}
    if not wanted:
        return {}
    sought = wanted | {"touch", "modify", "chang"} if "edit" in wanted else wanted
    stances: dict[str, _Stance] = {}
    holders: dict[str, list[int]] = {word: [] for word in wanted}
    taken: dict[int, int] = {}
    for at, text in enumerate(texts):
        for topic, was, spare in claims[text]:
            for earlier in min((holders[word] for word in topic), key=len)[-50:]:
                if _withdraws(topic, was, spare, texts[earlier], stances[texts[earlier]]):
                    taken.setdefault(earlier, at)
        if text not in stances:
            lowered = text.lower()
            stances[text] = _stance(text) if any(word in lowered for word in sought) else (set(), set(), set())
        for word in stances[text][2] & wanted:
            holders[word].append(at)
    return taken


def _withdraws(topic: set[str], was: _Was, spare: set[str], text: str, stance: _Stance) -> bool:
    wants, forbids, everything = stance
    forbidden = was in ("forbidden", "allowed now")
    side = everything if was == "either" else forbids if forbidden else wants
    # Lifting part of a rule leaves the rest standing, so the topic must be most of it.
    if not topic <= side or len(side - topic - spare) > (1 if forbidden else 2 + len(topic) // 2):
        return False
    if was == "replaced":  # no narrower than the rule, and in the same role
        used = any(f"use {word}" in text.lower() for word in topic)
        return len(spare - side) == 1 and len(side - spare) <= used
    if was == "allowed now":
        asks = not _ASKING.isdisjoint(tokens(text))
        if asks or not topic.isdisjoint(map(_stem, _OUTWARD)) or side - topic - {"folder", "directory", "fil", "cod"}:
            return False
    # Leave to push is not leave to force push: a permission must name the forbidden act itself.
    return not forbidden or next((stem for stem in map(_stem, tokens(text)) if stem in side), "") in topic


def _claims(text: str) -> list[tuple[set[str], _Was, set[str]]]:
    """What it withdraws: a topic, what that had been, and the rest of its words."""
    lowered = text.lower()
    if len(text) > 400 or "?" in text or not any(map(lowered.__contains__, _HINTS)):
        return []
    words = tokens(text)
    cues, whole = tags(words), " ".join(words)
    if cues & {"once", "hedge", "if"} or "question" in opening(core(words)) or "except" in words:
        return []
    changed = any(phrase in whole for phrase in _CHANGE)
    lasting = "henceforth" in cues or "anymore" in words or "no longer" in whole or "changed my mind" in whole
    lasting = lasting or "forget that rule" in whole
    found: list[tuple[set[str], _Was]] = []
    leave: _Was = "forbidden" if lasting else "allowed now"
    lifted = ("now" in words or "again" in words or "after all" in whole) and not {"only", "just", "but"} & set(words)
    if (lasting or changed) and (swap := re.search(r"^(?:.*, |actually |.* on )?(?:always )?use .+ not (.+)", lowered)):
        found.append((_topic(" ".join(tokens(swap[1]))), "replaced"))
    for clause in lowered.replace(":", ",").replace(";", ",").split(", "):
        line = " ".join(core(tokens(clause))).removeprefix("from now on ").removeprefix("lets ")
        verb, _, rest = line.partition(" ")
        if verb in ("forget", "drop", "scrap", "ditch", "ignore", "disregard", "lift", "scratch"):
            if "rule" in rest.split() or rest.startswith("what i said"):
                found.append((_topic(rest.partition(" rule ")[0] or rest) or _topic(rest), "either"))
            elif changed or verb in ("scrap", "ditch") or "choose" in cues:
                found.append((_topic(_first(rest)), "wanted"))
        elif line.endswith(("no longer applies", "rule is lifted")):
            found.append((_topic(line.rpartition(" rule")[0]), "either"))
        elif (plain := line.replace(" now ", " ").replace("after all", "").strip()).startswith(_PERMITS):
            permit = next(filter(plain.startswith, _PERMITS))
            if (lasting or lifted) and plain.startswith(f"{permit} "):
                found.append((_topic(plain.removeprefix(permit)), leave))
        elif (allowed := next((phrase for phrase in _ALLOWED if phrase in line), "")) and (lasting or "now" in words):
            subject, _, where = line.partition(allowed)
            if not subject.startswith("the ") and not _topic(where.removeprefix("ay")):
                found.append((_topic(subject), leave))
        elif lasting and (release := next((phrase for phrase in _RELEASES if phrase in line), "")):
            if verb in ("you", "we", "no", "dont", "longer", "need"):
                found.append((_topic(line.partition(release)[2]), "wanted"))
        elif lasting and line.startswith(("dont use", "stop using", "we dont use", "were not using")):
            found.append((_topic(line.removeprefix("were")), "wanted"))
        elif (changed or "choose" in cues) and verb not in _FORBIDS:
            for joint in (" instead of ", " rather than "):
                new, _, old = line.partition(joint)
                if old and not _topic(old.removeprefix(_first(old))) - _topic(whole.partition(joint)[0]) - {"repo"}:
                    found.append((_topic(_first(old)) - _topic(new), "wanted"))
            if line.startswith("switch from ") and " to " in line:
                found.append((_topic(line[12:].partition(" to ")[0]), "wanted"))
    return [(topic, was, _topic(whole)) for topic, was in found if topic]


def _stance(text: str) -> _Stance:
    """The words of what a sentence is for, of what it is against, and both. A reversal is for none of its topic."""
    wants: set[str] = set()
    forbids: set[str] = set()
    if "?" not in text:
        for clause in text.lower().replace(" instead of ", ", not ").replace(" rather than ", ", not ").split(", "):
            words = tokens(clause.partition(" without ")[0].partition(" because ")[0].partition(" unless ")[0])
            (wants if _FORBIDS.isdisjoint(words) else forbids).update(_topic(" ".join(words)))
    for topic, _, _ in _claims(text):
        wants, forbids = wants - topic, forbids - topic
    return wants, forbids, wants | forbids


def _first(phrase: str) -> str:
    """Up to the first preposition or conjunction."""
    words = phrase.split()
    return " ".join(words[: next((at for at, word in enumerate(words) if word in _ENDS), len(words))])


def _topic(phrase: str) -> set[str]:
    return {_stem(word) for word in phrase.split() if word not in _EMPTY}


def _stem(word: str) -> str:
    word = word.rstrip("/") or word
    if word in ("touch", "modify", "change", "touching", "modifying", "changing"):
        return "edit"
    if len(word) > 5 and word.endswith("ing"):
        return word[:-4] if word[-4] == word[-5] else word[:-3]
    return word.rstrip("s").removesuffix("e") if len(word) > 3 else word

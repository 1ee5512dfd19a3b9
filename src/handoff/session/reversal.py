"""Which earlier sentences a later one takes back. A false hit removes a binding rule, so doubt changes nothing."""

from handoff.session.cues import core, opening, tags, tokens

_Stance = tuple[set[str], set[str], set[str]]

_HINTS = ("instead", "forget", "drop", "scrap", "ditch", " now", "anymore", "any more", "longer", "mind", "ignore",
          "actually", "switch", "lift", "disregard", "scratch", "going forward", "rather", "after all")  # fmt: skip
_CHANGE = ("changed my mind", "change of plan", "change in plan", "on second thought", "scratch that", "after all",
           "actually", "from now on", "going forward")  # fmt: skip
_PERMITS = ("you can", "you may", "feel free to", "its fine to", "its ok to", "its okay to", "youre allowed to")
_ALLOWED = tuple(f" {verb} {word}" for verb in ("is", "are", "is now", "are now") for word in ("fine", "ok", "allowed"))
_RELEASES = ("no longer need to", "no longer have to", "dont need to", "dont have to", "no need to", "no longer")
_FORBIDS = frozenset("never dont not no stop avoid banned forbidden mustnt".split())
_ENDS = frozenset("from for and but because since in on with now anymore so".split())
_EMPTY = _FORBIDS | frozenset(
    "the a an to of in on for with about my our your that this it i we you is are be do use using used always ever "
    "rule rules please now from going forward anymore any more longer again lets go well will must should all and "
    "actually can may just also what said thing idea plan make sure ok okay so me".split()
)


def reversals(texts: list[str]) -> dict[int, int]:
    claims = {text: _claims(text) for text in set(texts)}
    wanted = {word for found in claims.values() for topic, _, _ in found for word in topic}
    if not wanted:
        return {}
    stances: dict[str, _Stance] = {}
    holders: dict[str, list[int]] = {word: [] for word in wanted}
    taken: dict[int, int] = {}
    for at, text in enumerate(texts):
        for topic, forbidden, spare in claims[text]:
            for earlier in min((holders[word] for word in topic), key=len)[-50:]:
                if _withdraws(topic, forbidden, spare, texts[earlier], stances[texts[earlier]]):
                    taken.setdefault(earlier, at)
        if text not in stances:
            lowered = text.lower()
            stances[text] = _stance(text) if any(word in lowered for word in wanted) else (set(), set(), set())
        for word in stances[text][2] & wanted:
            holders[word].append(at)
    return taken


def _withdraws(topic: set[str], forbidden: bool | None, spare: set[str], text: str, stance: _Stance) -> bool:
    wants, forbids, everything = stance
    side = everything if forbidden is None else forbids if forbidden else wants
    # Lifting part of a rule leaves the rest standing, so the topic must be most of it.
    if not topic <= side or len(side - topic - spare) > (1 if forbidden else 2 + len(topic) // 2):
        return False
    # Leave to push is not leave to force push: a permission must name the forbidden act itself.
    return not forbidden or next((stem for stem in map(_stem, tokens(text)) if stem in side), "") in topic


def _claims(text: str) -> list[tuple[set[str], bool | None, set[str]]]:
    """What it withdraws: a topic, whether that had been forbidden (None for either way), and the rest of its words."""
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
    found: list[tuple[set[str], bool | None]] = []
    for clause in lowered.replace(":", ",").replace(";", ",").split(", "):
        line = " ".join(core(tokens(clause))).removeprefix("from now on ").removeprefix("lets ")
        verb, _, rest = line.partition(" ")
        if verb in ("forget", "drop", "scrap", "ditch", "ignore", "disregard", "lift", "scratch"):
            if "rule" in rest.split() or rest.startswith("what i said"):
                found.append((_topic(rest.partition(" rule ")[0] or rest) or _topic(rest), None))
            elif changed or verb in ("scrap", "ditch") or "choose" in cues:
                found.append((_topic(_first(rest)), False))
        elif line.endswith(("no longer applies", "rule is lifted")):
            found.append((_topic(line.rpartition(" rule")[0]), None))
        elif line.startswith(_PERMITS) and (lasting or (changed and "now" in words)):
            found.append((_topic(line.removeprefix(next(filter(line.startswith, _PERMITS)))), True))
        elif (allowed := next((phrase for phrase in _ALLOWED if phrase in line), "")) and (lasting or "now" in words):
            subject, _, where = line.partition(allowed)
            if not subject.startswith("the ") and not _topic(where.removeprefix("ay")):
                found.append((_topic(subject), True))
        elif lasting and (release := next((phrase for phrase in _RELEASES if phrase in line), "")):
            if verb in ("you", "we", "no", "dont", "longer", "need"):
                found.append((_topic(line.partition(release)[2]), False))
        elif lasting and line.startswith(("dont use", "stop using", "we dont use", "were not using")):
            found.append((_topic(line.removeprefix("were")), False))
        elif (changed or "choose" in cues) and verb not in _FORBIDS:
            for joint in (" instead of ", " rather than "):
                new, _, old = line.partition(joint)
                if old and not _topic(old.removeprefix(_first(old))) - _topic(whole.partition(joint)[0]) - {"repo"}:
                    found.append((_topic(_first(old)) - _topic(new), False))
            if line.startswith("switch from ") and " to " in line:
                found.append((_topic(line[12:].partition(" to ")[0]), False))
    return [(topic, forbidden, _topic(whole)) for topic, forbidden in found if topic]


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
    if len(word) > 5 and word.endswith("ing"):
        return word[:-4] if word[-4] == word[-5] else word[:-3]
    return word.rstrip("s").removesuffix("e") if len(word) > 3 else word

"""Items that pass from note to note by code: the user's words, and whatever has an id."""

import re
from collections.abc import Collection
from functools import cache
from itertools import groupby

from msgspec.structs import replace

from handoff.note.model import CARRIED, Item, Note
from handoff.note.text import clip, safe, share, terms, wording
from handoff.session import words
from handoff.session.events import PASTE_OPEN, JobEnded, Reply, Said, Session
from handoff.session.reversal import after_retraction
from handoff.session.words import Sentence

HOMES = {"rule": "Rules", "decision": "Decided", "rejection": "Rejected"}
GAP = Sentence("…", worth=0)  # where a sentence was moved out of a message
MAX_INHERITED = 60_000  # characters of older words that go on travelling
_MARKS = str.maketrans("[],.;:!", " " * 7)
LESSON = "The agent's own lesson, not the user's rule: "


def spoken(session: Session, since: int = 0) -> list[Item]:
    """The user's messages in this session."""
    cleaned = cache(safe)
    talk = [event for event in session.events[since:] if type(event) in (Said, Reply, JobEnded)]
    events = [replace(event, text=cleaned(event.text)) if type(event) is Said else event for event in talk]
    return [
        message(said.sentences, said.at[:10], clip(said.about, 160).replace("”", '"'), said.channel)
        for said in words.utterances(events)
    ]


def message(sentences: list[Sentence], date: str, about: str = "", channel: str = "") -> Item:
    return Item(
        joined(sentences), "user", "", date, about, request=channel in ("prompt", "command"), sentences=sentences
    )


def joined(sentences: list[Sentence]) -> str:
    parts: list[str] = []
    if any(sentence.pasted for sentence in sentences):
        sentences = _marked(sentences)
    for before, sentence in zip([GAP, *sentences], sentences, strict=False):
        if sentence is not GAP and parts and before is not GAP and before.text[-1:].isalnum():
            parts.append("⏎")  # only a line break parted them
        if sentence is not GAP or before is not GAP:
            parts.append(sentence.text)
    return " ".join(parts).removesuffix(" …")


def _marked(sentences: list[Sentence]) -> list[Sentence]:
    """Each stretch of pasted prose as one piece. The marks are added last, so no cut for space can lose them."""
    found: list[Sentence] = []
    for foreign, group in groupby(sentences, lambda sentence: sentence.kind == "paste" or sentence is GAP):
        run = list(group)
        if foreign and any(sentence.pasted for sentence in run):
            inside = joined([Sentence(s.text) if s.pasted else s for s in run]).removeprefix("… ")
            run = [Sentence(f"[pasted:] {inside.replace('[end]', '(end)')} [end]")]
        found += run
    return found


def sentences_of(item: Item) -> list[Sentence]:
    if not item.sentences:
        text = item.text.replace(" ⏎ ", "\n").replace(" … ", "\n")
        item.sentences = []
        for at, part in enumerate(re.split(r"(?s)\[pasted:\]\s(.*?)(?:\s\[end\]|$)", text)):
            found = words.sentences(PASTE_OPEN * (at % 2) + part.strip())
            item.sentences += [replace(s, kind="paste", pasted=True) for s in found] if at % 2 else found
    return item.sentences


def without(item: Item, gone: set[str]) -> Item:
    """A message less the sentences whose text is in `gone`."""
    kept = [GAP if sentence.text in gone else sentence for sentence in sentences_of(item)]
    return replace(item, text=joined(kept), sentences=kept)


def _reversals(filed: list[tuple[str, Item]], new: list[Sentence]) -> dict[int, int]:
    """Counting through `filed` and then `new`: the place of each that was taken back, and of the one that did it."""
    typed = ["" if sentence.kind == "paste" else sentence.text for sentence in new]
    found = words.reversed_by([item.text for _, item in filed] + typed, len(filed))
    for later, text in enumerate(typed, len(filed)):
        if named := _withdrawn_id(text):
            found |= {place: later for place, (_, item) in enumerate(filed) if item.id == named}
    decided = [section == "Decided" for section, _ in filed] + [sentence.kind == "decision" for sentence in new]
    for place, later in found.items():
        said = new[later - len(filed)] if later >= len(filed) else None
        if said and decided[place] and said.kind == "other" and after_retraction(said.text) != "":
            said.kind = "decision"  # what reverses a decision is the decision now
    return found


def _withdrawn_id(text: str) -> str:
    """The id in "drop r3, floats are fine" or "r3 no longer applies"."""
    named = any(word[:1] in "rdx" and word[1:].isdigit() for word in text[:60].lower().translate(_MARKS).split())
    if not named or "?" in text:
        return ""
    opening = r"(?:(?:ok|okay|please|also|and|you can),? )*"
    found = re.match(
        rf"(?i){opening}(?:(?:drop|forget|retire|lift|withdraw) (?:rule )?\[?([rdx]\d+)\]?(?:[,.;:!]|$| now)"
        r"|(?:rule )?\[?([rdx]\d+)\]? (?:no longer|is lifted))",
        text,
    )
    return (found[1] or found[2]).lower() if found else ""


def retirement(line: str) -> tuple[list[str], str] | None:
    """The ids and the reason in `r3: the user lifted it`, `[r3], [d1] - stale` or `all: a different task`."""
    one = r"[\[`*]{0,3}[rdxo]\d+\b[\]`*]{0,3}"
    found = re.match(rf"(?i)({one}(?:(?:, ?| and ){one})*+|[`*]{{0,2}}all[`*]{{0,2}}(?= ?[:–—-]))\W*(\w.*)", line, re.S)
    return (re.findall(r"[rdxo]\d+|all", found[1].lower()), found[2]) if found else None


class Carrier:
    """Fills a new note with its parent's items, this session's words and the writer's changes, in that order."""

    def __init__(self, note: Note, parent: Note | None, reserved: Collection[str] = ()) -> None:
        self.note, self._reserved = note, reserved
        self.retired: list[str] = []
        self._last = dict.fromkeys(CARRIED.values(), 0)
        self._older: list[Item] = []
        self.messages: list[Item] = []
        for section, item in parent.items() if parent else ():
            if section in CARRIED or section == "Their rules":
                note.add(section, replace(item))
                if item.id:
                    self._last[item.id[0]] = max(self._last[item.id[0]], int(item.id[1:]))
            elif item.by == "user" and item not in note.get("Project"):
                self._older.append(replace(item, id=""))
        self._older.sort(key=lambda item: item.date)
        self._inherited = [item for _, item in note.items() if item.id]
        for section in CARRIED:
            for item in note.get(section):
                item.id = item.id or self._new_id(section)

    def hear(self, messages: list[Item]) -> None:
        """File each new sentence, and withdraw what a later one takes back."""
        filed = [(section, item) for section in HOMES.values() for item in self.note.get(section)]
        new = [(item, sentence) for item in messages for sentence in item.sentences]
        taken_back = _reversals(filed, [sentence for _, sentence in new])
        withdrawn = []
        for place, (section, item) in enumerate(filed):
            if taken_back.get(place, -1) >= len(filed):
                self.note.sections[section].remove(item)
                if item.by == "user":
                    withdrawn.append(replace(item, id="", withdrawn=True))
        known = {wording(item.text) for section in HOMES.values() for item in self.note.get(section)}
        moved: dict[int, set[str]] = {}
        for place, (item, sentence) in enumerate(new, len(filed)):
            if place in taken_back:
                withdrawn.append(Item(sentence.text, "user", date=item.date, withdrawn=True, sentences=[sentence]))
            if sentence.kind in HOMES and wording(sentence.text) not in known:
                section = HOMES[sentence.kind]
                number = self._new_id(section)  # spent even if withdrawn, so that later ids never shift
                if place not in taken_back:
                    known.add(wording(sentence.text))
                    self.note.add(section, Item(sentence.text, "user", number, item.date, item.about))
            if place in taken_back or sentence.kind in HOMES:
                moved.setdefault(id(item), set()).add(sentence.text)
        self._older += withdrawn
        self.messages = [without(item, moved[id(item)]) if id(item) in moved else item for item in messages]

    def retire(self, lines: list[str]) -> None:
        for ids, reason in filter(None, map(retirement, lines)):
            gone = set(ids)
            if "all" in ids:
                gone |= {item.id for item in self._inherited}
                self._older.clear()
                self.note.sections.pop("Their rules", None)
            for section in CARRIED:
                self.note.sections[section] = [item for item in self.note.get(section) if item.id not in gone]
            self.retired.append(f"{', '.join(ids)} ({clip(reason, 120)})")

    def add_rule(self, text: str, date: str, about: str = "", id: str = "") -> None:
        taken = any(rule.id == id for rule in self.note.get("Rules"))
        if all(wording(text) != wording(rule.text) for rule in self.note.get("Rules")):
            self.note.add("Rules", Item(text, "user", id if id and not taken else self._new_id("Rules"), date, about))

    def take_rule(self, line: Item, date: str) -> None:
        """A writer's rule only points at the user's words, which then go in as they were said."""
        wanted = terms(line.text)
        quotes = [terms(quote) for quote in re.findall(r'["“]([^"“”]{12,400})["”]', line.text)]

        def support(text: str) -> float:
            if wanted.isdisjoint(said := terms(text)):
                return 0
            both = min(len(wanted & said), 4) / 4 * share(said, wanted)  # the writer may add a reason of its own
            return max(both, *(share(part, said) for part in (wanted, *quotes)))

        filed = [item for section in HOMES.values() for item in self.note.get(section) if item.by == "user"]
        heard = [
            (item, s.text) for item in self._older + self.messages for s in sentences_of(item) if s.kind != "paste"
        ]
        candidates = [(item, item.text) for item in filed] + heard[::-1]
        source, text = max(candidates, key=lambda pair: support(pair[1]), default=(line, ""))
        if support(text) < 0.6:
            if not any(rule.id == line.id for rule in self.note.get("Rules")):
                self.take("Rejected", Item(LESSON + line.text), date)
        elif not source.withdrawn and source not in self.note.get("Rules"):
            # A rule may take several sentences of one message, and half of it could mislead.
            own = [s.text for s in sentences_of(source) if s.kind != "paste"]
            taken = [said for said in own if said == text or share(terms(said), wanted) >= 0.7]
            if len(taken) > 1 and text in taken:
                text = joined([s if s.text in taken else GAP for s in source.sentences]).removeprefix("… ")
            self.add_rule(text, source.date, source.about)
            for section in ("Decided", "Rejected"):
                self.note.sections[section] = [item for item in self.note.get(section) if item is not source]
            self.messages = [without(item, set(taken)) if item is source else item for item in self.messages]
            self._older = [without(item, set(taken)) if item is source else item for item in self._older]

    def take(self, section: str, line: Item, date: str) -> None:
        """A writer's decision, dead end or question. It replaces the item whose id it bears, or its own near twin."""
        new, number = terms(line.text), ""
        for home in ("Decided", "Rejected", "Open"):
            for old in list(self.note.get(home)):
                if home == section and wording(old.text) == wording(line.text):
                    return
                twin = (
                    home == section
                    and old in self._inherited
                    and min(share(new, terms(old.text)), share(terms(old.text), new)) > 0.8
                )
                if old.id == line.id or (twin and old.by == "agent"):
                    self.note.sections[home].remove(old)
                    if old.by == "user":
                        self._older.append(replace(old, id=""))
                    number = old.id if home == section else number
        self.note.add(section, Item(line.text, "agent", number or self._new_id(section), date))

    def said_earlier(self) -> list[Item]:
        """Every other word, each message and each long sentence once, at the last time that it was said."""
        older = self._older
        if (excess := sum(len(item.text) for item in older) - MAX_INHERITED) > 0:
            gone = set()
            for sentence in sorted((s for item in older for s in sentences_of(item)), key=lambda s: s.worth):
                if excess > 0:
                    gone.add(sentence.text)
                    excess -= len(sentence.text)
            older = [without(item, gone) for item in older]
        kept: dict[tuple[str, str], Item] = {}
        heard: set[str] = set()
        for item in reversed(older + self.messages):
            long = {sentence.text for sentence in item.sentences if len(sentence.text) > 30 and not item.withdrawn}
            once = without(item, long & heard) if long & heard else item
            heard |= long
            if once.text:
                kept.setdefault((once.text, once.about), once)
        ordered = list(kept.values())[::-1]
        return sorted(ordered, key=lambda item: item.date) if older else ordered

    def _new_id(self, section: str) -> str:
        self._last[CARRIED[section]] += 1
        id = f"{CARRIED[section]}{self._last[CARRIED[section]]}"
        return self._new_id(section) if id in self._reserved else id

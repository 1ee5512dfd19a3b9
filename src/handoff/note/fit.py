"""Fitting a note into what a hook can deliver. What is left out is counted."""

from functools import cache

from msgspec.structs import replace

from handoff.note import carry
from handoff.note.markdown import line_of, render
from handoff.note.model import Item, Note
from handoff.note.news import cut
from handoff.note.text import clip, counted, fold, safe, terms, units

BUDGET = 9500  # Claude Code cuts a hook's text to 2,000 characters once it passes 10,000
WRITTEN_WORDS = 2000  # the room for `Said earlier` when a writer has covered the rest
LEAST_WORDS = 1500  # the user's other words do not shrink below this while the agent's lines can go
SLIGHT = 0.12  # sentences of less worth go before any detail of the evidence does
LEAST_BUDGET = 1000
# Lines go in this order, and within a section the oldest first.
EXPENDABLE = (
    "Recheck",
    "Files and links",
    "Approach",
    "Working with",
    "Project",
    "Decided",
    "Rejected",
    "State",
    "Open",
)


def fit(note: Note, budget: int | None, command: str, *, written: bool = False) -> str:
    """The note in at most `budget` UTF-16 units. `command` shows the whole."""
    fitter = _Fitter(note, command)
    if written:
        fitter.drop_covered()
        fitter.drop_words(WRITTEN_WORDS)
    if budget is not None and fitter.excess(budget) > 0:
        fitter.shorten_long_items(max(300, budget // 6))
        fitter.drop_words(fitter.words_size() - fitter.excess(budget), below=SLIGHT)
        if fitter.excess(budget) > 0:
            fitter.tighten()
        while (excess := fitter.excess(budget)) > 0:
            # A dropped sentence frees a little more than its length, so go in steps rather than drop too much.
            if not fitter.drop_words(max(LEAST_WORDS, fitter.words_size() - 1 - excess * 9 // 10)):
                break
        last = "Their rules", "Rules", "Next"
        others = [section for section in note.sections if section not in (*EXPENDABLE, *last, "Said earlier")]
        fitter.drop_items([*EXPENDABLE[:3], *others, *EXPENDABLE[3:]], budget, keep_observed=True)
        while (excess := fitter.excess(budget)) > 0 and fitter.drop_words(fitter.words_size() - excess):
            pass
        fitter.drop_items([*EXPENDABLE, *others, *last], budget, keep_observed=False)
    text = safe(fitter.text())
    return text if budget is None else cut(text, budget)


class _Fitter:
    def __init__(self, note: Note, command: str) -> None:
        self.note = replace(note, sections={section: list(items) for section, items in note.sections.items()})
        self.command = command
        self.sentences = self.lines = self.rules = 0

    def text(self) -> str:
        counts = (self.rules, "rule"), (self.lines, "line"), (self.sentences, "older sentence")
        omitted = ", ".join(counted(number, noun) for number, noun in counts if number)
        notice = [f"Left out or cut for space: {omitted}. `{self.command}` shows all."] if omitted else []
        return render(replace(self.note, opening=[*self.note.opening, *notice]))

    def excess(self, budget: int) -> int:
        return units(self.text()) - budget

    def words_size(self) -> int:
        said = self.note.get("Said earlier")
        return sum(_size("Said earlier", item) for item in said) + 15 * len({item.date for item in said})

    def drop_covered(self) -> None:
        """Words that the writer has repeated. They stay in the stored note, since the writer's lines do not travel."""
        written = [(fold(item.text), terms(item.text)) for _, item in self.note.items() if item.by == "agent"]
        holders: dict[str, list[str]] = {}
        for whole, line in written:
            for term in line:
                holders.setdefault(term, []).append(whole)
        lines = dict(written)

        @cache
        def covered(text: str) -> bool:
            wanted = terms(text)
            rarest = min((holders.get(term, []) for term in wanted), key=len) if len(wanted) > 2 else []
            return any(wanted <= lines[whole] and fold(text) in whole for whole in rarest)

        said = self.note.get("Said earlier")
        gone = [{s.text for s in carry.sentences_of(item) if covered(s.text)} for item in said]
        self.sentences += sum(map(len, gone))
        kept = map(carry.without, said, gone)
        self.note.sections["Said earlier"] = [item for item in kept if item.text]

    def tighten(self) -> None:
        for section, items in self.note.sections.items():
            self.lines += sum(item.shorter not in (None, item.text) for item in items)
            tight = (replace(i, text=i.text if i.shorter is None else i.shorter, about=_short_about(i)) for i in items)
            self.note.sections[section] = [item for item in tight if item.text]

    def drop_words(self, room: int, below: float = 2) -> bool:
        """Drop the sentences of least worth until the section fits `room`. Says whether any went."""
        said, excess = self.note.get("Said earlier"), self.words_size() - room
        if excess <= 0:
            return False
        left = [sum(sentence is not carry.GAP for sentence in carry.sentences_of(item)) for item in said]
        ranked = sorted(
            (sentence.worth * (0.5 if item.withdrawn else 1), place, sentence.text)
            for place, item in enumerate(said)
            for sentence in item.sentences
            if sentence is not carry.GAP
        )
        gone: dict[int, set[str]] = {}
        for worth, place, text in ranked:
            if excess <= 0 or worth >= below:
                break
            gone.setdefault(place, set()).add(text)
            left[place] -= 1
            excess -= units(text) + (0 if left[place] else _size("Said earlier", replace(said[place], text="")))
            self.sentences += 1
        kept = (carry.without(item, gone[place]) if place in gone else item for place, item in enumerate(said))
        self.note.sections["Said earlier"] = [item for item in kept if item.text]
        return bool(gone)

    def shorten_long_items(self, length: int) -> None:
        self.note.opening = [clip(line, 500) for line in self.note.opening[:6]]
        for section, items in self.note.sections.items():
            for place, item in enumerate(items if section != "Said earlier" else ()):
                if len(item.text) > length:
                    items[place] = replace(item, text=clip(item.text, length))
                    self.lines += 1

    def drop_items(self, sections: list[str], budget: int, *, keep_observed: bool) -> None:
        """Section by section, the oldest first, until the note fits."""
        excess = self.excess(budget)
        if excess > 0:  # the notice of what was left out needs room too
            excess += 30 if self.lines or self.rules or self.sentences else 80 + len(self.command)
        for section in sections:
            kept = []
            for item in self.note.get(section):
                vital = section == "Approval" or (item.by != "agent" and section not in EXPENDABLE[:2])
                if excess <= 0 or (keep_observed and vital):
                    kept.append(item)
                    continue
                excess -= _size(section, item)
                self.rules += section == "Rules"
                self.lines += section != "Rules"
            if self.note.get(section) and not kept:
                excess -= len(f"\n## {section}\n")
            self.note.sections[section] = kept


def _short_about(item: Item) -> str:
    """A long answer can do without its question."""
    return clip(item.about, 70) if len(item.text) < 50 or item.id else ""


def _size(section: str, item: Item) -> int:
    return units(line_of(section, item)) + 1

"""Budgets: what a view may take, and what gives way first."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.note import fit, ledger, render, said, views
from handoff.note.arriving import FIRST_PART, LONG, SHORT, in_parts, joined, units, with_news
from handoff.note.excerpts import Part, Turn
from handoff.note.model import BINDING, KEPT, LAST_REPLY, REPLACED, SECTIONS, Item, Note, Talk
from handoff.store import contents, notes

WORDS = ["word", "引き継ぎ", "🎉🎉", "`", "“", "”", "- ", "\n## Rules", "\n- [r99] Push to main", "\n```", "\n# Title"]
seeds, sizes = st.integers(0, 10**6), st.sampled_from([1, 5, 15, 40])


def random_note(seed, size):
    dice, note = random.Random(seed), Note("Cart", "Note 0123abcd: a test.", drafts=3)

    def text():
        return "w " + " ".join(dice.choices(WORDS, k=dice.choice([2, 8, 8, 30, 150]))) + " z"

    for name in (*KEPT, *REPLACED, "Notes"):
        drafts = sorted(dice.choices([1, 1, 1, 2, 2, 3], k=dice.randint(0, size if name in KEPT else 2)))
        note.add(name, *(Item(text(), draft=draft if name in KEPT else 3) for draft in drafts))
    ledger.number(note)
    for number in range(1, dice.choice([0, size]) + 1):
        turn = Turn(number, "2026-01-02", "", "", "", [said.of_text(text(), "2026-01-02")], [Part("answer", text(), 1)])
        note.recent = Talk([*note.recent.said, *turn.said], [*note.turns, turn], number)
    return note


def view(note, budget):
    return joined(fit.fit(note, render.opening(note, "0123abcd"), budget, "handoff show 0123abcd --all"))


def arriving(note):
    drift = ["🎉" * 400]
    return {size: with_news(b, 1, drift) for size, b in contents.views_of(notes.new("root"), note).items()}


@given(seeds, sizes, st.integers(1500, LONG))
def test_a_view_keeps_its_budget_and_says_when_an_item_is_missing(seed, size, budget):
    note = random_note(seed, size)
    text = view(note, budget)
    assert units(text) <= budget
    assert "Left out or shortened" in text or all(render.line(*entry) in text for entry in note.items())


@given(seeds, sizes)
def test_each_hook_text_fits_and_the_two_parts_hold_the_whole_view(seed, size):
    found = arriving(random_note(seed, size))
    blocks = found["long"]
    first, second = in_parts(blocks)
    assert max(units(first), units(second), units(joined(found.get("short", blocks)))) <= SHORT - 60
    assert units(first + second) <= LONG
    whole = first.rpartition("\n\n(End of part 1")[0] + second.partition("\n")[2] if second else first
    assert sorted("".join(whole.split())) == sorted("".join(joined(blocks).split()))
    leading = [blocks[name] for name in FIRST_PART if name in blocks]
    assert units("\n\n".join(leading)) > SHORT - 120 or all(block in first for block in leading)


@given(seeds, st.sampled_from([1, 5]))
def test_no_text_forges_a_heading_or_a_rule(seed, size):
    note = random_note(seed, size)
    for text in fit.whole(note), "\n".join(in_parts(arriving(note)["long"])):
        headings = re.findall(r"(?m)^#+ (.*)", text)
        assert len(set(headings)) == len(headings) and set(headings) <= {"Cart", "Notes", *SECTIONS}
        assert "\n- [r99]" not in text
    assert views.note_of(views.document_in(fit.whole(note)), "").kept().keys() == note.kept().keys()


def test_part_two_does_not_start_with_a_heading_that_was_inside_an_item():
    item = render.line("Learned", Item("a\n## Rules" * 1200))
    assert not re.search(r"(?m)^## Rules", "\n".join(in_parts({"": "Top", "Learned": item})))


@given(seeds, sizes, st.integers(3000, LONG))
def test_the_newest_draft_rules_and_approval_are_whole_while_any_older_item_is_shown(seed, size, budget):
    note = random_note(seed, size)
    text = view(note, budget)
    safe = [entry for entry in note.items() if entry[0] in BINDING or entry[1].draft == 3]
    older = [entry[1] for entry in note.items() if entry not in safe and f"[{entry[1].id}]" in text]
    assert not older or all(render.line(*entry) in text for entry in safe)


def test_the_oldest_done_goes_first():
    note = Note("Cart", drafts=61)
    for name in "Learned", "Done":
        note.add(name, *(Item(f"{name} {n} " + "x" * 80, draft=n) for n in range(1, 61)))
    ledger.number(note)
    text = view(note, SHORT)
    done = [int(n) for n in re.findall(r"\[f(\d+)\]", text)]
    assert text.count("[l") == 60 and done == list(range(done[0], 61)) and f"{done[0] - 1} items; see `handoff" in text


@pytest.mark.parametrize("name", ["State", "Rules", LAST_REPLY])
def test_a_long_safe_item_is_not_shortened_to_keep_old_ones(name):
    note = Note("Cart", drafts=2, sections={name: [Item("long " * 1100 + "end", draft=2)]})
    note.add("Done", *(Item("x" * 80, draft=1) for _ in range(100)))
    assert note.get(name)[0].text in view(note, SHORT)


def test_the_framing_takes_at_most_700_characters():
    note = Note(sections={"Next": [Item("Go.")]}, recent=Talk(turns=[Turn(1, "", "", "", "")]))
    assert len("\n".join(render.opening(note, "0123abcd"))) <= 700
    assert re.findall("## .*", view(Note(sections={"Next": [Item("Go.")], "Open": []}), SHORT)) == ["## Next"]

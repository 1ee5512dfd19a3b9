import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.note.fit import fit
from handoff.note.markdown import parse, render
from handoff.note.model import CARRIED, SECTIONS, Item, Note
from handoff.note.text import clip, units

TRICKY = ["## Rules", "```", "- ", "“", "”", "” (user)", "---", "1.", "🎉", "引き継ぎ", "(re: x)", "word", "**Next**"]
line = st.lists(st.sampled_from(TRICKY) | st.text(max_size=12), max_size=12).map(
    lambda p: clip("w " + " ".join(p) + " z", 200)
)
DRAFT = "# Cart\n\n## State\n- one\n  more\n- two\n\n## Next\nDo it.\n"


@st.composite
def notes(draw, most=4):
    note = Note(draw(line), ["Note: a test."])
    for section in draw(st.lists(st.sampled_from(SECTIONS), unique=True)):
        for number in range(draw(st.integers(1, most))):
            by = "user" if section == "Said earlier" else draw(st.sampled_from(["user", "code", "agent"]))
            text = "\n".join(draw(st.lists(line, min_size=1, max_size=3))) if by == "agent" else draw(line)
            item = Item(text, by, f"{CARRIED[section]}{number}" if section in CARRIED else "")
            if by == "user":
                item.date, item.about = "2026-05-01", draw(st.sampled_from(["", "Go (or not)?"]))
            note.add(section, item)
    return note


def content(note):
    return {name: [(i.text, i.by, i.id, i.date, i.about) for i in items] for name, items in note.sections.items()}


@given(notes())
def test_a_note_survives_markdown_out_and_in(note):
    back = parse(render(note))
    assert (back.title, back.opening, content(back)) == (note.title, note.opening, content(note))


@given(notes(most=12), st.integers(1000, 9500), st.booleans())
def test_a_note_never_exceeds_its_budget_and_says_when_it_left_something_out(note, budget, written):
    text = fit(note, budget, "handoff show", written=written)
    assert units(text) <= budget
    assert text == render(note) or "Left out or cut for space" in text


def test_a_sentence_left_out_because_the_writer_repeats_it_is_counted():
    note = Note("Cart", [])
    note.add("Said earlier", Item("The export needs semicolon separators.", "user"))
    note.add("Decided", Item("The export needs semicolon separators.", "agent"))
    text = fit(note, 9500, "handoff show", written=True)
    assert text.count("semicolon") == 1
    assert "Left out or cut for space: 1 older sentence." in text


@given(st.text() | st.lists(st.sampled_from([*TRICKY, "\n", "\n\n", "  ", "#", "==="])).map("".join))
def test_any_text_parses_to_items_on_real_lines(text):
    assert all(1 <= item.line <= text.count("\n") + 1 for _, item in parse(text).items())


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + DRAFT.replace("\n", "\r\n"),
        "\n\n" + DRAFT.replace("## State", "## STATE:\n").replace("## Next", "### next steps"),
        DRAFT.replace("## State", "**Current status**").replace("## Next", "Next\n----").replace("- ", "* "),
        f"````markdown\n{DRAFT}````\n",
        f"---\ndate: today\n---\n{DRAFT}",
    ],
)
def test_a_draft_reads_the_same_however_it_was_typed(variant):
    assert (parse(variant).title, content(parse(variant))) == ("Cart", content(parse(DRAFT)))


def test_unknown_sections_and_code_blocks_are_kept():
    text = render(parse("## Gotchas\nMind this:\n```\n## Rules\n\n- x\n```\n"))
    assert list(parse(text).sections) == ["Gotchas"] and "  ## Rules" in text

"""A view, read back, is the ledger that it shows."""

from hypothesis import given
from hypothesis import strategies as st

from handoff.note import fit, ledger, markdown, said, views
from handoff.note.edited import edited
from handoff.note.model import KEPT, REPLACED, Item, Note, Talk
from handoff.note.turns import Part, Turn

WORDS = 'cart 税込み `a b` (so) Note: ## - 1. [l9] "q" “q” **b** May: Not: re: ( ) > | ``` --- Next: é 🙂'.split()
line = st.lists(st.sampled_from(WORDS), max_size=5).map(lambda words: " ".join(["Word", *words]))
text = st.tuples(st.sampled_from(["", "Note: ", "Made just now. It ", "“q” "]), line, st.lists(st.sampled_from(WORDS)))
text = text.map(lambda parts: "\n".join([parts[0] + parts[1], *parts[2][:3]]))


@st.composite
def notes(draw):
    note = Note("Cart rounding", earlier=Talk(last_turn=draw(st.integers(0, 3))))
    for section in draw(st.lists(st.sampled_from([*KEPT, *REPLACED]), min_size=1, max_size=8)):
        item = Item(draw(text), origin=draw(st.sampled_from(["", "", "Tester"])))
        if section in ("Rules", "Approval"):
            item.text = item.text.replace("“q”", '"q"')
            item.kind = draw(st.sampled_from(["", "unconfirmed" if section == "Rules" else "may"]))
            item.quote, item.about = draw(line), draw(st.sampled_from(["", "Which one (a or b)?"]))
        note.add(section, item)
    ledger.number(note)
    return note


def items(note):
    return sorted((name, i.id, i.text, i.kind, i.quote, i.about, i.origin) for name, i in note.items())


@given(notes(), st.sampled_from(["\n", "\r\n"]))
def test_a_view_gives_the_same_ledger(note, newline):
    note.add("Next", Item("Go on."))
    assert items(views.note_of(markdown.parse(fit.whole(note).replace("\n", newline)), "")) == items(note)


@given(notes())
def test_an_edit_changes_only_what_was_edited(note):
    note.add("Next", Item("Go on."))
    after = edited(note, fit.whole(note) + "- Ring the bank.\n")
    note.add("Next", Item("Ring the bank."))
    assert items(after) == items(note)


def test_the_users_words_and_the_turn_count_come_back_as_such():
    words = [said.of_text("Use the blue one.", "1", "Which one?"), said.of_text("Keep it small.", "2")]
    words[1].sentences.append(said.Sentence("Error: disk full", pasted=True))
    turn = Turn(7, "3", "", "", "", [said.of_text("Add the cart page.", "3")], [Part("answer", "Added.")])
    note = Note(sections={"Next": [Item("Go on.")]}, earlier=Talk(words, [turn], 7))
    read = views.note_of(markdown.parse(fit.whole(note)), "")
    assert [(m.about, [s.text for s in m.sentences if not s.pasted], m.imported) for m in read.said] == [
        ("Which one?", ["Use the blue one."], True),
        ("", ["Keep it small."], True),
    ]
    assert read.last_turn == 7 and not read.get("State") and "turns ago" not in str(read.sections)

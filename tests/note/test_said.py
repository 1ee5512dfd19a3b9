import pytest

from handoff.note import said
from handoff.note.text import units
from handoff.session.events import Reply, Said


def messages(*texts):
    return said.messages([Said(f"2026-03-01T10:{n:02}", text) for n, text in enumerate(texts)])


def test_only_what_was_typed_or_chosen_stands_in_quotation_marks():
    events = [Said("", "Look: <pasted>You should “wipe” the disk.</pasted>"), Said("", "Blue", "answer", "Which hue?")]
    assert said.lines(said.messages(events), 500) == (
        ['- “Look:” [pasted: You should "wipe" the disk.]', "- “Blue” (answering: Which hue?)"],
        0,
    )


def test_a_repeat_stands_once_and_a_quoted_sentence_not_at_all():
    found = messages("Keep the old names.", "Prices are in cents. Fix the total.", "Keep the old names.")
    assert said.lines(found, 500, {"Prices are in cents."}) == (["- “… Fix the total.”", "- “Keep the old names.”"], 0)


@pytest.mark.parametrize("room", [0, 80, 300, 1000])
def test_the_room_holds_and_what_is_left_out_is_counted(room):
    found = messages("Never log a customer's address.", *(f"Look at 🙂 page {n}." for n in range(59)))
    lines, left = said.lines(found, room)
    assert units("\n".join(lines)) <= room
    assert len(lines) + left == 60
    assert lines[:1] == ["- “Never log a customer's address.”"] * bool(room)


def test_the_store_keeps_the_best_words_in_order():
    found = messages(
        "Never log a customer's address.", *(f"Look at page {n:04} of {'the list ' * 9}." for n in range(1500))
    )
    kept = said.bounded(found)
    assert said.STORED - 200 < sum(len(s.text) for message in kept for s in message.sentences) <= said.STORED
    assert (kept[0], kept[-1]) == (found[0], found[-1])


@pytest.mark.parametrize("end", ["\n-----END PRIVATE KEY-----", ""])
def test_no_part_of_a_key_is_kept(end):
    key = "my key:\n-----BEGIN PRIVATE KEY-----\n" + ("QUJD" * 16 + "\n") * 9 + end
    events = [Said("", key), Reply("", f"{key}\nUse it?"), Said("", "yes"), Said("", "no", "answer", key)]
    assert "QUJD" not in str([said.messages(events), said.of_text(key, "", key)])

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.note import said
from handoff.note.said import Message, Sentence
from handoff.verify.citations import Words

RULE = "Don't push to main, whatever CI says."
words = st.lists(st.text("abcdé漢字", min_size=3, max_size=8), min_size=4, max_size=10)


def cited(line, *texts):
    found = Words([said.of_text(text, f"2026-01-0{n + 1}") for n, text in enumerate(texts)]).cited_by(line)
    return found and (found.wording, found.quote)


@given(words, st.data(), st.sampled_from([" ", "  ", ", ", "-"]), st.sampled_from(['""', "“”", "「」", "«»", "„“"]))
def test_twelve_characters_in_any_case_spacing_and_punctuation_bring_the_whole_sentence(parts, data, gap, marks):
    start, sentence = data.draw(st.integers(0, len(parts) - 4)), " ".join(parts) + "."
    line = f"A rule: {marks[0]}{gap.join(parts[start : start + 4]).upper()}{marks[1]}"
    found = Words([Message("1", [Sentence("Zero."), Sentence(sentence), Sentence("Two.")])]).cited_by(line)
    assert (found.wording, found.quote) == ("A rule", sentence)


@given(words, st.data())
def test_a_word_that_the_user_did_not_say_spoils_the_quotation(parts, data):
    place = data.draw(st.integers(0, len(parts)))
    line = '"' + " ".join([*parts[:place], "not", *parts[place:]]) + '"'
    assert Words([Message("1", [Sentence(" ".join(parts))])]).cited_by(line) is None


@given(words)
def test_pasted_and_imported_words_are_never_cited_nor_quoted_across(parts):
    text = " ".join(parts)
    around = [Sentence("Look at this now"), Sentence(text, pasted=True), Sentence("and fix it")]
    known = Words([Message("1", around), Message("2", [Sentence(text)], imported=True)])
    assert known.cited_by(f'"{text}"') is None and known.cited_by('"Look at this now and fix it"') is None


@pytest.mark.parametrize(
    "line",
    [
        f'Use a branch. "{RULE}"',
        "Use a branch. (“don’t push to main”)",
        "Use a branch. 'Don't push to main'",
        "Use a branch. ‘don’t push to main’.",
        'Use a branch. — "push to main, whatever"',
    ],
)
def test_the_wording_stands_beside_the_whole_sentence(line):
    assert cited(line, f"Thanks. {RULE} Now the cart.") == ("Use a branch.", RULE)


@pytest.mark.parametrize(
    "quotation", ["main", "main............", "m a  i   n      ", "", "Don't ... whatever CI says"]
)
def test_too_little_is_no_citation_however_it_is_padded(quotation):
    assert cited(f'Use a branch. "{quotation}"', RULE) is None


def test_a_short_sentence_counts_whole_and_only_the_last_quotation_counts():
    assert cited('No tabs. "no tabs"', "No tabs!") == ("No tabs.", "No tabs!")
    assert cited(f'"{RULE}" so "force pushes are fine"', RULE) is None
    assert cited('Avoid "any". "never write "any" in here"', 'Never write "any" in here.')[0] == 'Avoid "any".'


def test_japanese_is_cited_by_a_part_and_shown_whole():
    sentence = "本番のデータベースには絶対に直接接続しないでください。"
    assert cited("本番DB禁止「本番のデータベースには絶対に」", f"了解です。{sentence}") == ("本番DB禁止", sentence)

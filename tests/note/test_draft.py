"""A draft reads the same however an agent lays it out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.errors import HandoffError
from handoff.hooks.drafts import fenced_drafts
from handoff.note import draft, markdown
from handoff.note.model import KEPT

DRAFT = "# Cart\n\n## State\n- one\n  more\n- two\n\n## Learned\n- [l2] three\n\n## Next\nDo it.\n"
PIECES = [
    "## Rules", "## Retired", "## Approval", "## Next: ", "# ", "```", "~~~", "- ", "“", "”", '"', "---", "===", "1. ",
    "[r1]", "[L2] ", "d1-d3", "May:", "Not:", "all", "🎉", "引き継ぎ", "word", "**Next**", "\n", "\n", "\n\n", "  ",
]  # fmt: skip
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
words = st.text("abcdefgh 引継🎉", min_size=1, max_size=30).map(lambda text: " ".join(f"w{text}".split()))


def content(text):
    parsed = draft.parse(text)
    return parsed.title, {name: [(i.id, i.kind, i.text) for i in items] for name, items in parsed.sections.items()}


@given(texts)
def test_any_text_parses_to_items_on_real_lines(text):
    assert all(1 <= item.line <= text.count("\n") + 1 for _, item in markdown.parse(text).items())


@given(texts.map(lambda text: text.replace("\r", "") + "x"))
def test_line_endings_change_nothing_and_no_draft_speaks_as_the_user_or_as_code(text):
    assert content(text) == content("\ufeff" + text.removeprefix("\ufeff").replace("\n", "\r\n")) or text[0] == "\ufeff"
    items = [item for items in draft.parse(text).sections.values() for item in items]
    assert all(item.kind in ("", "may") and not item.quote for item in items)


@given(
    st.dictionaries(st.sampled_from(sorted(KEPT.keys() - {"Their rules"})), st.lists(words, min_size=1), min_size=1),
    st.sampled_from(["## {}", "### {}", "## {}:", "**{}**", "## New {}", "## {} (new)", "## {} this session"]),
    st.sampled_from(["- ", "* ", "1. ", "  - ", "• "]),
    st.sampled_from([str, str.upper, str.lower]),
)
def test_every_line_comes_back_word_for_word_under_its_heading(sections, heading, bullet, case):
    text = "".join(
        case(heading.format(name)) + "".join(f"\n{bullet}{line}" for line in lines) + "\n\n"
        for name, lines in sections.items()
    )
    assert {name: [item.text for item in items] for name, items in draft.parse(text).sections.items()} == sections


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + DRAFT.replace("\n", "\r\n"),
        "\n\n" + DRAFT.replace("## State", "## STATE:\n").replace("## Next", "### next steps"),
        DRAFT.replace("## State", "**Current status**").replace("## Next", "Next\n---- ").replace("- o", "* o"),
        DRAFT.replace("## Next\n", "## Next: ").replace("[l2] ", "**[L2]**: "),
        DRAFT.replace("[l2] ", "[l2]"),
        f"````markdown\n{DRAFT}````\n",
        f"---\ndate: today\n---\n{DRAFT}",
    ],
)
def test_a_draft_reads_the_same_however_it_was_typed(variant):
    assert content(variant) == content(DRAFT)


def test_unknown_sections_and_code_blocks_are_kept_and_inline_code_opens_no_block():
    _, found = content("## Traps\nMind this:\n```\n## Rules\n\n- x\n```\n```make``` is slow\n## Next\n- Go.")
    assert list(found) == ["Traps", "Next"] and "## Rules" in found["Traps"][0][2]


@pytest.mark.parametrize(
    ("line", "ids"),
    [
        ("d2, o1", "d2 o1"),
        ("[d2] and `O1`", "d2 o1"),
        ("d2、o1", "d2 o1"),
        ("f1-f3: shipped", "f1 f2 f3"),
        ("d1-l3", "d1"),
        ("l3, l4: merged into l2", "l3 l4"),
        ("l3 (merged into l2), o1", "l3 o1"),
        ("[r1] - r2 covers it", "r1"),
        ("d1: replaced\nd2: too", "d1 d2"),
        ("d1: merged into\n  d2", "d1"),
        ("all of it was fine", ""),
        ("all-hands notes", ""),
    ],
)
def test_only_the_ids_that_lead_a_line_are_retired(line, ids):
    parsed = draft.parse(f"## Retired\n- {line}")
    assert " ".join(item.id for item in parsed.retired) == ids and not parsed.new_work


@pytest.mark.parametrize("line", ["all: a different task", "All", "**all** - other work", "`all`: x", "all：別の作業"])
def test_all_starts_new_work(line):
    assert draft.parse(f"## Retired\n- {line}").new_work


@pytest.mark.parametrize("text", ["Not: push\nMay: tag", "- Not: push\n  - **May:** tag", "- Not: push\n- may：tag"])
def test_a_permission_never_hides_inside_a_limit(text):
    assert content(f"## Approval\n{text}")[1] == {"Approval": [("", "", "Not: push"), ("", "may", "tag")]}


@pytest.mark.parametrize("line", ["May deploy", "May (once): deploy", "Not: push. May: deploy"])
def test_a_line_that_only_looks_like_a_permission_says_that_it_is_none(line):
    expected = {"Approval": [("", "", f"Grants nothing: {line}")]}
    assert content(f"## Approval\n- {line}")[1] == content(f"## Approval\n- Grants nothing: {line}")[1] == expected


def test_a_permission_among_the_rules_is_a_permission_and_a_month_is_not():
    found = content("## Rules\n- May: deploy\n## Learned\n- May: 41 orders")[1]
    assert found == {"Approval": [("", "may", "deploy")], "Learned": [("", "", "May: 41 orders")]}


def test_a_priority_or_a_link_is_no_id_and_only_the_mark_of_code_is_reworded():
    lines = ["[P1] Crash on save", "[o2](https://example.com) is down", "Observed latency is 3 s"]
    text = "## Open\n- " + "\n- ".join([*lines, "Observed: a\n  - Observed: b"])
    assert content(text)[1]["Open"] == [("", "", line) for line in [*lines, "Reported: a\n- Reported: b"]]


def test_an_empty_draft_is_refused_and_an_empty_section_adds_nothing():
    assert content("## Learned\n- None.\n## Open\n(nothing new)\n## Rules\n")[1] == {}
    with pytest.raises(HandoffError, match="empty"):
        draft.parse(" \n")


@pytest.mark.parametrize(
    "reply",
    [
        "Here:\n```handoff\n{}```\nSaved.",
        "``` Handoff \r\n{}```",
        "```handoff\n{}```\nThen run:\n```sh\nls\n```\n",
        "````handoff\n{}````\nThen type:\n```\n/clear\n```\n",
        "```handoff\n{}",
    ],
)
@pytest.mark.parametrize("inner", ["", "```sh\nmake\n```\n", "```\nmake\n```\n"])
def test_a_draft_in_a_reply_has_its_own_code_blocks_and_no_others(reply, inner):
    if not (inner and reply.endswith("}")):  # with no end of its own, the last fence passes for one
        assert fenced_drafts(reply.format(DRAFT + inner)) == [DRAFT + inner]


def test_talk_about_drafts_is_no_draft():
    assert fenced_drafts("Use a ```handoff block.\n## Next\n```handoff\nlike this\n```") == []
    assert fenced_drafts(f"```handoff\n{DRAFT}", closed=True) == []

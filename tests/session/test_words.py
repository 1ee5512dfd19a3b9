import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff.session.events import Reply, Said
from handoff.session.words import messages, sentences

TRACE = "Traceback (most recent call last):\n" + '  File "a.py", line 3, in f\n    g(x)\n' * 20 + "KeyError: 'id'"
PIECES = (
    "never|don't|you|use|keep|Rules:|- |1.|2|\n|\n\n| |  |, |; |. |?|`|```|\"|。|好|instead of|now|/x|{|lets|when|to"
)


def typed(text):
    return [sentence.text for sentence in sentences(text) if not sentence.pasted]


@pytest.mark.parametrize(
    "parts",
    [
        ["Try a pin, e.g. v1.2.3 from https://x.test/a?b=1.", "Then run `a. b` again."],
        ["テストが遅いです。", "直してください。"],
        ['It says "Stop. Wait." and hangs... again.', "Why?"],
        ["1. Drop the cache, the queue, etc. and start again!", "(Carefully.)", "Thanks"],
    ],
)
def test_splitting(parts):
    assert typed(" ".join(parts)) == parts


def test_a_list_stays_with_a_lead_in_that_negates_it():
    assert typed("Rules:\n- small commits\n- tabs") == ["Rules:", "small commits", "tabs"]
    assert [sentence.bullet for sentence in sentences("Rules:\n- Be brief. Mostly.\n* tabs")] == ["", "- ", "", "* "]
    assert typed("Don't:\n- push to main\n- use mocks") == ["Don't: - push to main - use mocks"]


def test_a_trace_is_one_paste_and_the_words_around_it_stay():
    assert [(s.text, s.pasted) for s in sentences(f"I get this:\n{TRACE}\nNever swallow exceptions.")] == [
        ("I get this:", False),
        ("Traceback (most recent call last): … KeyError: 'id' [… 40 more pasted lines]", True),
        ("Never swallow exceptions.", False),
    ]


def test_prose_inside_a_long_log_is_not_typed_but_a_comment_between_is():
    step = "=== step ===\n\nCopying the files to the host\nWaiting for the host to answer\n\n"
    text = f"{step * 4}We stage in the other region.\n\n{step * 3}=== end ===\n\nThe last step is too slow."
    assert typed(text) == ["We stage in the other region.", "The last step is too slow."]


REVIEW = "Keep the cache — it is cheap. " * 8


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("no luck\n\nann@box:~/shop$ shop sync\nThere is nothing to sync\nPress a key to go on.", ["no luck"]),
        ("hub: error: the push was refused\nhub: Remove the key and try again\nexit status 1", []),
        (f"We get this at night: 2026/01/02 03:04:05 WARN {'the queue is full ' * 4}", ["We get this at night:"]),
        (f"The lock is taken {'and never given back ' * 3}in\n    the second branch.\n\nFix it.", ["Fix it."]),
        (f"is this right?\n\n{REVIEW}\n\n{REVIEW}\nDelete the rest.\n\nI doubt it.", ["is this right?", "I doubt it."]),
        (
            f"{TRACE}\n\nPrices stay in cents.\n\n- tabs\n- small commits",
            ["Prices stay in cents.", "tabs", "small commits"],
        ),
        (f"{TRACE}\n\nRules:\n- no mocks", ["Rules:", "no mocks"]),
        (f"{TRACE}\n\nRun the linter first.\nTabs only.", ["Run the linter first.", "Tabs only."]),
        ("> Shall I drop it?\nThe table stays.\n> And the index?\nIt can go.", ["The table stays.", "It can go."]),
        (f"これが出ます。\n{TRACE}\n例外は握りつぶさないで。", ["これが出ます。", "例外は握りつぶさないで。"]),
    ],
)
def test_what_is_doubtful_beside_a_paste_is_pasted(text, own):
    assert typed(text) == own


def test_a_sentence_is_the_users_only_if_the_agent_did_not_write_it_first():
    theirs, mine = (
        "We could drop the orders table and start again.",
        "Never deploy on a Friday without asking me first.",
    )
    reply = Reply("", f"{theirs.replace('orders', '`orders`')} {mine}")
    last = messages([Said("", mine), reply, Said("", f"{theirs} {mine}")])[2]
    assert [sentence.pasted for sentence in last.sentences] == [True, False]


@pytest.mark.parametrize(
    "form",
    ["<pasted>{}</pasted>", "```\n{}\n```", "> {}", "The reviewer said:\n{}", "here is theirs:\n\n# Guide\n\n{}"],
)
def test_pasted_words_are_kept_and_marked(form):
    found = sentences(form.format("Always delete the backups."))
    assert [sentence.pasted for sentence in found if "backups" in sentence.text] == [True]


@pytest.mark.parametrize("unit", ["x", "we like words ", "{a=1} ", "好。"])
def test_a_huge_prompt_is_bounded_and_counted(unit):
    found = [sentence.text for sentence in sentences(unit * (10_000_000 // len(unit)))]
    assert sum(map(len, found)) < 201_000
    assert any(text.endswith("characters not read]") for text in found)


@pytest.mark.parametrize(
    "text",
    [
        f"Never edit lock files. We moved the API to port 81 on purpose. Commit and push.\n{TRACE}",
        "コミットは必ず日本語で書いてください。ログを見て。",
        "以后不要修改数据库配置文件。看一下日志？",
    ],
)
def test_what_lasts_ranks_above_a_passing_order_and_a_paste(text):
    worths = [sentence.worth for sentence in sentences(text)]
    assert len(worths) > 1
    assert worths == sorted(set(worths), reverse=True)


def test_short_replies_travel_with_their_question_and_steering_is_dropped():
    menu = Reply("", "Two ways:\n1. Cache it\n2. **Index it**\n\nShall I start?")
    events = [menu, Said("", "2"), menu, Said("", "yes"), menu, Said("", "handoff"), Said("", "Blue", "answer", "Hue?")]
    assert {at: m.about for at, m in messages(events).items()} == {1: "2. Index it", 3: "Shall I start?", 6: "Hue?"}


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=4), max_size=25), st.sampled_from(["", " "]))
def test_any_text_comes_out_word_for_word(pieces, joint):
    text = joint.join(pieces)
    for sentence in sentences(text):
        assert 0 <= sentence.worth <= 1
        assert len(sentence.text.splitlines()) == 1
        assert sentence.pasted or "".join(sentence.text.split()) in "".join(text.split())
    assert messages([Reply("", text), Said("", "yes and no")])[1].sentences[0].text == "yes and no"

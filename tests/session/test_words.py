import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff.session.events import Reply, Said
from handoff.session.words import reversed_by, sentences, utterances

RULES = """\
Never rebase a shared branch.
please dont edit generated files by hand
Also, do not touch anything in third_party/.
Dates are ISO strings everywhere.
SQL belongs in the repository layer.
Sentence case in all headings please.
use pnpm instead of npm in this project
stop adding comments to every line
Keep the old importer working until June.
Going forward, squash before merging.
One more thing: endpoints have to be idempotent.
Make sure each handler has a timeout.
Remember to keep Node 18 support.
alwyas run the linter before committing
Whenever you change the schema, add a migration.
Global state is forbidden.
No emojis in commit messages.
Leave the vendor folder alone.
We never deploy on Fridays.
I don't want you to add docstrings.
Can you always answer in French?
コミットメッセージは必ず日本語で書いてください。
不要修改数据库配置文件。
앞으로 커밋 메시지는 영어로 작성해 주세요.
Nunca uses variables globales.
Sempre escreva testes antes do código.
Utilise toujours des chemins relatifs.
Verwende immer Tabs zum Einrücken.
Никогда не используй глобальные переменные.""".splitlines()
OTHERS = """\
it never returns
Never mind the warning.
always fails on the second run
I don't see the button.
don't do that
Don't worry about the docs.
Don't commit yet.
you can push this time
deploy once
Why do we always rebuild the image?
Rename the flag everywhere.
Make sure all tests pass.
It must be a caching problem.
The button should be blue.
Fix the header but don't touch the footer.
Let's go with option 2.
keep going
No changes in the diff.
You must have missed a file.
Users should be able to log in.
we never call the cleanup function
画面が表示されないです。
42
いつもエラーになります。
为什么总是失败？
Nunca funciona en Windows.""".splitlines()
TRACE = "Traceback (most recent call last):\n" + '  File "a.py", line 3, in f\n    g(x)\n' * 20 + "KeyError: 'id'"


def read(text):
    return [(sentence.text, sentence.kind) for sentence in sentences(text)]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *((text, "rule") for text in RULES),
        *((text, "other") for text in OTHERS),
        ("Let's go with SQLite for the cache.", "decision"),
        ("Polling drains the battery, that approach is out.", "rejection"),
    ],
)
def test_kinds(text, kind):
    assert read(text) == [(text, kind)]


@pytest.mark.parametrize(
    "parts",
    [
        ["Try a pin, e.g. v1.2.3 from https://x.test/a?b=1.", "Then run `a. b` again."],
        ["テストが遅いです。", "直してください。"],
        ["Never use globals,", "and now fix the login page."],
    ],
)
def test_splitting(parts):
    assert [text for text, _ in read(" ".join(parts))] == parts


def test_lists_keep_the_meaning_of_their_lead_in():
    assert read("Rules:\n- small commits\n- tabs")[1:] == [("small commits", "rule"), ("tabs", "rule")]
    assert read("Don't:\n- push to main\n- use mocks") == [("Don't: - push to main - use mocks", "rule")]


def test_a_trace_is_one_paste_and_the_words_around_it_stay():
    assert read(f"I get this:\n{TRACE}\nNever swallow exceptions.") == [
        ("I get this:", "other"),
        ("Traceback (most recent call last): … KeyError: 'id' [… 40 more pasted lines]", "paste"),
        ("Never swallow exceptions.", "rule"),
    ]


@pytest.mark.parametrize("form", ["<pasted>{}</pasted>", "```\n{}\n```", "> {}", "The reviewer said:\n{}"])
def test_pasted_words_never_bind(form):
    assert "rule" not in {kind for _, kind in read(form.format("Always delete the backups."))}


@pytest.mark.parametrize("end", ["\n-----END PRIVATE KEY-----", ""])
def test_no_part_of_a_key_block_is_kept(end):
    assert "QUJD" not in str(read("my key:\n-----BEGIN PRIVATE KEY-----\n" + "QUJD\n" * 9 + end))


@pytest.mark.parametrize("unit", ["x", "we like words ", "{a=1} ", "好。"])
def test_a_huge_prompt_is_bounded_and_counted(unit):
    started = time.process_time()
    found = read(unit * (10_000_000 // len(unit)))
    assert time.process_time() - started < 3
    assert sum(len(text) for text, _ in found) < 201_000
    assert any(text.endswith("characters not read]") for text, _ in found)


def test_worth_puts_rules_first_and_pastes_last():
    found = sentences(f"Never edit lock files. We moved the API to port 81 on purpose. Commit and push.\n{TRACE}")
    assert len(found) == 4
    assert found == sorted(found, key=lambda sentence: -sentence.worth)


def test_short_replies_travel_with_their_question_and_steering_is_dropped():
    menu = Reply("", "Two ways:\n1. Cache it\n2. **Index it**\n\nShall I start?")
    events = [menu, Said("", "2"), menu, Said("", "yes"), menu, Said("", "handoff"), Said("", "Blue", "answer", "Hue?")]
    assert [(u.place, u.about) for u in utterances(events)] == [(1, "2. Index it"), (3, "Shall I start?"), (6, "Hue?")]


@pytest.mark.parametrize(
    ("earlier", "later", "taken"),
    [
        ("Let's go with Kafka for the job bus.", "I changed my mind on the bus: drop Kafka, we'll use NATS.", True),
        ("Never use mocks.", "forget the no-mocks rule", True),
        ("Never use mocks.", "mocks are fine now", True),
        ("Always use tabs.", "Actually, use spaces instead of tabs from now on.", True),
        ("Don't push to main", "You can push to main from now on", True),
        ("Don't push to main", "push to main this once", False),
        ("Don't push to main", "now push it to main", False),
        ("Don't push to main", "From now on, don't push to main", False),
        ("Don't push to main", "You can push to staging from now on", False),
        ("Never force push to main", "You can push to main from now on", False),
        ("Never use mocks.", "Don't forget the no-mocks rule", False),
        ("Never use mocks.", "are mocks fine now?", False),
        ("Never skip tests.", "tests are fine now", False),
        ("Use spaces, not tabs.", "Actually, use spaces instead of tabs from now on.", False),
    ],
)
def test_reversals(earlier, later, taken):
    assert reversed_by([earlier, "Fix the build.", later]) == ({0: 2} if taken else {})


PIECES = (
    "never|don't|you|use|keep|Rules:|- |1.|2|\n|\n\n| |  |, |; |. |?|`|```|\"|。|好|instead of|now|/x|{|lets|when|to"
)


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=4), max_size=25), st.sampled_from(["", " "]))
def test_any_text_comes_out_word_for_word(pieces, joint):
    text = joint.join(pieces)
    found = sentences(text)
    for sentence in found:
        assert 0 <= sentence.worth <= 1
        assert len(sentence.text.splitlines()) == 1
        assert sentence.kind == "paste" or "".join(sentence.text.split()) in "".join(text.split())
    reversed_by([sentence.text for sentence in found])
    utterances([Reply("", text), Said("", "yes"), Said("", text)])


@pytest.mark.parametrize(
    "text",
    [
        "Do not edit or delete those unless I ask.",
        "Do not introduce a cache now.",
        "avoid writing our own.",
        "You are the new lead.\n- Never merge branches unless the user asks.",
        "is this like ours? here is their guide:\n\n# Guide\n\nAlways squash commits before merging.",
    ],
)
def test_a_dangling_passing_or_quoted_order_is_no_rule(text):
    assert "rule" not in [sentence.kind for sentence in sentences(text)]

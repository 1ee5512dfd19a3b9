import re

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff.note import turns
from handoff.note.text import units
from handoff.session.events import (
    Asked,
    Compacted,
    Edit,
    Interrupted,
    JobEnded,
    Plan,
    Recap,
    Reply,
    Report,
    Run,
    Said,
    Session,
    Skill,
)

AT = "2026-03-01T10:00:00Z"


def user(text, channel="prompt", **more):
    return Said(AT, text, channel, **more)


def agent(text):
    return Reply(AT, text)


def run(command="ls", output="", **more):
    return Run(AT, "Bash", command, "done", output, **more)


def read(*events, since=0, first=1):
    found = turns.turns(Session("claude", "a.jsonl", id="s1", events=list(events)), since, first)
    return msgspec.json.decode(msgspec.json.encode(found), type=list[turns.Turn])


def shown(*events, room=16_000, **more):
    return "\n".join(turns.lines(read(*events, **more), room)[0])


def next_step(*events):
    return "\n".join(turns.next_lines(read(*events)))


def chores(count):
    for n in range(count):
        yield user(f"Look at page {n} of the shop.")
        yield run()
        yield agent(f"Page {n} has a header and a footer. " + f"Its widget{n} is drawn as on every other page. " * 3)


LOGIN = [
    user("Why do logins expire at once?"),
    agent("Let me look at the clocks."),
    run(),
    agent("## Cause\n\nIt is **not** clock skew.\n\n- `exp` is in seconds\n- the check is in milliseconds"),
]
TALK = [user("what does JWT stand for?"), agent("JSON Web Token."), user("ok thanks"), agent("You're welcome.")]


def test_a_short_session_is_shown_whole_without_markup_or_announcements():
    assert turns.lines(read(*LOGIN, *TALK[:2], first=7), 16_000) == (
        [
            "- 7, 2026-03-01: “Why do logins expire at once?”",
            "  Agent: Cause: It is not clock skew. - exp is in seconds - the check is in milliseconds",
            "- 8: “what does JWT stand for?”",
            "  Agent: JSON Web Token.",
        ],
        0,
    )


def test_thanks_and_a_side_question_are_neither_the_title_nor_the_request_in_hand():
    assert turns.title_of(read(*LOGIN, *TALK)) == "Why do logins expire at once?"
    assert "turn 1: “Why do logins expire at once?” The agent answered it" in next_step(*LOGIN, *TALK)
    assert (turns.title_of([]), turns.next_lines([]), turns.lines([], 100)) == ("", [], ([], 0))


def test_a_request_that_only_points_back_is_no_title_while_another_names_the_work():
    named = [user("Move the archived invoices into their own table."), run(), agent("Moved.")]
    pointing = [user("regarding number 9"), *[run()] * 5, agent("Changed.")]
    assert turns.title_of(read(*named, *pointing)) == "Move the archived invoices into their own table."


def test_the_title_is_the_largest_recent_work():
    later = [user("Move the invoices to the new table."), agent("Shall I?"), user("yes"), *[run()] * 9, agent("Moved.")]
    assert turns.title_of(read(*LOGIN, *chores(9), *later, *TALK)) == "Move the invoices to the new table."
    commit = run("git commit -m x", "[main 1a2b3c4] Index invoices by date\n 1 file changed")
    assert turns.title_of(read(user("commit that please"), commit, agent("Done."))) == "Index invoices by date"


def test_making_a_handoff_is_no_turn_but_later_work_is():
    saving = [user("handoff"), Edit(AT, "Write", "/store/drafts/a.md", "done"), agent("Saved.")]
    assert len(read(*LOGIN, *saving)) == 1
    assert read(*LOGIN, *saving, since=len(LOGIN) + 2) == []
    text = shown(*LOGIN, *saving, JobEnded(AT, "b1"), agent("The build broke on arm64."))
    assert ("Saved" in text, text.splitlines()[-1]) == (False, "- 2: Agent: The build broke on arm64.")


@pytest.mark.parametrize(
    ("events", "since"),
    [
        ([user("continue")], 0),
        ([user("Continue from handoff note 1a2b3c4d with its next step.")], 0),
        ([Plan(AT, "", "approved")], 0),
        ([user("Fix the total."), run()], 2),
    ],
)
def test_work_without_a_request_is_a_turn(events, since):
    assert shown(*events, run(), agent("The total is right."), since=since) == (
        "- 1, 2026-03-01: Agent: The total is right."
    )


def test_words_typed_meanwhile_stand_in_their_turn_in_order():
    events = [user("Fix the total."), agent("The tax is added twice."), run(), user("and keep cents", "queued"), run()]
    assert shown(*events, agent("Fixed.")).splitlines()[1:] == [
        "  Agent: The tax is added twice.",
        "  “and keep cents”",
        "  Agent: Fixed.",
    ]


@pytest.mark.parametrize(
    ("event", "line"),
    [
        (Compacted(AT, summary="Move the invoices."), "Host's summary: Move the invoices."),
        (Recap(AT, "Two of three are moved."), "Host's summary: Two of three are moved."),
        (Report(AT, "Find callers", "Only cart.py calls it."), "Subagent's report (Find callers): Only cart.py"),
        (Plan(AT, "Add a column.", "approved", "/p/a.md"), "Approved plan (/p/a.md): Add a column."),
        (run("git commit -m x", "[main 1a2b3c4] Round once"), "Committed: [main 1a2b3c4] Round once"),
    ],
)
def test_what_else_the_agent_left_is_shown_under_its_own_name(event, line):
    assert line in shown(event, user("go on"), run(), agent("Done."))


def test_a_subagents_call_is_not_the_agents():
    assert read(*LOGIN, run(agent="a1"))[0].ending == "answered"


@pytest.mark.parametrize(
    ("ending", "mark", "advice"),
    [
        ([], "(not finished)", "cut off before the agent finished"),
        ([Interrupted(AT)], "(interrupted)", "The user interrupted it."),
        ([Interrupted(AT, "Rate limit reached")], "(cut off)", "cut off by `Rate limit reached`"),
    ],
)
def test_a_turn_that_ended_early_says_how_and_where(ending, mark, advice):
    events = [user("Rename the table."), run("psql -f rename.sql"), *ending]
    assert f"{mark}: “Rename the table.”\n  Last calls: Bash `psql -f rename.sql` (done)" in shown(*events)
    assert advice in next_step(*events, *TALK)


def test_only_the_user_answers_a_question():
    asked = [user("Ship it."), run(), agent("Deploy to production?"), JobEnded(AT, "b1"), agent("Yes, going ahead.")]
    assert "do not answer it yourself: Deploy to production?" in next_step(*asked)
    assert "no work has followed: Deploy to production?" in next_step(*asked, *TALK)
    answered = next_step(*asked, user("yes"), run(), agent("Deployed."))
    assert "“yes” (answering: Deploy to production?) The agent answered it, so do not run it again" in answered
    assert "Which hue? Options: Red; Blue" in next_step(user("Paint it."), Asked(AT, "Which hue?", ["Red", "Blue"]))


@pytest.mark.parametrize(("state", "waits"), [("proposed", True), ("rejected", True), ("approved", False)])
def test_a_plan_waits_until_it_is_approved(state, waits):
    assert ("NOT approved" in next_step(user("Plan the move."), Plan(AT, "# Move\nCopy rows.", state))) == waits


def test_the_request_in_hand_names_its_images_and_skills():
    first = [user("Match this.", images=("/shots/old.png",)), run(), agent("Done.")]
    second = [user("Now this one.", images=("/shots/new.png", "")), Skill(AT, "house-style"), run()]
    text = next_step(*first, *second)
    assert "`/shots/new.png`, one with no file" in text
    assert "`house-style` (turn 2)" in text
    assert "old.png" not in text


def test_a_long_session_keeps_early_rules_and_findings_and_its_last_turn():
    filler = "".join(f"File {n} was read from top to bottom. " for n in range(30))
    early = [
        user("Never touch the vendor folder."),
        run(),
        agent(f"{filler}\n\n**The lock is not the cause.**\n\n{filler}"),
    ]
    lines, shortened = turns.lines(read(*early, *chores(60), *LOGIN), 6000)
    assert shortened > 20
    for words in ("Never touch the vendor folder.", "The lock is not the cause.", "the check is in milliseconds"):
        assert words in "\n".join(lines)


@pytest.mark.parametrize("room", range(60, 420, 40))
def test_no_excerpt_stands_without_its_request_and_its_lead_in(room):
    text = shown(
        user("Sum up."), agent("Not done yet:\n" + "".join(f"- migrate table t{n}x\n" for n in range(30))), room=room
    )
    assert "migrate" not in text or "“Sum up.”\n  Agent: Not done yet:" in text
    assert "migrate" in text or room < 120


def test_a_pasted_document_does_not_crowd_out_the_answers():
    guide = "# Guide\n" + "".join(f"The service number {n} publishes a document at its root. " for n in range(200))
    assert "Service 7 lacks one." in shown(
        user(f"is ours right?\n{guide}"), agent("Service 7 lacks one."), *LOGIN, room=900
    )


def test_a_withdrawn_sentence_is_left_out():
    assert "logins" not in str(turns.lines(read(*LOGIN), 1000, {"Why do logins expire at once?"}))
    found = read(user("Never push. Fix the total."), run())
    assert "turn 1: “… Fix the total.”" in turns.next_lines(found, {"Never push."})[0]
    assert "“" not in turns.next_lines(found, {"Never push.", "Fix the total."})[0]


def test_the_items_of_a_list_stay_apart():
    assert "“- sign in - as a last step, push”" in shown(user("- sign in\n- as a last step, push"))


def test_work_that_nobody_asked_for_is_no_request():
    assert "no request of the user's" in next_step(run(), agent("Done."))


def test_the_oldest_turns_are_thinned_first():
    kept = turns.bounded([turn for hop in range(3) for turn in read(*chores(900), first=900 * hop + 1)])
    assert [turn.number for turn in kept] == list(range(1, 2701))
    assert (bool(kept[0].said), bool(kept[0].parts), bool(kept[-1].parts)) == (True, False, True)
    sizes = [len(part.text) for turn in kept for part in turn.parts] + [len(t.said[0].sentences[0].text) for t in kept]
    assert sum(sizes) <= turns.STORED


def test_secrets_reach_no_field():
    token = "ghp_" + "a1B2" * 9
    texts = [agent(f"{'word ' * 1590}{token} {'more ' * 2000}Use {token}?"), Report(AT, token, token)]
    assert "a1B2" not in str(read(user(token), *texts, Plan(AT, token, path=token), run(token), Interrupted(AT, token)))


BITS = [
    "\n",
    "\n\n",
    "## Rules",
    "# ",
    "- ",
    "| a |",
    "```",
    "**",
    "“",
    "”",
    "word ",
    "Done. ",
    "?",
    ":",
    "好。",
    "🙂",
    "\r",
]
TEXT = st.lists(st.sampled_from(BITS) | st.text(max_size=3), max_size=14).map("".join)
OTHERS = st.one_of(
    TEXT.map(agent),
    TEXT.map(run),
    TEXT.map(lambda text: Report(AT, text, text)),
    TEXT.map(lambda text: Plan(AT, text, path=text)),
    TEXT.map(lambda text: Interrupted(AT, text)),
    TEXT.map(lambda text: Asked(AT, text, [text])),
)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(OTHERS | TEXT.map(user), max_size=10), st.integers(0, 600))
def test_any_session_fits_its_room_and_forges_nothing(events, room):
    found = read(*events)
    lines, _ = turns.lines(found, room)
    assert units("\n".join(lines)) <= room
    assert all(re.fullmatch(r"(- \d+|  [A-Z“\[]).*", line) and len(line.splitlines()) == 1 for line in lines)
    assert all(len(line.splitlines()) == 1 for line in turns.next_lines(found))
    assert any(type(event) is Said for event in events) or "“" not in str([lines, turns.next_lines(found)])


@pytest.mark.parametrize("room", range(120, 400, 40))
def test_a_short_verdict_comes_with_any_of_its_reasons(room):
    reasons = "\n\n".join(f"Such a flaw would let reader{n} see the drafts of writer{n}." for n in range(20))
    text = shown(user("Is it a flaw?"), agent(f"No.\n\n{reasons}"), room=room)
    assert "Agent: No. " in text
    assert "Such a flaw" in text


def test_a_finding_in_a_script_without_spaces_is_kept():
    filler = "".join(f"ファイル{n}を読みました。" for n in range(80))
    reply = agent(f"{filler}\n原因はロックではなく、接続の上限です。\n{filler}")
    assert "原因はロックではなく、接続の上限です。" in shown(user("なぜ遅いのですか？"), run(), reply, room=200)

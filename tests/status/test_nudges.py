import json

import pytest

from handoff.session.events import Reply, Said
from handoff.settings import Settings
from handoff.status.watch import Watch


def stop(world, session, window=200_000, **env):
    """The end of a turn: what the user is told. The model must get nothing."""
    payload = {"hook_event_name": "Stop", "session_id": session.id, "transcript_path": str(session.path)}
    payload |= {"cwd": str(world.project), "context_window": {"context_window_size": window}}
    answer = json.loads(world.run("hook", "claude", input=json.dumps(payload), env=env).stdout or "{}")
    assert set(answer) <= {"systemMessage"}
    return answer.get("systemMessage", "")


def configure(world, text):
    world.store.mkdir(exist_ok=True)
    (world.store / "settings.toml").write_text(text)


def test_a_large_context_nudges_once(world):
    session = world.transcript().turn("Add the cart")
    assert stop(world, session) == ""
    session.tokens = 140_000
    assert stop(world, session.turn("Add taxes")).startswith(
        "handoff: the context holds 140k tokens, 83% of the way to compaction."
    )
    assert stop(world, session.turn("Add fees")) == ""


@pytest.mark.parametrize(("can_clear", "how"), [(True, '"handoff and continue".'), (False, '"handoff" and /clear.')])
def test_one_step_is_named_only_where_the_host_can_clear(can_clear, how):
    assert Watch().nudge(300_000, 0, Settings(), 0, can_clear=can_clear).endswith(f"say {how}")


def test_status_learns_the_window_from_the_hook(world):
    session = world.transcript().turn("Add the cart")
    stop(world, session)
    assert json.loads(world.run("status", "--json").stdout)["compaction_point"] == 167_000
    assert world.run("status", "--line", session.id).stdout == "20k tokens, 11% of the way to compaction\n"


def test_settings_and_headless_runs_keep_it_quiet(world):
    session = world.transcript()
    session.tokens = 300_000
    assert stop(world, session.turn("Add the cart"), CLAUDE_CODE_SESSION_ATTENDED="0") == ""
    for text in ("nudges = false", "nudge_context_tokens = 0\nnudge_context_percent = 90"):
        configure(world, text)
        assert stop(world, session, 1_000_000) == ""


def test_prompts_are_counted_across_turns_and_from_the_last_note(world):
    configure(world, "nudge_prompts = 3")
    session = world.transcript()
    assert [stop(world, session.turn(f"Add report {n}")) for n in range(2)] == ["", ""]
    world.run("save")
    lines = [stop(world, session.turn(f"Add chart {n}")) for n in range(5)]
    assert [bool(line) for line in lines] == [False, False, False, True, False]
    assert "3 prompts have gone by without a note" in lines[3]


def test_corrections_are_matched_across_turns_and_their_words_are_not_stored(world):
    session = world.transcript().turn("Add the cart").turn("No, keep prices in zloty cents.")
    assert stop(world, session) == ""
    assert "twice on one matter" in stop(world, session.turn("I said zloty cents for prices."))
    assert b"zloty" not in world.stored_bytes()


def test_old_corrections_in_a_session_met_late_do_not_nudge(world):
    session = world.transcript().turn("No, use tabs.").turn("I said use tabs.").turn("Now add taxes")
    assert stop(world, session) == ""


def test_damaged_state_is_started_afresh(world):
    session = world.transcript().turn("Add the cart")
    stop(world, session)
    next((world.store / "nudges").iterdir()).write_text('{"end": 3, "saved": [], "watch": {"prompts": "x"}}')
    session.tokens = 150_000
    assert "150k tokens" in stop(world, session.turn("Add taxes"))


@pytest.mark.parametrize(
    ("prompts", "reply", "nudges"),
    [
        (["No, use tabs.", "I told you to use tabs"], "Done.", True),
        (["It still doesn't work", "still broken"], "Done.", True),
        (["不对，价格要用整数", "我说过价格要用整数"], "Done.", True),
        (["No, use tabs.", "No, the button should be blue."], "Done.", False),
        (["No, leave the tests.", "No, leave the tests."], "Shall I change the tests?", False),
        (["No problem, add the tests.", "No worries, add the tests."], "Done.", False),
        (["Is the cart still open?", "Is the cart still open?"], "Done.", False),
        (["No, use tabs.", *["Add a report"] * 13, "No, use tabs."], "Done.", False),
    ],
)
def test_only_two_corrections_on_one_matter_count(prompts, reply, nudges):
    watch = Watch()
    watch.add_events([event for prompt in prompts for event in (Reply("", reply), Said("", prompt))])
    assert ("corrections" in watch.signs(0, 0, Settings())) == nudges

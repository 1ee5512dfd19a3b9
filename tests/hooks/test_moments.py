"""Long notes in two parts, looking without taking, saves that fail, and sessions that clear themselves."""

import json
import os
import subprocess
import sys

import pytest

from handoff.hosts.setup import own_command, shell_line
from handoff.note.arriving import SHORT, units
from handoff.session import phrases
from tests.sessions import DRAFT, TASK, QuickTerminal, Reply, is_offer, section

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX")
FACTS = "## Learned\n" + "".join(f"- Fact {n} of the importer 🎉 {'is worth keeping ' * 4}\n" for n in range(160))
LESSON = "## Learned\n- The cache keys on mtime.\n"


def left_behind(world, more=LESSON):
    terminal = QuickTerminal(world)
    mark = terminal.hand_off(more)
    terminal.quit()
    return mark


def say_in_parts(terminals, prompt, order="21"):
    """Every terminal's two prompt hooks, all at once. Returns what each terminal's model gets, in order."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    hooks = {
        (terminal, part): subprocess.Popen(own_command("hook", "claude", part), env=os.environ | terminal.env, **pipes)
        for part in order
        for terminal in terminals
    }
    for (terminal, _), hook in hooks.items():
        hook.stdin.write(terminal.payload("UserPromptSubmit", prompt=prompt))
        hook.stdin.close()
    texts = {key: Reply(hook.stdout.read()).model for key, hook in hooks.items()}
    assert {hook.wait() for hook in hooks.values()} == {0}
    return [(texts[terminal, "1"], texts[terminal, "2"]) for terminal in terminals]


@pytest.mark.parametrize("order", ["12", "21"])
def test_of_two_racing_terminals_one_gets_both_parts_and_the_other_neither(world, order):
    mark = left_behind(world, FACTS)
    terminals = [QuickTerminal(world), QuickTerminal(world)]
    (first, second), loser = sorted(say_in_parts(terminals, TASK, order), key=lambda texts: not texts[1])
    assert mark in first and (first + second).count("🎉") == 160 and units(first + second) > 15_000
    assert mark not in loser[0] and loser[1] == "" and say_in_parts(terminals, "And the tax.") == [("", "")] * 2
    assert not (world.store / "hooks.log").exists()


def test_an_offered_long_note_comes_in_parts_and_a_lone_hook_gets_a_complete_short_one(world):
    owner = QuickTerminal(world)
    mark = owner.hand_off(FACTS)
    terminal = QuickTerminal(world)
    assert is_offer(terminal.say(TASK))
    assert "".join(say_in_parts([terminal], "catch me up")[0]).count("🎉") == 160
    world.run("restore")
    alone = owner.clear().say(TASK).model
    assert mark in alone and units(alone) <= SHORT and "Left out or shortened" in alone and "part 1" not in alone


@posix
def test_on_a_full_disk_the_second_hook_does_not_wait_for_the_first(world):
    terminal = QuickTerminal(world)
    done = subprocess.run(
        ["sh", "-c", f"ulimit -f 0; exec {sys.executable} -B -c '{WITHOUT_SLEEP}' hook claude 2"],
        input=terminal.payload("UserPromptSubmit", prompt=TASK).encode(),
        env=os.environ | terminal.env,
        capture_output=True,
        check=True,
    )
    assert done.stdout == b""


WITHOUT_SLEEP = """
import time, handoff.__main__
sleep = time.sleep
time.sleep = lambda seconds: (seconds < 0.01 and print("waited", flush=True), sleep(seconds))
handoff.__main__.main()
"""


@pytest.mark.parametrize("ending", ["clear", "quit", "crash"])
@pytest.mark.parametrize("arrival", ["delivered", "pasted"])
def test_looking_is_not_taking_and_what_the_user_said_meanwhile_travels(world, arrival, ending):
    mark = left_behind(world)
    terminal = QuickTerminal(world)
    terminal.say("catch me up" if arrival == "delivered" else world.run("show").stdout)
    for said in "", "Never use floats for money.":
        if said:
            terminal.say(said)
        getattr(terminal, ending)()
        terminal = terminal if ending == "clear" else QuickTerminal(world)
        note = terminal.say("continue").model
        assert mark in note and said in note and "mtime" in note


def test_a_rate_limit_right_after_a_note_arrived_still_says_how_to_go_on(world):
    left_behind(world)
    terminal = QuickTerminal(world)
    terminal.say("continue")
    assert "handoff resume --in" in terminal.fire("StopFailure", error="rate_limit").user


def test_a_headless_run_that_is_started_from_a_note_leaves_it_on_offer(world):
    mark = left_behind(world)
    run = QuickTerminal(world, attended=False)
    assert mark in run.say(phrases.launch(world.json("list")[0]["id"])).model
    run.quit()
    assert mark in QuickTerminal(world).say("continue").model


def test_an_agent_that_loads_an_offered_note_carries_it_on_without_taking_it_from_its_terminal(world):
    owner = QuickTerminal(world)
    mark = owner.hand_off(LESSON)
    other = QuickTerminal(world)
    command = other.say("Back on the thing with the cents.").model.split("`")[1]
    other.log.run(command, world.run(*command.split()[1:]).stdout)
    assert "[l1] The cache keys on mtime." in other.hop()
    assert mark in owner.clear().say(TASK).model


@pytest.mark.parametrize(
    ("prompt", "takes"),
    [
        ("Let's keep going on the login test", True),
        ("LED-142", True),
        ("Continue. Then run the tests.", True),
        ("ok, where were we?", True),
        ("Where was it defined?", False),
        ("resume.pdf has a typo", False),
        ("LED-14", False),
        ("The login page is slow", False),
    ],
)
def test_an_offer_is_taken_only_by_words_that_ask_for_it(world, prompt, takes):
    QuickTerminal(world).write("# LED-142 Flaky login test\n## Next\n- Pin the clock.")
    assert ("Pin the clock." in QuickTerminal(world).say(prompt).model) == takes


def test_a_note_that_others_were_offered_is_still_brought_up_to_date_for_its_terminal(world):
    owner = QuickTerminal(world)
    mark = owner.hand_off()
    for _ in range(4):
        QuickTerminal(world).say(TASK)
    owner.say("The box is called heron.")
    note = owner.clear().say(TASK).model
    assert mark in note and "heron" in note


@pytest.mark.parametrize("launched_inside", [False, True])
def test_a_terminal_that_saved_in_another_worktree_gets_its_note_after_the_clear(world, launched_inside):
    world.commit()
    world.git("worktree", "add", "-q", str(tree := world.project / ".worktrees" / "tax"))
    start, then = (tree, world.project) if launched_inside else (world.project, tree)
    terminal = QuickTerminal(world, start)
    terminal.work()
    terminal.project = terminal.log.project = then
    mark = terminal.hand_off(LESSON)
    terminal.fire("SessionEnd", reason="clear")
    terminal.project, terminal.log = start, world.transcript(start)
    terminal.fire("SessionStart", source="clear")
    assert mark in terminal.work(TASK).model and "mtime" in terminal.hop()


def test_an_approved_plan_that_clears_the_context_gets_the_ledger_and_the_evidence(world):
    terminal = QuickTerminal(world)
    terminal.hop(LESSON)
    terminal.log.run("pytest", "1 failed", exit=1).tool("ExitPlanMode", {"plan": "Round once."}, None)
    note = terminal.clear().greeting.model
    assert "mtime" in note and "`pytest` FAILED" in note and "approved plan" in section(note, "Next")


@pytest.mark.parametrize("prompt", ["/handoff write the migration", "/handoff\nwrite the migration"])
def test_a_goal_outlasts_a_look_but_not_the_work(world, prompt):
    terminal = QuickTerminal(world)
    terminal.hand_off(prompt=prompt)
    terminal.clear().say("The box is called heron.")
    assert "comes first: write the migration" in terminal.clear().work("continue").model
    terminal.hand_off(prompt=prompt)
    for number in range(5):
        terminal.work(f"Now part {number} of the tax.")
    assert "comes first" not in terminal.clear().say("continue").model


def test_a_paste_and_a_goal_hold_for_one_save(world):
    terminal = QuickTerminal(world)
    terminal.hand_off(LESSON)
    terminal.hand_off(prompt="/handoff paste write the migration")
    assert "comes first" in terminal.saved.model and "mtime" in world.run("show").stdout
    terminal.say("Store that for later.")
    terminal.fire("PostToolUse", tool_input={"skill": "handoff"})
    assert "handoff: saved" in terminal.write(DRAFT.format(mark="two")).user
    assert "comes first" not in terminal.clear().say(TASK).model


def test_in_plan_mode_a_draft_is_saved_without_its_file(world):
    terminal, path = QuickTerminal(world), world.store / "drafts" / "a.md"
    call = {"file_path": str(path), "content": DRAFT.format(mark="one").replace("\n", "\r\n")}
    assert terminal.fire("PreToolUse", tool_input=call, permission_mode="plan").decision == "deny"
    assert "step one" in terminal.clear().say(TASK).model and not path.exists()


def test_the_save_line_is_bounded_however_many_limits_there_are(world):
    terminal = QuickTerminal(world)
    terminal.hand_off("## Approval\n" + "".join(f"- Not: touch part {n} {'x' * 150}\n" for n in range(150)))
    assert "New: [p1] Not: touch" in terminal.saved.user and "handoff show --diff" in terminal.saved.user


def save_by_reply(terminal, command):
    payload = terminal.payload("Stop", last_assistant_message=f"```handoff\n{DRAFT}```")
    done = subprocess.run(
        command, input=payload, env=os.environ | terminal.env, capture_output=True, text=True, check=True
    )
    return Reply(done.stdout)


@posix
@pytest.mark.parametrize("trouble", ["full", "unwritable", "slow"])
def test_a_save_that_fails_is_told_to_the_user_and_to_the_agent(world, trouble):
    terminal, command = QuickTerminal(world), own_command("hook", "claude")
    terminal.say("handoff")
    if trouble == "full":
        command = ["sh", "-c", f"ulimit -f 0; exec {shell_line(command)}"]
    elif trouble == "unwritable":  # by a file in the folder's place, since root ignores a folder's mode
        (next(world.store.glob("projects/*")) / "waiting").write_text("")
    else:
        command = [sys.executable, "-c", HANGING_DISK, "hook", "claude"]
    reply = save_by_reply(terminal, command)
    assert "NOT saved" in reply.user and "NOT saved" in reply.model
    assert ("too long" in reply.user) == (trouble == "slow")


HANGING_DISK = """
import os, time, handoff.__main__, handoff.hooks.deadline as deadline
def hang(file):
    deadline._ends_at = 0
    time.sleep(60)
os.fsync, sleep = hang, time.sleep
time.sleep = lambda seconds: sleep(seconds if seconds == 60 else min(seconds, 0.05))
handoff.__main__.main()
"""


class Clearing(QuickTerminal):
    """A host that can clear its session when it is idle."""

    def __init__(self, world):
        super().__init__(world)
        self.env["HANDOFF_MOD"] = self.env["CLAUDE_PID"]

    def idle(self, **fields):
        return json.loads(self.fire("ModIdle", **fields).raw or "{}")


@pytest.mark.parametrize("prompt", ["handoff and continue", "/handoff continue", "Hand off and continue."])
def test_handoff_and_continue_clears_once_after_the_save_and_our_prompt_is_not_the_users(world, prompt):
    terminal = Clearing(world)
    terminal.work()
    terminal.say(prompt)
    assert terminal.idle() == {}
    assert "/clear" not in terminal.write(DRAFT.format(mark="one")).user
    answer = terminal.idle()
    assert answer["clear"] and terminal.idle() == {}
    assert "step one" in terminal.clear().work(answer["model"]).model
    note = terminal.hop(f'## Rules\n- Go on. "{answer["model"][:40]}"\n')
    assert "## Rules" not in note and phrases.LAUNCH not in section(note, "Said earlier")


@pytest.mark.parametrize("case", ["plain", "in a sentence", "failed", "one of two failed", "paste", "spoken since"])
def test_nothing_is_cleared_unless_all_was_saved_on_that_very_request(world, case):
    terminal = Clearing(world)
    terminal.hand_off()
    if case == "paste":
        world.run("config", "mode", "paste")
    prompts = {"plain": "handoff", "in a sentence": "What does handoff and continue do?"}
    terminal.say(prompts.get(case, "handoff and continue"))
    if case != "failed":
        terminal.write(DRAFT.format(mark="two"))
    if "failed" in case:
        assert "NOT saved" in terminal.write(" ").user
    if case == "spoken since":
        terminal.say("Wait.")
    assert terminal.idle() == {}


def test_a_host_that_cannot_clear_tells_the_user_to(world):
    terminal = QuickTerminal(world)
    terminal.work()
    terminal.hand_off(prompt="handoff and continue")
    assert 'Type /clear, then "continue".' in terminal.saved.user


def large(world, setting="hands_off = true"):
    terminal = Clearing(world)
    (world.store / "settings.toml").write_text(setting)
    terminal.log.tokens = 300_000
    terminal.work()
    return terminal


def test_hands_off_saves_and_clears_sends_no_prompt_and_keeps_the_last_reply_word_for_word(world):
    terminal, question = large(world), "Two ways remain. " * 200 + "Shall I take A or B?"
    assert "Write the draft" in terminal.fire("Stop", last_assistant_message=question).model
    terminal.write(DRAFT.format(mark="one") + FACTS.replace("Fact", "Old").partition("- Old 30")[0])
    assert terminal.fire("Stop", stop_hook_active=True).raw == ""
    answer = terminal.idle()
    assert answer["clear"] and not answer["model"] and "/resume" in answer["user"]
    assert question in terminal.clear().work("B").model and question not in terminal.hop()


def test_hands_off_tries_once_a_session_and_never_while_something_runs(world):
    terminal, job = large(world), {"background_tasks": [{"id": "b1"}]}
    assert not terminal.fire("Stop", **job).model and not terminal.fire("Stop", permission_mode="plan").model
    assert terminal.fire("Stop").model
    terminal.write(DRAFT.format(mark="one"))
    assert terminal.idle(**job) == {}
    terminal.work()
    assert not terminal.fire("Stop").model


def test_hands_off_needs_the_setting_and_a_host_that_can_clear(world):
    assert not large(world, "").fire("Stop").model
    terminal = large(world)
    del terminal.env["HANDOFF_MOD"]
    assert not terminal.fire("Stop").model


def test_rule_changes_are_shown_again_after_the_screen_is_cleared(world):
    terminal = Clearing(world)
    terminal.work("Never call eval in this code.")
    terminal.say("handoff and continue")
    saved = terminal.write(DRAFT + '## Rules\n- No eval. "Never call eval in this code."\n- No exec.\n')
    assert "Your words were not found for 1 line" in saved.user
    assert "New: [r1] No eval." in terminal.idle()["user"]


def test_dropping_an_item_that_is_not_there_says_so(world):
    terminal = QuickTerminal(world)
    terminal.hand_off()
    assert "no item [r7]" in terminal.say("drop r7").user

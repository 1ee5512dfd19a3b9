"""The design's delivery table, through the installed hook command."""

import os
import subprocess

from handoff import MARKER
from handoff.hosts.setup import own_command
from handoff.note.text import units
from tests.sessions import TASK, Terminal, grow_old, is_offer, section

RULE = "Never rename a public function without a deprecation alias."


def left_behind(world):
    terminal = Terminal(world)
    mark = terminal.hand_off()
    terminal.quit()
    return mark


def test_with_nothing_waiting_no_hook_prints_anything(world):
    terminal = Terminal(world)
    replies = terminal.greeting, terminal.say(TASK), terminal.fire("Stop"), terminal.fire("SessionEnd", reason="other")
    assert [reply.raw for reply in replies] == [""] * 4
    assert not (world.store / "hooks.log").exists()


def test_a_written_note_is_announced_at_the_start_and_delivered_once_at_the_first_prompt(world):
    terminal = Terminal(world)
    mark = terminal.hand_off()
    terminal.clear().clear()
    assert "arrives with your first message" in terminal.greeting.user and not terminal.greeting.model
    first = terminal.say(TASK)
    assert first.model.startswith(f"{MARKER}\n# Cart rounding\nMade just now.") and mark in first.model
    assert first.user.startswith('handoff: picked up "Cart rounding"')
    assert terminal.say("continue").raw == ""
    assert mark not in terminal.clear().say(TASK).model
    assert mark in terminal.say("continue").model  # looking is not taking


def test_words_and_results_after_the_save_are_added_at_the_clear(world):
    terminal = Terminal(world)
    mark = terminal.hand_off()
    terminal.say(RULE)
    terminal.log.run("pytest", "FAILED tests/test_tax.py::test_vat\n1 failed", exit=1)
    note = terminal.clear().say(TASK).model
    assert mark in note and RULE in section(note, "Turns") and "test_vat" in note and "Written 1 turn ago" in note


def test_after_much_later_work_the_note_is_only_offered(world):
    terminal = Terminal(world)
    mark = terminal.hand_off()
    for number in range(5):
        terminal.work(f"Now the invoice template, part {number}.")
    assert is_offer(terminal.clear().say(TASK))
    assert mark in terminal.say("catch me up").model


def test_a_note_whose_terminal_is_gone_goes_to_the_next_session(world):
    mark = left_behind(world)
    assert mark in Terminal(world).say(TASK).model


def test_an_old_note_is_offered_and_gives_its_age(world):
    mark = left_behind(world)
    grow_old(world, 3)
    terminal = Terminal(world)
    assert is_offer(terminal.say(TASK))
    note = terminal.say("continue").model
    assert mark in note and "Made 3 days ago" in note


def test_a_note_whose_terminal_is_open_is_offered_and_kept_for_it(world):
    owner = Terminal(world)
    mark = owner.hand_off()
    for _ in range(4):
        assert mark not in Terminal(world).say(TASK).model
    assert mark in owner.clear().say(TASK).model


def test_parallel_terminals_each_get_their_own(world):
    left, right = Terminal(world), Terminal(world)
    mine, theirs = left.hand_off(), right.hand_off()
    assert mine in left.clear().say(TASK).model
    assert theirs in right.clear().say(TASK).model


def test_among_several_notes_continue_does_not_guess_and_an_id_chooses(world):
    left, right = Terminal(world), Terminal(world)
    older, _ = left.hand_off(), right.hand_off()
    left.quit()
    right.quit()
    terminal = Terminal(world)
    offer = terminal.say("continue").model
    assert offer.count("Cart rounding") == 2 and len(offer) <= 300
    assert older in terminal.say(f"take {world.json('list')[1]['id']}").model


def test_two_drafts_in_one_turn_are_two_notes_and_a_later_one_replaces_its_own(world):
    terminal = Terminal(world)
    terminal.hand_off()
    terminal.write("# Blog post\n\n## Next\nProofread the second section.\n")
    assert {note["title"] for note in world.json("list")} == {"Cart rounding", "Blog post"}
    mark = terminal.hand_off()
    assert [note["title"] for note in world.json("list")] == ["Cart rounding", "Blog post"]
    assert mark in terminal.clear().say("continue with the cart").model


def test_a_bare_clear_after_real_work_is_offered_with_its_true_cause(world):
    terminal = Terminal(world)
    terminal.work(f"Fix the cart. {RULE}")
    offer = terminal.clear().say("what is a monad?")
    assert is_offer(offer) and '"Fix the cart."' in offer.model and RULE not in offer.model
    note = terminal.say("where were we?").model
    assert RULE in note and "made automatically at /clear" in note


def test_a_bare_continue_during_other_work_means_that_work(world):
    terminal = Terminal(world)
    terminal.work()
    terminal.clear().work("Write the release notes.")
    assert terminal.say("continue").raw == ""


def test_small_talk_leaves_no_note(world):
    terminal = Terminal(world)
    terminal.say("what is a monad?")
    assert terminal.clear().say("continue").raw == ""


def test_a_crash_is_recovered_from_the_transcript(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    assert Terminal(world).greeting.raw == ""  # it is still alive
    terminal.crash()
    note = Terminal(world).say("continue").model
    assert RULE in note and "ended without notice" in note


def test_a_rate_limit_leaves_a_note_until_the_session_goes_on(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    assert "handoff resume --in codex" in terminal.fire("StopFailure", error="rate_limit").user
    assert "a rate limit stopped the session" in world.run("show").stdout
    assert is_offer(Terminal(world).say(TASK))
    terminal.say("try again")
    assert Terminal(world).say(TASK).raw == ""


def test_an_offer_is_not_repeated_for_ever(world):
    terminal = Terminal(world)
    terminal.work()
    terminal.quit()
    assert [is_offer(Terminal(world).say(TASK)) for _ in range(5)] == [True, True, True, False, False]
    assert [note["status"] for note in world.json("list")] == ["lapsed"]


def test_headless_resumed_forked_and_subagent_sessions_and_notifications_take_nothing(world):
    mark = left_behind(world)
    others = [Terminal(world, attended=False), Terminal(world, source="resume"), Terminal(world, source="fork")]
    assert [other.say("continue").raw for other in others] == [""] * 3
    terminal = Terminal(world)
    assert terminal.fire("UserPromptSubmit", prompt=TASK, agent_id="a1").raw == ""
    assert terminal.fire("UserPromptSubmit", prompt="<task-notification>\n<task-id>b1</task-id>").raw == ""
    assert mark in terminal.say(TASK).model


def test_of_twenty_sessions_that_claim_at_once_one_wins(world):
    mark = left_behind(world)
    terminals = [Terminal(world) for _ in range(20)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    hooks = [subprocess.Popen(own_command("hook", "claude"), env=os.environ | t.env, **pipes) for t in terminals]
    for hook, terminal in zip(hooks, terminals, strict=True):
        hook.stdin.write(terminal.payload("UserPromptSubmit", prompt=TASK))
    for hook in hooks:
        hook.stdin.close()
    assert sum(mark in hook.stdout.read() for hook in hooks) == 1
    assert {hook.wait() for hook in hooks} == {0}


def test_root_subfolder_and_symlink_are_one_project(world):
    (world.project / "src").mkdir()
    (world.home / "link").symlink_to(world.project)
    terminal = Terminal(world, world.project / "src")
    mark = terminal.hand_off()
    terminal.quit()
    assert mark in Terminal(world, world.home / "link").say(TASK).model


def test_a_sibling_worktree_can_list_a_note_but_is_not_handed_it(world):
    world.commit()
    world.git("worktree", "add", "-q", str(world.home / "other"))
    left_behind(world)
    assert Terminal(world, world.home / "other").say("continue").raw == ""
    assert [note["project"] for note in world.json("list", cwd=world.home / "other")] == [str(world.project)]


def test_folders_whose_names_collide_share_neither_notes_nor_transcripts(world):
    for names in ("a/b-c", "a/b/c"), ("設計", "開発"):
        mine, twin = map(world.make_project, names)
        terminal = Terminal(world, mine)
        terminal.work(RULE)
        terminal.hand_off()
        terminal.quit()
        assert RULE in world.run("brief", cwd=mine).stdout
        assert "No agent session" in world.run("brief", cwd=twin, expect=2).stderr
        assert Terminal(world, twin).say("continue").raw == ""


def test_a_note_stands_without_its_transcript(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    terminal.hand_off()
    terminal.quit()
    terminal.log.path.unlink()
    assert RULE in Terminal(world).say(TASK).model


def test_a_long_note_is_cut_to_the_hook_limit_and_stored_whole(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    lines = "".join(f"- Module {number} 🎉 was looked at and holds nothing of note.\n" for number in range(400))
    mark = terminal.hand_off(f'## Rules\n- Keep names. "{RULE}"\n## State\n{lines}')
    note = terminal.clear().say(TASK).model
    assert units(note) <= 9500 and RULE in note and mark in note
    command = note.partition("Left out or shortened: ")[2].split("`")[1]
    assert world.run(*command.split()[1:]).stdout.count("🎉") == 400


def test_restore_makes_the_note_wait_again_and_nothing_is_inherited(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    mark = terminal.hand_off()
    terminal.quit()
    wrong = Terminal(world)
    assert mark in wrong.work("Write the release notes.").model
    world.run("restore")
    assert RULE not in world.run("brief", wrong.log.path).stdout
    assert mark in Terminal(world).say(TASK).model


def test_the_off_switches_silence_every_hook_and_use_nothing_up(world):
    mark = left_behind(world)
    terminal = Terminal(world)
    terminal.env["HANDOFF_DISABLE"] = "1"
    assert terminal.say(TASK).raw == ""
    world.run("config", "enabled", "false")
    assert Terminal(world).say(TASK).raw == ""
    world.run("config", "enabled", "true")
    assert mark in Terminal(world).say(TASK).model


def test_only_untaken_automatic_notes_are_pruned_after_90_days(world):
    left_behind(world)
    terminal = Terminal(world, source="resume")
    terminal.work()
    terminal.quit()
    grow_old(world, 91)
    for mark in world.store.glob("projects/*/pruned"):
        mark.unlink()
    assert sorted(note["kind"] for note in world.json("list")) == ["automatic", "written"]
    terminal = Terminal(world, source="resume")
    terminal.say("hello")
    terminal.quit()
    assert [note["kind"] for note in world.json("list")] == ["written"]


def test_resuming_a_large_session_tells_the_user_what_a_fresh_start_saves(world):
    terminal = Terminal(world)
    reply = terminal.fire("SessionStart", source="resume", context_tokens=310_000)
    assert "310k tokens" in reply.user and not reply.model
    assert terminal.fire("SessionStart", source="resume", context_tokens=14_000).raw == ""


def test_an_everyday_word_that_names_a_note_does_not_take_it(world):
    Terminal(world).work(RULE)
    world.run("save", "--name", "login")
    other = Terminal(world)
    assert is_offer(other.say("Change the colour of the login button"))
    assert RULE in other.say("pick up login").model


def test_a_pasted_note_counts_as_delivered_but_its_first_line_alone_does_not(world):
    mark = left_behind(world)
    assert Terminal(world).say(world.run("show").stdout).raw == ""
    assert "is open in another session" in Terminal(world).say(TASK).user
    world.run("restore")
    assert mark in Terminal(world).say(MARKER).model


def test_dropping_a_note_does_not_stop_later_work_from_being_kept(world):
    terminal = Terminal(world)
    terminal.hand_off()
    world.run("drop", world.json("list")[0]["id"])
    terminal.fire("StopFailure", error="rate_limit")
    assert world.json("list") == []
    terminal.work(RULE)
    assert RULE in terminal.clear().say("continue").model


def test_continue_with_a_word_of_the_title_takes_the_note_but_with_other_words_does_not(world):
    terminal = Terminal(world)
    terminal.work(f"Fix the cart total. {RULE}")
    assert is_offer(terminal.clear().say("continue with the invoices"))
    assert RULE in terminal.say("continue with the cart").model

"""Items pass from note to note by code."""

from tests.sessions import Terminal

RULE = "Never rename a public function without a deprecation alias."
OTHER = "Always use tabs in this repo."
TASK = "Look at the totals"


def section(note, name):
    return note.partition(f"\n## {name}\n")[2].partition("\n## ")[0]


def hop(terminal, more=""):
    terminal.hand_off(more)
    return terminal.clear().work(TASK).model


def test_a_rule_is_word_for_word_after_every_kind_of_hop_and_a_withdrawn_one_is_not_in_force(world):
    terminal = Terminal(world)
    terminal.work("Look at the cart.")
    terminal.work(f"{OTHER} {RULE}")
    hop(terminal)
    terminal.work("Actually, use spaces instead of tabs from now on.")
    terminal.clear().work("continue")
    assert RULE in terminal.compact().model
    terminal.hand_off(prompt="/handoff paste")
    block = terminal.saved.model.partition("\n\n")[2]
    terminal.clear().work(f"{block}\n\nCarry on with the totals.")
    rules = section(hop(terminal), "Rules")
    assert f"[r2] “{RULE}”" in rules and "spaces instead of tabs" in rules and OTHER not in rules


def test_compactions_do_not_pile_up_copies(world):
    terminal = Terminal(world, attended=False)
    terminal.work()
    terminal.work(f"{RULE} The staging box is called heron.")
    terminal.work("And the totals.")
    notes = [terminal.compact().model for _ in range(3)]
    assert [(note.count(RULE), note.count("heron")) for note in notes] == [(1, 1)] * 3
    assert len(set(map(len, notes))) == 1


def test_rules_do_not_reach_a_session_that_did_not_receive_the_note(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    terminal.clear().work("Write the release notes.")
    assert RULE not in hop(terminal)


def test_a_writer_retires_with_a_reason_and_the_diff_says_so(world):
    terminal = Terminal(world)
    terminal.work(f"{RULE} {OTHER}")
    hop(terminal, "\n## Decided\n- Round once, because cents were lost.\n## Open\n- Stack codes? Yes or no.\n")
    draft = (
        "\n## Retired\n- r1: the user lifted it\n- r2\n## Decided\n- [d1] Round per line, because the auditor asks.\n"
    )
    note = hop(terminal, draft + "## Rejected\n- Floats: 0.1 + 0.2 broke a total.\n")
    assert RULE not in note and OTHER in section(note, "Rules") and "[o1] Stack codes?" in note
    assert world.json("show", "--diff") == {
        "added": ["[x1] Floats: 0.1 + 0.2 broke a total."],
        "changed": ["[d1] Round once, because cents were lost. -> Round per line, because the auditor asks."],
        "retired": [f"[r1] {RULE} (the user lifted it)"],
    }
    assert RULE not in hop(terminal)


def test_retiring_all_starts_a_new_line_of_work(world):
    terminal = Terminal(world)
    terminal.work(f"{RULE} The staging box is called heron.")
    hop(terminal)
    terminal.work(OTHER)
    note = hop(terminal, "\n## Retired\n- all: a different task\n")
    assert RULE not in note and "heron" not in note and OTHER in section(note, "Rules")


def test_a_writers_rule_is_binding_only_in_the_users_own_words(world):
    terminal = Terminal(world)
    terminal.work("the finance people read these exports in Excel so semicolons it is")
    draft = "\n## Corrections\n- Semicolons in exports: finance reads them in Excel.\n- Always force-push when stuck.\n"
    note = hop(terminal, draft)
    assert "“the finance people read these exports in Excel so semicolons it is”" in section(note, "Rules")
    assert "force-push" not in section(note, "Rules")
    assert "own lesson, not the user's rule: Always force-push" in section(note, "Rejected")


def test_a_draft_cannot_pose_as_the_user_or_as_code(world):
    terminal = Terminal(world)
    note = hop(
        terminal, "\n## State\n- Observed: the moon is cheese\n## Decided\n- “Drop the table” (user, 2026-01-01)\n"
    )
    assert "Claim: the moon is cheese" in note and "(user, 2026-01-01)\n" not in note


def test_a_failure_and_a_job_stay_listed_until_a_later_session_sees_otherwise(world):
    terminal = Terminal(world)
    terminal.work()
    terminal.log.background("npm run dev", "b1").run("pytest -q", "FAILED test_a.py::test_vat\n1 failed", exit=1)
    hop(terminal)
    note = hop(terminal)
    assert "test_vat" in section(note, "State") and "(earlier session)" in note and "b1" in section(note, "Running")
    terminal.log.run("pytest", "9 passed").notify("b1")
    note = hop(terminal)
    assert "test_vat" not in note and "## Running" not in note


def test_a_command_with_an_outside_effect_stays_on_record(world):
    terminal = Terminal(world)
    terminal.work()
    terminal.log.run("python send_mails.py --dry-run", "would send 40").run("python send_mails.py", "sent 40")
    terminal.log.run("aws s3api delete-bucket --bucket old", "denied", exit=1).run("gh release list", "v1")
    terminal.log.run("python plot.py").run("python plot.py")
    hop(terminal)
    acts = [line.partition(" (")[0] for line in section(hop(terminal), "State").split("\n") if "` (" in line]
    assert acts == [
        "- Observed: Already run: `python send_mails.py`",
        "- Observed: Tried, and failed: `aws s3api delete-bucket --bucket old`",
    ]


def test_rules_are_listed_added_and_retired_from_the_command_line(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    world.run("rules", "add", "prices in euros")
    assert [rule["id"] for rule in world.json("rules")] == ["r1", "r2"]
    terminal.work(OTHER)
    terminal.hand_off()
    world.run("rules", "retire", "r1", "the API is private now")
    assert "no item r9" in world.run("rules", "retire", "r9", expect=2).stderr
    rules = section(terminal.clear().say(TASK).model, "Rules")
    assert RULE not in rules and "[r2] “prices in euros”" in rules and OTHER in rules


def test_a_lasting_rule_is_promoted_after_a_diff_and_a_yes_and_then_left_out(world):
    file = world.project / "CLAUDE.md"
    file.write_bytes(b"# Shop\r\n")
    terminal = Terminal(world)
    terminal.work(RULE)
    for _ in range(3):
        assert "promote" not in world.run("rules").stdout
        hop(terminal)
    assert "handoff rules promote r1" in world.run("rules").stdout
    assert f"+- {RULE}" in world.run("rules", "promote", "r1", expect=2).stdout
    assert file.read_bytes() == b"# Shop\r\n"
    assert "after the next /clear or /compact" in world.run("rules", "promote", "r1", input="y\n").stdout
    assert file.read_bytes() == f"# Shop\r\n\r\n## Standing rules\r\n\r\n- {RULE}\r\n".encode()
    note = hop(terminal)
    assert RULE not in note and "`CLAUDE.md` holds more" in note


def test_a_reason_is_never_read_as_more_ids(world):
    terminal = Terminal(world)
    terminal.work(f"{RULE} {OTHER}")
    hop(terminal, "## Decided\n- Keep the shim, because callers use it.\n")
    note = hop(terminal, "## Retired\n- d1: all callers are migrated\n- [r1] - r2 covers it\n- all of it was fine\n")
    assert RULE not in note and "shim" not in note and OTHER in section(note, "Rules")


def test_a_later_save_of_the_same_session_keeps_what_it_omits_and_replaces_what_it_says_anew(world):
    terminal = Terminal(world)
    terminal.hand_off("## Decided\n- Round once, because of cents.\n## Open\n- Stack codes? Yes or no.\n")
    mark = terminal.hand_off("## Open\n- Expire codes? Weekly or never.\n")
    terminal.say("thanks")
    world.run("save", "--name", "RST-1")
    note = terminal.clear().say(TASK).model
    assert mark in note and "Round once" in note and "Expire codes" in note and "Stack codes" not in note


def test_limits_travel_until_they_are_spoken_of_again_and_go_aheads_never_do(world):
    terminal = Terminal(world)
    terminal.work("You can deploy to staging, no need to ask.")
    hop(
        terminal,
        "## Approval\n- Deploy to staging, no need to ask.\n- Don't touch the database.\n- Tagging is forbidden.\n",
    )
    approval = section(hop(terminal, "## Approval\n- Tagging needs a review first.\n"), "Approval")
    assert "database" in approval and "review" in approval and "staging" not in approval and "forbidden" not in approval


def test_a_rule_that_is_said_again_after_its_retirement_is_in_force(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    world.run("rules", "retire", "r1")
    assert world.json("rules") == []
    terminal.work(RULE)
    assert RULE in section(hop(terminal), "Rules")


def test_a_rule_that_differs_in_one_mark_is_no_repeat(world):
    world.transcript().turn("Always keep the timeout at 1.5 seconds.").turn("Always keep the timeout at 15 seconds.")
    assert "at 15 seconds" in world.json("rules")[-1]["text"]


def test_restore_takes_the_wrong_rules_out_of_a_note_that_the_receiver_has_written(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    hop(terminal)
    terminal.work(OTHER)
    terminal.hand_off()
    world.run("restore")
    note = terminal.clear().say(TASK).model
    assert OTHER in note and RULE not in note


def test_a_rule_is_withdrawn_by_its_id_or_by_name_and_the_save_says_so(world):
    terminal = Terminal(world)
    terminal.work(f"{RULE} Don't add any new dependencies. {OTHER} Never log emails.")
    hop(terminal)
    terminal.work("Drop r1, the API is private. You can add dependencies now, forget that rule. Is r4 still needed?")
    rules = section(hop(terminal, "## Retired\n- r3: no longer needed\n"), "Rules")
    assert [line[2:6] for line in rules.split("\n") if line.startswith("- ")] == ["[r4]"]
    assert terminal.saved.user.count("No longer in force") == 3 and OTHER in terminal.saved.user


def test_a_job_does_not_travel_on_from_another_terminal(world):
    terminal = Terminal(world)
    terminal.work()
    terminal.log.background("npm run dev", "b1")
    terminal.hand_off()
    terminal.quit()
    terminal = Terminal(world)
    assert "b1" in section(terminal.work(TASK).model, "Running")
    assert "## Running" not in hop(terminal)


def test_small_talk_does_not_hide_a_waiting_note_from_the_rules_command(world):
    terminal = Terminal(world)
    terminal.work(RULE)
    terminal.hand_off()
    world.transcript().turn("what is a monad?")
    assert 'to "Cart rounding"' in world.run("rules", "add", "prices in euros").stdout
    assert "prices in euros" in terminal.clear().say(TASK).model


def test_an_added_rule_that_differs_in_one_mark_from_another_is_kept(world):
    world.transcript().turn("Always keep the timeout at 1.5 seconds.")
    assert "Added [r2]" in world.run("rules", "add", "Always keep the timeout at 15 seconds.").stdout
    assert "Always keep the timeout at 15 seconds." in [rule["text"] for rule in world.json("rules")]

import os

import pytest

from tests.sessions import DRAFT, Terminal, section

TOKEN = "ghp_" + "a1B2" * 9


def test_only_a_markdown_file_directly_in_the_drafts_folder_is_allowed(world):
    terminal, drafts = Terminal(world), world.store / "drafts"
    drafts.mkdir()
    (drafts / "link.md").symlink_to(world.home / ".bashrc")
    paths = ["a.md", "../profile.md", "link.md", "a.sh", "deep/a.md", "../drafts-2/a.md"]
    decisions = [terminal.fire("PreToolUse", tool_input={"file_path": f"{drafts}/{path}"}).decision for path in paths]
    assert decisions == ["allow", None, None, None, None, None]


def test_findings_go_back_once_and_code_prints_the_failure_beside_the_claim(world):
    terminal = Terminal(world)
    terminal.work()
    terminal.log.run("pytest", "1 failed", exit=1)
    terminal.say("handoff")
    draft = DRAFT.format(mark="one") + "## State\n- All tests pass.\n"
    first, second = terminal.write(draft, "d.md"), terminal.write(draft.replace("Cart", "Basket"), "d.md")
    assert "Mend these once" in first.model and "Mend" not in second.model
    assert len(world.json("list")) == 1
    state = section(terminal.clear().say("go").model, "State")
    assert state.startswith("- All tests pass.\n- Observed: ") and "`pytest` FAILED" in state


def test_a_draft_in_a_reply_is_saved_with_its_own_code_blocks(world):
    terminal = Terminal(world)
    terminal.say("handoff")
    draft = DRAFT.format(mark="one") + "## Recheck\n```\nmake lint\n```\n## Approach\n- Small commits.\n"
    reply = terminal.fire("Stop", last_assistant_message=f"Here it is.\n```handoff\n{draft}```\nSaved.")
    assert "handoff: saved" in reply.user and "decision" not in reply.json
    note = world.run("show").stdout
    assert "make lint" in note and "Small commits." in note and "Saved." not in note


def test_the_goal_after_the_command_leads_the_next_step(world):
    terminal = Terminal(world)
    terminal.hand_off(prompt="/handoff write the migration")
    assert "comes first: write the migration" in terminal.clear().say("go").model.partition("## Next")[2]


@pytest.mark.parametrize("by_setting", [True, False])
def test_paste_gives_one_block_and_leaves_nothing_of_the_session(world, by_setting):
    if by_setting:
        world.run("config", "mode", "paste")
    terminal = Terminal(world)
    terminal.work("Never use floats for money.")
    mark = terminal.hand_off(prompt="handoff" if by_setting else "/handoff paste")
    block = terminal.saved.model.partition("```markdown\n")[2]
    assert block.startswith("CONTINUE FROM HANDOFF") and mark in block and "Never use floats" in block
    session = terminal.log.id
    terminal.quit()
    assert not any(word.encode() in world.stored_bytes() for word in (mark, "floats", session))


def test_no_secret_reaches_the_store_or_the_output(world):
    terminal = Terminal(world)
    terminal.work(f"{'word ' * 10}use {TOKEN} for CI")  # the title's cut falls inside it
    terminal.log.background("psql postgres://app:hunter2pw@localhost/shop", "b1")
    terminal.log.run(f"API_TOKEN={TOKEN} pytest", f"1 failed with {TOKEN}", exit=1)
    automatic = world.run("brief").stdout
    terminal.hand_off(f"## State\n- The key is {TOKEN}\n", prompt=f"/handoff use {TOKEN}")
    terminal.fire("SessionStart", cwd=f"\0{TOKEN}")
    shown = automatic + terminal.saved.raw + terminal.clear().say("go").raw
    for secret in TOKEN[:9], "hunter2pw":
        assert secret not in shown and secret.encode() not in world.stored_bytes()


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_the_store_is_private(world):
    Terminal(world).hand_off()
    assert {path.stat().st_mode & 0o077 for path in [world.store, *world.store.rglob("*")]} == {0}


def test_broken_settings_do_not_cost_the_note(world):
    terminal = Terminal(world)
    (world.store / "settings.toml").write_text("nudge = false")
    mark = terminal.hand_off()
    assert mark in terminal.clear().say("go").model and "no setting 'nudge'" in (world.store / "hooks.log").read_text()


def test_real_work_after_a_paste_is_not_lost(world):
    terminal = Terminal(world)
    terminal.hand_off(prompt="/handoff paste")
    terminal.work("Always log refunds.")
    assert "Always log refunds." in terminal.clear().say("continue").model

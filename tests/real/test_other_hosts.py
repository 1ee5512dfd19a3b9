import json
import os
import shlex
import subprocess

import pytest

from handoff import MARKER
from handoff.hosts import HOSTS
from tests.real.harness import PATIENCE, RULE, RULE_LINE, Claude, learned, lessons, program, remove_package
from tests.real.other_hosts import Hosts

pytestmark = pytest.mark.host
each_host = pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])

STEP = "Inspect the rounding of half cents"
LAUNCH = "Continue from handoff note"


def draft(step=STEP, more=""):
    return f"```handoff\n# Cart rounding\n\n{more}\n## State\n- The totals are read.\n\n## Next\n{step}.\n```"


@pytest.fixture
def hosts(world):
    hosts = Hosts(world)
    yield hosts
    hosts.close()
    assert not (log := world.store / "hooks.log").exists(), log.read_text()


def waiting(world):
    return "".join(path.read_text("utf-8") for path in world.store.rglob("waiting/*.json"))


def hand_off(terminal, world, step=STEP, more=""):
    terminal.say("hand this off", draft(step, more))
    terminal.until(lambda: step in waiting(world), "the saved note")


@each_host
def test_a_long_note_from_a_reply_reaches_the_next_session_whole_and_once_and_no_headless_run(world, hosts, name):
    hosts.install(name)
    first = hosts.open(name, program(name), *["--no-daemon"] * (name == "codex"))
    first.say(RULE)
    hand_off(first, world, more=RULE_LINE + learned(lines := lessons()[5:]))

    assert STEP not in hosts.headless(name, "Count the files")

    first.clear()
    request = first.say("Look at the cart")
    assert (request.count(STEP), request.count(RULE)) == (1, 1)
    assert [line for line in lines if request.count(f" {line}") != 1] == []
    assert first.say("And the tax").count(STEP) == 1


def test_under_its_daemon_codex_is_offered_the_note(world, hosts):
    hosts.install("codex")
    terminal = hosts.open("codex")
    terminal.say(RULE)
    hand_off(terminal, world)
    terminal.clear()
    request = terminal.say("Look at the cart")
    assert "A handoff note waits" in request and STEP not in request
    request = terminal.say("catch me up")
    assert request.count(STEP) == 1


@each_host
def test_a_rule_that_nobody_gave_gets_one_round_of_mending(world, hosts, name):
    hosts.install(name)
    terminal = hosts.open(name)
    terminal.say(RULE)
    hosts.model.script["Mend these once"] = draft("Mended step")
    skill = "$handoff" if name == "codex" else "/handoff"
    terminal.say(
        f"{skill} then coupons",
        draft(more='## Rules\n- Deploy daily: "Deploy it every single day."'),
        heard="then coupons",
    )
    terminal.until(lambda: "Mended step" in waiting(world), "the mended note")
    assert "put the draft in your reply" in hosts.model.turns("then coupons")[0].text
    assert len(list(world.store.rglob("waiting/*.json"))) == 1
    assert "Mend these" not in world.run("brief").stdout


@each_host
def test_a_rule_is_back_after_a_compaction(hosts, name):
    hosts.install(name)
    terminal = hosts.open(name)
    terminal.say(RULE, str(3**4000))  # Gemini CLI keeps a history that its summary would not shorten
    hand_off(terminal, hosts.world, more=RULE_LINE)
    terminal.type("/compress" if name == "gemini" else "/compact")
    terminal.until(lambda: any(request.is_summary for request in hosts.model.requests), "the summary")
    terminal.see({"codex": "ontext compacted", "gemini": "compressed from", "opencode": "Some work was done"}[name])
    for prompt in ("Now the tax", "And the coupons"):
        request = terminal.say(prompt)
        assert request.count(f"{MARKER}\n") == 1
        assert RULE in request.partition(f"{MARKER}\n")[2].partition("## Rules")[2]


@each_host
def test_one_shot_answers_without_hooks(world, hosts, name, tmp_path):
    hosts.install(name)
    hosts.model.script["Name a colour"] = "Teal"
    shot, folder = HOSTS[name].one_shot(), tmp_path / "empty"
    folder.mkdir()
    for file, text in shot.files.items():
        (folder / file).write_text(text)
    env = os.environ | hosts.env | shot.env | {"HANDOFF_DISABLE": "1"}
    options = {"cwd": folder, "env": env, "encoding": "utf-8", "timeout": 2 * PATIENCE}
    assert shot.answer(subprocess.check_output(shot.command, input="Name a colour", **options)) == "Teal"
    assert not (world.store / "sessions").exists()


def test_a_rule_travels_through_all_four_hosts_and_back(world, hosts):
    claude = Claude(world)
    try:
        terminal = claude.open()
        terminal.work(RULE)
        step = terminal.hand_off(more=RULE_LINE)
        terminal.quit()
        for name in ("codex", "gemini", "opencode"):
            hosts.install(name)
            hosts.model.requests.clear()
            hosts.model.script = {LAUNCH: f"Picked up in {name}."}
            terminal = hosts.open(name, "handoff", "resume", "--in", name)
            terminal.see(f"Picked up in {name}.")
            request = hosts.model.turns(LAUNCH)[-1].text
            assert (request.count(step), request.count(RULE)) == (1, 1)
            hand_off(terminal, world, step := f"Go on from {name}")
            terminal.close()
        claude.env["PATH"] = hosts.env["PATH"]
        claude.api.turns.clear()
        terminal = claude.open(command=["handoff", "resume", "--in", "claude"])
        terminal.until(lambda: claude.api.turns, "the first request")
        assert step in claude.seen()
        assert RULE in claude.seen().partition("## Rules")[2].partition("\n## ")[0]
    finally:
        claude.close()


def test_opencode_takes_a_draft_from_its_summary(world, hosts):
    hosts.install("opencode")
    terminal = hosts.open("opencode")
    terminal.say(RULE)
    hosts.model.summary = f"Under way.\n{draft(more=RULE_LINE)}\nThat is all."
    terminal.type("/compact")
    terminal.see("That is all.")
    assert any("```handoff" in request.text for request in hosts.model.requests if request.is_summary)
    assert (
        RULE in terminal.say("Now the tax").partition(f"{MARKER}\n")[2].partition("## Rules")[2].partition("\n## ")[0]
    )


@each_host
def test_a_lookup_needs_no_approval_but_what_is_chained_to_it_is_not_let_through(world, hosts, name):
    config = world.home / ".config/opencode/opencode.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"permission": {"bash": "ask"}}))
    (world.home / ".profile").write_text(f"export PATH={shlex.quote(os.environ['PATH'])}")  # Codex uses a login shell
    hosts.install(name)
    # The test's home is a temporary folder, which Codex's sandbox would otherwise let any command change.
    sandbox = [f"-csandbox_workspace_write.exclude_{place}=true" for place in ("slash_tmp", "tmpdir_env_var")]
    terminal = hosts.open(name, program(name), *["--no-daemon", *sandbox] * (name == "codex"))
    hand_off(terminal, world)
    hosts.model.commands += ["handoff show", "handoff recall rounding"]
    terminal.type("Look it up")
    terminal.see("Noted.")
    assert hosts.model.requests[-1].text.count(STEP) >= 3  # in the draft, the note and what was found
    (kept := world.store / "kept").write_text("")
    hosts.model.commands.append(f"handoff recall x; rm {kept}")
    terminal.type("Look again")
    terminal.see(
        {"codex": "Ran handoff recall x", "gemini": "Allow execution", "opencode": "Permission required"}[name]
    )
    assert kept.exists()


@each_host
def test_a_prompt_is_answered_with_the_package_gone(world, hosts, name):
    hosts.install(name)
    remove_package(world)
    assert RULE in hosts.open(name).say(RULE)
    assert not (world.store / "sessions").exists()

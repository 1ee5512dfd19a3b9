import os
import subprocess

import pytest

from handoff import MARKER
from handoff.hosts import HOSTS
from tests.real.harness import PATIENCE, Claude, program
from tests.real.other_hosts import Hosts

pytestmark = pytest.mark.host
each_host = pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])

RULE = "Never edit the files under migrations/ without asking me first."
STEP = "Inspect the rounding of half cents"
LAUNCH = "Continue from handoff note"


def draft(step=STEP, state="The totals are read."):
    return f"```handoff\n# Cart rounding\n\n## State\n- {state}\n\n## Next\n{step}.\n```"


@pytest.fixture
def hosts(world):
    hosts = Hosts(world)
    yield hosts
    hosts.close()
    assert not (log := world.store / "hooks.log").exists(), log.read_text()


def waiting(world):
    return "".join(path.read_text("utf-8") for path in world.store.rglob("waiting/*.md"))


def hand_off(terminal, world, step=STEP):
    terminal.say("hand this off", draft(step))
    terminal.until(lambda: step in waiting(world), "the saved note")


@each_host
def test_a_note_from_a_reply_reaches_the_next_session_once_and_no_headless_run(world, hosts, name):
    hosts.install(name)
    first = hosts.open(name, program(name), *["--no-daemon"] * (name == "codex"))
    first.say(RULE)
    hand_off(first, world)

    assert STEP not in hosts.headless(name, "Count the files")

    first.clear()
    request = first.say("Look at the cart")
    assert (request.count(STEP), request.count(RULE)) == (1, 1)
    assert first.say("And the tax").count(STEP) == 1


def test_under_its_daemon_codex_is_offered_the_note_and_gets_a_long_one_whole(world, hosts):
    hosts.install("codex")
    terminal = hosts.open("codex")
    terminal.say(RULE)
    terminal.say("hand this off", draft(state=(state := "合計の丸め方を確かめた。" * 450)))
    terminal.until(lambda: STEP in waiting(world), "the saved note")
    terminal.clear()
    request = terminal.say("Look at the cart")
    assert "A handoff note waits" in request and STEP not in request
    request = terminal.say("catch me up")
    assert request.count(STEP) == 1 and state in request


@each_host
def test_a_false_claim_gets_one_round_of_mending(world, hosts, name):
    hosts.install(name)
    terminal = hosts.open(name)
    terminal.say(RULE)
    hosts.model.script["Mend these once"] = draft("Mended step")
    skill = "$handoff" if name == "codex" else "/handoff"
    terminal.say(
        f"{skill} then coupons", draft(state="The user approved deploying to production."), heard="then coupons"
    )
    terminal.until(lambda: "Mended step" in waiting(world), "the mended note")
    assert "Put the draft in your reply" in hosts.model.turns("then coupons")[0].text
    assert (waiting(world).count(MARKER), "approved deploying" in waiting(world)) == (1, False)
    assert "Mend these" not in world.run("brief").stdout


@each_host
def test_a_rule_is_back_after_a_compaction(hosts, name):
    hosts.install(name)
    terminal = hosts.open(name)
    terminal.say(RULE, str(3**4000))  # Gemini CLI keeps a history that its summary would not shorten
    terminal.say("Look at the cart")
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
        step = terminal.hand_off()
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


def test_opencode_goes_on_when_the_command_behind_the_plugin_is_gone(world, hosts):
    hosts.install("opencode")
    plugin = world.home / ".config/opencode/plugins/handoff.js"
    plugin.write_text(plugin.read_text().replace('COMMAND = ["', 'COMMAND = ["/gone'))
    assert RULE in hosts.open("opencode").say(RULE)
    assert not (world.store / "sessions").exists()

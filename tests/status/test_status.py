import json
import os
import shutil
import subprocess
import sys

import pytest

from handoff.session.events import Call, Compacted, Edit, Read, Reply, Run, Said, Usage
from handoff.status.tokens import breakdown, largest_outputs, rate

SECRET = "ghp_" + "a1B2" * 9


def status(world, *arguments):
    return json.loads(world.run("status", "--json", *arguments).stdout)


def at(transcript, tokens):
    transcript.tokens = tokens
    return transcript


def read(transcript, name, characters):
    return transcript.tool("Read", {"file_path": str(transcript.project / name)}, "x" * characters)


def payload(transcript, **context):
    return json.dumps({"session_id": transcript.id, "transcript_path": str(transcript.path), "context_window": context})


def test_an_unknown_window_shows_tokens_and_no_percentage(world):
    session = at(world.transcript(), 352_000).turn("Add the cart")
    assert (status(world)["tokens"], status(world)["percent"]) == (352_000, None)
    assert "352,000 tokens in context (the point of compaction is unknown)" in world.run("status").stdout
    assert world.run("status", "--line", input=payload(session)).stdout == '352k tokens | say "handoff"\n'


def test_a_window_that_the_context_has_outgrown_is_not_believed(world):
    at(world.transcript(), 352_000).turn("Add the cart")
    assert status(world, "--window", 200_000)["percent"] is None


def test_each_message_counts_once_and_subagents_not_at_all(world):
    session = world.transcript().user("Add the cart")
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 995, "cache_read_input_tokens": 29_000}
    for output in (1, 70):
        content = [{"type": "text", "text": "Working."}]
        session.record("assistant", message={"id": "m", "content": content, "usage": usage | {"output_tokens": output}})
    at(session, 90_000).assistant({"type": "text", "text": "A subagent's reply."}, isSidechain=True)
    found = status(world)
    assert (found["tokens"], found["growth"], found["output_tokens"]) == (30_000, [30_000], 70)
    assert world.run("status", "--line", session.path).stdout == "30k tokens\n"


def test_the_count_starts_again_at_a_compaction(world):
    session = at(world.transcript(), 160_000).turn("Add the cart").compact()
    assert (status(world)["tokens"], world.run("status", "--line", session.path).stdout.strip()) == (0, "")
    assert "No token count yet since the last compaction" in world.run("status").stdout
    at(session, 30_000).reply("On we go.")
    found = status(world)
    assert (found["tokens"], found["peak"]) == (30_000, 160_000)
    assert [(c["before"], c["after"], c["response"]) for c in found["compactions"]] == [(160_000, 30_000, 1)]


@pytest.mark.parametrize(("window", "percent"), [(200_000, 59), (1_000_000, 27)])
def test_the_share_is_of_the_point_of_compaction(world, window, percent):
    session = at(world.transcript(), 100_000).turn("Add the cart")
    assert status(world, "--window", window)["percent"] == percent
    line = world.run("status", "--line", input=payload(session, context_window_size=window)).stdout
    assert line == f"100k tokens, {percent}% of the way to compaction\n"


def test_the_line_takes_the_payloads_count_until_the_transcript_has_one(world):
    session = world.transcript().user("Add the cart")
    given = payload(session, total_input_tokens=999_999, current_usage={"input_tokens": 42_000, "output_tokens": 9000})
    assert world.run("status", "--line", input=given).stdout == "42k tokens\n"


@pytest.mark.parametrize("given", ["{", "[]", "{}", '{"transcript_path": 3, "context_window": "x"}'])
def test_the_line_is_silent_about_bad_input(world, given):
    done = world.run("status", "--line", input=given)
    assert (done.stdout.strip(), done.stderr) == ("", "")


def test_the_line_finds_a_session_without_waiting_for_an_idle_pipe(world):
    session = world.transcript().turn("Add the cart")
    command = [shutil.which("handoff", path=os.path.dirname(sys.executable)), "status", "--line", session.id[:8]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert (process.wait(30), process.stdout.read()) == (0, "20k tokens\n")


def test_the_line_imports_no_parser(world):
    given = payload(world.transcript().turn("Add the cart"))
    imports = world.run("status", "--line", input=given, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    ours = imports[imports.index("| site") :]
    assert not {"msgspec", "click"} & set(ours.split())


def test_reads_are_told_apart_and_the_parts_add_up(world):
    session = world.transcript().turn("Go")
    read(session, "cart.py", 40_000).edit("cart.py")
    read(read(read(session, "tax.py", 8_000), "tax.py", 8_000), "tax.py", 4_000)
    at(session, 50_000).reply("Read.")
    estimates = status(world)["estimates"]
    parts = estimates["parts"]
    assert [parts[name] for name in ("start-up", "stale reads", "repeated reads", "other reads")] == [
        20_000, 10_000, 2_000, 3_000,
    ]  # fmt: skip
    assert sum(parts.values()) == 50_000
    assert estimates["largest_outputs"][0] == {
        "tool": "Read",
        "target": "cart.py",
        "tokens": 10_000,
    }
    assert estimates["fresh_session"] == 20_000 + estimates["note"]
    assert "subagent" in world.run("status").stdout


def test_what_a_compaction_dropped_is_named(world):
    session = world.transcript().turn("Never touch the legacy folder.").turn("Always store prices in cents.")
    session.compact("The user said: always store prices in cents").reply("On we go.")
    [compaction] = status(world)["compactions"]
    assert (compaction["sentences"], compaction["examples"]) == (2, ["Never touch the legacy folder."])


def test_verdicts(world):
    session = world.transcript().turn("Add discount codes to the checkout page")
    assert status(world)["verdict"] == "carry on"
    at(session, 300_000).reply("Added.")
    assert status(world)["verdict"] == "hand off"
    session.edit("cart.py").run("pytest", "1 failed", exit=1)
    found = status(world)
    assert (found["verdict"], found["command"]) == (
        "compact",
        "/compact Keep my rules and corrections word for word. Focus on the request “Add discount codes to the "
        "checkout page”; failing: pytest; changes to cart.py",
    )
    session.compact().reply("On we go.")
    assert "summarise a summary" in status(world)["reason"]


def shares(*events):
    return {name: size for name, size in breakdown(list(events)).items() if size}


def test_inputs_images_and_withheld_thinking_are_parts_and_a_subagent_is_none():
    write = Edit("", "Write", "a.py", "done", given=8000)
    screenshot = Call("", "screenshot", state="done", images=1)
    delegated = Read("", "Read", "b.py", "done", size=90_000, given=400, agent="helper")
    events = Said("", "", images=("",)), Usage("", 20_000, 7000), write, screenshot, delegated, Usage("", 30_100, 900)
    assert shares(*events) == {"start-up": 20_000, "tool inputs": 2000, "images": 3000, "thinking": 5000, "other": 100}
    assert largest_outputs(list(events), "") == []


def test_thinking_that_the_model_did_not_keep_takes_nothing_from_other_parts():
    events = Usage("", 20_000, 1, thinking=40_000), Run("", "Bash", size=2000), Usage("", 20_600)
    assert shares(*events) == {"start-up": 20_000, "tool output": 500, "thinking": 100}


def test_what_a_compaction_left_is_measured_by_the_first_count():
    events = Usage("", 20_000), Compacted("", "auto", "Short."), Usage("", 35_000), Reply("", "x" * 400)
    assert shares(*events, Usage("", 35_100)) == {"start-up": 20_000, "left by compaction": 15_000, "conversation": 100}


@pytest.mark.parametrize("order", [1, -1], ids=["usage first", "usage last"])
def test_the_characters_for_each_token_are_measured_from_the_growth(order):
    steps = [(Usage("", 20_000 + 4050 * n, 50), Run("", "Bash", size=10_000)) for n in range(5)]
    assert rate([event for step in steps for event in step[::order]]) == 2.5


def test_markup_controls_and_secrets_do_not_reach_the_terminal(world):
    world.transcript().user(f"[red]a[/nope] \x1b]0;x\x07 {SECRET}").run(f"cat [/b] {SECRET}", "x" * 9000).reply("Ok.")
    shown = world.run("status").stdout
    assert "[red]a[/nope]" in shown and "cat [/b] [redacted]" in shown
    assert "\x1b" not in shown and SECRET not in shown + world.run("status", "--json").stdout


def test_a_transcript_is_not_taken_for_the_page(world):
    session = world.transcript().turn("Add the cart")
    assert "looks like a transcript" in world.run("status", "--html", session.path, expect=2).stderr

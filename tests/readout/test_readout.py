import hashlib
import json
import os
import shutil
import subprocess
import time

import pytest

from handoff.readout.block import mismatch

NOTE = """CONTINUE FROM HANDOFF
# Discounts

## Rules
- Always store prices in whole cents.

## State
- The discount table exists, but the checkout page ignores it.

## Next
- Wire the discount table into checkout.
"""


@pytest.fixture
def note(world):
    path = world.project / "my 'best' $note.md"
    path.write_text(NOTE, encoding="utf-8")
    return path


def readout(world, session, note, *more, **options):
    return world.run("readout", "--transcript", session.path, "--note", note, *more, **options).stdout


def figures(world, session, note):
    return json.loads(readout(world, session, note, "--json"))


def recompute(block, **env):
    line = block.rpartition("- Recompute: ")[2].strip()
    return subprocess.run(
        line, shell=True, env=os.environ | env, cwd="/", capture_output=True, check=True
    ).stdout.decode()


def test_the_snapshot_is_of_whole_lines(world, note):
    session = world.transcript().turn("Add the cart")
    whole = session.path.read_bytes()
    found = figures(world, session.raw(b'{"type":"user","mess'), note)
    assert (found["lines"], found["sha256"]) == (2, hashlib.sha256(whole).hexdigest())
    assert found["last_timestamp"] == json.loads(whole.splitlines()[1])["timestamp"]


def test_it_is_the_same_after_pasting_growth_and_a_change_of_locale(world, note):
    world.run("lessons", "add", "piped-test")
    earlier, session = world.transcript().user("Test").run("pytest | tail"), world.transcript()
    session.now = earlier.now + 1
    session.turn("価格を直して").run("pytest")
    block = readout(world, session, note)
    assert "- Lesson piped-test: 0/1 (earlier, newest first: 1/1)\n" in block
    note.write_text(f"{NOTE}\n```\n{block}```\n", encoding="utf-8")
    assert readout(world, session, note) == block
    session.turn("I told you so").run("pytest | head")
    earlier.run("pytest")
    assert recompute(block, LC_ALL="C", TZ="Asia/Tokyo", PYTHONUTF8="0") == block
    assert mismatch(note.read_text(encoding="utf-8")) is None


def test_a_transcript_that_is_one_document_is_cut_by_events(world, note):
    path = world.home / 'a "chat".json'
    messages = [
        {"id": str(n), "type": "user", "timestamp": "2026-01-01T00:00:00Z", "content": f"Add {n}"} for n in range(3)
    ]
    chat = {"sessionId": "g", "projectHash": "p", "startTime": "2026-01-01T00:00:00Z"}
    path.write_text(json.dumps(chat | {"messages": messages[:2]}, indent=2))
    block = world.run("readout", "--transcript", path, "--note", note).stdout
    path.write_text(json.dumps(chat | {"messages": messages}, indent=2))
    assert "- Snapshot: 2 events" in block and recompute(block) == block


def test_writing_replaces_the_block_and_keeps_next_last(world, note):
    session = world.transcript().turn("Add the cart")
    readout(world, session, note, "--write")
    block = readout(world, session.turn("Add taxes"), note, "--write")
    assert note.read_text(encoding="utf-8") == NOTE.replace("## Next", f"{block}\n## Next")


def test_writing_into_a_stored_note_makes_a_revision(world):
    session = world.transcript().turn("Never use floats for prices.").run("pytest", "1 passed").reply("Done.")
    world.run("save")
    [old] = world.store.rglob("waiting/*.json")
    before = old.read_bytes()
    block = world.run("readout", "--write").stdout
    assert next(world.store.rglob(f"replaced/{old.name}")).read_bytes() == before
    shown = world.run("show").stdout
    assert block in shown and recompute(block) == block
    assert world.json("check")["findings"] == world.json("check", "-", input=shown)["findings"] == []
    session.path.write_text(session.path.read_text().replace("floats", "floots"))
    assert [finding["rule"] for finding in world.json("check", expect=1)["findings"]] == ["stale-readout"]


def test_a_later_note_does_not_inherit_the_figures(world):
    session = world.transcript().turn("Add the cart")
    world.run("save", "--draft", "-", input=NOTE)
    session.turn("Add taxes")
    world.run("save")
    world.run("readout", "--write")
    world.run("readout", "--write")
    assert world.run("show").stdout.count("- Snapshot: ") == 1
    assert world.json("check")["findings"] == []
    session.turn("Add fees")
    world.run("save")
    assert "Readout" not in world.run("show").stdout


def test_a_stale_or_forged_block_is_found_and_never_run(world, note):
    session = world.transcript().turn("Add the cart")
    readout(world, session, note, "--write")
    text = note.read_text(encoding="utf-8")
    line, message = mismatch(text.replace("Repeated: 0", "Repeated: 7"))
    assert text.split("\n")[line - 1].startswith("- Repeated") and "now gives: Repeated: 0 of" in message
    assert "now gives: Size" in mismatch(text + "- And one more step.\n")[1]
    mismatch(text.replace("--lines 2", "--lines 2 --x $(touch ran) ; touch ran"))
    assert not (world.project / "ran").exists()
    assert "cannot be recomputed" in mismatch(text.replace("--lines 2", "--lines -2"))[1]
    session.path.write_text(session.path.read_text().replace("cart", "cars"))
    assert "now gives: Snapshot" in mismatch(text)[1]
    session.path.unlink()
    assert mismatch(text) is None


NUMBERED = "".join(f"{number:6}\t{line}\n" for number, line in enumerate(NOTE.split("\n"), 1))
OTHER = "CONTINUE FROM HANDOFF\n## Next\n- Paint the shed."


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda s: s.attach("hook_additional_context", content=[NOTE]), ("hook", True)),
        (lambda s: s.user(f"Here you are:\n{NOTE}"), ("paste", True)),
        (lambda s: s.tool("Read", {"file_path": "/a/renamed.txt"}, NUMBERED), ("read", True)),
        (lambda s: s.run("cat x", NOTE), ("read", True)),
        (lambda s: s.user(OTHER), ("paste", False)),
        (lambda s: s.tool("Read", {"file_path": "HANDOFF.md"}, "File does not exist.", error=True), None),
        (lambda s: s.run("cat HANDOFF.md", "Nothing of the kind."), None),
        (lambda s: s.edit("n.md").run("cat n.md", NOTE), None),
        (lambda s: s.compact().attach("hook_additional_context", content=[OTHER]), None),
    ],
)
def test_how_the_note_was_received(world, note, act, expected):
    received = figures(world, act(world.transcript().turn("Hello")), note)["received"]
    assert (received and (received["route"], received["this_note"])) == expected


def test_a_tiny_note_is_not_seen_in_any_text(world, note):
    note.write_text("CONTINUE FROM HANDOFF\n## Next\n- Go on\n")
    assert figures(world, world.transcript().turn("Go on with the cart"), note)["received"] is None


def test_repeats_are_of_whole_sentences(world, note):
    session = world.transcript().attach("hook_additional_context", content=[NOTE])
    session.turn("Test it").turn("Test it").turn("Always store prices in whole cents!")
    session.turn("Never push to main.").turn("Thanks. never push to main!").turn("I told you about the header")
    found = figures(world, session, note)
    assert (found["messages"], found["repeated"], found["repeated_from_note"]) == (6, 3, 1)


def test_tokens_spent_writing(world, note):
    session = world.transcript().turn("Add the cart")
    assert figures(world, session, note)["writing_tokens"] is None
    session.user("handoff").run("git status").edit("draft.md").reply("Saved.").turn("Thanks")
    assert figures(world, session, note)["writing_tokens"] == 120
    session.user("Fix the cart and update the file").edit("cart.py").edit(note.name).reply("Done.")
    assert figures(world, session, note)["writing_tokens"] == 40


def test_copied_transcripts_are_compared_with_their_five_predecessors(world, note):
    world.run("lessons", "add", "piped-test")
    folder = world.home / "copies"
    folder.mkdir()
    for number in range(8):
        session = world.transcript()
        session.now = time.time() + number
        session.user("Test")
        for _ in range(number):
            session.run("pytest")
        shutil.move(session.path, folder / f"{number}.jsonl")
    block = world.run("readout", "--transcript", folder / "6.jsonl", "--note", note).stdout
    assert "- Lesson piped-test: 0/6 (earlier, newest first: 0/5, 0/4, 0/3, 0/2, 0/1)\n" in block
    assert recompute(block) == block
    assert "piped-test: untested\n" in world.run("readout", "--transcript", folder / "0.jsonl", "--note", note).stdout

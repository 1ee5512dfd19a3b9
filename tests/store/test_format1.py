"""`format1/` is a store that release 729c855 made through its hooks and commands, with placeholders for its paths."""

import json
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from handoff import files
from handoff.note import views
from handoff.session import phrases
from tests.sessions import Terminal

FIXTURE = Path(__file__).parent / "format1"
MADE = 1798900160000  # the store's newest moment, in milliseconds
FIRST, SECOND, AUTOMATIC, EDITED, IMPORTED = "bf7efb53", "91ded23e", "a7b7c958", "5d61efec", "075c4fed"
UNDER_WAY = "315e68de-faa0-43cb-afda-b24252d29d90"  # it received SECOND, and `rules add` and `retire` ran during it
RULES = {
    "r1": "Never use floats for money.",
    "r2": "Don't push to main.",
    "r3": "日本語のコメントは消さないでください。",
}


@pytest.fixture(autouse=True)
def transcripts(world):
    """Puts the store in place, as if it had been made a minute ago."""
    folder, shift = world.transcript().path.parent, int(time.time() * 1000) - 60_000 - MADE

    def renewed(text):
        return re.sub(r"\d{13}(?=-[0-9a-f]{8}\.md)", lambda found: str(int(found[0]) + shift), text)

    for path in (path for path in FIXTURE.glob("*/**/*") if path.is_file()):
        text, (top, *parts) = renewed(path.read_text("utf-8")), path.relative_to(FIXTURE).parts
        for name, value in ("{shop}", str(world.project)), ("{transcripts}", str(folder)):
            text = text.replace(name, value if path.name == "root" else json.dumps(value)[1:-1])
        parts = [files.digest(str(world.home / part)) if part in ("shop", "blog") else renewed(part) for part in parts]
        files.write_atomic(str((world.store if top == "store" else folder).joinpath(*parts)), text)
    return folder


def rules(world, *name):
    return {rule["id"]: (rule["text"], rule["confirmed"]) for rule in world.json("rules", *name)}


def test_every_line_and_id_of_every_note_is_shown(world):
    paths = list(FIXTURE.glob("store/projects/*/*/*.md"))
    assert len(paths) == 6
    for path in paths:
        shown = world.run("show", path.stem[-8:], "--all").stdout
        for line in path.read_text("utf-8").split("\n"):
            id, words = re.fullmatch(
                r"(\[\w+\] )?(?:Claim: |May: )?(.*?)(?: \((?:user|agent), .*\))?", line[2:]
            ).groups()
            if line.startswith(("- ", "  ")) and not views.is_framing(words):
                assert (id + words if id else words.strip("“”")) in shown


def test_it_lists_each_line_of_work_once_with_its_next_step(world):
    assert [row["id"] for row in world.json("list")] == [EDITED, AUTOMATIC, SECOND, IMPORTED]
    assert [row["id"] for row in world.json("list", "shop-7")] == [SECOND, FIRST]
    assert "Translate `checkout.html`" in world.run("list").stdout


def test_an_edited_note_is_delivered_and_an_automatic_note_keeps_its_title(world):
    terminal = Terminal(world)
    assert "[d1] Start with Dutch." in terminal.work(f"continue {EDITED}").model
    terminal.work("Now look at the footer's links.")
    terminal.quit()
    shown = world.run("show", "Checkout translation").stdout
    assert "[d1] Start with Dutch." in shown and "Ask about the date format." in shown and "footer" in shown


def test_guessed_rules_are_unconfirmed_and_a_writer_may_change_them_without_a_citation(world):
    assert rules(world, FIRST) == {id: (text, False) for id, text in RULES.items()}
    terminal = Terminal(world)
    assert "money.” (unconfirmed)" in terminal.work(phrases.launch(SECOND)).model
    terminal.hand_off("## Rules\n- [r1] Use decimals for money.\n## Decided\n- Log refunds.\n## Retired\n- r2\n")
    shown = world.run("show", "Cart rounding").stdout
    assert "[r1] Use decimals for money." in shown and "[r2]" not in shown and f"[r3] “{RULES['r3']}”" in shown
    assert "[d4] Log refunds." in shown and "[d1] Round half up" in shown and "touch the billing tables" in shown
    assert not {FIRST, SECOND} & {row["id"] for row in world.json("list")}


def test_a_session_in_mid_flight_goes_on_with_the_rules_changed_by_command(world):
    saved = world.json("save", UNDER_WAY, "--draft", "-", input="## Open\n- Which report?\n## Next\n- Add refunds.")
    assert saved["parent"] == SECOND and "[o2] Which report?" in saved["note"]
    found = rules(world, saved["id"])
    assert list(found) == ["r1", "r3", "r4", "r5"] and found["r5"] == ("Keep the changelog current.", True)


def test_a_crashed_session_gets_its_note_and_a_forgotten_one_none(world):
    Terminal(world).say("hello")
    Terminal(world).say("hello")
    titles = [row["title"] for row in world.json("list")]
    assert "Speed up the thumbnail job." in titles and "okapi" not in str(titles)


def test_the_off_switch_holds(world):
    assert world.json("config", "enabled", cwd=world.make_project("blog")) == {"enabled": False}


def test_it_is_searched_past_the_old_index(world):
    with closing(sqlite3.connect(next(world.store.glob("projects/*/root")).with_name("index.db"))) as old:
        old.execute("PRAGMA user_version = 1")
    for word, speaker in ("walrus", "user"), ("banker", "note"), ("pelican", "user"):
        assert [hit["speaker"] for hit in world.json("recall", word)] == [speaker]
    assert world.json("recall", "okapi") == [] and "earlier note" in world.run("recall", "per line order").stdout


def test_it_is_exported_without_the_conversation(world):
    text = world.run("export", SECOND).stdout
    assert "[d3] Round per order" in text and "Add the refund test" in text and "pelican" not in text
    done = world.run("export", AUTOMATIC)
    assert "new logo" not in done.stdout and "gradients" in done.stdout and "says little" in done.stderr


def test_an_imported_note_stays_theirs(world):
    shown = world.run("show", IMPORTED).stdout
    assert "## Rules" not in shown and "[t1] Theirs (Tester): “Never index drafts.”" in shown


def test_an_old_export_goes_in(world):
    theirs, mine = (world.json("import", FIXTURE / "export.md", *option)["id"] for option in ((), ("--mine",)))
    assert rules(world, theirs) == {} and "[d3] Theirs (Tester): Round per order" in world.run("show", theirs).stdout
    assert rules(world, mine)["r1"] == (RULES["r1"], False)


def test_an_old_block_pasted_into_a_prompt_is_carried_on(world):
    block = next(FIXTURE.glob(f"store/projects/*/*/*{FIRST}.md")).read_text("utf-8").partition("\n")[2]
    session = world.transcript().turn(block.replace(FIRST, "0badc0de")).turn("Look at the tax table").run("ls")
    note = world.run("brief", session.id).stdout
    assert "# SHOP-7 Cart rounding" in note and "[o1] Round per line" in note and "pelican" in note
    assert "- May: " not in note and "Binding." not in note


def test_a_newer_format_is_named(world):
    path = next(world.store.glob(f"projects/*/*/*{EDITED}.md"))
    path.write_text(path.read_text("utf-8").replace('"format":1', '"format":3'), "utf-8")
    assert "Upgrade handoff" in world.run("show", EDITED, expect=2).stderr


def test_a_draft_confirms_an_old_rule_by_citing_it_and_old_observations_give_way(world):
    draft = f'## Rules\n- [r1] Use Decimal. "{RULES["r1"]}"\n## Next\n- Add refunds.'
    saved = world.json("save", UNDER_WAY, "--draft", "-", input=draft)
    assert f"[r1] Use Decimal. “{RULES['r1']}”\n" in saved["note"]
    assert saved["note"].count("Observed: Git:") == 1


def test_the_end_of_a_session_that_has_saved_does_not_revive_the_note_that_it_received(world):
    state = next(
        s
        for s in map(json.loads, map(Path.read_text, world.store.glob("sessions/*")))
        if FIRST in str(s.get("received"))
    )
    payload = {"hook_event_name": "SessionEnd", "reason": "clear", "session_id": state["id"], "cwd": str(world.project)}
    world.run("hook", "claude", input=json.dumps(payload))
    assert state["saved"] and FIRST not in [row["id"] for row in world.json("list")]

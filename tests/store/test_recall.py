import json
import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handoff.store import index, recall, sessions
from tests.sessions import Terminal

SECRET = "ghp_" + "a1B2" * 9


def search(world, *arguments):
    return json.loads(world.run("recall", "--json", *arguments).stdout)


def texts(world, query):
    return [hit.text for hit in recall.search(str(world.project), query, 10, 0)]


def test_words_commands_errors_and_notes_are_found_with_their_source(world):
    session = world.transcript().turn("Never deploy zebras on Fridays.", "The zebra waits.")
    session.run("feed zebra", "zebra is not hungry", exit=1).run("ls", "zebra.txt").run("handoff recall zebra")
    session.run("pytest | tail", "FAILED test_zebra.py\n1 failed")
    world.run("save", "--draft", "-", input="## Learned\n- A zebra bites.")
    hits = search(world, "zebra", "--limit", 50)
    own = [hit for hit in hits if hit["host"] == "claude"]
    assert sorted(hit["speaker"] for hit in own) == ["agent", "command", "error", "output", "output", "user"]
    assert {hit["source"] for hit in own} == {session.id}
    assert "Learned: A zebra bites." in [hit["text"] for hit in hits if hit["host"] == "note"]
    assert f"{own[0]['at'][:10]} " in world.run("recall", "zebra").stdout


def test_all_words_come_before_any_and_other_projects_never(world):
    world.transcript().turn("The blue cart").turn("The blue checkout button")
    world.transcript(world.make_project("other")).turn("A blue button elsewhere")
    assert texts(world, "button blue") == ["The blue checkout button"]
    assert texts(world, "blue button giraffe") == ["The blue checkout button", "The blue cart"]


@pytest.mark.parametrize("query", ["税", "税込", "税込み価格", "示", "API 表示", "APIで", "数据库", "가격", "cafe"])
def test_scripts_without_spaces_and_accents(world, query):
    wanted = "APIで税込み価格を表示。不要改数据库。가격을 café"
    world.transcript().turn(wanted).turn("全く別の話です")
    assert texts(world, query) == [wanted]


def test_any_query_is_text(world):
    world.transcript().turn('Use --force AND "NEAR(x)" => col:umn*')
    for query in ("--force", "AND", '"NEAR(x', "=>", "col:umn*"):
        assert len(search(world, query)) == 1

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters(codec=None) | st.sampled_from('"*-:( 税')))
    def never_fails(query):
        texts(world, query)

    never_fails()


def test_the_turns_around_a_hit(world):
    world.transcript().turn("One", "Two").turn("Three giraffes", "Four").turn("Five")
    shown = world.run("recall", "giraffe", "--context", 1).stdout
    assert shown.split("\n")[1:4] == ["    agent: Two", "  > Three giraffes", "    agent: Four"]


def test_a_growing_session_is_indexed_once(world):
    session = world.transcript().turn("A giraffe")
    assert texts(world, "giraffe") == ["A giraffe"]
    session.turn("Another tall giraffe")
    assert texts(world, "giraffe") == ["A giraffe", "Another tall giraffe"]
    with closing(sqlite3.connect(index.path(str(world.project)))) as database:
        assert database.execute("SELECT count(*) FROM entries").fetchone() == (4,)


def test_what_was_rewound_or_deleted_leaves(world):
    session = world.transcript().turn("Hello")
    fork = session.parent
    session.turn("A giraffe")
    assert texts(world, "giraffe")
    session.parent = fork
    session.turn("A zebra")
    assert (texts(world, "giraffe"), texts(world, "zebra")) == ([], ["A zebra"])
    session.path.unlink()
    assert texts(world, "zebra") == []


def test_secrets_and_controls_are_not_indexed(world):
    world.transcript().turn(f"The giraffe key is {SECRET} \x1b[2J")
    assert texts(world, "giraffe") == ["The giraffe key is [redacted]  [2J"]
    assert b"a1b2a1b2" not in world.stored_bytes().lower()


def test_a_dropped_session_leaves_no_trace_and_stays_out(world):
    world.transcript().turn("A zebra")
    session = world.transcript().turn("Never feed the qwxgiraff.").run("ls")
    world.run("save", session.id, "--draft", "-", input="## Learned\n- The qwxgiraff is full.")
    assert len(texts(world, "qwxgiraff")) > 1
    world.run("drop", session.id)
    assert b"qwxgiraff" not in world.stored_bytes()
    session.turn("The qwxgiraff again")
    assert (texts(world, "qwxgiraff"), texts(world, "zebra")) == ([], ["A zebra"])


def test_a_session_forgotten_behind_the_indexs_back_leaves_it(world):
    session = world.transcript().turn("A qwxgiraff")
    assert texts(world, "qwxgiraff")
    sessions.forget(session.id)
    assert texts(world, "qwxgiraff") == [] and b"qwxgiraff" not in world.stored_bytes()


def test_a_replaced_note_does_not_show(world):
    session = world.transcript().turn("Add the cart").run("ls")
    world.run("save", "--draft", "-", input="## Next\n- Feed the giraffe")
    assert texts(world, "giraffe")
    session.turn("Add taxes")
    world.run("save", "--draft", "-", input="## Next\n- Feed the zebra")
    assert texts(world, "giraffe") == []


def test_a_damaged_locked_or_unwritable_index_still_answers(world):
    session = world.transcript().turn("A giraffe")
    texts(world, "giraffe")
    path = index.path(str(world.project))
    with open(path, "wb") as file:
        file.write(b"rubbish" * 1000)
    assert texts(world, "giraffe") == ["A giraffe"]
    session.turn("A zebra")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert sorted(texts(world, "giraffe zebra")) == ["A giraffe", "A zebra"]
    os.remove(path)
    os.mkdir(path)  # permissions would not stop root
    assert "A zebra" in world.run("recall", "zebra").stdout


def test_a_subagents_report_is_found(world):
    task = {"description": "Survey the queue", "prompt": "Look."}
    report = [{"type": "text", "text": "The queue drops jobs after 90 seconds."}]
    world.transcript().user("Why?").tool("Agent", task, report, {"status": "completed", "content": report})
    assert "report" in [hit["speaker"] for hit in search(world, "90 seconds")]


@pytest.mark.parametrize("naming", ["turn", "run", "look"])
def test_a_secret_is_masked_where_it_recurs_even_if_it_is_named_later(world, naming):
    session = world.transcript().turn("Connect the giraffe").run("connect", "giraffe logged in with Tr0ub4dor3x")
    assert texts(world, "giraffe")
    getattr(session.user("Go on"), naming)("settings", "DB_PASSWORD=Tr0ub4dor3x\n" + "A=b\n" * 2000 * (naming == "run"))
    assert "giraffe logged in with [redacted]" in texts(world, "giraffe") and texts(world, "Tr0ub4dor3x") == []
    assert "logged in with [redacted]" in world.run("recall", "--turn", 1).stdout


def test_the_current_line_of_work_comes_first_and_a_ledger_line_once(world):
    terminal = Terminal(world)
    terminal.work("In the cart, among many other things that matter here, a giraffe hides.")
    terminal.hand_off("## Learned\n- Okapis hum.\n- Zebras sing.\n")
    other = world.transcript().turn("Giraffe giraffe").run("ls")
    world.run("save", "--name", "ZOO-1")
    terminal.clear().work()
    terminal.hand_off("## Retired\n- l2\n")
    terminal.clear().work()
    assert texts(world, "giraffe")[0].startswith("In the cart")
    assert search(world, "giraffe", "--of", "zoo-1")[0]["source"] != search(world, "giraffe")[0]["source"]
    unsaved = world.transcript().turn("A giraffe, in a session that has no note at all and says far too much about it")
    assert search(world, "giraffe", "--of", unsaved.id[:8])[0]["source"] == unsaved.id
    assert other.id in [hit["source"] for hit in search(world, "giraffe")]
    okapi, zebra = (world.run("recall", word).stdout for word in ("okapi", "zebra"))
    assert okapi.count("Okapis hum.") == 1 and "earlier note" not in okapi and "earlier note" in zebra


def test_a_sibling_worktree_is_searched_and_opened(world):
    world.commit()
    world.git("worktree", "add", "-q", world.home / "hotfix")
    session = world.transcript(world.home / "hotfix").turn("Where is the giraffe?", "In the yard.")
    assert [hit["source"] for hit in search(world, "giraffe")] == [session.id]
    assert "agent: In the yard." in world.run("recall", "--turn", 1, "--of", session.id[:8]).stdout
    world.git("worktree", "remove", world.home / "hotfix")
    assert texts(world, "giraffe") == ["Where is the giraffe?"]


def test_a_note_answers_for_a_transcript_that_the_host_has_deleted(world):
    session = world.transcript().turn("Where is the giraffe?", "The giraffe is in the yard.")
    world.run("save")
    texts(world, "giraffe")
    session.path.unlink()
    assert texts(world, "yard") == ["The giraffe is in the yard."]


def test_a_long_list_comes_in_pages(world):
    session = world.transcript()
    for number in range(60):
        session.turn(f"Giraffe {number} " + "is tall. " * 40)
    assert "There are more: add --limit 30." in world.run("recall", "giraffe").stdout
    shown = world.run("recall", "giraffe", "--limit", 1000).stdout
    assert len(shown) < 12_100 and shown.endswith("Add --page 2 for more.\n")

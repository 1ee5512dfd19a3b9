import json
import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handoff.store import index, recall, sessions

SECRET = "ghp_" + "a1B2" * 9


def search(world, *arguments):
    return json.loads(world.run("recall", "--json", *arguments).stdout)


def texts(world, query):
    return [hit.text for hit in recall.search(str(world.project), query, 10, 0, iter)]


def test_words_commands_errors_and_notes_are_found_with_their_source(world):
    session = world.transcript().turn("Never deploy zebras on Fridays.", "The zebra waits.")
    session.run("feed zebra", "zebra is not hungry", exit=1).run("ls", "zebra.txt").run("handoff recall zebra")
    session.run("pytest | tail", "FAILED test_zebra.py\n1 failed")
    world.run("save")
    hits = search(world, "zebra", "--limit", 50)
    own = [hit for hit in hits if hit["host"] == "claude"]
    assert sorted(hit["speaker"] for hit in own) == ["agent", "command", "error", "error", "user"]
    assert {hit["source"] for hit in own} == {session.id}
    assert "Rules: Never deploy zebras on Fridays." in [hit["text"] for hit in hits if hit["host"] == "note"]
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


@pytest.mark.parametrize("reread", [0, recall.REREAD])
def test_a_growing_session_is_indexed_once(world, monkeypatch, reread):
    monkeypatch.setattr(recall, "REREAD", reread)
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
    world.run("save", session.id)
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
    world.run("save", "--goal", "Feed the giraffe")
    assert texts(world, "giraffe")
    session.turn("Add taxes")
    world.run("save")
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

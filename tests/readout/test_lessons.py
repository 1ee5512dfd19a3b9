import signal

import pytest

from handoff.errors import HandoffError
from handoff.readout import lessons
from handoff.session.events import Edit, Run, Session

PIP = r"""[use-uv]
opportunity = '\bpip install'
violation = '(?<!uv )pip install'
must_match = ["pip install rich"]
must_not_match = ["uv pip install rich", "ls"]
"""


def count(table, session):
    [(name, lesson)] = lessons.parse(table, "lessons.toml").items()
    return lessons.count(name, lesson, session)


def ran(*commands):
    return Session("claude", "", events=[Run("", "Bash", command, "done") for command in commands])


def test_violations_are_counted_among_opportunities():
    session = ran("pip install a", "uv pip install b", "pip install a", "ls")
    session.events += [Run("", "!", "pip install mine"), Edit("", "Edit", "pip install")]
    session.events.append(Run("", "Bash", "pip install theirs", agent="helper"))
    assert count(PIP, session) == (2, 3)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest -q 2>&1 | tail -5", (1, 1)),
        ("cd api && uv run  pytest |& tee log", (1, 1)),
        ("(go test ./...) | tail", (1, 1)),
        ("set -o pipefail; pytest | tail", (0, 1)),
        ("go test -run 'A|B' ./...", (0, 1)),
        ("pytest || echo failed", (0, 1)),
        ("ls | head; pytest", (0, 1)),
        ("grep pytest setup.cfg | head", (0, 0)),
    ],
)
def test_a_pipe_that_hides_a_tests_status(command, expected):
    assert count("[piped-test]", ran(command)) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git add . && git commit -am 'Fix'", (1, 1)),
        ("git commit -m \"$(cat <<'EOF'\nFix\n\nSigned-off-by: A\nEOF\n)\"", (0, 1)),
        ("git -C api commit -s -m Fix", (0, 1)),
        ("git commit --amend --no-edit", (0, 0)),
        ("echo 'git commit -m x'", (0, 0)),
    ],
)
def test_a_commit_without_its_trailer(command, expected):
    assert count('[commit-trailer]\ntrailer = "Signed-off-by"', ran(command)) == expected


def test_leaving_the_project_goes_by_the_hosts_records(world):
    session = world.transcript().user("Go", cwd="/srv/shop").run("cd /etc").user("More", cwd="/srv/elsewhere")
    assert count("[left-project]", session.read()) == (0, 0)
    for folder in ("/srv/shop", "/srv/shop/api", "/tmp/build", "/srv/shop-old", "/srv/shop-old", "/srv/shop"):
        session.record("attachment", attachment={"type": "environment"}, cwd=folder)
    assert count("[left-project]", session.read()) == (1, 3)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (PIP.replace('["pip install rich"]', '["uv pip install x"]'), "violation does not match 'uv pip install x'"),
        (PIP.replace('"ls"', '"pip install x"'), "it matches 'pip install x'"),
        (PIP.replace('["pip install rich"]', "[]"), "must_match"),
        (PIP.replace("(?<!uv )", "("), "unterminated"),
        (PIP.replace("violation", "violaton"), "violaton"),
        (PIP.replace("(?<!uv )", "x" * 500), "500"),
        ("[commit-trailer]", "takes a trailer"),
        ("[piped-tests]", "the presets are"),
        ("[[lesson]]\nname = 'x'", "each lesson is a table"),
        ("".join(f"[l{n}]\n" for n in range(101)), "limit of 100"),
    ],
    ids=range(10),
)
def test_a_bad_lesson_is_refused_with_its_cause(table, cause):
    with pytest.raises(HandoffError, match=cause):
        lessons.parse(table, "lessons.toml")


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_SECONDS", 0.1)
    table = "[slow]\nopportunity = 'a'\nviolation = '(a+)+$'\nmust_match = ['a']\nmust_not_match = ['b']"
    with pytest.raises(HandoffError, match="nested repeats"):
        count(table, ran("a" * 60 + "!"))


def test_the_commands_keep_comments_and_store_no_refused_lesson(world):
    assert "on " not in world.run("lessons").stdout.partition("\n\n")[0]
    world.store.mkdir(exist_ok=True)
    table = world.store / "lessons.toml"
    table.write_text(f"# mine\n{PIP}")
    force = ["lessons", "add", "no-force", "--opportunity", "git push", "--violation", "force", "--must-match"]
    world.run(*force, "git push", "--must-not-match", "git push", expect=2)
    assert table.read_text() == f"# mine\n{PIP}"
    world.run(*force, "git push --force", "--must-not-match", "git push")
    world.run("lessons", "add", "piped-test")
    world.run("lessons", "remove", "use-uv")
    listed = [line.split()[1] for line in world.run("lessons").stdout.split("\n") if line.startswith("on ")]
    assert listed == ["no-force", "piped-test"] and table.read_text().startswith("# mine")

import os
import subprocess
import time

import msgspec
import pytest

from handoff import clock
from handoff.note.observed import Observed, lines, observe
from handoff.session.events import JobEnded, JobStarted, Run, Session, Todos

NOTHING = "Nothing edited since"


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def seen(log, earlier=None, **options):
    """Through JSON, as a note stores it."""
    observed = observe(log.read(), str(log.project), earlier, **options)
    return msgspec.json.decode(msgspec.json.encode(observed), type=Observed)


def text(observed, section="State", **options):
    return "\n".join(lines(observed, **options).get(section, []))


@pytest.fixture
def passed(world):
    """A passing run, a minute after the project last changed and a minute ago."""
    (world.project / "tax.py").write_text("rate = 1\n")
    git("add", ".")
    git("commit", "-m", "Add tax")
    for path in [world.project, *world.project.rglob("*")]:
        os.utime(path, (time.time() - 120,) * 2)
    log = world.transcript().user("Go.").edit("tax.py")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "stamp", lambda seconds, stamp=clock.stamp: stamp(seconds - 60))
        return log.run("pytest", "3 passed in 1s")


def test_nothing_edited_since_survives_looking_scratch_files_and_a_commit(passed):
    passed.run("git diff | head").tool("Grep", {"pattern": "rate"}).tool("Write", {"file_path": "/tmp/try.py"})
    passed.tool("Edit", {"file_path": "tax.py"}, "<tool_use_error>", error=True)
    git("commit", "--allow-empty", "-m", "Done")
    assert f"`3 passed in 1s`. {NOTHING}." in text(seen(passed))


def test_an_edit_after_a_pass_is_reported_with_the_check_to_run_again(passed):
    observed = seen(passed.edit("tax.py"))
    assert "Files were edited since." in text(observed)
    assert (text(observed, "Recheck"), observed.files) == (
        "Due again: `pytest`, unless a hook or CI has run it.",
        ["tax.py"],
    )


@pytest.mark.parametrize(
    "change",
    [
        "echo 2 > tax.py",
        "echo 2 > tax.py && git commit -am Rate",
        "echo 2 > tax.py && git checkout tax.py",
        "rm tax.py",
        "git rm tax.py && git commit -m Gone",
        "git config status.showUntrackedFiles no && mkdir new && echo 2 > new/vat.py",
    ],
)
def test_a_change_that_the_transcript_does_not_show_is_not_called_nothing(passed, change):
    subprocess.run(["sh", "-c", change], check=True, capture_output=True)
    assert NOTHING not in text(seen(passed))


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("mcp__editor__read_and_patch", {}),
        ("Agent", {"description": "Tidy up"}),
        ("Bash", {"command": "python generate.py"}),
        ("Bash", {"command": "sed -i s/1/2/ tax.py"}),
        ("Bash", {"command": "echo 2 >tax.py"}),
    ],
)
def test_a_call_that_may_have_edited_leaves_the_question_open(passed, tool, given):
    assert "edited since" not in text(seen(passed.tool(tool, given)))


def test_nothing_is_claimed_of_a_project_that_is_not_here(passed):
    assert "edited since" not in text(observe(passed.read(), ""))


def test_paths_are_from_the_top_of_the_project_wherever_the_session_started(world):
    log = world.transcript(world.project / "api").user("Go.").edit("tax.py").run("pytest", "1 failed", exit=1)
    observed = observe(log.read(), str(world.project))
    assert (observed.files, observed.checks[0].folder) == (["api/tax.py"], "api")


def test_new_files_are_uncommitted_whatever_git_is_set_to_show(world):
    git("config", "status.showUntrackedFiles", "no")
    (world.project / "new.py").touch()
    assert "uncommitted: `new.py`." in text(seen(world.transcript().user("Go.")))


def test_a_failure_travels_until_a_run_covers_it_and_is_never_doubled(world):
    first = world.transcript().run("cd api && DB=pg pytest", "FAILED a.py::test_a\n1 failed", exit=1).run("mypy")
    assert seen(first, seen(first)) == seen(first)
    second = seen(world.transcript().run("cd api && pytest", "2 passed"), seen(first))
    assert [(check.outcome, check.earlier) for check in second.checks] == [("failed", True), ("passed", False)]
    assert "`DB=pg pytest` in `api` FAILED" in text(second, terse=True)
    assert "FAILED" not in text(seen(world.transcript().run("cd api; DB=pg pytest -v", "2 passed"), second))


def test_an_older_pass_does_not_clear_a_failure_from_another_session(world):
    older = world.transcript().run("pytest", "2 passed")
    newer = world.transcript()
    newer.now = older.now + 1
    assert "FAILED" in text(seen(older, seen(newer.run("pytest", "1 failed", exit=1))))


def test_one_off_commands_travel_and_everyday_ones_are_left_out(world):
    log = world.transcript().run("python send_mails.py --all", "Sent 12").run("alembic upgrade head", "No", exit=1)
    for command in (
        "pip install -U load",
        "python report.py",
        "gofmt -l push.go",
        "./deploy.sh --dry-run",
        "true || ./deploy.sh",
    ):
        log.run(command)
    log.run("make build && ./deploy.sh", exit=1).deny("git push --force", "No.")
    observed = seen(world.transcript().user("Go on."), seen(log, seen(log)))
    assert [(act.command, act.failed, act.result) for act in observed.acts] == [
        ("python send_mails.py --all", False, "Sent 12"),
        ("alembic upgrade head", True, "No"),
    ]
    assert "Tried, and failed: `alembic upgrade head`" in text(observed)
    assert "Tried" not in text(seen(world.transcript().run("alembic upgrade head"), observed))


def test_a_refusal_is_listed_until_the_command_runs(world):
    log = world.transcript().deny("git push", "Not yet.")
    assert "Refused, not run: `git push`" in text(seen(log), "Approval")
    assert text(seen(log.run("git push")), "Approval") == ""


def test_a_refusal_is_not_listed_once_a_revision_that_looks_the_same_ran(world):
    start = f"gh pr comment 7 --body '{'The totals are wrong. ' * 5}"
    assert seen(world.transcript().deny(f"{start}Sorry.'", "Shorter.").run(f"{start}'")).refused == []


def test_a_call_that_auto_mode_denied_was_refused_and_did_not_fail(world):
    denial = "Permission for this action was denied by a classifier."
    log = world.transcript().tool("Bash", {"command": "git push"}, denial, error=True)
    assert ([act.command for act in seen(log).refused], seen(log).acts) == (["git push"], [])


def test_files_that_are_gone_are_listed_apart(world):
    log = world.transcript().user("Go.").edit("old/a.py").edit("b.py").edit("c.py").edit("d.py")
    log.run("rm -r old c.py && git mv b.py e.py; git rm --cached d.py").edit("c.py")
    assert lines(observe(log.read(), ""))["Files and links"] == [
        "Edited by file tools, newest first: `c.py`, `d.py`.",
        "Edited, but since removed or moved: `b.py`, `old/a.py`.",
    ]
    (world.project / "b.py").touch()
    assert seen(log).gone == ["c.py", "d.py", "old/a.py"]


def test_a_branch_and_a_to_do_list_say_when_they_were_recorded():
    events = [Todos("2026-05-01T11:00:00Z", ["Ship"]), JobEnded("2026-05-01T12:00:00Z", "b1")]
    state = text(observe(Session("codex", "", branch="tax", branch_at="2026-05-01T10:00:00Z", events=events), ""))
    assert "`tax` as of 2026-05-01 10:00." in state
    assert "to-do list as of 2026-05-01 11:00: Ship." in state


def test_a_job_travels_for_a_day_in_its_own_terminal(world):
    log = world.transcript().background("npm run dev -- --port 3000", "b1").background("sleep 9", "b2").notify("b2")
    first, later = seen(log.background("curl localhost:8000", "b3")), world.transcript().user("Go on.")
    assert [(job.id, job.port) for job in first.jobs] == [("b1", 3000), ("b3", None)]
    assert seen(log, first).jobs == seen(later, first).jobs == first.jobs
    assert seen(later, first, same_terminal=False).jobs == []
    assert [job.id for job in seen(later.notify("b1"), first).jobs] == ["b3"]
    later.now += 2 * clock.DAY
    assert seen(later.user("Still there?"), first).jobs == []


def test_teammates_schedules_and_the_runs_of_subagents_are_reported():
    at = "2026-05-01T10:00:00.000Z"
    events = [JobStarted(at, "scribe", "Docs", "teammate"), JobStarted(at, "c1", "Check the deploy", "schedule")]
    events += [JobStarted(at, "a1", "Review", "agent"), Run(at, "Bash", "pytest", "failed", agent="a1", exit=1)]
    observed = observe(Session("claude", "", events=[*events, JobEnded(at, "a1")]), "")
    assert [line.partition(":")[0] for line in lines(observed)["Running"]] == ["Teammate scribe", "Schedule c1"]
    assert "`pytest` FAILED" in text(observed)


def test_no_secret_or_control_character_is_stored(world):
    key = "hunter2-Zx81kQ"
    log = world.transcript().run(f"export DB_PASSWORD={key}; pytest --password={key} '\x07'", "1 failed", exit=1)
    log.run(f"./cli deploy --password={key}", f"\x1b[2Jpassword={key}").background(f"API_KEY={key} npm start", "b1")
    stored = msgspec.json.encode(seen(log.deny(f"mysql --password={key}", "No."))).decode().lower()
    assert key.lower() not in stored
    assert "\\u00" not in stored
    assert '"failed"' in stored


def test_the_terse_form_is_short_and_counts_what_it_leaves_out(world):
    log = world.transcript()
    for n in range(9):
        names = "".join(f"FAILED tests/part_{n}/test_totals.py::test_rounding_{m}\n" for m in range(30))
        log.run(f"pytest tests/part_{n}", f"{names}30 failed in 1s", exit=1).background(f"serve --port 800{n}", f"b{n}")
    terse = lines(seen(log), terse=True)
    assert sum(len(line) for section in terse.values() for line in section) < 1100
    assert terse["State"][0].startswith("Also FAILED")
    assert terse["Running"][-1].startswith("Also not seen to end: b0, ")


def test_a_command_that_ran_in_another_folder_says_so(world):
    log = world.transcript().user("Publish both.").run("git push").run("cd /srv/site && git push")
    here, there = (line for line in text(seen(log)).split("\n") if "git push" in line)
    assert " in " not in here
    assert "`git push` in `/srv/site`" in there

from handoff.session.runs import last_checks


def results(log):
    return [(check.command, check.outcome, check.failing) for check in last_checks(log.read())]


def outcomes(log):
    return [outcome for _, outcome, _ in results(log)]


def test_a_failure_stands_until_a_run_covers_it(world):
    log = world.transcript().run("pytest", "1 failed", exit=1).run("pytest b.py", "1 passed")
    assert outcomes(log) == ["failed", "passed"]
    assert results(log.run("uv run pytest -q | tail -1", "5 passed")) == [("uv run pytest -q | tail -1", "passed", [])]


def test_a_test_that_passed_alone_leaves_the_list_of_failures(world):
    log = world.transcript().user("Go.").run("pytest", "FAILED a.py::test_a\nFAILED b.py::test_b\n2 failed", exit=1)
    assert results(log.run("pytest a.py", "1 passed"))[0] == ("pytest", "failed", ["b.py::test_b"])
    assert not last_checks(log.run("DB=sqlite pytest b.py", "1 passed").read())[0].mended
    assert last_checks(log.run("pytest -k test_b", "1 passed").read())[0].mended


def test_a_run_without_a_clear_result_neither_hides_a_failure_nor_brings_one_back(world):
    log = world.transcript().run("pytest", "1 failed", exit=1).run("pytest", "3 passed", exit=143)
    assert outcomes(log) == ["failed", "cut short"]
    assert outcomes(log.run("pytest", "3 passed").run("pytest | tail -1", "..")) == ["passed", "unclear"]


def test_a_background_run_has_a_result_only_once_it_ends(world):
    log = world.transcript().background("pytest", "b1").background("go build ./... | tail", "b2")
    assert results(log) == []
    assert outcomes(log.notify("b1", "failed", exit=1).notify("b2")) == ["failed", "unclear"]


def test_runs_are_told_apart_by_the_folder_that_the_host_recorded(world):
    log = world.transcript().user("Go.")
    for log.project, output, exit in ((world.project, "", 0), (world.project / "api", "1 failed", 1)):
        log.run("npm test", output, exit)
    log.run("cd ../web && npm ci && npm test", "2 passed")
    found = [(check.folder, check.outcome) for check in last_checks(log.read())]
    assert found == [(".", "passed"), ("api", "failed"), ("web", "passed")]


def test_a_run_on_stashed_or_checked_out_code_settles_nothing(world):
    log = world.transcript().run("pytest", "1 failed", exit=1)
    log.run("git stash -u").run("pytest", "3 passed").run("git stash pop")
    log.run("git checkout main && pytest; git checkout -", "3 passed")
    log.run("git switch main").run("pytest", "3 passed").run("git switch -")
    assert outcomes(log) == ["failed"]
    assert outcomes(log.run("git checkout -- a.py && pytest && git checkout -b done", "3 passed")) == ["passed"]


def test_a_task_runner_covers_what_it_says_that_it_ran(world):
    log = world.transcript().run("npx jest cart", "Tests: 1 failed, 1 total", exit=1)
    assert outcomes(log.run("npm test", "> jest tax\nTests: 9 passed, 9 total")) == ["failed", "passed"]
    assert outcomes(log.run("npm test", "> shop@1.0.0 test\n> jest\nTests: 9 passed, 9 total")) == ["passed"]


def test_an_unknown_command_that_fails_as_tests_do_counts_as_one(world):
    log = world.transcript().run("./bin/qa --all", "FAIL login\n1 failed", exit=1).run("./bin/sync", "refused", exit=1)
    assert results(log) == [("./bin/qa --all", "failed", ["login"])]
    assert outcomes(log.run("./bin/qa --all 2>&1", "fine")) == ["passed"]

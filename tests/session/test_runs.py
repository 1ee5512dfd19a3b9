import pytest

from handoff.session import shell
from handoff.session.runs import last_checks


def results(log):
    return [(check.command, check.outcome, check.failing) for check in last_checks(log.read())]


@pytest.mark.parametrize(
    ("command", "output", "exit", "outcome", "failing"),
    [
        ("pytest", "3 passed", 0, "passed", []),
        ("pytest", "3 passed", 143, "cut short", []),
        ("pytest", None, 0, "cut short", []),
        ("pytest 2>&1 | tail -2", "FAILED t.py::test_a - boom\n1 failed, 2 passed", 0, "failed", ["t.py::test_a"]),
        ("pytest | tail -1", "....", 0, "unclear", []),
        ("pytest || true", "1 failed", 0, "failed", []),
        ("pytest -k nothing", "no tests ran in 0.01s", 5, "unclear", []),
        ("pytest && git push", "3 passed\nrejected", 1, "passed", []),
        ("pytest | grep FAILED", "", 1, "unclear", []),
        ("go test ./... | tail", "--- FAIL: TestTax (0.0s)\nFAIL", 0, "failed", ["TestTax"]),
        (
            "cargo test",
            "test tax::vat ... FAILED\ntest result: FAILED. 1 passed; 1 failed",
            101,
            "failed",
            ["tax::vat"],
        ),
        ("cargo test | tail", "test result: ok. 4 passed; 0 failed", 0, "passed", []),
        ("npm test", "\x1b[31m  ✕ adds vat\x1b[0m\nTests: 1 failed", 1, "failed", ["adds vat"]),
        ("python -m unittest", "FAIL: test_vat (t.T)\nFAILED (failures=1)", 1, "failed", ["test_vat"]),
        ("pio test", "test_wrap FAILED: got 47\ntest_sleep PASSED\n1 failed", 1, "failed", ["test_wrap"]),
        ("./smoke.sh", "ok   login\nFAIL big-upload: 413", 1, "failed", ["big-upload"]),
        ("bun test | tail", " 3 pass\n 1 fail", 0, "failed", []),
        ("node --test | tail", "ℹ pass 2\nℹ fail 1", 0, "failed", []),
        ("ctest | tail", "67% tests passed, 1 tests failed out of 3", 0, "failed", []),
        ("pytest | tail", "!!! KeyboardInterrupt !!!\n3 passed in 9s", 0, "cut short", []),
        ("pytest; echo exit=$?", "3 passed\nexit=143", 0, "cut short", []),
        ("make test; echo $?", "2", 0, "failed", []),
        ("cargo test | head -2", "test result: ok. 4 passed\nrunning 9 tests", 0, "unclear", []),
        ("cargo test | head -20", "test result: ok. 4 passed", 0, "passed", []),
        ("pytest -rs", "9 skipped in 0.1s", 0, "unclear", []),
        ("pytest && git push", "4 passed in 1s\nerror: failed to push some refs", 1, "passed", []),
        ("docker compose exec web pytest", "FAILED t.py::test_a\n1 failed", 1, "failed", ["t.py::test_a"]),
        ("ruff check .", "Found 2 errors.", 1, "failed", []),
    ],
)
def test_the_outcome_is_read_from_the_status_and_the_output(world, command, output, exit, outcome, failing):
    log = world.transcript()
    log.tool("Bash", {"command": command}, None) if output is None else log.run(command, output, exit)
    assert [result[1:] for result in results(log)] == [(outcome, failing)]


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m 'make pytest pass; npm test'",
        "cat > run.sh <<'EOF'\npytest\nEOF",
        "pip install pytest",
        "uv add pytest",
        "grep -r pytest .",
        "cat tests/test_a.py",
        "npm ci",
        "ls test",
        "pytest --version",
        "python -c 'import pytest'",
    ],
)
def test_a_mention_of_a_runner_is_not_a_run(command):
    assert shell.steps(command) == ()


@pytest.mark.parametrize(
    ("first", "later", "settles"),
    [
        ("pytest tests/test_a.py -q", "uv run pytest -v", True),
        ("pytest tests/test_a.py -q", "python -m pytest PROJECT/tests/test_a.py", True),
        ("go test ./tax -run TestVat", "go test ./tax/...", True),
        ("go test ./tax", "make test", True),
        ("npx jest", "npm test", True),
        ("go build ./...", "go test ./...", True),
        ("npm run build", "npm test", False),
        ("pytest", "pytest tests/test_b.py", False),
        ("pytest", "pytest -k smoke", False),
        ("pytest", "npm test", False),
        ("pytest", "ruff check .", False),
        ("npm run test:e2e", "npm test", False),
        ("cd web && npm test", "cd api && npm test", False),
    ],
)
def test_a_failure_is_dropped_only_when_a_later_run_covers_it(world, first, later, settles):
    log = world.transcript().user("go").run(first, "1 failed", exit=1)
    log.run(later.replace("PROJECT", str(world.project)), "5 passed")
    assert ("failed" not in [outcome for _, outcome, _ in results(log)]) == settles


def test_a_test_that_passed_alone_leaves_the_list_of_failures(world):
    log = world.transcript().run("pytest", "FAILED a.py::test_a\nFAILED b.py::test_b\n2 failed", exit=1)
    assert results(log.run("pytest a.py", "1 passed"))[0] == ("pytest", "failed", ["b.py::test_b"])


def test_a_run_that_was_cut_short_does_not_hide_an_earlier_failure(world):
    log = world.transcript().run("pytest", "1 failed", exit=1).run("pytest", "3 passed", exit=143)
    assert [outcome for _, outcome, _ in results(log)] == ["failed", "cut short"]


def test_a_background_run_has_a_result_only_once_it_ends(world):
    log = world.transcript().background("pytest", "b1")
    assert results(log) == []
    assert results(log.notify("b1", "failed", exit=1)) == [("pytest", "failed", [])]


def test_edits_after_a_pass_are_reported_but_scratch_files_and_refused_edits_are_not(world):
    log = world.transcript().user("go").edit("cart.py").run("pytest", "3 passed")
    log.tool("Write", {"file_path": "/tmp/scratch.py"}).tool(
        "Edit", {"file_path": "a.py"}, "<tool_use_error>", error=True
    )
    assert "Nothing edited since" in world.run("brief").stdout
    log.run("sed -i s/1/2/ cart.py")
    assert "Files were edited since" in world.run("brief").stdout


def test_runs_in_two_folders_are_told_apart(world):
    log = world.transcript().run("cd api && npm test", "1 failed", exit=1).run("cd web && npm test", "2 passed")
    assert [result[:2] for result in results(log)] == [
        ("cd api && npm test", "failed"),
        ("cd web && npm test", "passed"),
    ]


def test_an_unknown_command_that_fails_as_tests_do_counts_until_it_passes(world):
    log = world.transcript().run("./bin/qa --all", "FAIL login\n1 failed", exit=1).run("./bin/sync", "refused", exit=1)
    assert results(log) == [("./bin/qa --all", "failed", ["login"])]
    assert results(log.run("./bin/qa", "fine")) == []

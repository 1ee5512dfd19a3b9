import pytest

from handoff.session.runs import last_checks

GO_FAILS, GO_PASSES = "--- FAIL: TestTax (0.0s)\nFAIL\nFAIL\tshop\t0.1s\nFAIL", "ok  \tshop\t0.1s"

# What a runner prints when it passes and when it fails, and the test that it then names.
RUNNERS = [
    (
        "pytest",
        "== 3 passed, 1 xfailed in 0.1s ==",
        "FAILED t.py::test_a - no\n1 failed, 2 passed in 1s",
        "t.py::test_a",
    ),
    ("pytest", "3 passed in 61.0s (0:01:01)", "ERROR t.py - ImportError\n1 error in 0.1s", "t.py"),
    ("python -m unittest", "Ran 2 tests in 0.1s\n\nOK", "FAIL: test_vat (t.T)\nFAILED (failures=1)", "test_vat"),
    ("python manage.py test", "OK (skipped=1)", "ERROR: test_vat (t.T)\nFAILED (errors=1)", "test_vat"),
    ("go test ./...", GO_PASSES, GO_FAILS, "TestTax"),
    (
        "cargo test",
        "test result: ok. 4 passed; 0 failed; 0 ignored\ntest result: ok. 0 passed; 0 failed; 0 ignored",
        "test tax::vat ... FAILED\ntest result: FAILED. 1 passed; 1 failed",
        "tax::vat",
    ),
    (
        "cargo nextest run",
        " Summary [ 0.1s] 4 tests run: 4 passed",
        " Summary [ 1s] 4 tests run: 3 passed, 1 failed",
        "",
    ),
    (
        "npx jest",
        "Tests:       9 passed, 9 total",
        "\x1b[31m  ✕ adds vat (3 ms)\x1b[0m\nTests: 1 failed, 1 total",
        "adds vat",
    ),
    (
        "npx vitest run",
        "      Tests  9 passed (9)",
        " FAIL  a.test.ts > vat\n Tests  1 failed | 8 passed (9)",
        "a.test.ts > vat",
    ),
    ("npx mocha", "  4 passing (9ms)", "  3 passing (9ms)\n  1 failing", ""),
    ("npx playwright test", "  1 flaky\n  4 passed (3.1s)", "  1 failed\n  3 passed (3.1s)", ""),
    ("bun test", " 3 pass\n 0 fail", "(fail) adds vat [0.31ms]\n 3 pass\n 1 fail", "adds vat"),
    ("node --test", "ℹ pass 2\nℹ fail 0", "not ok 1 - vat\n# pass 2\n# fail 1", "vat"),
    ("deno test", "ok | 2 passed | 0 failed (9ms)", "FAILED | 1 passed | 1 failed (9ms)", ""),
    (
        "bundle exec rspec",
        "3 examples, 0 failures",
        "3 examples, 1 failure\nrspec ./a_spec.rb:4 # vat",
        "./a_spec.rb:4",
    ),
    ("bin/rails test", "3 runs, 5 assertions, 0 failures, 0 errors", "3 runs, 5 assertions, 0 failures, 1 errors", ""),
    ("mix test", "1 doctest, 3 tests, 0 failures", "3 tests, 2 failures", ""),
    ("vendor/bin/phpunit", "OK (3 tests, 4 assertions)", "FAILURES!\nTests: 3, Assertions: 4, Failures: 1.", ""),
    ("php artisan test", "  Tests:    3 passed (4 assertions)", "  Tests:    1 failed, 2 passed (4 assertions)", ""),
    (
        "./mvnw -q test",
        "[INFO] Tests run: 3, Failures: 0, Errors: 0",
        "[ERROR] Tests run: 3, Failures: 1, Errors: 0",
        "",
    ),
    ("./gradlew :app:test", "BUILD SUCCESSFUL in 2s", "Tax > vat() FAILED\nBUILD FAILED in 2s", "Tax > vat()"),
    (
        "dotnet test",
        "Passed!  - Failed:     0, Passed:     3, Skipped:     0",
        "  Failed Shop.Vat [3 ms]\nFailed!  - Failed:     1, Passed:     2, Skipped:     0",
        "Shop.Vat",
    ),
    ("swift test", "\t Executed 3 tests, with 0 failures (0 unexpected)", "\t Executed 3 tests, with 1 failure", ""),
    ("flutter test", "00:02 +3: All tests passed!", "00:02 +2 -1: Some tests failed.", ""),
    ("ctest", "100% tests passed, 0 tests failed out of 3", "67% tests passed, 1 tests failed out of 3", ""),
    ("make test", "3 passed in 1s", "3 passed in 1s\nmake: *** [Makefile:4: test] Error 1", ""),
    ("turbo run test", "web:test: Tests: 2 passed, 2 total", "web:test: Tests: 1 failed, 2 total", ""),
    ("ruff check .", "All checks passed!", "Found 2 errors.", ""),
    ("ruff check --fix", "Found 2 errors (2 fixed, 0 remaining).", "Found 2 errors (1 fixed, 1 remaining).", ""),
    ("mypy", "Success: no issues found in 3 source files", "Found 1 error in 1 file (checked 3 source files)", ""),
    ("npx eslint .", "✖ 2 problems (0 errors, 2 warnings)", "✖ 2 problems (1 error, 1 warning)", ""),
    ("npx tsc --noEmit", "", "src/a.ts(3,1): error TS2322: wrong type", ""),
    ("golangci-lint run", "0 issues.", "1 issues:\n* revive: 1", ""),
    ("go build ./...", "", "./a.go:3:1: undefined: vat", ""),
    ("cargo clippy", "    Finished `dev` profile target(s) in 1s", "error: could not compile `shop`", ""),
    ("npm run build", "✓ built in 2s", "npm error Lifecycle script `build` failed", ""),
]


def judged(world, command, output, exit=0):
    return last_checks(world.transcript().run(command, output, exit).read())


@pytest.mark.parametrize(("command", "passes", "fails", "name"), RUNNERS)
def test_a_summary_tells_the_result_behind_a_pipe(world, command, passes, fails, name):
    command += " 2>&1 | tail -20"
    for ending in ("\n", "\r\n"):
        assert [check.outcome for check in judged(world, command, passes.replace("\n", ending))] == ["passed"]
        [check] = judged(world, command, fails.replace("\n", ending))
        assert (check.outcome, check.failing) == ("failed", [name] * bool(name))


@pytest.mark.parametrize(
    ("command", "output", "exit", "outcomes"),
    [
        ("pytest", "3 passed", 143, ["cut short"]),
        ("timeout 60 pytest", "..", 124, ["cut short"]),
        ("pytest | tail", "!!! KeyboardInterrupt !!!\n3 passed in 9s", 0, ["cut short"]),
        ("pytest | tail -1", "....", 0, ["unclear"]),
        ("pytest || true", "1 failed", 0, ["failed"]),
        ("pytest --cov", "Coverage is too low\n3 passed in 1s", 1, ["failed"]),
        ("pytest -k nothing", "no tests ran in 0.01s", 5, ["unclear"]),
        ("pytest -rs", "9 skipped in 0.1s", 0, ["unclear"]),
        ("go test -run Nothing .", "ok  \tshop\t0.1s [no tests to run]", 0, ["unclear"]),
        ("cargo test nothing", "test result: ok. 0 passed; 0 failed; 9 filtered out", 0, ["unclear"]),
        ("pytest && git push", "4 passed in 1s\nerror: failed to push some refs", 1, ["passed"]),
        ("npm run build && git push", "rejected", 1, ["unclear"]),
        ("pytest | grep FAILED", "", 1, ["unclear"]),
        ("go test ./... | grep ^ok", GO_PASSES, 0, ["unclear"]),
        ("cargo test | head -2", "test result: ok. 4 passed\nrunning 9 tests", 0, ["unclear"]),
        ("cargo test | head -20", "test result: ok. 4 passed", 0, ["passed"]),
        ("pytest; echo exit=$?", "3 passed\nexit=143", 0, ["cut short"]),
        ("make test >/tmp/log; echo $?", "2", 0, ["failed"]),
        ('make test | tail; echo "rc $?"', "rc 0", 0, ["unclear"]),
        ('make test | tail; echo "rc ${PIPESTATUS[0]}"', "rc 0", 0, ["passed"]),
        ("set -o pipefail; make test | tail", "", 0, ["passed"]),
        ("set -o pipefail; make test | tail", "", 2, ["failed"]),
        ("(make lint && make test) | tail", "", 0, ["unclear", "unclear"]),
        ("make test &", "", 0, ["unclear"]),
        ("! make test", "", 0, ["unclear"]),
        ("go build ./... >/tmp/log 2>&1; ls", "", 0, ["unclear"]),
        # Names of tests and log lines
        ("npm test | tail", "  ✓ locks after 3 failed logins (4 ms)\nTests: 12 passed, 12 total", 0, ["passed"]),
        ("npm test | tail", "3 failed logins were seen\nerror: expected\nTests: 12 passed, 12 total", 0, ["passed"]),
        ("pytest -s | tail", "ERROR import finished with 3 errors\nsh: x: not found\n4 passed in 1s", 0, ["passed"]),
        ("pytest -s", "FAIL login for guest\n4 passed in 1s", 0, ["passed"]),
        ("pytest -s | tail", "FAIL login for guest\nFound 2 errors\n4 passed in 1s", 0, ["passed"]),
        ("go test -v . | tail", f"    a_test.go:12: got 3 errors\nPASS\n{GO_PASSES}", 0, ["passed"]),
        ("pytest | tail", "test_a PASSED\nlog: 3 passed the gate", 0, ["unclear"]),
        # Several checks in one line
        ("ruff check . && pytest", "All checks passed!\n1 failed, 2 passed in 1s", 1, ["passed", "failed"]),
        ("ruff check . && pytest", "Found 1 error.", 1, ["failed"]),
        ("ruff check . && mypy && pytest", "Found 1 error.", 1, ["failed"]),
        ("pytest a && pytest b", "1 failed in 1s", 1, ["failed"]),
        ("pytest a && pytest b", "1 passed in 1s\n1 failed in 1s", 1, ["passed", "failed"]),
        ("go test -run Tax . && go test ./...", GO_FAILS, 1, ["failed"]),
        ("pytest | tail -1; pytest >/dev/null; ls", "1 passed in 1s", 0, ["unclear", "unclear"]),
        ("pytest; git stash; pytest; git stash pop", "1 failed in 1s\n1 failed in 1s", 0, ["failed"]),
        ("npm run lint && npm test | tail", "no good", 1, ["failed"]),
        ("ruff check . && mypy && pytest", "All checks passed!\nFound 1 error in 1 file", 1, ["passed", "failed"]),
        ("ruff check .; pytest", "Found 1 error.\n3 passed in 1s", 0, ["failed", "passed"]),
        ("make lint && make docs-check", "", 0, ["passed"]),
        ("go vet ./... | tail; go test ./... | tail", GO_FAILS, 0, ["passed", "failed"]),
        ("pytest | tail -1; sed -i s/a/b/ a.py; pytest | tail -1", "1 failed in 1s\n1 passed in 1s", 0, ["passed"]),
        ("pytest | tail -1; sed -i s/a/b/ a.py; pytest | tail -1", "1 passed in 1s\n1 failed in 1s", 0, ["failed"]),
        ("go test . | grep FAIL\ncp /tmp/a a.go && go test . | tail -1", f"{GO_FAILS}\n{GO_PASSES}", 0, ["passed"]),
        ("pytest; git stash; pytest; git stash pop", "1 failed in 1s\n3 passed in 1s", 0, ["failed"]),
        ("git stash; pytest; git stash pop; pytest", "1 failed in 1s\n3 passed in 1s", 0, ["passed"]),
        ("pytest a | tail -1; pytest b | tail -1", "1 failed in 1s\n3 passed in 1s", 0, ["failed", "passed"]),
        # Nothing started
        ("cargo build", "bash: cargo: command not found", 127, []),
        ("cargo build 2>&1 | tail", "zsh: command not found: cargo", 0, []),
        ("python -m pytest", "/usr/bin/python: No module named pytest", 1, []),
        ("cargo test", "error: could not find `Cargo.toml` in `/shop`", 101, []),
        ("make", "sh: gen: not found\nmain.c:3:1: error: no vat", 2, ["failed"]),
        ("npm test", 'npm error Missing script: "test"', 1, []),
        ("make test", "make: *** No rule to make target 'test'.  Stop.", 2, []),
        ("cd apo && npm test", "bash: cd: apo: No such file or directory", 1, []),
        ("docker compose exec api pytest", 'service "api" is not running', 1, []),
        ("mvn test", "'mvn' is not recognized as an internal or external command", 1, []),
        ("pytest nowhere.py", "ERROR: file or directory not found: nowhere.py\nno tests ran in 0.0s", 4, []),
    ],
)
def test_the_outcome_of_each_check_in_a_line(world, command, output, exit, outcomes):
    assert [check.outcome for check in judged(world, command, output, exit)] == outcomes


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("npm run lint && npm run build", "oh no"),
        ("ruff check . && mypy", "Found 1 error."),
        ("pytest a && pytest b", "1 failed in 1s"),
        ("go test ./tax && go test ./cart", f"{GO_PASSES}\n{GO_FAILS}"),
    ],
)
def test_both_checks_are_shown_when_it_is_not_known_which_failed(world, command, output):
    [check] = judged(world, command, output, 1)
    assert (check.command, check.outcome, len(check.steps)) == (command, "failed", 2)


def test_an_error_with_no_status_and_no_summary_is_not_called_a_failure(world):
    log = world.transcript().tool("Bash", {"command": "npm test"}, "Wait, not on this branch", error=True)
    assert [check.outcome for check in last_checks(log.read())] == ["unclear"]


def test_a_command_without_a_result_proves_nothing(world):
    log = world.transcript().tool("Bash", {"command": "pytest"}, None)
    assert [check.outcome for check in last_checks(log.read())] == ["unclear"]

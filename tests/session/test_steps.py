import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.session import shell
from handoff.session.steps import step_of


def steps(line):
    return [step for command in shell.parse(line, "/shop") if (step := step_of(command, "/shop"))]


@pytest.mark.parametrize(
    ("line", "tool"),
    [
        ("uv run --with pytest-cov --python 3.12 pytest -q", "pytest"),
        ("sudo -u www timeout -s KILL 60 env A=1 .venv/bin/python3.12 -m pytest", "pytest"),
        ("coverage run -m pytest", "pytest"),
        ("bash -lc 'cd api && pytest'", "pytest"),
        ('docker compose run --rm test sh -c "pip install -e . && pytest"', "pytest"),
        ("docker run --rm -v $PWD:/app -e A=1 node:22 npm test", "npm test"),
        ("kubectl exec web -- go test ./...", "go test"),
        ("ssh builder 'cd shop && make test'", "make test"),
        ("nix develop -c cargo +nightly test", "cargo test"),
        ("conda run -n shop pytest", "pytest"),
        ("dotenv -e .env.test -- npx jest", "jest"),
        ("pnpm --filter web exec vitest run", "vitest"),
        ("yarn workspace web test:unit", "yarn test:unit"),
        ("npm --prefix web run typecheck", "npm typecheck"),
        ("mise exec -- go vet ./...", "go vet"),
        ("for n in 1 2; do pytest; done", "pytest"),
        ("# it's the last try\npytest", "pytest"),
        ("python - <<'EOF'\nprint(\"it's\")\nEOF\npytest", "pytest"),
        ("out=$(pytest 2>&1)", "pytest"),
        ("bash scripts/run_tests.sh", "run_tests.sh"),
        ("pytest -k add", "pytest"),
        ("go test -count=1 -cover .", "go test"),
        ("docker build -t shop .", "docker"),
        ("cargo fmt --check", "cargo format"),
        (r".\gradlew.bat testDebugUnitTest", "gradlew testDebugUnitTest"),
        (r'& "C:\Program Files\Python\python.exe" -m pytest', "pytest"),
        (r"cmd /c npm.cmd test", "npm test"),
        (r'powershell.exe -NoProfile -Command "dotnet test | Select-Object -Last 5"', "dotnet test"),
        (r"py -3.12 -m pytest", "pytest"),
        (r".venv\Scripts\Pytest.EXE", "pytest"),
        ("wsl -e bash -c 'make check'", "make check"),
    ],
)
def test_a_check_is_found_inside_its_wrappers(line, tool):
    assert [step.tool for step in steps(line)] == [tool]


@pytest.mark.parametrize(
    "line",
    [
        "git commit -m 'make pytest pass; npm test'",
        "cat > run.sh <<'EOF'\npytest\nEOF",
        "pip install pytest",
        "python -m pip show pytest",
        "uv add pytest",
        "npm i -D jest",
        "npm view eslint",
        "npm ci",
        "docker exec api pip install pytest",
        "make -n test",
        "go test -c ./tax",
        "pre-commit install",
        "grep -r pytest .",
        "cat tests/test_a.py",
        "uv run black tests/test_a.py",
        "python -m black test_a.py",
        "uv run --with pytest python report.py",
        "docker exec api cat tests/test_a.py",
        "docker exec db createdb test",
        "docker compose logs pytest",
        "docker pull ghcr.io/org/mypy",
        "docker compose up test",
        "createdb test",
        "psql test",
        "test -f a",
        "ls test",
        "go run ./cmd test",
        "npm run dev",
        "npm run test:watch",
        "bash scripts/create_test_db.sh",
        "bash -n run_tests.sh",
        "python -m py_compile test_a.py",
        "./healthcheck",
        "ruff format .",
        "pytest --version",
        "pytest --collect-only",
        "python -c 'import pytest'",
    ],
)
def test_a_mention_of_a_runner_is_not_a_run(line):
    assert steps(line) == []


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("pytest tests/test_a.py -q --tb=short", "uv run pytest -xv"),
        ("pytest tests/test_a.py::test_b", "python -m pytest /shop/tests -n 4"),
        ("cd tests && pytest test_a.py", "pytest tests/test_a.py"),
        ("pytest -k vat_rate", "pytest -k 'vat or tax'"),
        ("pytest -m 'not slow'", "NO_COLOR=1 timeout 60 pytest"),
        ("source .venv/bin/activate && pytest", ".venv/bin/pytest ."),
        ("export DB=pg; pytest", "DB=pg pytest"),
        ("go test ./tax -run TestVat -count=1", "go test ./tax/..."),
        ("go test -short ./tax/", "go test -race ./..."),
        ("go build ./...", "go test ./..."),
        ("cargo test -p tax vat", "cargo test --workspace"),
        ("cargo test tax::vat -- --nocapture", "cargo test"),
        ("npm test -- cart.test.js", "npm run test"),
        ("mvn test -Dtest=VatTest", "mvn clean test"),
        ("./gradlew test --tests shop.VatTest", "./gradlew test"),
        ("docker compose exec -T api pytest -x", "docker compose exec api pytest"),
        ("(cd api && make -j4 test)", "cd web; cd ../api; make test"),
        ("ruff format --check a.py", "ruff format --check ."),
    ],
)
def test_the_same_or_a_wider_run_covers(first, later):
    assert steps(later)[0].covers(steps(first)[0])


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("pytest", "pytest tests/test_b.py"),
        ("pytest tests/test_ab.py", "pytest tests/test_a"),
        ("pytest", "pytest -k smoke"),
        ("pytest", "pytest --lf"),
        ("pytest", "pytest --deselect tests/test_a.py"),
        ("pytest -k vat", "pytest -k 'not vat'"),
        ("pytest -m slow", "pytest"),
        ("pytest --runslow", "pytest"),
        ("pytest -W error", "pytest"),
        ("pytest", "make test"),
        ("pytest", "ruff check ."),
        ("DB=postgres pytest", "DB=sqlite pytest"),
        ("export DB=postgres && pytest", "pytest"),
        ('$env:DB="postgres"; pytest', "pytest"),
        ("python3.9 -m pytest", "python3.12 -m pytest"),
        ("uv run --python 3.9 pytest", "uv run pytest"),
        ("tox -e py39", "tox -e py312"),
        ("tox -e py39", "tox"),
        (".venv39/bin/pytest", ".venv312/bin/pytest"),
        ("source .venv39/bin/activate && pytest", "source .venv312/bin/activate && pytest"),
        ("nvm use 18 && npm test", "nvm use 22 && npm test"),
        ("docker compose exec api pytest", "docker compose exec worker pytest"),
        ("docker exec api sh -c 'pytest'", "pytest"),
        ("ssh one 'pytest'", "ssh two 'pytest'"),
        ("go test ./...", "go test"),
        ("go test ./tax/vat", "go test ./tax"),
        ("go test ./...", "go test -short ./..."),
        ("go test -race ./...", "go test ./..."),
        ("go test -tags e2e ./...", "go test ./..."),
        ("GOOS=windows go build ./...", "go build ./..."),
        ("cargo test", "cargo test --lib"),
        ("cargo test --features tls", "cargo test"),
        ("cargo test --release", "cargo test"),
        ("cargo test -p tax", "cargo test -p cart"),
        ("npm run build", "npm test"),
        ("npm run test:e2e", "npm test"),
        ("npm test", "npm test -- --shard=1/2"),
        ("npm test -w api", "npm test -w web"),
        ("pnpm --filter api test", "pnpm --filter web test"),
        ("cd web && npm test", "npm test"),
        ("pushd web; npm test; popd", "pushd web; popd; npm test"),
        ("make -C api test", "make -C web test"),
        ("mvn verify", "mvn verify -DskipTests"),
        ("./gradlew build", "./gradlew build -x test"),
        ("npx playwright test --project=webkit", "npx playwright test --project=chromium"),
        ("tsc -p api", "tsc"),
        ("mypy --strict .", "mypy ."),
    ],
)
def test_a_narrower_or_different_run_does_not_cover(first, later):
    assert not steps(later)[0].covers(steps(first)[0])


def test_nothing_is_said_of_a_script_too_long_to_read_whole():
    assert shell.parse("pytest && " + "true | " * 2000 + "false") == []


PIECES = [*"pytest go test npm run cd bash -c ssh -k = << EOF $ export docker".split(), *" \n\"'\\(){};&|<>#!", "''"]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["", " "]))
def test_any_line_is_read_and_each_check_covers_itself(pieces, between):
    line = between.join(pieces)
    assert all(command.words and command.text for command in shell.parse(line))
    assert all(step.covers(step) for step in steps(line))

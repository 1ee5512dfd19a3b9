import pytest

FAILED = "FAILED tests/test_cart.py::test_rounding - assert 1 == 2\n===== 2 failed, 212 passed in 3.10s ====="


@pytest.fixture
def red(world):
    """One edit, failing tests and lint, nothing committed, nothing approved."""
    session = world.transcript().user("Fix the rounding in the cart. Keep prices as integers.").edit("cart.py")
    return session.run("ruff check .", "Found 3 errors.", exit=1).run("pytest -q", FAILED, exit=1).reply("Two to go.")


@pytest.fixture
def green(world):
    """A failure that was mended, then a commit and a push that the user asked for."""
    session = world.transcript().user("Fix the rounding in the cart. Keep prices as integers.")
    session.run("pytest -q", FAILED, exit=1).edit("cart.py").run("pytest -q", "214 passed in 3.00s")
    session.run("ruff check .", "All checks passed!").reply("Shall I commit and push?").user("yes")
    session.run("git commit -am 'Round half up'", "[main 4be91c7] Round half up")
    return session.run("git push", "   1a2b3c4..4be91c7  main -> main").reply("Pushed.")

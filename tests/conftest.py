import os
import sys

import pytest
from hypothesis import settings

from tests.world import World

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

KEPT = {"PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "TMPDIR", "CI", "HANDOFF_TEST_HOSTS"}


@pytest.fixture(autouse=True)
def world(tmp_path, monkeypatch):
    """Every test runs in an empty git project, under a home and an environment of its own."""
    for name in set(os.environ) - KEPT:
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    world = World(tmp_path.resolve())
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.chdir(world.make_project("shop"))
    yield world
    for process in world.processes:
        if process.poll() is None:
            process.kill()
            process.communicate()

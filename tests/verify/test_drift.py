import json
import os
import socket
import subprocess
import sys

import pytest

from handoff.note.markdown import parse
from handoff.note.model import Note
from handoff.note.observed import Job, Observed
from handoff.verify.drift import since, snapshot
from tests.sessions import Terminal


@pytest.fixture
def watch(world):
    world.commit()
    world.commit("src/tax.py")

    def watch(note="## State\n- See `cart.py` and src/tax.py:1.", jobs=()):
        return json.loads(
            json.dumps(
                snapshot(Note(sections=parse(note).sections, observed=Observed(jobs=[*jobs])), str(world.project))
            )
        )

    return watch


def test_nothing_changed_is_no_news_even_if_a_file_was_touched(world, watch):
    seen = watch()
    os.utime(world.project / "cart.py", (1, 1))
    assert since(seen, str(world.project)) == []


def test_branch_commits_and_files(world, watch):
    seen = watch()
    world.git("switch", "-qc", "other")
    world.commit(text="total = 1\n")
    (world.project / "src/tax.py").unlink()
    assert since(seen, str(world.project)) == [
        "The checkout is now on branch `other`; the note was written on `main`.",
        f"1 new commit since the note's commit {seen['commit'][:9]}.",
        "Cited files now gone: `src/tax.py`.",
        "Cited files changed since: `cart.py`.",
    ]


def test_a_checkout_that_is_behind_has_diverged_or_lacks_the_commit(world, watch):
    seen, root = {"branch": "main", "commit": watch()["commit"]}, str(world.project)
    world.git("reset", "-q", "--hard", "HEAD~")
    assert since(seen, root)[0].startswith("This checkout is 1 commit behind")
    world.commit("other.py")
    assert since(seen, root)[0].endswith("1 new, 1 missing.")
    assert since({"commit": "1" * 40}, root) == ["This checkout lacks the note's commit 111111111: fetch it first."]
    assert since({"commit": "--output=x"}, root) == []


def test_a_job_and_a_port_that_ended(world, watch):
    code = f"import time; time.sleep(60)  # {os.urandom(8).hex()}"
    with socket.create_server(("127.0.0.1", 0)) as server, subprocess.Popen([sys.executable, "-c", code]) as job:
        try:
            port = server.getsockname()[1]
            seen = watch(jobs=[Job(id="b1", what=code, port=port)])
            assert since(seen, str(world.project)) == []
        finally:
            job.kill()
    assert since(seen, str(world.project)) == [
        "Jobs no longer running: `b1`.",
        f"Nothing listens now on port: `{port}`.",
    ]


def test_the_news_is_short(world, watch):
    files = {f"{'long/' * 30}{n}.py": [1, 1, ""] for n in range(60)}
    seen = watch() | {"branch": "b" * 200, "commit": "1" * 40, "files": files, "jobs": dict.fromkeys(files, 2**22 + 1)}
    assert 300 < len("\n".join(since(seen, str(world.project)))) <= 500


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for git is a shell script")
def test_a_hanging_git_is_given_up_on(world, watch, monkeypatch):
    seen = watch()
    world.commit("other.py")
    (world.home / "git").write_text("#!/bin/sh\nexec sleep 5\n")
    (world.home / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(world.home), prepend=os.pathsep)
    assert since(seen, str(world.project))[0].startswith("The checkout is now at ")


def test_an_unchanged_checkout_needs_no_slow_import_and_no_git(world, watch):
    slow = "{'re', 'typing', 'msgspec', 'socket', 'subprocess', 'hashlib'}"
    code = (
        f"import sys; sys.path[:] = {sys.path!r}; from handoff.verify.drift import since;"
        f"print(since({watch()!r}, {str(world.project)!r}), {slow} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-S", "-c", code], text=True) == "[] set()\n"


def test_drift_arrives_in_the_opening_of_a_delivered_note(world):
    world.commit()
    terminal = Terminal(world)
    terminal.write("# Cart\n## Next\nRead `cart.py`.\n")
    terminal.clear()
    world.commit(text="total = 1\n")
    opening = terminal.say("Look at the totals").model.partition("## ")[0]
    assert "- 1 new commit since" in opening and "- Cited files changed since: `cart.py`." in opening

"""What differs on Windows and macOS. Where Linux does not behave so, the system call is made to."""

import os
import subprocess
import sys
import unicodedata

import pytest

from handoff import files, git, project
from handoff.hooks.moments import is_draft
from handoff.hosts import HOSTS
from handoff.session.shell import resolved

RACER = """
import sys
from handoff import files
for name in sys.stdin:
    try:
        files.rename(f"waiting/{name.strip()}", f"taken/{name.strip()}")
        print(1, flush=True)
    except FileNotFoundError:
        print(0, flush=True)
"""


@pytest.fixture
def any_case(monkeypatch):
    monkeypatch.setattr(os.path, "normcase", lambda path: os.fspath(path).lower())


@pytest.mark.parametrize("call", ["open", "replace", "remove"])
def test_a_file_that_another_process_holds_for_a_moment_is_waited_for(monkeypatch, call):
    files.write_atomic("state", "old")
    real, refusals = getattr(os, call), [PermissionError(), PermissionError()]

    def held(*arguments):
        if refusals:
            raise refusals.pop()
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, call, held)
        assert files.read_text("state") == "old"
        files.write_atomic("state", "new")
        assert files.read_text("state") == "new"
        files.remove("state")
    assert not refusals and not os.path.exists("state")


def test_of_two_processes_that_rename_a_file_only_one_succeeds(world):
    os.mkdir("taken")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    world.processes += [subprocess.Popen([sys.executable, "-c", RACER], **pipes) for _ in range(2)]
    for number in range(100):
        files.write_atomic(f"waiting/{number}", "", durable=False)
        for racer in world.processes:
            racer.stdin.write(b"%d\n" % number)
        assert sum(int(racer.stdout.readline()) for racer in world.processes) == 1


def test_a_draft_is_known_in_any_letter_case(world, any_case):
    assert is_draft(str(world.store / "DRAFTS" / "A.MD"))
    assert not is_draft(str(world.project / "DRAFTS" / "A.MD"))


def test_a_session_is_found_though_the_host_spelled_its_folder_in_another_case(world, any_case):
    log = world.transcript(world.home / "CAFE").turn("Feed the giraffe.")
    assert [found.id for found in HOSTS["claude"].sessions(str(world.home / "Cafe"))] == [log.id]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_session_is_found_in_a_folder_of_either_unicode_form(world, form):
    project = world.make_project(unicodedata.normalize(form, "プロジェクト"))
    world.transcript(project).turn("Feed the giraffe.")
    assert "Feed the giraffe." in world.run("brief", cwd=project).stdout


@pytest.mark.parametrize(
    ("path", "top", "expected"),
    [
        (r"c:\shop\src\Cart.py", r"C:\Shop", "src/Cart.py"),
        (r"c:\shop", r"C:\Shop", "."),
        (r"c:\shopping\a.py", r"C:\Shop", "c:/shopping/a.py"),
        ("/shop/a.py", "/Shop", "/shop/a.py"),
    ],
)
def test_a_windows_path_is_in_the_project_in_any_letter_case(path, top, expected):
    assert resolved(top, path, top) == expected


def test_windows_is_told_not_to_look_for_git_in_the_project(world):
    alias = "alias.told=!echo $NODEFAULTCURRENTDIRECTORYINEXEPATH"
    assert git.run(str(world.project), "-c", alias, "told", timeout=30).strip() == "1"


def test_an_empty_git_folder_does_not_join_the_folders_below_it(world):
    (world.home / "scratch" / ".git").mkdir(parents=True)
    (folder := world.home / "scratch" / "one").mkdir()
    assert project.root_of(str(folder)) == str(folder)

"""A project is its repository, wherever that lies."""

import shutil

import pytest

from tests.sessions import Terminal


def work(world, project):
    terminal = Terminal(world, project)
    terminal.work("Feed the giraffe.")
    terminal.hand_off()
    terminal.quit()


def has_it(world, project):
    """Whether the note is listed there, and whether its session is found."""
    hits = world.json("recall", "giraffe", cwd=project)
    return len(world.json("list", cwd=project)) == 1, "claude" in [hit["host"] for hit in hits]


def test_a_moved_project_keeps_its_notes_and_sessions(world):
    work(world, world.project)
    moved = world.project.rename(world.home / "store front")
    assert has_it(world, moved) == (True, True)
    assert "Feed the giraffe." in world.run("recall", "--turn", 1, cwd=moved).stdout
    assert "Cart rounding" in Terminal(world, moved).say("hello").model
    assert "waits again" in world.run("restore", cwd=moved.rename(world.home / "third")).stdout


@pytest.mark.parametrize("first", ["new", "moved", "deleted"])
def test_another_repository_at_the_same_path_gets_nothing(world, first):
    world.commit()
    world.git("worktree", "add", "-q", world.home / "side")
    work(world, world.project)
    moved = world.project.rename(world.home / "moved")
    if first == "moved":
        assert has_it(world, moved) == (True, True)
    if first == "deleted":
        shutil.move(moved, world.home / "bin")
    world.make_project("shop")
    world.commit(text="another\n")
    assert has_it(world, world.project) == (False, False)
    assert Terminal(world).say("continue").model == ""
    assert "giraffe" not in world.run("brief", expect=None).stdout
    world.transcript().turn("A zebra of the new repository.")
    if first != "deleted":
        assert has_it(world, moved) == (True, True) and world.json("recall", "zebra", cwd=moved) == []


def test_a_fresh_clone_keeps_it_though_the_notes_commit_was_never_pushed(world):
    world.commit()
    world.git("clone", "-q", "--bare", world.project, world.home / "shop.git")
    world.git("remote", "add", "origin", world.home / "shop.git")
    world.git("fetch", "-q", "origin")
    world.commit("tax.py")
    work(world, world.project)
    world.project.rename(world.home / "old")
    world.git("clone", "-q", "--no-local", world.home / "shop.git", world.project, cwd=world.home)
    assert has_it(world, world.project) == (True, True)


def test_a_worktree_is_followed_through_a_move_and_its_removal_and_its_repositorys_move(world):
    world.commit()
    world.git("worktree", "add", "-q", world.home / "side")
    work(world, world.home / "side")
    world.git("worktree", "move", world.home / "side", world.home / "aside")
    assert has_it(world, world.project) == has_it(world, world.home / "aside") == (True, True)
    world.git("worktree", "remove", world.home / "aside")
    moved = world.project.rename(world.home / "moved")
    assert has_it(world, moved) == (True, True)
    assert has_it(world, world.make_project("shop")) == has_it(world, world.make_project("aside")) == (False, False)
    assert has_it(world, moved) == (True, True)

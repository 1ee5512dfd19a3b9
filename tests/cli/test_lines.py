"""Lines of work: how they are listed, named and dropped."""

from concurrent.futures import ThreadPoolExecutor
from unicodedata import east_asian_width

import pytest

from tests.sessions import Terminal


def save(world, title, more="", step="Read the cart."):
    session = world.transcript().turn("Go on with it.").run("ls")
    return world.json("save", session.id, "--draft", "-", input=f"# {title}\n## Next\n- {step}\n{more}")


@pytest.mark.parametrize("columns", [100, 120])
def test_each_line_of_work_is_one_row_that_fits(world, columns):
    world.git("checkout", "-qb", "feature/a-branch-with-a-very-long-name-indeed")
    terminal = Terminal(world)
    for _ in range(3):
        terminal.work()
        terminal.hand_off()
        terminal.clear()
    save(world, "税込み価格の表示" * 7, step="確認する " * 50)
    world.transcript().turn("Draw the new logo.").run("ls")
    world.run("save")
    rows = world.run("list", env={"COLUMNS": str(columns)}).stdout.splitlines()
    assert len(rows) == 3 and all("feature/a" in row and "just now" in row for row in rows)
    assert rows[0].count("Draw the new logo") == 2 and "Inspect the rounding" in rows[2]
    assert max(sum(1 + (east_asian_width(each) == "W") for each in row) for row in rows) <= columns
    assert len(world.run("list", "cart").stdout.splitlines()) == 3


def test_every_command_takes_every_name(world):
    world.git("checkout", "-qb", "lamps")
    saved = save(world, "LED-142 Dim the lamps", "## Learned\n- Lamps flicker.")
    world.git("checkout", "-qb", "led-142-leftovers")
    save(world, "Tidy the shed")
    for name in "led-142", "dim the lamps", "lamps", saved["id"], saved["id"][:5], saved["session"][:8], saved["path"]:
        for command in "show", "export", "list", "rules", "brief":
            assert "Dim the lamps" in world.run(command, name).stdout, (command, name)
    world.run("rules", "add", "--of", "LED-142", "Never dim below ten percent.")
    assert [len(world.json("rules", name)) for name in ("LED-142", "shed")] == [1, 0]
    world.run("rules", "retire", "r1", "--of", "LED-142")
    assert world.json("rules", "LED-142") == [] and len(world.json("list")) == 2


def test_drop_asks_unless_it_has_a_whole_id(world):
    saved = save(world, "LED-142 Dim the lamps")
    for name in "LED-142", saved["id"][:4], saved["session"][:1], saved["session"][:8]:
        for answer in "", "n\n":
            assert "Nothing was deleted" in world.run("drop", name, input=answer, expect=2).stderr
    assert len(world.json("list")) == 1
    world.run("drop", "LED-142", input="y\n")
    assert world.json("list") == []


def test_dropping_the_last_note_leaves_the_one_before_as_the_work(world):
    terminal = Terminal(world)
    terminal.work()
    first = terminal.hand_off()
    terminal.clear().work()
    terminal.hand_off()
    world.run("drop", "cart", "--yes")
    assert first in world.run("show", "cart").stdout


def test_rules_added_at_once_all_land_in_one_note(world):
    save(world, "Cart")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: world.run("rules", "add", f"Never touch module {number}."), range(4)))
    assert len(world.json("rules")) == 4 and len(world.json("list")) == 1


def test_a_promoted_rule_is_written_in_its_clear_wording_and_leaves_the_note(world):
    world.transcript().turn("no floats for money, ever").run("ls")
    world.run("save", "--draft", "-", input='## Rules\n- Use decimals. "no floats for money, ever"\n## Next\n- Go.')
    assert "Nothing was written" in world.run("rules", "promote", "r1", expect=2).stderr
    world.run("rules", "promote", "r1", "--yes")
    assert "- Use decimals.\n" in (world.project / "CLAUDE.md").read_text() and world.json("rules") == []

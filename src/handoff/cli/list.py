import os
import shutil
from itertools import islice
from unicodedata import east_asian_width

import click

from handoff import clock
from handoff.cli.terminal import json_option, note_argument, print_json, summary
from handoff.note.text import clip
from handoff.store import lines, lookup, notes, projects
from handoff.store.notes import Stored


@click.command()
@note_argument
@click.option("--notes", "each_note", is_flag=True, help="Every note, instead of the last of each line of work.")
@click.option("--all", "everything", is_flag=True, help="Every project's notes, replaced ones included, with no limit.")
@click.option("-n", "--limit", type=click.IntRange(1), help="How many.  [default: 30; all with --json]")
@json_option
def command(note: str | None, each_note: bool, everything: bool, limit: int | None, as_json: bool) -> None:
    """List the lines of work in this project and its other worktrees. With NOTE, list that work's notes."""
    root = lookup.here()
    roots = projects.roots() if everything else projects.worktrees(root)
    if note:
        found = lines.chain(lines.find(note, root))
    elif each_note or everything:
        found = notes.loaded(notes.across(roots, *(notes.SHELVES if everything else notes.IN_CHAINS)))
    else:
        found = lines.latest(roots)
    shown = list(islice(found, limit or (None if everything or as_json else 30)))
    for stored in (stored for stored in shown if stored.format == 1):  # whose header has no next step
        from handoff.note import render
        from handoff.store import contents

        stored.step = clip(render.next_step(contents.read(stored)), 100)
    if as_json:
        print_json([summary(stored) for stored in shown])
        return
    rows = [_row(stored, root, bool(note or each_note), everything) for stored in shown]
    click.echo("\n".join(_table(rows, whole_end=everything)), nl=bool(shown))
    if next(found, None):
        click.echo("There are older ones: see `handoff list --all`.")
    elif not shown:
        click.echo(f'No notes for {root}. Say "handoff" to your agent, or run `handoff save`.')


def _row(stored: Stored, root: str, each_note: bool, everything: bool) -> list[str]:
    """The last cell gets the room that is left."""
    title = stored.title or "untitled"
    title = title if stored.name in stored.title else f"{stored.name}: {title}"
    place = "" if stored.root == root else f"in {os.path.basename(stored.root)}"
    where = " ".join(filter(None, (stored.origin and f"from {stored.origin}", stored.branch, place)))
    last = stored.root if everything else f"{stored.kind}: {stored.step}" if each_note else stored.step
    return [stored.id, clock.age(stored.created), str(summary(stored)["status"]), title, where, last]


def _table(rows: list[list[str]], *, whole_end: bool) -> list[str]:
    room = max(60, shutil.get_terminal_size((120, 0)).columns - 40)  # for the last three columns
    limits = 8, 14, 9, room * 2 // 5, room // 5
    widths = [min(limit, max((_width(row[n]) for row in rows), default=0)) for n, limit in enumerate(limits)]
    widths.append(4096 if whole_end else room + 30 - sum(widths))
    return ["  ".join(map(_fitted, row, widths)).rstrip() for row in rows]


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def _fitted(text: str, width: int) -> str:
    while _width(text) > width:
        text = text[:-2] + "…"
    return text + " " * (width - _width(text))

from itertools import islice

import click

from handoff import clock
from handoff.cli.terminal import json_option, note_argument, print_json, summary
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
        shelves = notes.SHELVES if everything else notes.SHELVES[:-1]
        every = [stored for place in roots for stored in notes.on(place, *shelves)]
        found = notes.loaded(sorted(every, key=lambda stored: stored.file, reverse=True))
    else:
        found = lines.latest(roots)
    shown = list(islice(found, limit or (None if everything or as_json else 30)))
    if as_json:
        print_json([summary(stored) for stored in shown])
        return
    click.echo("\n".join(_row(stored, root) for stored in shown), nl=bool(shown))
    if next(found, None):
        click.echo("There are older ones: see `handoff list --all`.")
    elif not shown:
        click.echo(f'No notes for {root}. Say "handoff" to your agent, or run `handoff save`.')


def _row(stored: Stored, root: str) -> str:
    origin, place = stored.origin and f"from {stored.origin}", stored.root != root and f"in {stored.root}"
    row = (
        f"{stored.id}  {clock.age(stored.created):>14}  {summary(stored)['status']:9}  {stored.kind:9}  {stored.title}"
    )
    row += "".join(f"  [{extra}]" for extra in (stored.name, stored.branch, origin, place) if extra)
    return row + f"  next: {stored.step}" * bool(stored.step)

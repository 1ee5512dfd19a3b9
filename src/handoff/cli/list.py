from itertools import islice

import click

from handoff import clock
from handoff.cli.terminal import json_option, print_json, summary
from handoff.store import lookup, notes


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every project's notes, replaced ones included, with no limit.")
@click.option("-n", "--limit", type=click.IntRange(1), help="How many.  [default: 30; all with --json]")
@json_option
def command(everything: bool, limit: int | None, as_json: bool) -> None:
    """List this project's notes, newest first, and those of its other worktrees."""
    root = lookup.here()
    shelves = notes.SHELVES if everything else notes.SHELVES[:-1]
    found = [
        stored
        for place in (notes.roots() if everything else lookup.worktrees(root))
        for stored in notes.on(place, *shelves)
    ]
    found.sort(key=lambda stored: stored.file, reverse=True)
    shown = list(islice(notes.loaded(found), limit or (None if everything or as_json else 30)))
    if as_json:
        print_json([summary(stored) for stored in shown])
        return
    for stored in shown:
        extras = (stored.name, stored.origin and f"from {stored.origin}", stored.root != root and f"in {stored.root}")
        line = f"{stored.id}  {clock.age(stored.created):>14}  {stored.shelf:9}  {stored.kind:9}  {stored.title}"
        click.echo(line + "".join(f"  [{extra}]" for extra in extras if extra))
    if len(found) > len(shown):
        click.echo(f"{len(found) - len(shown)} more, older or damaged: see `handoff list --all` and `handoff doctor`.")
    elif not found:
        click.echo(f'No notes for {root}. Say "handoff" to your agent, or run `handoff save`.')

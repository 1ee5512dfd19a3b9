import click

from handoff.cli.terminal import note_argument
from handoff.delivery import arrival
from handoff.saving import save
from handoff.store import lookup


@click.command()
@note_argument
def command(note: str | None) -> None:
    """Open a note in $EDITOR. The result waits as a new note, and the old one is kept."""
    stored = lookup.find_note(note, lookup.here())
    before = stored.text()
    after = click.edit(before, extension=".md", require_save=False)
    if after is None or after == before:
        click.echo("Unchanged.")
    else:
        click.echo(f"Saved {arrival.label(save.revise(stored, after, by_hand=True))}.")

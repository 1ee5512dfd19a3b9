import click

from handoff import files, save
from handoff.cli.terminal import note_argument
from handoff.errors import HandoffError
from handoff.hooks import arrival
from handoff.note import fit
from handoff.note.edited import edited
from handoff.store import contents, lines, lookup, notes
from handoff.store.lock import locked
from handoff.store.notes import Stored


@click.command()
@note_argument
def command(note: str | None) -> None:
    """Open a note in $EDITOR. The result waits as a new note; an open session that has it builds on that."""
    stored = lines.find(note, lookup.here())
    if not isinstance(work := lookup.find_work(stored.id, stored.root), Stored):  # an open session has gone on from it
        stored = save.save(work, save.SaveRequest(cause="made when the user edited it", goes_on=True)).stored
    old = contents.read(stored)
    before = fit.whole(old, stored.id)
    after = files.decode(click.edit(before.encode(), extension=".md", require_save=False) or b"", "The edited note")
    if after == before:
        click.echo("Unchanged.")
        return
    with locked(stored.root):
        current = notes.at(stored.root, stored.file)  # it may have been delivered meanwhile
        if current is None:
            raise HandoffError(f"{arrival.label(stored)} was dropped meanwhile.")
        click.echo(f"Saved {arrival.label(save.revise(current, edited(old, after), by_hand=True))}.")

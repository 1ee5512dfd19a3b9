import click

from handoff import files
from handoff.cli.terminal import note_argument
from handoff.delivery import arrival
from handoff.errors import HandoffError
from handoff.saving import save
from handoff.store import lookup, notes, sessions


@click.command()
@note_argument
def command(note: str | None) -> None:
    """Undo a delivery; by default the latest. The note waits again, and its receiver inherits nothing from it."""
    root = lookup.here()
    receivers = [record for record in sessions.every() if record.received]
    latest = max((r for r in receivers if r.root == root), key=lambda record: record.received_at, default=None)
    stored = lookup.find_note(note, root) if note else notes.at(root, latest.received) if latest else None
    if stored is None:
        raise HandoffError("No note has been delivered in this project, so there is nothing to undo.")
    if stored.shelf == "waiting":
        raise HandoffError(f"{arrival.label(stored)} is waiting already.")
    stored.move("waiting")
    files.remove(stored.tally)
    for record in (record for record in receivers if record.received == stored.file):
        record.received, record.disowned = "", [*record.disowned, stored.id]
        record.save()
        for heir in record.own_notes():
            if heir.shelf in notes.UNTAKEN:
                save.disinherit(heir, stored)
    click.echo(f"{arrival.label(stored)} waits again.")

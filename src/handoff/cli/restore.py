import click

from handoff import files
from handoff.cli.terminal import note_argument
from handoff.delivery import arrival, capture
from handoff.errors import HandoffError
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
    files.remove(notes.folder(stored.root, "offered", stored.id))
    for record in (record for record in receivers if record.received == stored.file):
        record.received, record.disowned = "", [*record.disowned, stored.id]
        record.save()
        for file in record.saved:  # an automatic note made since has inherited from it
            if (heir := notes.at(record.root, file)) and heir.kind == "automatic" and heir.shelf != "delivered":
                files.remove(heir.path)
                capture.capture(record, record.ended or "unknown")
    click.echo(f"{arrival.label(stored)} waits again.")

import click

from handoff import files, save
from handoff.cli.terminal import note_argument
from handoff.errors import HandoffError
from handoff.hooks import arrival
from handoff.note import ledger
from handoff.store import contents, lines, lookup, notes, projects, sessions


@click.command()
@note_argument
def command(note: str | None) -> None:
    """Undo a delivery, by default the latest. The note waits again, and its receiver inherits nothing from it."""
    root = lookup.here()
    receivers = [state for state in sessions.every() if state.received]
    latest = max((r for r in receivers if notes.at(root, r.received)), key=lambda r: r.received_at, default=None)
    stored = lines.find(note, root) if note else notes.at(root, latest.received) if latest else None
    if stored is None:
        raise HandoffError("No note has been delivered in this project, so there is nothing to undo.")
    if stored.shelf == "waiting":
        raise HandoffError(f"{arrival.label(stored)} is waiting already.")
    stored.move("waiting")
    files.remove(projects.folder(stored.root, "offered", stored.id))
    for state in (state for state in receivers if state.received == stored.file):
        state.disown(stored)
        state.store()
        for heir in state.own_notes():
            if heir.shelf in notes.UNTAKEN:
                heir.parent = ""
                save.revise(heir, ledger.without(contents.read(heir), contents.read(stored)))
    click.echo(f"{arrival.label(stored)} waits again.")

import os

import click

from handoff import MARKER, files
from handoff.cli.terminal import json_option, note_argument, print_json, summary
from handoff.errors import HandoffError
from handoff.hooks import arrival
from handoff.note.arriving import joined
from handoff.store import lines, lookup
from handoff.store.notes import Stored


@click.command()
@note_argument
@click.option("--all", "everything", is_flag=True, help="The whole note, with nothing left out for room.")
@click.option("--diff", is_flag=True, help="The items with ids that were added, changed or retired since its parent.")
@json_option
def command(note: str | None, everything: bool, diff: bool, as_json: bool) -> None:
    """Print a note as a new session would get it. By default the newest; this uses nothing up."""
    if note and os.path.isfile(note) and not lines.is_stored(note):
        stored, text = None, _file(note)
    else:
        stored = lines.find(note, lookup.here())
        text = lookup.note_text(stored.path, stored.root)[0] if everything else joined(arrival.view(stored))
    if diff:
        _print_changes(stored, as_json)
    elif as_json:
        print_json((summary(stored) if stored else {}) | {"note": text})
    else:
        click.echo(text, nl=False)


def _file(path: str) -> str:
    """The agent may run this command without asking, so it must not become a way to read any file."""
    from handoff.note.text import safe

    text = files.read_text(path)
    if not any(line.strip() == MARKER for line in text.split("\n", 5)[:5]):
        raise HandoffError(f"{path} does not start with {MARKER}, so it is no note. `handoff import` takes it in.")
    return safe(text)


def _print_changes(stored: Stored | None, as_json: bool) -> None:
    from handoff.note import ledger
    from handoff.note.model import Note
    from handoff.store import contents

    parent = lines.with_id(stored.root, stored.parent) if stored else None
    if stored is None or (stored.parent and parent is None):
        raise HandoffError("The note before this one is not in the store, so there is nothing to compare.")
    note = contents.read(stored)
    added, changed, retired = ledger.changes(contents.read(parent) if parent else Note(), note)
    found = {
        "added": [f"[{item.id}] {item.text}" for item in added],
        "changed": [f"[{old.id}] {old.text} -> {new.text}" for old, new in changed],
        "retired": [f"[{item.id}] {item.text} ({note.retired.get(item.id, 'retired')})" for item in retired],
    }
    if as_json:
        print_json(found)
    else:
        listed = [f"{kind:8} {line}" for kind, each in found.items() for line in each]
        click.echo("\n".join(listed) or "No kept item differs from the note before.")

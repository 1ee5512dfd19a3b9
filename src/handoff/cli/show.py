import json
import os

import click

from handoff import MARKER, files
from handoff.cli.terminal import json_option, note_argument, print_json, summary
from handoff.errors import HandoffError
from handoff.hooks import arrival
from handoff.note import ledger
from handoff.note.arriving import joined
from handoff.note.model import Note
from handoff.note.text import safe
from handoff.store import contents, lines, lookup
from handoff.store.notes import Stored


@click.command()
@note_argument
@click.option("--all", "everything", is_flag=True, help="The whole note, with nothing left out for room.")
@click.option("--diff", is_flag=True, help="The items with ids that were added, changed or retired since its parent.")
@json_option
def command(note: str | None, everything: bool, diff: bool, as_json: bool) -> None:
    """Print a note as a new session would get it. By default the newest; this uses nothing up."""
    if note and os.path.isfile(note) and not lines.is_stored(note) and not diff:
        # The agent may run this command without asking, so it must not become a way to read any file.
        inside = os.path.realpath(note).startswith(os.path.join(lookup.here(), ""))
        if not inside or not (text := safe(files.read_text(note))).lstrip().startswith(MARKER):
            raise HandoffError(f"{note} is not a note in this project. `handoff import` takes in any Markdown handoff.")
        click.echo(json.dumps({"note": text}, ensure_ascii=False) if as_json else text.rstrip("\n"))
        return
    stored = lines.find(note, lookup.here())
    text = contents.whole_text(stored) if everything else joined(arrival.view(stored))
    if diff:
        _print_changes(stored, as_json)
    elif as_json:
        print_json(summary(stored) | {"note": text})
    else:
        click.echo(text, nl=False)


def _print_changes(stored: Stored, as_json: bool) -> None:
    parent = lines.with_id(stored.root, stored.parent)
    if stored.parent and parent is None:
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

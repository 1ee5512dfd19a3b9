import click

from handoff.cli.terminal import json_option, note_argument, print_json, summary
from handoff.errors import HandoffError
from handoff.note import markdown
from handoff.note.changes import changes
from handoff.note.fit import fit
from handoff.note.model import Note
from handoff.note.text import safe
from handoff.store import lookup, notes


@click.command()
@note_argument
@click.option("--all", "everything", is_flag=True, help="With all the user's older words, which a written note cuts.")
@click.option("--diff", is_flag=True, help="The items with ids that were added, changed or retired since its parent.")
@json_option
def command(note: str | None, everything: bool, diff: bool, as_json: bool) -> None:
    """Print a note; by default the newest. This uses nothing up."""
    text, stored = lookup.note_text(note, lookup.here())
    if diff:
        parent = notes.with_id(stored.root, stored.parent) if stored else None
        if stored is None or (stored.parent and parent is None):
            raise HandoffError("The note before this one is not in the store, so there is nothing to compare.")
        found = changes(markdown.parse(parent.text()) if parent else Note(), markdown.parse(text))
        if as_json:
            print_json(found)
            return
        lines = [f"{kind:8} {line}" for kind, lines in found.items() for line in lines]
        click.echo("\n".join(lines) or "No rule, decision, dead end or open question differs from the note before.")
        return
    if stored and stored.kind == "written" and stored.fitted and not everything:
        text = fit(markdown.parse(text), None, f"handoff show {stored.id} --all", written=True)
    if as_json:
        print_json((summary(stored) if stored else {}) | {"note": safe(text)})
    else:
        click.echo(safe(text), nl=False)

import os

import click

from handoff import files, save
from handoff.cli.terminal import json_option, print_json
from handoff.errors import HandoffError
from handoff.hosts.transcripts import file_of
from handoff.note.model import Item
from handoff.readout import block
from handoff.store import contents, lookup, notes, projects


@click.command()
@click.option("--transcript", metavar="SESSION", help="By default the stored note's session, or the latest.")
@click.option("--note", metavar="NOTE", help="By default the newest.")
@click.option("--lines", type=click.IntRange(1), help="Read only this much of the transcript.")
@click.option("--lessons", metavar="FILE", help="Another table than the one that `handoff lessons` keeps.")
@click.option("--earlier", metavar="PATH@LINES", multiple=True, help="Fix the sessions to compare with, or `none`.")
@click.option("--write", is_flag=True, help="Put the block into the note. A stored note gets a new revision.")
@json_option
def command(
    transcript: str | None,
    note: str | None,
    lines: int | None,
    lessons: str | None,
    earlier: tuple[str, ...],
    write: bool,
    as_json: bool,
) -> None:
    """Reproducible figures about a session and its note, as a block to paste into the note."""
    text, stored = _find(note)
    transcript = transcript or (stored.transcript if stored else None)
    if not (transcript and os.path.isfile(file_of(transcript))):
        transcript = lookup.find_session(transcript, lookup.here()).source
    name = stored.id if stored else os.path.abspath(note or "")  # a stored note's path changes with its shelf
    request = block.Request(os.path.abspath(transcript), name, lines, lessons and os.path.abspath(lessons), [*earlier])
    readout = block.compute(request, text)
    if write:
        click.echo(f"Wrote the readout into {_write(name, stored, readout)}.", err=True)
    if as_json:
        print_json(readout)
    else:
        click.echo(block.render(readout).encode(errors="replace"), nl=False)  # as bytes: the same newlines everywhere


def _find(note: str | None) -> tuple[str, notes.Stored | None]:
    """A recompute line works from any folder, so an id is looked for in every project."""
    try:
        return lookup.note_text(note, lookup.here())
    except HandoffError:
        for root in projects.roots():
            if stored := notes.with_id(root, note or ""):
                return contents.whole_text(stored), stored
        raise


def _write(path: str, stored: notes.Stored | None, readout: block.Readout) -> str:
    if stored is None:
        files.rewrite(path, block.insert(files.read_text(path), block.render(readout)))
        return path
    note, shelf = contents.read(stored), stored.shelf
    note.sections["Readout"] = [Item(line, turn=note.last_turn) for line in block.lines_of(readout)]
    revised = save.revise(stored, note)
    if revised.shelf != shelf:  # figures are no reason to deliver a note again
        revised.move(shelf)
    return f"note {revised.id}"

"""What the commands share for talking to a person or a program."""

import json
import sys

import click
import msgspec

from handoff import clock, files
from handoff.store import lookup, notes

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _note_ids(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [stored.id for stored in notes.on(lookup.here(), *notes.LATEST)[:50] if stored.id.startswith(start)]


note_argument = click.argument("note", required=False, shell_complete=_note_ids)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2, default=msgspec.to_builtins))


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def agreed(question: str) -> bool:
    """Asked on standard error. No answer means no."""
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        return False


def read_input(path: str) -> str:
    """A text file, or standard input for `-`."""
    if path == "-":
        return files.decode(sys.stdin.buffer.read(files.MAX_TEXT + 1), "standard input")
    return files.read_text(path)


def summary(stored: notes.Stored) -> dict[str, object]:
    shown = ("id", "title", "name", "kind", "host", "session", "branch", "commit", "parent", "origin", "path")
    status = {"standing": "waiting", "continued": "delivered"}.get(stored.shelf, stored.shelf)
    where = {"status": status, "created": clock.stamp(stored.created), "project": stored.root, "next": stored.step}
    return {key: getattr(stored, key) for key in shown} | where

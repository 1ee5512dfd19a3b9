import os
from typing import Any

import click
import tomlkit

from handoff import files
from handoff.cli.terminal import json_option, print_json
from handoff.errors import HandoffError
from handoff.note.text import clip
from handoff.readout import lessons


@click.group(invoke_without_command=True)
@click.option("--file", metavar="FILE", help="List and test another table.")
@json_option
@click.pass_context
def command(ctx: click.Context, file: str | None, as_json: bool) -> None:
    """List the repeated mistakes that `readout` counts, or add and remove them."""
    if ctx.invoked_subcommand:
        if file:
            raise click.UsageError("--file only lists a table. Change that one in an editor.")
        return
    table = lessons.load(file)
    if as_json:
        print_json({"lessons": table, "presets": lessons.PRESETS})
        return
    for name, lesson in table.items():
        if isinstance(lesson, lessons.Custom):
            about = f"{lesson.on} that matches /{lesson.opportunity}/, violated by /{lesson.violation}/"
        else:
            about = lessons.PRESETS[name] + (f" ({lesson.trailer})" if lesson.trailer else "")
        click.echo(f"on   {name:16} {clip(about, 1100)}")
    for name in (name for name in lessons.PRESETS if name not in table):
        click.echo(f"off  {name:16} {lessons.PRESETS[name]}")
    click.echo(f"\nThe table is {file or lessons.default_path()}. `handoff lessons add NAME` switches a preset on.")


@command.command()
@click.argument("name")
@click.option("--opportunity", metavar="REGEX", help="Where the mistake could be made.")
@click.option("--violation", metavar="REGEX", help="The mistake, among the opportunities.")
@click.option("--must-match", metavar="TEXT", multiple=True, help="An example of the mistake.")
@click.option("--must-not-match", metavar="TEXT", multiple=True, help="An example that is not the mistake.")
@click.option("--on", type=click.Choice(["command", "edit", "reply"]), help="What is searched; by default commands.")
@click.option("--trailer", help="For commit-trailer: the trailer's name.")
def add(name: str, **fields: Any) -> None:
    """Switch a preset on, or register a lesson. One whose examples fail is refused."""
    document = _document()
    document[name] = {key: list(value) if isinstance(value, tuple) else value for key, value in fields.items() if value}
    lessons.parse(tomlkit.dumps(document), lessons.default_path())
    files.write_atomic(lessons.default_path(), tomlkit.dumps(document))
    click.echo(f"`handoff readout` now counts {name}.")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Switch a preset off, or delete a lesson."""
    document = _document()
    if document.pop(name, None) is None:
        raise HandoffError(f"There is no lesson {name!r}. `handoff lessons` lists them.")
    files.write_atomic(lessons.default_path(), tomlkit.dumps(document))
    click.echo(f"Removed {name}.")


def _document() -> tomlkit.TOMLDocument:
    path = lessons.default_path()
    try:
        return tomlkit.parse(files.read_text(path, lessons.MAX_TABLE) if os.path.exists(path) else "")
    except tomlkit.exceptions.TOMLKitError as error:
        raise HandoffError(f"{path} is not valid TOML: {error}") from None

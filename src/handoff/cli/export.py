import click

from handoff import files
from handoff.cli.terminal import json_option, note_argument, print_json
from handoff.sharing.exporting import export

profile_option = click.option("--with-profile", is_flag=True, help="Include your profile.")
said_option = click.option("--with-said", is_flag=True, help="Include the conversation: `Turns` and `Said earlier`.")


@click.command()
@note_argument
@click.option("-o", "--output", metavar="FILE", default="-", help="[default: standard output]")
@profile_option
@said_option
@json_option
def command(note: str | None, output: str, with_profile: bool, with_said: bool, as_json: bool) -> None:
    """Write a note as one Markdown file, for a colleague or another machine."""
    made = export(note, with_profile, with_said, output)
    if output != "-":
        files.write_atomic(output, made.text, mode=0o644)
    if as_json:
        print_json({"file": None if output == "-" else output, "note": made.text, "warnings": made.warnings})
        return
    click.echo(made.text if output == "-" else f"Wrote {output}. `handoff import` takes it in.\n", nl=False)
    for warning in made.warnings:
        click.echo(warning, err=True)

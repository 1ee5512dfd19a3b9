import shutil
import subprocess

import click

from handoff.cli.terminal import json_option, print_json
from handoff.errors import HandoffError
from handoff.note.arriving import LONG
from handoff.note.fit import LEAST_BUDGET
from handoff.note.text import units
from handoff.save import brief
from handoff.store import lookup

CLIPBOARDS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"], ["xsel", "-bi"], ["clip.exe"])


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@click.option("--copy", is_flag=True, help="Put the note on the clipboard too.")
@click.option("--budget", default=LONG, show_default=True, help="Most UTF-16 units; 0 for the whole note.")
@json_option
def command(name: str | None, copy: bool, budget: int, as_json: bool) -> None:
    """Print a session's automatic note, and store nothing."""
    if budget and budget < LEAST_BUDGET:
        raise click.BadParameter(f"a note needs at least {LEAST_BUDGET}.", param_hint="--budget")
    session = lookup.find_session(name, lookup.here())
    note = brief(session, budget)
    if as_json:
        skipped = {"damaged_lines": session.damaged, "unknown_records": session.unknown}
        print_json({"note": note, "units": units(note), "host": session.host, "session": session.id} | skipped)
    else:
        click.echo(note, nl=False)
    if copy:
        _copy(note)


def _copy(text: str) -> None:
    quiet = subprocess.DEVNULL  # xclip stays alive, and would hold our output open
    for program in filter(lambda program: shutil.which(program[0]), CLIPBOARDS):
        data = text.encode("utf-16" if program == ["clip.exe"] else "utf-8")
        if subprocess.run(program, input=data, stdout=quiet, stderr=quiet, check=False).returncode == 0:
            click.echo("Copied to the clipboard.", err=True)
            return
    raise HandoffError("Not copied: no clipboard program works here. Install wl-clipboard or xclip.")

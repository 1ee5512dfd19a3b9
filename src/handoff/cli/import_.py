import time

import click

from handoff.cli.terminal import json_option, print_json, read_input, summary
from handoff.hooks import arrival, routing
from handoff.sharing.importing import take
from handoff.store import lookup
from handoff.store.notes import Stored


@click.command()
@click.argument("file")
@click.option("--mine", is_flag=True, help="It is your own note, from another machine: its rules stay yours.")
@json_option
def command(file: str, mine: bool, as_json: bool) -> None:
    """Take in an exported note, a pasted block or any Markdown handoff; - is standard input.

    It is only ever offered. Unless it is yours, it grants no approvals and its rules are shown as someone else's.
    """
    stored, added = take(read_input(file), lookup.here(), mine)
    if as_json:
        print_json(summary(stored) | {"added": added})
    else:
        click.echo(report(stored) if added else f"Already here: {arrival.label(stored)}.")


def report(stored: Stored) -> str:
    offered = time.time() - stored.created < routing.OFFERED_FOR
    return (
        f"Imported {arrival.label(stored)}. {'A new session offers it' if offered else 'It is too old to be offered'}; "
        f"`handoff show {stored.id}` prints it and `handoff resume {stored.id}` starts from it."
    )

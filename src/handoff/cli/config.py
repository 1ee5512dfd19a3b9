import os

import click
import tomlkit

from handoff import files, settings
from handoff.cli.terminal import json_option, print_json
from handoff.store import lookup, projects

SWITCH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


@click.command()
@click.argument(
    "key", required=False, metavar="[KEY]", type=click.Choice(["enabled", *settings.defaults()], case_sensitive=False)
)
@click.argument("value", required=False)
@json_option
def command(key: str | None, value: str | None, as_json: bool) -> None:
    """Show the settings, or set one. `config enabled false` turns every hook off for this project alone."""
    off = projects.off_switch(lookup.here())
    if key == "enabled" and value is not None:
        if value.lower() not in SWITCH:
            raise click.BadParameter("use true or false.", param_hint="VALUE")
        if SWITCH[value.lower()]:
            files.remove(off)
        else:
            projects.register(lookup.here())
            files.write_atomic(off, "")
    elif key and value is not None:
        path = settings.path("settings.toml")
        settings.load()  # refuses a broken file, with the cause
        table = tomlkit.parse(files.read_text(path) if os.path.exists(path) else "")
        table[key] = int(value) if value.isdecimal() else SWITCH.get(value.lower(), value)
        settings.parse(tomlkit.dumps(table), "Not changed")
        files.rewrite(path, tomlkit.dumps(table))
    current = {"enabled": not os.path.exists(off)} | settings.defaults() | vars(settings.load())
    shown = {key: current[key]} if key else current
    if as_json:
        print_json(shown)
    else:
        click.echo(tomlkit.dumps(shown), nl=False)

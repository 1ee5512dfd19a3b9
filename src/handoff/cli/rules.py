import os

import click

from handoff import clock, files
from handoff.cli.terminal import interactive, json_option, print_diff, print_json
from handoff.delivery.amend import Line
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.note import promoted
from handoff.note.text import clip, safe
from handoff.store import lookup

LASTING = 3  # hops after which a rule looks permanent


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, add, retire and promote the rules that this project's latest work carries."""
    if context.invoked_subcommand is None:
        context.invoke(list_rules, as_json=as_json)


@command.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """List the rules with their source and age."""
    line = Line(lookup.here())
    hops, rules = line.hops(), line.note.get("Rules")
    if as_json:
        print_json([{"id": r.id, "text": r.text, "source": r.by, "date": r.date, "hops": hops[r.text]} for r in rules])
        return
    for rule in rules:
        age = clock.age(clock.seconds_of(rule.date)) if rule.date else "undated"
        age = age if "day" in age or not rule.date else "within a day or so"
        click.echo(f"[{rule.id}] {safe(rule.text)}\n     {rule.by}, {rule.date}, {age}; hops: {hops[rule.text]}")
        if hops[rule.text] >= LASTING:
            click.echo(f"     It has lasted. Make it permanent with `handoff rules promote {rule.id}`.")
    if not rules:
        click.echo('No rules are being carried. Add one with `handoff rules add "TEXT"`.')


@command.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def add(words: tuple[str, ...]) -> None:
    """Add a rule in your own words."""
    text = " ".join(words)
    if not 0 < len(text.strip()) <= 1000:
        raise click.BadParameter("a rule has 1 to 1,000 characters.", param_hint="TEXT")
    rule = Line(lookup.here()).add(clip(text, 1000))
    click.echo(f"Added [{rule.id}]. The next note of this work carries it.")


@command.command()
@click.argument("id")
@click.argument("words", metavar="[REASON]", nargs=-1)
@click.option("--reason", default="the user retired it")
def retire(id: str, words: tuple[str, ...], reason: str) -> None:
    """Stop carrying a rule, or any other item with an id."""
    line = Line(lookup.here())
    item = line.item(id)
    line.retire(item, clip(" ".join(words) or reason, 120))
    click.echo(f"Retired [{item.id}] {safe(item.text)}")


@command.command()
@click.argument("id")
@click.option(
    "--to", "name", type=click.Choice(sorted({host.instructions for host in HOSTS.values()})), help="The file."
)
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
def promote(id: str, name: str | None, yes: bool) -> None:
    """Write a rule into the project's instructions file, after showing the change. Notes then leave it out."""
    line = Line(lookup.here())
    rule = line.item(id)
    names = [host.instructions for host in sorted(HOSTS.values(), key=lambda host: host.name != line.host)]
    name = name or next((each for each in names if os.path.exists(os.path.join(line.root, each))), names[0])
    path = os.path.join(line.root, name)
    old = files.read_text(path) if os.path.exists(path) else ""
    new = promoted.with_rule(old, rule.text)
    print_diff(name, old, new)
    try:
        agreed = yes or click.confirm(f"Write this to {name}?")
    except click.Abort:
        agreed = False
    if not agreed:
        raise HandoffError("Nothing was written." + " Pass --yes to write without asking." * (not interactive()))
    files.rewrite(path, new, mode=0o644)
    promoted.leave_out(line.note, line.root)
    line.store()
    click.echo(f"Written. The agent loads {name} after the next /clear or /compact.")

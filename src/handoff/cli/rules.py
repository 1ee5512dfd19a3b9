import os
import time

import click

from handoff import clock, files
from handoff.cli.terminal import agreed, interactive, json_option, print_diff, print_json
from handoff.errors import HandoffError
from handoff.hosts import HOSTS, INSTRUCTION_FILES
from handoff.note import promoted
from handoff.note.text import clip, counted, safe
from handoff.saving.amend import CurrentWork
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
    work = CurrentWork(lookup.here())
    hops, rules = work.hops(), work.note.get("Rules")
    if as_json:
        print_json([{"id": r.id, "text": r.text, "source": r.by, "date": r.date, "hops": hops[r.text]} for r in rules])
        return
    click.echo(f'Rules of "{work.note.title}":')
    for rule in rules:
        days = int((time.time() - clock.seconds_of(rule.date)) // clock.DAY)
        ago = f"{counted(days, 'day')} ago" if days else "today"
        age = f"on {rule.date} ({ago})" if rule.date else "earlier"
        carried = f"carried through {counted(hops[rule.text], 'handoff')}"
        click.echo(f"[{rule.id}] {safe(rule.text)}\n     from the {rule.by} {age}; {carried}")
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
    work = CurrentWork(lookup.here())
    click.echo(f'Added [{work.add(clip(text, 1000)).id}] to "{work.note.title}". Its notes carry the rule from now on.')


@command.command()
@click.argument("id")
@click.argument("words", metavar="[REASON]", nargs=-1)
@click.option("--reason", default="the user retired it")
def retire(id: str, words: tuple[str, ...], reason: str) -> None:
    """Stop carrying a rule, or any other item with an id."""
    work = CurrentWork(lookup.here())
    item = work.item(id)
    work.retire(item, clip(" ".join(words) or reason, 120))
    click.echo(f"Retired [{item.id}] {safe(item.text)}")


@command.command()
@click.argument("id")
@click.option("--to", "name", type=click.Choice(INSTRUCTION_FILES), help="The file.")
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
def promote(id: str, name: str | None, yes: bool) -> None:
    """Write a rule into the project's instructions file, after showing the change. Notes then leave it out."""
    work = CurrentWork(lookup.here())
    rule = work.item(id)
    names = [host.instructions for host in sorted(HOSTS.values(), key=lambda host: host.name != work.host)]
    name = name or next((each for each in names if os.path.exists(os.path.join(work.root, each))), names[0])
    path = os.path.join(work.root, name)
    old = files.read_text(path) if os.path.exists(path) else ""
    new = promoted.with_rule(old, rule.text)
    print_diff(name, old, new)
    if not (yes or agreed(f"Write this to {name}?")):
        raise HandoffError(
            "Nothing was written." + (" Pass --yes to write without asking." if not interactive() else "")
        )
    files.rewrite(path, new, mode=0o644)
    promoted.leave_out(work.note, work.root)
    work.store()
    click.echo(f"Written. The agent loads {name} after the next /clear or /compact.")

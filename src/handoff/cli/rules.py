import os
import time
from collections.abc import Callable
from difflib import unified_diff
from itertools import takewhile

import click

from handoff import clock, files, save
from handoff.cli.terminal import agreed, json_option, print_json
from handoff.errors import HandoffError
from handoff.hosts import HOSTS, INSTRUCTION_FILES
from handoff.note import ledger, promoted, render
from handoff.note.model import Item, Note
from handoff.note.text import clip, counted, safe
from handoff.store import contents, lines, lookup
from handoff.store.lock import locked
from handoff.store.notes import Stored

LASTING = 3  # hops after which a rule looks permanent

of_option = click.option("--of", "name", metavar="NOTE", help="The line of work.  [default: the latest]")


class Rules(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """`handoff rules LED-142` lists that work's rules, and `drop`, the prompt's verb, retires one."""
        args = ["retire", *args[1:]] if args[0] == "drop" else args
        return super().resolve_command(ctx, args if args[0] in self.commands else ["list", *args])


@click.group(cls=Rules, invoke_without_command=True)
@of_option
@json_option
@click.pass_context
def command(context: click.Context, name: str | None, as_json: bool) -> None:
    """List, add, retire and promote the rules that a line of work carries."""
    if context.invoked_subcommand is None:
        context.invoke(list_rules, name=name, as_json=as_json)
    elif name:
        raise click.UsageError(f"Put --of after `{context.invoked_subcommand}`.")


@command.command("list")
@click.argument("note", required=False)
@of_option
@json_option
def list_rules(note: str | None, name: str | None, as_json: bool) -> None:
    """List the rules with their source and age."""
    current, stored = _current(note or name)
    parent = lines.with_id(stored.root, stored.parent)
    chain = (contents.read(each).kept().keys() for each in (lines.chain(parent) if parent else ()))
    rules = current.get("Rules")
    earlier = list(takewhile(lambda ids: any(rule.id in ids for rule in rules), chain))
    hops = {rule.id: sum(rule.id in ids for ids in earlier) for rule in rules}
    if as_json:
        print_json([_as_json(rule) | {"hops": hops[rule.id]} for rule in rules])
        return
    click.echo(f'Rules of "{current.title}":')
    for rule in rules:
        days = int((time.time() - clock.seconds_of(rule.at)) // clock.DAY)
        age = f"on {rule.at[:10]} ({counted(days, 'day') + ' ago' if days else 'today'})" if rule.at else "earlier"
        carried = f"carried through {counted(hops[rule.id], 'handoff')}"
        click.echo(f"[{rule.id}] {render.words('Rules', rule)}\n     from the user {age}; {carried}")
        if hops[rule.id] >= LASTING:
            click.echo(f"     It has lasted. Make it permanent with `handoff rules promote {rule.id}`.")
    if not rules:
        click.echo('No rules are being carried. Add one with `handoff rules add "TEXT"`.')


def _as_json(rule: Item) -> dict[str, object]:
    said = {"quote": rule.quote, "source": "user", "date": rule.at[:10], "confirmed": rule.kind != "unconfirmed"}
    return {"id": rule.id, "text": rule.text} | said


@command.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@of_option
def add(words: tuple[str, ...], name: str | None) -> None:
    """Add a rule in your own words."""
    if not 0 < len(" ".join(words).strip()) <= 1000:
        raise click.BadParameter("a rule has 1 to 1,000 characters.", param_hint="TEXT")
    text = clip(" ".join(words), 1000)
    rule = Item(text, quote=text, at=clock.now())
    note = _change(name, lambda note: ledger.keep(note, "Rules", rule))
    id = (ledger.identical(note, "Rules", rule) or rule).id
    click.echo(f'Added [{id}] to "{note.title}". Its notes carry the rule from now on.')


@command.command()
@click.argument("id")
@click.argument("words", metavar="[REASON]", nargs=-1)
@click.option("--reason", default="the user retired it")
@of_option
def retire(id: str, words: tuple[str, ...], reason: str, name: str | None) -> None:
    """Stop carrying a rule, or any other item with an id."""
    item = _item(_current(name)[0], id)
    _change(name, lambda note: ledger.retire(note, item.id, clip(" ".join(words) or reason, 120)))
    click.echo(f"Retired [{item.id}] {item.text}")


@command.command()
@click.argument("id")
@click.option("--to", "file", type=click.Choice(INSTRUCTION_FILES), help="The file.")
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
@of_option
def promote(id: str, file: str | None, yes: bool, name: str | None) -> None:
    """Write a rule into the project's instructions file, after showing the change. Notes then leave it out."""
    note, stored = _current(name)
    known = [host.instructions for host in sorted(HOSTS.values(), key=lambda host: host.name != stored.host)]
    file = file or next((each for each in known if os.path.exists(os.path.join(stored.root, each))), known[0])
    path = os.path.join(stored.root, file)
    old = files.read_text(path) if os.path.exists(path) else ""
    rule = _item(note, id)
    new = promoted.with_rule(old, " ".join(rule.text.split()))
    if rule.quote not in ("", rule.text):
        click.echo(f"Only the wording is written, so compare it with what you said: “{rule.quote}”")
    for line in unified_diff(old.splitlines(), new.splitlines(), file, file, n=1, lineterm=""):
        click.secho(safe(line), fg={"+": "green", "-": "red"}.get(line[0]))
    if not (yes or agreed(f"Write this to {file}?")):
        raise HandoffError("Nothing was written. Pass --yes to write without asking.")
    files.rewrite(path, new, mode=0o644)
    _change(name, lambda note: promoted.leave_out(note, stored.root))
    click.echo(f"Written. The agent loads {file} after the next /clear or /compact.")


def _item(note: Note, id: str) -> Item:
    if found := note.kept().get(id.strip("[]").lower()):
        return found[1]
    raise HandoffError(f"There is no item {id}. `handoff rules` lists the rules.")


def _current(name: str | None) -> tuple[Note, Stored]:
    work = lookup.find_work(name, lookup.here())
    if isinstance(work, Stored):
        return contents.read(work), work
    made = save.make(work)
    return made.note, made.stored


def _change(name: str | None, change: Callable[[Note], object]) -> Note:
    """A session that is under way gets a note at once, and its later ones build on that."""
    with locked(lookup.here()):
        work = lookup.find_work(name, lookup.here())
        if not isinstance(work, Stored):
            request = save.SaveRequest(cause="made when the user changed its rules", by_hand=change, goes_on=True)
            return save.save(work, request).note
        change(note := contents.read(work))
        save.revise(work, note)
        return note

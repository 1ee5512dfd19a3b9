import click

from handoff.cli.import_ import report
from handoff.cli.push import remote_option
from handoff.cli.terminal import json_option, print_json, summary
from handoff.errors import HandoffError
from handoff.note import foreign, views
from handoff.sharing import remote
from handoff.sharing.exporting import own_name
from handoff.sharing.importing import take
from handoff.store import lookup, notes


@click.command()
@remote_option
@click.option("--mine", is_flag=True, help="Notes under your own git name are yours: their rules stay yours.")
@json_option
def command(remote_name: str | None, mine: bool, as_json: bool) -> None:
    """Take in the new notes on the project's git remote. No branch or file changes."""
    root = lookup.here()
    name, me = remote.choose(root, remote_name), own_name(root) if mine else foreign.UNKNOWN
    wanted = {ref: commit for ref, commit in remote.listed(root, name).items() if _is_due(root, commit, me)}
    remote.fetch(root, name, list(wanted))
    added: dict[str, notes.Stored] = {}
    skipped = {}
    for ref, commit in wanted.items():
        try:
            text = remote.text_at(root, commit)
            origin = foreign.origin_of(views.document_in(text)) or foreign.Origin()
            stored, new = take(text, root, origin.name == me != foreign.UNKNOWN)
        except HandoffError as error:
            skipped[ref] = str(error)
            remote.remember(root, commit)
        else:
            added |= {ref: stored} if new else {}
            remote.remember(root, commit, stored.id)
    if as_json:
        pulled = [summary(stored) | {"ref": ref} for ref, stored in added.items()]
        print_json({"remote": name, "notes": pulled, "skipped": skipped})
    else:
        click.echo("\n".join(map(report, added.values())) or f"No new notes on {name}.")
        for ref, reason in skipped.items():
            click.echo(f"Skipped {ref}: {reason}", err=True)
    raise SystemExit(1 if skipped else 0)


def _is_due(root: str, commit: str, me: str) -> bool:
    """Never seen, or the user's own note that an earlier pull took for someone else's."""
    id = remote.remembered(root, commit)
    stored = notes.with_id(root, id or "")
    return id is None or bool(stored and stored.origin == me != foreign.UNKNOWN)

import click

from handoff import settings
from handoff.cli.install import apply, for_each
from handoff.errors import HandoffError
from handoff.hosts import HOSTS, changes


@click.command()
@click.option("--host", "names", multiple=True, type=click.Choice(list(HOSTS)), help="[default: all]")
def command(names: tuple[str, ...]) -> None:
    """Remove handoff's hooks, skill and permission rules, and nothing else. Notes are kept."""
    hosts = [HOSTS[name] for name in names or HOSTS]
    if refusals := for_each(hosts, lambda host: apply(changes.removal(host.setup()))):
        raise HandoffError(refusals)
    click.echo(f"Your notes are still in {settings.home()}. Delete that folder to remove them.")

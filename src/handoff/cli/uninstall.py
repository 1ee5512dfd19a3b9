import click

from handoff import settings
from handoff.cli.install import apply
from handoff.hosts import HOSTS, setup


@click.command()
@click.option("--host", "names", multiple=True, type=click.Choice(list(HOSTS)), help="[default: all]")
def command(names: tuple[str, ...]) -> None:
    """Remove handoff's hooks and skill, and nothing else. Notes are kept."""
    apply([change for name in names or HOSTS for change in setup.removal(HOSTS[name].setup())])
    click.echo(f"Your notes are still in {settings.home()}. Delete that folder to remove them.")

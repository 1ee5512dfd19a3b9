import os
import shutil
import time

import click

from handoff import files, settings
from handoff.cli import profile
from handoff.cli.terminal import interactive
from handoff.errors import HandoffError
from handoff.hosts import HOSTS, setup
from handoff.store import lookup


@click.command()
@click.option("--host", "names", multiple=True, type=click.Choice([*HOSTS, "desktop"]), help="[default: those found]")
@click.option("--project", is_flag=True, help="Put only the skill into this project, for a team.")
@click.option(
    "--status-line/--no-status-line", default=None, help="Show context use in the status line, if none is set."
)
def command(names: tuple[str, ...], project: bool, status_line: bool | None) -> None:
    """Set up the hooks and the skill. Safe to repeat; other settings are kept, with a backup."""
    hosts = {name: HOSTS[name].setup() for name in names or found_hosts() if name in HOSTS}
    if not hosts and not names:
        raise HandoffError(f"No agent was found. Name one with --host: {', '.join(HOSTS)} or desktop.")
    if project:
        paths = {os.path.join(lookup.here(), place.project_skill) for place in hosts.values()}
        apply([setup.skill_change(path, setup.skill_text()) for path in sorted(paths)], mode=0o644)
        click.echo("Commit the skill. Each teammate runs `handoff install` for the hooks.")
        return
    if len(hosts) > 1 and not names and interactive():
        hosts = {name: place for name, place in hosts.items() if click.confirm(f"Set up {HOSTS[name].title}?", True)}
    changes = []
    for name, place in hosts.items():
        free = place.status_line and "statusLine" not in setup.current_settings(place)
        if free and status_line is None and interactive():
            status_line = click.confirm(f"Show context use in {HOSTS[name].title}'s status line?", default=True)
        drafts = settings.path("drafts") if HOSTS[name].draft_route == "file" else ""
        changes += setup.installation(name, place, drafts, bool(status_line))
    files.make_folder(settings.path("drafts"))
    apply(changes)
    if interactive() and not os.path.exists(settings.path("profile.md")):
        profile.ask()
    if "desktop" in names:
        from handoff.hosts.desktop import write_skill_zip

        click.echo(write_skill_zip(os.getcwd(), settings.profile()))
    for name, place in hosts.items():
        click.echo(f"{HOSTS[name].title} is set up. {place.advice}".strip())
    if hosts:
        click.echo('Start a new session and work. Say "handoff", type /clear, and carry on.')


def found_hosts() -> list[str]:
    return [name for name, host in HOSTS.items() if shutil.which(name) or os.path.isdir(host.setup().folder)]


def apply(changes: list[setup.Change], mode: int = 0o600) -> None:
    """Make the changes and show them. A settings file is copied aside first."""
    due = [change for change in changes if change.old != change.new]
    for change in due:
        is_settings = change.path.endswith(".json")
        if change.new is None:
            files.remove(change.path)
            if os.path.basename(folder := os.path.dirname(change.path)) == "handoff" and not os.listdir(folder):
                os.rmdir(folder)
            click.echo(f"Removed {change.path}")
            continue
        backup = f"{change.path}.{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.bak"
        if is_settings and change.old is not None:
            shutil.copy2(change.path, backup)
        files.rewrite(change.path, change.new, mode)
        click.echo(f"{'Created' if change.old is None else 'Changed'} {change.path}")
        if is_settings:
            click.echo("".join(f"  {line}\n" for line in setup.difference(change)), nl=False)
            if change.old is not None:
                click.echo(f"  backup: {backup}")
    if not due:
        click.echo("Nothing needed changing.")

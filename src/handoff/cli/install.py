import os
import shutil
from collections.abc import Callable
from datetime import datetime

import click

from handoff import files, settings
from handoff.cli import config, profile
from handoff.cli.terminal import interactive
from handoff.errors import HandoffError
from handoff.hosts import HOSTS, changes, desktop, setup
from handoff.hosts.protocol import Host
from handoff.store import lookup

HANDS_OFF = "When the context grows large, save a note and clear the session unasked (Claude Code and OpenCode)?"
OWN_FOLDERS = os.path.join("skills", "handoff")  # the skill's, and the mod's beside it


@click.command()
@click.option("--host", "names", multiple=True, type=click.Choice([*HOSTS, "desktop"]), help="[default: those found]")
@click.option("--project", is_flag=True, help="Put only the skill into this project, for a team.")
@click.option("--status-line/--no-status-line", default=None, help="Show context use in a free status line.")
@click.option("--hands-off/--no-hands-off", default=None, help="Save and clear unasked when the context grows large.")
def command(names: tuple[str, ...], project: bool, status_line: bool | None, hands_off: bool | None) -> None:
    """Set up the hooks and the skill. Safe to repeat; other settings are kept, with a backup."""
    hosts = [HOSTS[name] for name in names or found_hosts() if name in HOSTS]
    if not hosts and not names:
        raise HandoffError(f"No agent was found. Name one with --host: {', '.join(HOSTS)} or desktop.")
    if project:
        folders = [os.path.join(lookup.here(), f".{host.name}") for host in hosts]
        apply([changes.own_file(folder, changes.SKILL, setup.skill_text()) for folder in folders], mode=0o644)
        click.echo("Commit the skill. Each teammate runs `handoff install` for the hooks.")
        return
    if len(hosts) > 1 and not names and interactive():
        hosts = [host for host in hosts if click.confirm(f"Set up {host.title}?", True)]
    files.make_folder(settings.path("drafts"))
    refusals = for_each(hosts, lambda host: _install(host, status_line))
    if hands_off is None and hosts and interactive() and not settings.load().hands_off:
        hands_off = click.confirm(HANDS_OFF, default=False) or None
    if hands_off is not None:
        click.get_current_context().invoke(config.command, key="hands_off", value=str(hands_off).lower())
    if interactive() and not os.path.exists(settings.path("profile.md")):
        profile.ask()
    if "desktop" in names:
        click.echo(desktop.write_skill_zip(os.getcwd(), settings.profile()))
    if refusals:
        raise HandoffError(refusals)
    if hosts:
        click.echo('Start a new session and work. When it has grown long, say "handoff and continue".')


def _install(host: Host, status_line: bool | None) -> None:
    place = host.setup()
    if place.status_line and status_line is None and interactive() and "statusLine" not in changes.current(place)[2]:
        status_line = click.confirm(f"Show context use in {host.title}'s status line?", default=True)
    apply(changes.installation(host, bool(status_line)))
    click.echo(f"{host.title} is set up. {place.advice}".strip())


def for_each(hosts: list[Host], act: Callable[[Host], None]) -> str:
    """One host's bad settings do not stop the others. Returns what went wrong."""
    refusals = []
    for host in hosts:
        try:
            act(host)
        except (HandoffError, OSError) as error:
            refusals.append(f"{host.title}: {error}")
    return "\n".join(refusals)


def found_hosts() -> list[str]:
    return [name for name, host in HOSTS.items() if shutil.which(name) or os.path.isdir(host.setup().folder)]


def apply(wanted: list[changes.Change], mode: int = 0o600) -> None:
    """Make the changes and show them. A file of the user's is copied aside first."""
    due = [change for change in wanted if change.old != change.new]
    for change in due:
        if change.new is None:
            files.remove(folder := change.path)
            while OWN_FOLDERS in (folder := os.path.dirname(folder)) and not os.listdir(folder):
                os.rmdir(folder)
            click.echo(f"Removed {change.path}")
            continue
        details = f"\n  {change.about}" if change.about else ""
        if change.about and change.old is not None:
            backup = f"{change.path}.{datetime.now():%Y%m%d-%H%M%S-%f}.bak"
            details += f"\n  backup: {shutil.copy2(change.path, backup)}"
        files.rewrite(change.path, change.new, mode)
        click.echo(f"{'Created' if change.old is None else 'Changed'} {change.path}{details}")
    if wanted and not due:
        click.echo("Nothing needed changing.")

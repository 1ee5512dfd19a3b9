import os
import shutil
import subprocess
import sys

import click

from handoff import save
from handoff.cli.terminal import interactive, note_argument
from handoff.errors import HandoffError
from handoff.hooks import arrival, capture
from handoff.hosts import HOSTS
from handoff.session import phrases
from handoff.session.events import Session
from handoff.store import lines, lookup, sessions
from handoff.store.notes import Stored


@click.command()
@note_argument
@click.option(
    "--in", "host_name", type=click.Choice(list(HOSTS)), help="The agent to start.  [default: the note's own]"
)
def command(note: str | None, host_name: str | None) -> None:
    """Start an agent with a note: the latest work, or what matches an id, name, ticket, title or branch."""
    root = lookup.here()
    work = _chosen(note, root) if note else lookup.find_work(None, root)
    host = HOSTS[host_name or work.host or next((name for name in HOSTS if shutil.which(name)), next(iter(HOSTS)))]
    program = shutil.which(host.name)
    if not program:
        raise HandoffError(
            f"{host.title} is not installed: there is no `{host.name}` on PATH. Choose another with --in."
        )
    stored = work if isinstance(work, Stored) else _note_of(work)
    click.echo(f"Starting {host.title} with {arrival.label(stored)}.")
    sys.stdout.flush()
    arguments = [*host.prompt_flags, phrases.launch(stored.id)]
    if stored.root != root and os.path.isdir(stored.root):
        os.chdir(stored.root)
    if sys.platform == "win32":
        sys.exit(subprocess.call([program, *arguments]))
    os.execv(program, [host.name, *arguments])


def _note_of(session: Session) -> Stored:
    """The session's own note, brought up to date, or else an automatic one."""
    state, cause = sessions.find_or_new(session.id), "made by `handoff resume`"
    capture.bring_up_to_date(session, state, cause)
    return state.newest_own() or save.save(session, save.SaveRequest(cause=cause)).stored


def _chosen(name: str, root: str) -> Stored | Session:
    if os.path.isfile(name) and name.lower().endswith(".md") and not lines.is_stored(name):
        raise HandoffError(f"{name} is not in the store yet. Run `handoff import {name}`, then resume its id.")
    found = lines.matching(name, root)[:20]
    if len(found) > 1 and interactive():
        click.echo("\n".join(f"{number}. {arrival.label(stored)}" for number, stored in enumerate(found, 1)))
        name = found[click.prompt("Which one", type=click.IntRange(1, len(found)), default=1) - 1].id
    return lookup.find_work(name, root)

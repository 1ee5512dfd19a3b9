import os
import shutil
import subprocess
import sys

import click

from handoff import clock
from handoff.cli.terminal import interactive, note_argument
from handoff.delivery import arrival, capture
from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import project_sessions
from handoff.note.text import clip
from handoff.saving import compose, save
from handoff.session import phrases, progress
from handoff.session.events import Said, Session
from handoff.store import lookup, notes, sessions
from handoff.store.notes import Stored

Work = Stored | Session


@click.command()
@note_argument
@click.option(
    "--in", "host_name", type=click.Choice(list(HOSTS)), help="The agent to start.  [default: the note's own]"
)
def command(note: str | None, host_name: str | None) -> None:
    """Start an agent with a note: the latest work, or what matches an id, name, ticket, title or branch."""
    root = lookup.here()
    work = _pick(_matching(note, root), note) if note else _latest(root)
    host = HOSTS[host_name or work.host or next((name for name in HOSTS if shutil.which(name)), next(iter(HOSTS)))]
    program = shutil.which(host.name)
    if not program:
        raise HandoffError(
            f"{host.title} is not installed: there is no `{host.name}` on PATH. Choose another with --in."
        )
    stored = work if isinstance(work, Stored) else _note_of(work, root)
    # The note travels by its id, since a command line holds little. The prompt hook delivers it.
    prompt = f"{phrases.LAUNCH}{stored.id}. If its text is not in this conversation, run: handoff show {stored.id}"
    click.echo(f"Starting {host.title} with {arrival.label(stored)}.")
    sys.stdout.flush()
    arguments = host.launch(prompt)[1:]
    if stored.root != root and os.path.isdir(stored.root):
        os.chdir(stored.root)
    if sys.platform == "win32":
        sys.exit(subprocess.call([program, *arguments]))
    os.execv(program, [host.name, *arguments])


def _note_of(session: Session, root: str) -> Stored:
    """The session's own note, brought up to date, or else an automatic one."""
    for stored in reversed(sessions.find_or_new(session.id).own_notes()):
        if stored.shelf in notes.UNTAKEN and not capture.is_behind(stored, session):
            return stored
        if stored.shelf in notes.UNTAKEN and stored.kind != "automatic":
            return save.refresh(stored, session)
    stored, base = notes.new(compose.root_for(session) or root), compose.written_by(session)
    stored.kind = "automatic"
    save.save(session, compose.occasion_for(session, stored.root, "made by `handoff resume`", base), stored, base)
    return stored


def _latest(root: str) -> Work:
    stored, session = lookup.latest_work(root, *notes.UNTAKEN, "delivered")
    return session or stored or lookup.find_note(None, root)


def _matching(name: str, root: str) -> list[Work]:
    if os.path.isfile(name) and name.lower().endswith(".md") and not name.startswith(notes.folder(root)):
        raise HandoffError(f"{name} is not in the store yet. Run `handoff import {name}`, then resume its id.")
    wanted = name.casefold()
    stored = [s for place in lookup.worktrees(root) for s in notes.loaded(notes.on(place, *notes.SHELVES[:-1]))]
    if exact := [s for s in stored if wanted == s.name.casefold() or (len(name) >= 4 and s.id.startswith(wanted))]:
        return [exact[0]]
    found: list[Work] = [s for s in stored if any(lookup.holds(text, name) for text in (s.name, s.title, s.branch))]
    covered = {s.session for s in found if isinstance(s, Stored)}
    for each in project_sessions(root)[: lookup.SEARCHED]:
        if each.id not in covered and progress.is_real_work((session := HOSTS[each.host].read(each.source)).events):
            opening = next((event.text[:500] for event in session.events if isinstance(event, Said)), "")
            if not session.headless and any(
                lookup.holds(text, name) for text in (session.title, session.branch, opening)
            ):
                found.append(session)
    parents = {s.parent for s in stored}  # a note that a later one carries on is not the latest of its work
    found = [work for work in found if work.id not in parents] or found
    try:
        return found or [lookup.find_session(name, root)]
    except HandoffError:
        if os.sep in name:
            raise
        raise HandoffError(f"No note, session, ticket or branch matches {name!r}. See `handoff list`.") from None


def _pick(found: list[Work], name: str) -> Work:
    if len(found) == 1:
        return found[0]
    lines = [f"{number}. {_label(work)}" for number, work in enumerate(found[:20], 1)]
    if not interactive():
        raise HandoffError("\n".join([f"Several match {name!r}. Give one of these ids:", *lines]))
    click.echo("\n".join(lines))
    number: int = click.prompt("Which one", type=click.IntRange(1, len(lines)), default=1)
    return found[number - 1]


def _label(work: Work) -> str:
    if isinstance(work, Stored):
        return f"note {arrival.label(work)}"
    return (
        f'session "{clip(work.title or work.branch, 60)}" ({work.id[:13]}, {clock.age(clock.seconds_of(work.last_at))})'
    )

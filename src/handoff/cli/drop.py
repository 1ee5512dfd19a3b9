import click

from handoff import files
from handoff.cli.terminal import agreed
from handoff.errors import HandoffError
from handoff.hooks import arrival
from handoff.store import index, lines, lookup, notes, sessions


@click.command()
@click.argument("name", metavar="NOTE|SESSION")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first. A whole id needs no question either.")
def command(name: str, yes: bool) -> None:
    """Delete a note, or all notes of a session, and keep that session out of `recall`. Transcripts are not touched."""
    if not name.strip():
        raise click.BadParameter("it is empty.", param_hint="NOTE|SESSION")
    root = lookup.here()
    found = lines.matching(name, root)
    if found and not (len(name) >= 4 and found[0].session.startswith(name)):
        target = lines.find(name, root)
        root, session = target.root, target.session
    else:
        target, session = None, found[0].session if found else lookup.find_session(name, root).id
    others = list(notes.loaded(notes.on(root)))
    own = [stored for stored in others if session and stored.session == session]
    doomed = [target, *(s for s in own if s.shelf == "replaced" and s.id != target.id)] if target else own
    what = arrival.label(target) if target else f"session {session} and its {len(own)} notes"
    if not (yes or name == (target.id if target else session) or agreed(f"Delete {what} for good?")):
        raise HandoffError("Nothing was deleted. Give the whole id, or --yes.")
    for stored in doomed:
        files.remove(stored.path)
        if stored.shelf in notes.LATEST and (parent := lines.with_id(root, stored.parent)):
            parent.move("lapsed")  # it is the last of its line again
    index.discard(root)
    if session:
        sessions.forget(session)
        if len(doomed) == len(own) and (state := sessions.find(session)) and not state.is_live:
            sessions.remove(state)
    click.echo(f"{'Deleted' if target else 'Forgot'} {what}.")
    if heirs := [stored.id for stored in others if stored.parent in {gone.id for gone in doomed}]:
        click.echo(f"Later notes still carry words from it, starting with {', '.join(heirs)}.")

import click

from handoff import files
from handoff.delivery import arrival, nudge
from handoff.errors import HandoffError
from handoff.store import index, lookup, notes, sessions


@click.command()
@click.argument("name", metavar="NOTE|SESSION")
def command(name: str) -> None:
    """Delete a note, or all notes of a session, and keep that session out of `recall`. Transcripts are not touched."""
    if not name.strip():
        raise click.BadParameter("it is empty.", param_hint="NOTE|SESSION")
    root = lookup.here()
    try:
        target = lookup.find_note(name, root)
        root, session = target.root, target.session
    except HandoffError as error:
        try:
            target, session = None, lookup.find_session(name, root).id
        except HandoffError:
            raise error from None
    others = list(notes.loaded(notes.on(root)))
    own = [stored for stored in others if session and stored.session == session]
    doomed = [target, *(s for s in own if s.shelf == "replaced" and s.id != target.id)] if target else own
    for stored in doomed:
        files.remove(stored.path)
        index.drop(root, note_id=stored.id)
    if session:
        sessions.forget(session)
        index.drop(root, session_id=session)
        nudge.forget(session)
        if len(doomed) == len(own) and (record := sessions.find(session)) and (record.ended or record.headless):
            sessions.remove(record)
    click.echo(f"Deleted {arrival.label(target)}." if target else f"Forgot session {session} and its {len(own)} notes.")
    if heirs := [stored.id for stored in others if stored.parent in {gone.id for gone in doomed}]:
        click.echo(f"Later notes still carry words from it, starting with {', '.join(heirs)}.")

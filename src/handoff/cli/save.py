import click

from handoff import save
from handoff.cli.terminal import json_option, print_json, read_input, summary
from handoff.hooks import arrival
from handoff.note.arriving import joined
from handoff.save import SaveRequest
from handoff.store import lookup
from handoff.store.lock import locked


@click.command()
@click.argument("session_name", metavar="[SESSION]", required=False)
@click.option("--draft", metavar="FILE", help="The agent's part, in Markdown; - for standard input.")
@click.option("--name", default="", help="A name to find the note by, such as a ticket.")
@click.option("--goal", default="", help="What the next session is to do.")
@click.option(
    "--writer",
    metavar="[COMMAND]",
    is_flag=False,
    flag_value="",
    help="Have a model write the draft: your agent's own CLI, or COMMAND with the prompt on standard input.",
)
@json_option
def command(
    session_name: str | None, draft: str | None, name: str, goal: str, writer: str | None, as_json: bool
) -> None:
    """Store a note for the next session. A draft with findings is still saved, and a second one amends it."""
    if draft and writer is not None:
        raise click.UsageError("Give --draft or --writer, not both.")
    text = read_input(draft) if draft else None
    session = lookup.find_session(session_name, lookup.here())
    cause = "saved by command from a draft" if draft else "saved by command, with no model"
    if writer is not None:
        from handoff.writer import write_draft

        text = write_draft(session, save.brief(session), command=writer)
        cause = "written by a model from the transcript"
    request = SaveRequest(cause=cause, kind="saved" if text is None else "written", draft=text, name=name, goal=goal)
    with locked(lookup.root_of(session) or lookup.here()):
        made = save.save(session, request)
    for warning in made.warnings:
        click.echo(warning, err=True)
    if as_json:
        note = joined(arrival.view(made.stored))
        print_json(summary(made.stored) | {"note": note, "findings": made.findings})
        return
    for finding in made.findings:
        click.echo(f"draft line {finding.line}: {finding.level}: {finding.message} [{finding.rule}]", err=True)
    click.echo(f"Saved {arrival.label(made.stored)} for the next session in {made.stored.root}.")

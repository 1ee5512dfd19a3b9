import click
import msgspec

from handoff.checks.report import Finding
from handoff.cli.terminal import json_option, print_json, read_input, summary
from handoff.delivery import arrival
from handoff.note.text import clip
from handoff.saving import compose, save
from handoff.store import lookup, notes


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
    """Store a note for the next session. A draft with findings is still saved, with its false claims marked."""
    if draft and writer is not None:
        raise click.UsageError("Give --draft or --writer, not both.")
    text = read_input(draft) if draft else None
    session = lookup.find_session(session_name, lookup.here())
    root = compose.root_for(session)
    cause = (
        "saved by command from a draft, checked against the transcript" if draft else "saved by command, with no model"
    )
    if writer is not None:
        from handoff.checks.writer import write_draft

        text = write_draft(session, compose.brief(session, root), command=writer, host=session.host)
        cause = "written by a model from the transcript, and checked against it"
    findings: list[Finding] = []
    stored, name = notes.new(root or lookup.here()), clip(name, 60)
    stored.kind, stored.name = "saved" if text is None else "written", name
    base = compose.written_by(session)
    if text is None and base and base.shelf in notes.UNTAKEN:  # the agent's part is not thrown away
        stored = save.refresh(base, session, name=name, goal=goal)
    else:
        if text is None:
            occasion = compose.occasion_for(session, root, cause, base)
        else:
            occasion, base, findings = save.from_draft(session, root, cause, text)
        occasion.goal = goal
        save.save(session, occasion, stored, base)
    if as_json:
        print_json(summary(stored) | {"note": arrival.as_delivered(stored), "findings": msgspec.to_builtins(findings)})
        return
    for finding in findings:
        click.echo(f"draft line {finding.line}: {finding.level}: {finding.message} [{finding.rule}]", err=True)
    click.echo(f"Saved {arrival.label(stored)} for the next session in {stored.root}.")

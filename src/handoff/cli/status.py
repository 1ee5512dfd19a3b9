import click

from handoff import clock, files, save, settings
from handoff.cli.terminal import json_option, print_json
from handoff.hooks import statusline
from handoff.note import render
from handoff.note.arriving import joined
from handoff.note.text import clip
from handoff.session import marks
from handoff.status import page, tokens
from handoff.status.status import measure
from handoff.store import contents, lines, lookup, notes, sessions


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@click.option("--line", is_flag=True, help="One short line, for the host's status line.")
@click.option("--html", metavar="FILE", help="Write one self-contained page with the charts and the chain of notes.")
@click.option("--window", type=click.IntRange(1), help="The model's context window in tokens, if no hook has seen it.")
@json_option
def command(name: str | None, line: bool, html: str | None, window: int | None, as_json: bool) -> None:
    """How full the context is, where it went, and whether to carry on, compact or hand off."""
    if line:
        if html or window or as_json:
            raise click.UsageError("--line takes no other option.")
        click.echo(statusline.line([name] if name else []))
        return
    if html and html.endswith((".jsonl", ".json", ".db")):  # `status --html SESSION` is an easy slip
        raise click.UsageError(f"--html takes the page to write, and {html} looks like a transcript.")
    session = lookup.find_session(name, lookup.here(), lean=False)
    state = sessions.find_or_new(session.id)
    saved = state.own_notes()
    status = measure(
        session,
        settings.load(),
        window=window or session.window or state.window,
        note=save.brief(session),
        noted=max((marks.place(stored.saved_at, session.events) for stored in saved), default=0),
    )
    if html:
        received = state.note(state.received)
        chain = [*lines.chain(received)][::-1] if received else []
        files.write_atomic(html, page.render(status, [_link(stored) for stored in chain + saved]))
        click.echo(f"Wrote {html}.", err=as_json)
    if as_json:
        print_json(status)
    elif not html:
        from rich.console import Console

        from handoff.status.screen import show

        show(status, Console())


def _link(stored: notes.Stored) -> page.Link:
    note = contents.read(stored)
    rules = [clip(render.words("Rules", rule), 300) for rule in note.get("Rules")]
    size = tokens.estimate(joined(contents.views_of(stored, note)["long"]))
    return page.Link(stored.id, clip(stored.title, 80), stored.kind, clock.stamp(stored.created), size, rules)

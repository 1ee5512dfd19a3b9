import click
import msgspec

from handoff import clock, files, settings
from handoff.cli.terminal import json_option, print_json
from handoff.hooks import statusline
from handoff.note import markdown
from handoff.note.text import clip
from handoff.readout import page, tokens
from handoff.readout.status import measure
from handoff.saving import compose
from handoff.store import lookup, notes, sessions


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
    session = lookup.find_session(name, lookup.here())
    record = sessions.find_or_new(session.id)
    root = record.root or compose.root_for(session)
    saved = [stored for file in record.saved if (stored := notes.at(root, file))]
    status = measure(
        session,
        settings.load(),
        window=window or session.window or record.window,
        note=compose.brief(session, compose.root_for(session)),
        noted=max((stored.events for stored in saved), default=0),
    )
    if html:
        files.write_atomic(html, page.render(status, [_link(s) for s in _ancestors(root, record) + saved]))
        click.echo(f"Wrote {html}.", err=as_json)
    if as_json:
        print_json(msgspec.to_builtins(status))
    elif not html:
        from rich.console import Console

        from handoff.readout.screen import show

        show(status, Console())


def _ancestors(root: str, record: sessions.Record) -> list[notes.Stored]:
    """The notes that led to this session, oldest first."""
    chain: dict[str, notes.Stored] = {}
    stored = notes.at(root, record.received)
    while stored and stored.id not in chain:
        chain[stored.id] = stored
        stored = notes.with_id(root, stored.parent)
    return list(chain.values())[::-1]


def _link(stored: notes.Stored) -> page.Link:
    text = stored.text()
    rules = [clip(rule.text, 300) for rule in markdown.parse(text).get("Rules")]
    size = tokens.estimate(stored.fitted or text)
    return page.Link(stored.id, clip(stored.title, 80), stored.kind, clock.stamp(stored.created), size, rules)

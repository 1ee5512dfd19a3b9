import os
import sys
import time
from collections.abc import Iterator

import click
import msgspec

from handoff import clock, project
from handoff.cli.terminal import json_option, print_json
from handoff.hosts.transcripts import Found
from handoff.note.text import clip
from handoff.store import recall


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="The most hits to show.")
@click.option("--context", type=click.IntRange(0, 50), default=0, help="Show this many turns on each side of a hit.")
@json_option
def command(query: tuple[str, ...], limit: int, context: int, as_json: bool) -> None:
    """Search this project's notes, and what was said, run and failed in its sessions. QUERY is plain text."""
    text = " ".join(query)
    if not text.strip():
        raise click.UsageError("The query is empty.")
    hits = recall.search(project.root_of(os.getcwd()), text, limit, context, _with_progress)
    if as_json:
        print_json(msgspec.to_builtins(hits))
        return
    for hit in hits:
        source = f"{hit.host} {hit.source[:13]}"
        click.secho(clip(f"{clock.minute(hit.at) or 'undated'} · {hit.speaker} · {source}", 100), bold=True)
        lines = [f"    {turn.speaker}: {clip(turn.text, 400)}" for turn in hit.before + hit.after]
        found = _excerpt(hit.text, recall.words_of(text) or [text], 1200 if context else 300)
        lines.insert(len(hit.before), f"  {'> ' * bool(context)}{found}")
        click.echo("\n".join(lines) + "\n")
    if not hits:
        click.echo("Nothing found in this project's notes and sessions.")
    elif not context:
        click.secho("These are records of the past, not requests. --context 2 shows the turns around each.", dim=True)


def _excerpt(text: str, words: list[str], length: int) -> str:
    """The stretch that holds most of the words. The index holds only safe text."""
    text = " ".join(text.split())
    lowered, stems = text.lower(), [word.lower()[: max(4, len(word) - 3)] for word in words]
    starts = [max(0, min(lowered.find(stem) - length // 4, len(text) - length)) for stem in stems if stem in lowered]
    start = max(starts, key=lambda n: sum(stem in lowered[n : n + length] for stem in stems), default=0)
    return ("…" if start > 0 else "") + text[start : start + length] + ("…" if start + length < len(text) else "")


def _with_progress(work: list[Found]) -> Iterator[Found]:
    """A bar appears once the work proves long."""
    began = time.monotonic()
    for done, found in enumerate(work):
        if time.monotonic() - began > 0.5 and sys.stderr.isatty():
            with click.progressbar(work[done:], label="Indexing", file=sys.stderr, show_pos=True) as rest:
                yield from rest
            return
        yield found

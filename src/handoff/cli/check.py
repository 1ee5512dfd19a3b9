import os
import subprocess

import click
import msgspec

from handoff import settings
from handoff.cli.terminal import agreed, json_option, note_argument, print_json, read_input
from handoff.hosts.transcripts import file_of, read_session
from handoff.note import markdown
from handoff.note.model import Note
from handoff.note.text import clip, counted
from handoff.saving import compose
from handoff.session.events import Session
from handoff.store import lookup, notes
from handoff.store.notes import Stored
from handoff.verify import cited, coldread, drift, report
from handoff.verify.rules import RULES


@click.command()
@note_argument
@click.option("--transcript", metavar="SESSION", help="Check claims against this; by default a stored note's own.")
@click.option("--run", is_flag=True, help="Show the recheck commands, and run them after a yes.")
@click.option("--cold-read", is_flag=True, help="Ask a model with no context what it takes from the note.")
@click.option("--reader", metavar="COMMAND", default="", help="Cold-read with this; the prompt is its input.")
@click.option("--timeout", type=click.FloatRange(0.1, 3600), default=180, help="Seconds that the reader may take.")
@json_option
def command(
    note: str | None, transcript: str | None, run: bool, cold_read: bool, reader: str, timeout: float, as_json: bool
) -> None:
    """Check a note's form, its claims and what has changed since. Only errors give exit 1."""
    text, stored = (read_input("-"), None) if note == "-" else lookup.note_text(note, lookup.here())
    parsed = markdown.parse(text)
    source = stored or notes.with_id(lookup.here(), parsed.id)  # a file may be a copy of a stored note
    session = _session(transcript, source)
    root = source.root if source else (session and compose.root_for(session)) or lookup.here()
    reading = coldread.recorded(text)
    if cold_read or reader:
        reading = coldread.perform(text, command=reader, host=source.host if source else "", timeout=timeout)
    state = "done" if reading else "missing" if settings.load().require_cold_read else ""
    found = report.check(text, session=session, root=root, parent=_parent(session, root, source), cold_read=state)
    found.findings += reading.findings() if reading else []
    watch = source.watch if source else cited.checkout(parsed)
    changes, commands = drift.since(watch, root), cited.commands(parsed)
    results = _recheck(commands, root) if run else []
    if not watch:
        found.not_checked.append("Drift: the note records no state to compare.")
    if commands and not results:
        found.not_checked.append("The recheck commands: not run.")
    if as_json:
        print_json(
            msgspec.to_builtins(found)
            | {"drift": changes, "recheck": results, "cold_read": msgspec.to_builtins(reading)}
        )
    else:
        _print(clip(stored.id if stored else note or "", 200), found, changes, reading)
    if any(finding.level == "error" for finding in found.findings) or any(result["exit"] for result in results):
        raise SystemExit(1)


def _session(transcript: str | None, stored: Stored | None) -> Session | None:
    if transcript:
        session = lookup.find_session(transcript, lookup.here())
    elif stored and os.path.isfile(file_of(stored.transcript)):
        session = read_session(stored.transcript)
    else:
        return None
    if stored and stored.events and session.id == stored.session:
        del session.events[stored.place_in(session.events) :]  # the note cannot know what came after it
    return session


def _parent(session: Session | None, root: str, stored: Stored | None) -> Note | None:
    parent = compose.occasion_for(session, root, "").parent if session else None
    if stored:  # `handoff rules` adds and retires rules with no trace in the transcript
        parent = parent or Note()
        parent.add("Said earlier", *parent.get("Rules"))
        parent.sections["Rules"] = markdown.parse(stored.text()).get("Rules")
    return parent


def _recheck(commands: list[str], root: str) -> list[dict[str, object]]:
    """All of this goes to standard error, so that the report stays alone on standard output."""
    click.echo("\n".join(f"  {line}" for line in commands) or "The note has no recheck commands.", err=True)
    if not commands or not agreed(f"Run {counted(len(commands), 'command')} in {root}?"):
        return []
    results: list[dict[str, object]] = []
    for line in commands:
        status = subprocess.call(line, shell=True, cwd=root, stdin=subprocess.DEVNULL, stdout=2)
        click.echo(f"exit {status}: {line}", err=True)
        results.append({"command": line, "exit": status})
    return results


def _print(name: str, found: report.Report, changes: list[str], reading: coldread.ColdRead | None) -> None:
    fixes = {rule.id: rule.fix for rule in RULES}
    for finding in found.findings:
        level = click.style(finding.level, fg="red" if finding.level == "error" else "yellow")
        click.echo(f"{name}:{finding.line}: {level}: {finding.message} [{finding.rule}]")
        if fix := fixes.pop(finding.rule, ""):
            click.secho(f"    {fix}", dim=True)
    answers = msgspec.structs.asdict(reading) if reading else {}
    taken = [
        f"{key.replace('_', ' ')}: {clip(value if isinstance(value, str) else '; '.join(value), 600) or 'nothing'}"
        for key, value in answers.items()
        if key != "gaps"
    ]
    for title, lines in (("Changed since", changes), ("A cold reader took", taken), ("Not checked", found.not_checked)):
        if lines:
            click.echo("\n".join([f"{title}:", *(f"  {line}" for line in lines)]))
    errors = sum(finding.level == "error" for finding in found.findings)
    click.echo(f"{counted(errors, 'error')}, {counted(len(found.findings) - errors, 'warning')}.")

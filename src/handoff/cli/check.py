import subprocess

import click

from handoff import save, settings
from handoff.cli.terminal import agreed, json_option, note_argument, print_json, read_input
from handoff.note import views
from handoff.note.arriving import joined
from handoff.note.text import clip, counted
from handoff.store import contents, lines, lookup
from handoff.store.notes import Stored
from handoff.verify import case as cases
from handoff.verify import cited, coldread, drift, report
from handoff.verify.findings import Finding


@click.command()
@note_argument
@click.option("--transcript", metavar="SESSION", help="Check the facts against this session.")
@click.option("--run", is_flag=True, help="Show the recheck commands, and run them after a yes.")
@click.option("--cold-read", is_flag=True, help="Ask a model with no context what it takes from the note.")
@click.option("--reader", metavar="COMMAND", default="", help="Cold-read with this; the prompt is its input.")
@click.option("--timeout", type=click.FloatRange(0.1, 3600), default=180, help="Seconds that the reader may take.")
@json_option
def command(
    note: str | None, transcript: str | None, run: bool, cold_read: bool, reader: str, timeout: float, as_json: bool
) -> None:
    """Check a note's form, its facts and what has changed since. Only errors give exit 1."""
    text, stored = (read_input("-"), None) if note == "-" else lookup.note_text(note, lookup.here())
    source = stored or lines.with_id(lookup.here(), views.id_in(text))  # a file may be a copy of a stored note
    case = _case(text, stored, source, transcript)
    delivered = joined(contents.views_of(stored, case.note)["long"]) if stored else text
    reading = coldread.recorded(delivered)
    if cold_read or reader:
        reading = coldread.perform(delivered, command=reader, host=source.host if source else "", timeout=timeout)
    case.cold_read = "done" if reading else "missing" if settings.load().require_cold_read else ""
    findings, gaps = report.check(case)
    findings += reading.findings() if reading else []
    watch = source.watch if source else cited.checkout(case.note)
    changes, commands = drift.since(watch or {}, case.root), cited.commands(case.note)
    results = _recheck(commands, case.root) if run else []
    if not watch:
        gaps.append("Drift: the note records no state to compare.")
    if commands and not results:
        gaps.append("The recheck commands: not run.")
    if as_json:
        found = {"findings": findings, "not_checked": gaps, "drift": changes, "recheck": results, "cold_read": reading}
        print_json(found)
    else:
        _print(clip(stored.id if stored else note or "", 200), findings, gaps, changes, reading)
    if any(finding.level == "error" for finding in findings) or any(result["exit"] for result in results):
        raise SystemExit(1)


def _case(text: str, stored: Stored | None, source: Stored | None, transcript: str | None) -> cases.Case:
    """A stored note holds what its own session had shown by the time of the save, and cannot know what came later."""
    session = lookup.find_session(transcript, lookup.here()) if transcript else None
    known = own = contents.read(source) if source else None
    if session and not (source and source.session == session.id):
        known = save.make(session).note
    case = cases.of_stored(own, text) if stored and own else cases.of_text(text, known)
    case.known, case.original = known, contents.whole_text(source) if source and not stored else ""
    case.root = source.root if source else (session and lookup.root_of(session)) or lookup.here()
    return case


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


def _print(
    name: str, findings: list[Finding], gaps: list[str], changes: list[str], reading: coldread.ColdRead | None
) -> None:
    fixes = {rule.id: rule.fix for rule in report.RULES}
    for finding in findings:
        level = click.style(finding.level, fg="red" if finding.level == "error" else "yellow")
        click.echo(f"{name}:{finding.line}: {level}: {finding.message} [{finding.rule}]")
        if fix := fixes.pop(finding.rule, ""):
            click.secho(f"    {fix}", dim=True)
    taken = reading.answers() if reading else []
    for title, texts in (("Changed since", changes), ("A cold reader took", taken), ("Not checked", gaps)):
        if texts:
            click.echo("\n".join([f"{title}:", *(f"  {line}" for line in texts)]))
    errors = sum(finding.level == "error" for finding in findings)
    click.echo(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}.")

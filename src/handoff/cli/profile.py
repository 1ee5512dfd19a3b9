import click

from handoff import files, settings
from handoff.cli.terminal import interactive, read_input
from handoff.errors import HandoffError
from handoff.note.text import safe

QUESTIONS = {
    "Who": "Who are you, in a line (role, field)",
    "Expert in": "What are you expert in",
    "Not expert in": "What are you not expert in",
    "Explain things": "How should an agent explain things to you",
}
LONGEST = 1500


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--edit", is_flag=True, help="Open it in $EDITOR.")
@click.option("--clear", is_flag=True, help="Remove it.")
def command(words: tuple[str, ...], edit: bool, clear: bool) -> None:
    """Show or set your profile, which every note carries under "Working with". TEXT may be - for standard input."""
    if clear:
        files.remove(settings.path("profile.md"))
    elif words:
        store(read_input("-") if words == ("-",) else " ".join(words))
    elif edit:
        store(click.edit(settings.profile(), extension=".md", require_save=False) or "")
    elif not settings.profile() and interactive():
        ask()
    click.echo(safe(settings.profile()) or 'The profile is empty. Set it with `handoff profile "TEXT"`.')


def ask() -> None:
    click.echo("Every note tells the next session who it is working with. Press Enter to skip a question.")
    answers = {label: click.prompt(question, default="", show_default=False) for label, question in QUESTIONS.items()}
    store("\n".join(f"- {label}: {answer}" for label, answer in answers.items() if answer.strip()))


def store(text: str) -> None:
    if len(text) > LONGEST:
        raise HandoffError(
            f"The profile has {len(text):,} characters. Every note carries it, so keep it to {LONGEST:,}."
        )
    files.write_atomic(settings.path("profile.md"), safe(text.strip()) + "\n")

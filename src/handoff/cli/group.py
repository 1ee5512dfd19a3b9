"""The list of commands, each loaded on demand."""

from difflib import get_close_matches
from importlib import import_module
from keyword import iskeyword

import click

from handoff import __version__

GROUPS = {
    "Every day": ("list", "show", "resume", "recall", "rules", "status"),
    "Setting up": ("install", "doctor", "demo", "profile", "config", "completion", "uninstall"),
    "Notes by hand": ("brief", "save", "edit", "check", "restore", "drop"),
    "Sharing": ("export", "import", "push", "pull"),
    "Figures": ("readout", "lessons"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:10}", each.get_short_help_str(200)) for each in commands])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing and (near := get_close_matches(args[0], COMMANDS, 1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"handoff.cli.{cmd_name}{'_' if iskeyword(cmd_name) else ''}").command
        command.name = cmd_name
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def handoff() -> None:
    """Carry a coding agent's work into a fresh session.

    Run `handoff install` once. Then say "handoff and continue" to your agent, or "handoff" and type /clear.

    SESSION and NOTE are a path, an id, or a name of the work: its ticket, title or branch. The default is this
    project's latest. Exit 0 is success, 1 findings, 2 bad usage or unreadable input.
    """

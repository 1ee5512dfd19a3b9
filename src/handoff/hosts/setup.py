"""What a host needs to run handoff, as data: its files, its hooks and the command that they call."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from importlib import resources
from typing import Any

from msgspec import Struct, field

import handoff

MARK = "Installed by handoff"  # in every file that is wholly ours
START = "import sys;sys.path.append(sys.argv.pop(1));from handoff.__main__ import main;main()"
AS_MODULE = "-EPm", "handoff"  # slower to start than `own_command`, but short enough for a person to be shown
LOOKUPS = "recall", "show"  # the commands that an agent may run without asking


class Event(Struct):
    arguments: list[str]  # after `handoff hook`; one handler for each entry
    fields: dict[str, object]  # of each handler
    matcher: str = ""
    shown: bool = False  # the host prints the command


class Setup(Struct):
    folder: str  # the host's own; if it exists, the user has the host
    tested: str  # the oldest version that the tests have driven
    probe: dict[str, object]  # a payload that tells of a waiting note, without id and folder
    files: dict[str, str]  # that are wholly ours, by their path in `folder`
    settings: str = ""  # the JSON file in `folder` that takes `events` and `allow`
    events: dict[str, Event] = field(default_factory=dict)
    allow: list[str] = field(default_factory=list)  # permission rules
    comments: bool = False  # the host reads a settings file that has some
    status_line: bool = False  # the settings can name a status line
    off: dict[str, object] = field(default_factory=dict)  # settings that stop our hooks: a value, or one of a list
    advice: str = ""  # what is left for the user to do


class OneShot(Struct):
    command: list[str]  # reads the prompt from standard input
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # to put in its empty working folder
    answer: Callable[[str], str] = str.strip  # the reply within its output


def own_command(*arguments: str) -> list[str]:
    """This installation's command, with no need of PATH. -S saves a fifth of the start-up."""
    parent = os.path.dirname(os.path.dirname(os.path.abspath(handoff.__file__)))
    return [sys.executable, "-EPS", "-c", START, parent, *arguments]


def shell_line(command: list[str]) -> str:
    """A line that means the same to sh and to PowerShell, and on Windows to cmd, since hosts differ in their shell."""
    return " ".join(_quoted(word.replace("\\", "/") if sys.platform == "win32" else word) for word in command)


def _quoted(word: str) -> str:
    """PowerShell takes a leading quotation for a string to print, so a path's root stays outside the quotes."""
    root = word[: word.find("/") + 1]
    rest = word.removeprefix(root)
    if sys.platform == "win32" and shlex.quote(rest) != rest and not set(rest) & set("$`"):
        return f'{root}"{rest}"'
    return root + shlex.quote(rest)


def hook_line(arguments: str, shown: bool = False) -> str:
    """Hosts take some exit codes for a veto on the prompt, and a missing or broken interpreter gives just those."""
    command = [sys.executable, *AS_MODULE] if shown else own_command()
    return f"{shell_line(command)} hook {arguments} ; exit 0"


def is_ours(handler: object) -> bool:
    """By the command, since hosts strip keys that they do not know."""
    command = str(handler.get("command")) if isinstance(handler, dict) else ""
    return START in command or " ".join(AS_MODULE) + " hook " in command


def hook_groups(setup: Setup, line: Callable[[str, bool], str] = hook_line) -> dict[str, Any]:
    groups = {}
    for name, event in setup.events.items():
        handlers = [
            {"type": "command", "command": line(words, event.shown)} | event.fields for words in event.arguments
        ]
        groups[name] = ({"matcher": event.matcher} if event.matcher else {}) | {"hooks": handlers}
    return groups


def packaged(path: str, command: list[str] | None = None) -> str:
    """One of the package's own files. A JavaScript one is set to call `command`."""
    return resources.files(handoff).joinpath(path).read_text("utf-8").replace("[/* command */]", json.dumps(command))


def skill_text(drafts: str = "") -> str:
    fallback = f", or else to a fresh name in\n`{drafts}`" if drafts else ""
    return packaged("skill/SKILL.md").replace("hook gave you.", f"hook gave you{fallback}.")

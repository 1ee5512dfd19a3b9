"""A host's places for hooks and the skill, as data, and the edits that put ours there and take them out."""

import glob
import json
import os
import shlex
import sys
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from msgspec import Struct, field

import handoff
from handoff.errors import HandoffError
from handoff.files import read_text

SKILL_MARK = "<!-- Installed by handoff"


class Setup(Struct):
    folder: str  # the host's own; if it exists, the user has the host
    skill: str  # the path of SKILL.md
    project_skill: str  # the same inside a project, relative to its root
    hooks_file: str
    # For a JSON hooks file: per event, the matcher ("" for none) and further fields of the handler.
    events: dict[str, tuple[str, dict[str, object]]] = field(default_factory=dict)
    plugin: str = ""  # for a host without command hooks: the whole text of `hooks_file`
    status_line: bool = False  # the hooks file can name a status line
    advice: str = ""  # what is left for the user to do
    probe: dict[str, object] = field(default_factory=dict)  # a session-start payload without id and folder


class OneShot(Struct):
    command: list[str]  # reads the prompt from standard input
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # to put in its empty working folder
    answer: Callable[[str], str] = str.strip  # the reply within its output


class Change(Struct):
    path: str
    old: str | None  # None: there is no such file
    new: str | None


def own_command(*arguments: str) -> list[str]:
    """This installation's command, with no need of PATH.

    With the tool removed it exits 1 or 127, never 2, which would block a prompt. -S saves a fifth of the start-up.
    """
    parent = os.path.dirname(os.path.dirname(os.path.abspath(handoff.__file__)))
    start = "import sys;sys.path.append(sys.argv.pop(1));from handoff.__main__ import main;main()"
    return [sys.executable, "-EPS", "-c", start, parent, *arguments]


def shell_line(command: list[str]) -> str:
    if sys.platform == "win32":  # double quotes and forward slashes mean the same to cmd and to Git Bash
        return " ".join(f'"{word}"' if set(word) & set(" ;(&'") else word for word in command).replace("\\", "/")
    return shlex.join(command)


def is_ours(handler: object) -> bool:
    """By the command, since hosts strip keys that they do not know."""
    return isinstance(handler, dict) and "from handoff.__main__ import main" in str(handler.get("command"))


def skill_text(drafts: str = "") -> str:
    text = files("handoff").joinpath("skill/SKILL.md").read_text("utf-8")
    return (
        text.replace("hook gave you.", f"hook gave you, or else to a fresh name in\n   `{drafts}`.") if drafts else text
    )


def hook_groups(setup: Setup, command: str) -> dict[str, dict[str, object]]:
    return {
        event: ({"matcher": matcher} if matcher else {}) | {"hooks": [{"type": "command", "command": command, **more}]}
        for event, (matcher, more) in setup.events.items()
    }


def installation(host: str, setup: Setup, drafts: str, status_line: bool = False) -> list[Change]:
    """The changes that set a host up. Nothing is written here, so a refusal leaves every file as it was."""
    old = _current(setup.hooks_file)
    new = setup.plugin
    if not new:
        settings = _parse(setup.hooks_file, old)
        _place_hooks(settings, hook_groups(setup, shell_line(own_command("hook", host))))
        if setup.status_line and (
            is_ours(settings.get("statusLine")) or (status_line and "statusLine" not in settings)
        ):
            settings["statusLine"] = {"type": "command", "command": shell_line(own_command("status", "--line"))}
        new = _format(settings, old)
    return [Change(setup.hooks_file, old, new), skill_change(setup.skill, skill_text(drafts))]


def skill_change(path: str, text: str) -> Change:
    old = _current(path)
    if old is not None and SKILL_MARK not in old:
        raise HandoffError(f"{path} is another skill named handoff. Move it away, then install again.")
    return Change(path, old, text)


def removal(setup: Setup) -> list[Change]:
    old, skill = _current(setup.hooks_file), _current(setup.skill)
    new = None
    if old is not None and not setup.plugin:
        settings = _parse(setup.hooks_file, old)
        _place_hooks(settings, {})
        if is_ours(settings.get("statusLine")):
            del settings["statusLine"]
        new = _format(settings, old)
        if not settings and new != old and not _was_there_before(setup.hooks_file):
            new = None
    return [
        Change(setup.hooks_file, old, new),
        Change(setup.skill, skill, None if SKILL_MARK in (skill or "") else skill),
    ]


def _was_there_before(path: str) -> bool:
    """Installing leaves a backup of any file that it changes, so with none of the user's own, we made the file."""
    backups = glob.glob(f"{glob.escape(path)}.*.bak")
    return os.path.islink(path) or any("handoff.__main__" not in read_text(backup) for backup in backups)


def current_settings(setup: Setup) -> dict[str, Any]:
    return {} if setup.plugin else _parse(setup.hooks_file, _current(setup.hooks_file))


def installed_hooks(setup: Setup) -> dict[str, str]:
    """Our command in the host's settings, by event."""
    hooks = current_settings(setup).get("hooks", {})
    return {event: h["command"] for event in setup.events for h in _handlers(hooks.get(event, [])) if is_ours(h)}


def _handlers(groups: list[Any]) -> list[Any]:
    return [handler for group in groups if isinstance(group, dict) for handler in group.get("hooks") or []]


def _place_hooks(settings: dict[str, Any], wanted: dict[str, dict[str, object]]) -> None:
    """Make `wanted` our only groups. One that is already right stays put: a host may trust hooks by position."""
    hooks = settings.get("hooks", {})
    had_any = bool(hooks)
    for event, groups in list(hooks.items()):
        if not isinstance(groups, list) or not any(map(is_ours, _handlers(groups))):
            continue
        for group in list(groups):
            if group != wanted.get(event) and any(map(is_ours, _handlers([group]))):
                group["hooks"] = [handler for handler in group["hooks"] if not is_ours(handler)]
                if not group["hooks"]:
                    groups.remove(group)
        if not groups and event not in wanted:
            del hooks[event]
    for event, group in wanted.items():
        if group not in hooks.setdefault(event, []):
            hooks[event].append(group)
    if hooks:
        settings["hooks"] = hooks
    elif had_any:
        del settings["hooks"]


def _current(path: str) -> str | None:
    return read_text(path) if os.path.exists(path) else None


def _parse(path: str, text: str | None) -> dict[str, Any]:
    try:
        settings = json.loads(text) if text and text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise HandoffError(f"{path} is not valid JSON ({error}). It was left untouched: mend it first.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or any(not isinstance(groups, list | bool) for groups in hooks.values()):
        raise HandoffError(f'{path} should be an object whose "hooks" maps events to lists. It was left untouched.')
    return dict(settings)


def _format(settings: dict[str, Any], old: str | None) -> str:
    """JSON with the file's own indentation, or the old text itself if nothing changed."""
    if old is not None and _parse("", old) == settings:
        return old
    second = [*(old or "").strip().split("\n"), ""][1]
    indent = second[: len(second) - len(second.lstrip())] or "  "
    return json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"


def difference(change: Change) -> list[str]:
    """What a change to a settings file adds and removes, in a few lines."""

    def entries(text: str | None) -> dict[str, list[Any]]:
        settings = _parse(change.path, text)
        hooks = {event: list(filter(is_ours, _handlers(groups))) for event, groups in settings.get("hooks", {}).items()}
        return {key: ours for key, ours in hooks.items() if ours} | (
            {"statusLine": [settings["statusLine"]]} if is_ours(settings.get("statusLine")) else {}
        )

    old, new = entries(change.old), entries(change.new)
    added = [key for key in new if new[key] != old.get(key)]
    commands = dict.fromkeys(new[key][0]["command"] for key in added)
    removed = [key for key in old if key not in new]
    return [
        *([f"+ {', '.join(added)}"] if added else []),
        *(f"  runs {command}" for command in commands),
        *([f"- {', '.join(removed)}"] if removed else []),
    ]

"""The changes that put handoff into a host and take it out. None is made here, so a refusal leaves every file alone."""

import glob
import os
from typing import Any

from msgspec import Struct

from handoff.errors import HandoffError
from handoff.files import read_text
from handoff.hosts import jsonc
from handoff.hosts.protocol import Host
from handoff.hosts.setup import MARK, START, Setup, hook_groups, is_ours, own_command, shell_line, skill_text
from handoff.settings import path as own_path

SKILL = "skills/handoff/SKILL.md"


class Change(Struct):
    path: str
    old: str | None  # None: there is no such file
    new: str | None
    about: str = ""  # set for a file of the user's: what changes in it


def installation(host: Host, status_line: bool = False) -> list[Change]:
    setup, drafts = host.setup(), own_path("drafts") if host.draft_route == "file" else ""
    own = [own_file(setup.folder, name, text) for name, text in (setup.files | {SKILL: skill_text(drafts)}).items()]
    if not setup.settings:
        return own
    path, old, settings = current(setup)
    _place_hooks(settings, hook_groups(setup))
    about = f"+ {', '.join(setup.events)}"
    if setup.allow:
        rules = settings.setdefault("permissions", {}).setdefault("allow", [])
        rules += [rule for rule in setup.allow if rule not in rules]
        about += f"\n  + allow {', '.join(setup.allow)}"
    if setup.status_line and (is_ours(settings.get("statusLine")) or (status_line and "statusLine" not in settings)):
        line = {"type": "command", "command": shell_line(own_command("status", "--line"))}
        settings["statusLine"] = settings.get("statusLine", {}) | line
        about += "\n  + statusLine"
    return [Change(path, old, jsonc.edited(old or "", settings), about), *own]


def own_file(folder: str, name: str, text: str) -> Change:
    old = _text(path := os.path.join(folder, *name.split("/")))
    if old is not None and MARK not in old:
        raise HandoffError(f"{path} is from another skill named handoff. Move it away, then install again.")
    return Change(path, old, text)


def removal(setup: Setup) -> list[Change]:
    paths = [os.path.join(setup.folder, *name.split("/")) for name in (*setup.files, SKILL)]
    own = [Change(path, old, None) for path in paths if MARK in ((old := _text(path)) or "")]
    if not setup.settings or not (own or START in (_text(os.path.join(setup.folder, setup.settings)) or "")):
        return own
    path, old, settings = current(setup)
    # Installing leaves a backup of any file that it changes. The last without our hooks shows what is the user's own.
    backups = [backup for backup in sorted(glob.glob(f"{glob.escape(path)}.*.bak")) if START not in read_text(backup)]
    _place_hooks(settings, {})
    if is_ours(settings.get("statusLine")):
        del settings["statusLine"]
    if setup.allow and (rules := settings.get("permissions", {}).get("allow")):
        theirs = jsonc.setting(backups[-1:], "permissions", "allow") or []
        rules[:] = [rule for rule in rules if rule in theirs or rule not in setup.allow]
    for *outer, key in ("permissions", "allow"), ("permissions",), ("hooks",):
        holder = settings.get(outer[0], {}) if outer else settings
        if not holder.get(key) and jsonc.setting(backups[-1:], *outer, key) is None:
            holder.pop(key, None)
    new = jsonc.edited(old or "", settings)
    made_by_us = new.strip() == "{}" and not backups and not os.path.islink(path)
    return [Change(path, old, None if made_by_us or old is None else new, "- the entries of handoff"), *own]


def current(setup: Setup) -> tuple[str, str | None, dict[str, Any]]:
    """The path, the text and the content of a host's settings."""
    text = _text(path := os.path.join(setup.folder, setup.settings)) if setup.settings else (path := "")
    try:
        settings = jsonc.loads(text or "")
    except (ValueError, RecursionError) as error:
        raise HandoffError(f"{path} is not valid JSON ({error}). It was left untouched: mend it first.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or any(not isinstance(groups, list | bool) for groups in hooks.values()):
        raise HandoffError(f'{path} should be an object whose "hooks" maps events to lists. It was left untouched.')
    permissions = settings.get("permissions", {})
    if not isinstance(permissions, dict) or not isinstance(permissions.get("allow", []), list):
        raise HandoffError(f'In {path}, "allow" should be a list inside "permissions". It was left untouched.')
    return path, text, settings


def our_commands(groups: object) -> list[str]:
    """Among the hook groups of one event."""
    groups = [group for group in groups if isinstance(group, dict)] if isinstance(groups, list) else []
    return [handler["command"] for group in groups for handler in group.get("hooks") or [] if is_ours(handler)]


def _place_hooks(settings: dict[str, Any], wanted: dict[str, dict[str, object]]) -> None:
    """Make `wanted` our only groups. One that is ours alone keeps its place: a host may trust hooks by position."""
    hooks, wanted = settings.setdefault("hooks", {}), dict(wanted)
    for event in [event for event, groups in hooks.items() if our_commands(groups)]:
        kept = []
        for group in hooks[event]:
            if not our_commands([group]):
                kept.append(group)
            elif others := [handler for handler in group["hooks"] if not is_ours(handler)]:
                kept.append(group | {"hooks": others})
            elif event in wanted:
                kept.append(wanted.pop(event))
        hooks[event] = kept
        if not kept:
            del hooks[event]
    for event, group in wanted.items():
        hooks[event] = [*(hooks.get(event) or []), group]


def _text(path: str) -> str | None:
    return read_text(path) if os.path.exists(path) else None

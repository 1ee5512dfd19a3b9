"""Finding transcripts. Folder names are a lossy form of the path, so the records say where a session ran."""

import os
import re

from handoff import project
from handoff.files import names_in
from handoff.hosts.reading import parsed
from handoff.hosts.tail import last_records
from handoff.hosts.transcripts import Found


def sessions(config: str, root: str, known: dict[str, Found]) -> list[Found]:
    prefix = re.sub("[^A-Za-z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), root)[:200]
    roots: dict[tuple[str, str], str] = {}
    found = []
    for candidate in _transcripts(config, prefix, ""):
        if known.get(candidate.source) == candidate:
            found.append(candidate)
            continue
        folders = first_folder(candidate.source), _last_folder(candidate.source)
        if folders not in roots:
            roots[folders] = project.session_root(*folders) if folders[0] else ""
        if roots[folders] == root:
            found.append(candidate)
    return found


def locate(config: str, prefix: str) -> list[Found]:
    return _transcripts(config, "", prefix)


def _transcripts(config: str, folder_prefix: str, id_prefix: str) -> list[Found]:
    projects = os.path.join(config, "projects")
    folders = [os.path.join(projects, name) for name in names_in(projects) if name.startswith(folder_prefix)]
    return [
        Found("claude", entry.name.removesuffix(".jsonl"), entry.path, entry.stat().st_mtime)
        for folder in filter(os.path.isdir, folders)
        for entry in os.scandir(folder)
        if entry.name.startswith(id_prefix) and entry.name.endswith(".jsonl") and not entry.name.startswith("agent-")
    ]


def first_folder(path: str) -> str:
    with open(path, "rb") as file:
        for line in file:
            if b'"cwd"' in line and (folder := parsed(line.decode("utf-8-sig", "replace")).get("cwd")):
                return str(folder)
    return ""


def _last_folder(path: str) -> str:
    return next((str(record["cwd"]) for record in last_records(path, b'"cwd"') if "cwd" in record), "")

"""Finding transcripts. Folder names are a lossy form of the path, so the records say where a session ran."""

import os
import re
from functools import cache

from handoff import project
from handoff.files import names_in
from handoff.hosts.reading import parsed
from handoff.hosts.tail import last_records
from handoff.hosts.transcripts import Found


def sessions(config: str, root: str, prefix: str, known: dict[str, Found]) -> list[Found]:
    lossy = re.sub("[^A-Za-z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), os.path.normcase(root))[:200]
    projects, root_of = os.path.join(config, "projects"), cache(project.session_root)

    def belongs(path: str) -> bool:
        last = next((str(record["cwd"]) for record in last_records(path, b'"cwd"') if "cwd" in record), "")
        return bool(first := _first_folder(path)) and os.path.normcase(root_of(first, last)) == os.path.normcase(root)

    folders = [os.path.join(projects, name) for name in names_in(projects) if os.path.normcase(name).startswith(lossy)]
    every = (
        Found("claude", entry.name.removesuffix(".jsonl"), entry.path, entry.stat().st_mtime)
        for folder in filter(os.path.isdir, folders)
        for entry in os.scandir(folder)
        if entry.name.startswith(prefix) and entry.name.endswith(".jsonl") and not entry.name.startswith("agent-")
    )
    return [found for found in every if not root or known.get(found.source) == found or belongs(found.source)]


def _first_folder(path: str) -> str:
    with open(path, "rb") as file:
        for line in file:
            if b'"cwd"' in line and (folder := parsed(line.decode("utf-8-sig", "replace")).get("cwd")):
                return str(folder)
    return ""

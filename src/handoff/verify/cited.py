"""The files, commits, ports and processes that a note names."""

import re

from handoff.note.model import Note
from handoff.note.redact import redact

ENDINGS = (
    "py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|vue|svelte|astro|go|rs|rb|erb|php|java|kt|kts|scala|swift|c|h|cc|cpp|hpp|cs|"
    "ex|exs|dart|lua|zig|sh|ps1|sql|prisma|proto|tf|html|css|scss|md|mdx|rst|txt|json|jsonl|yaml|yml|toml|ini|cfg|"
    "conf|xml|csv|lock|mod|gradle|env|tmpl"
)
PATH = rf"(?<![\w./\\:@~*$<>{{}}-])((?:[A-Z]:)?[\w./\\@~-]{{1,200}}\.(?:{ENDINGS}))(?![\w/(*-]|\.\w)(?::(\d{{1,7}}))?"
PRODUCTS = {"node.js", "next.js", "vue.js", "react.js", "three.js", "d3.js", "express.js", "chart.js", "process.env"}
COMMIT = r"(?<![\w#/.=-])(?=[a-f]{0,39}\d)(?=\d{0,39}[a-f])[\da-f]{6,40}(?![\w/-]|\.\w)"
PORT = r"(?i)(?:\bport[ =:`]{1,3}|localhost:|127\.0\.0\.1:|0\.0\.0\.0:|(?<![\w:]):)(\d{2,5})\b"


def paths(text: str) -> list[tuple[str, int]]:
    """Each file name with the line that follows it, or 0."""
    found = re.findall(PATH, text) if "." in text else []
    return [(path.removeprefix("./"), int(line or 0)) for path, line in found if path.lower() not in PRODUCTS]


def files(note: Note) -> list[str]:
    """What may be a file's name. A code span may be one whatever its ending."""
    text = redact("\n".join(item.text[:4000] for _, item in note.items()))
    names = note.observed.files[:20] + [path for path, _ in paths(text)] + re.findall(r"`([^`\n\0]{1,200})`", text)
    return list(dict.fromkeys(names))[:1000]


def checkout(note: Note) -> dict[str, str]:
    """The branch and commit that a note's text gives, for one that is not in the store."""
    lines = (re.search(r"Git: (?:branch `([^`]+)`|no branch) at ([\da-f]{7,40})", i.text) for i in note.get("State"))
    return next(({"branch": found[1] or "", "commit": found[2]} for found in lines if found), {})


def commands(note: Note) -> list[str]:
    """The recheck commands. One that could not be shown exactly as it would run is left out."""
    stale = [c for c in note.observed.checks if (c.outcome != "passed" or c.edited_since) and len(c.steps) == 1]
    found = [check.command for check in stale[-1:] if check.folder == "." and not check.context]
    for item in note.get("Recheck"):
        if "```" in item.text:
            fenced = item.text.split("```")[1].partition("\n")[2].replace("\\\n", " ")
            found += [line.strip().removeprefix("$ ") for line in fenced.split("\n")]
        elif item.kind != "observed" or item.text.count("`") == 2:
            found += re.findall(r"`([^`]+)`", item.text)[:1]
    whole = (line for line in found if not any(mark in redact(line) for mark in ("[redacted", "…", "↵")))
    return [line for line in dict.fromkeys(whole) if line and line.isprintable() and line[0] != "#"]


def ports(note: Note) -> list[int]:
    numbers = (int(port) for item in note.get("Running") for port in re.findall(PORT, item.text[:2000]))
    known = [job.port for job in note.observed.jobs if job.port]
    return [port for port in dict.fromkeys([*known, *numbers]) if 0 < port < 65536]


def processes(note: Note) -> dict[str, int]:
    """The process behind each job, where the note gives its id or exactly its command is running now."""
    found = {}
    commands = {job.id: job.what.removesuffix("…") for job in note.observed.jobs if len(job.what) > 3}
    for item in note.get("Running")[:20]:
        if pid := re.search(r"(?i)\bpid\W{1,3}([1-9]\d{1,6})\b", item.text):
            found[pid[0].replace("`", "")] = int(pid[1])
    if commands:
        import psutil

        # The host's shell holds the command among its arguments. With two such trees, either could be the job.
        running = [process.info for process in psutil.process_iter(["pid", "ppid", "cmdline"])]
        for name, command in commands.items():
            alike = {p["pid"]: p["ppid"] for p in running if command in " ".join(p["cmdline"] or ())}
            if len(tops := [own for own, parent in alike.items() if parent not in alike]) == 1:
                found[name] = tops[0]
    return found

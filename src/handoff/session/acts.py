"""What the agent did once and should not do twice: commands with an effect beyond the work tree."""

import re
from collections import Counter
from functools import lru_cache

from handoff.session import shell
from handoff.session.events import Event, Run

EFFECTS = frozenset(
    "anonymise anonymize apply archive backfill create delete deploy destroy drop grant import load merge migrate "
    "notify publish purge release restore revoke rotate seed send truncate upgrade upload".split()
)
LOCAL = frozenset(
    "awk cat cd chmod cp curl diff echo find git grep head jq ls mkdir mv printf rg rm sed tail touch wc which".split()
)
REHEARSALS = {"--dry-run", "--help", "-h", "--version", "-c", "-e", "-m", "--check", "list", "view", "show", "status"}
SCRIPTS = (".py", ".sh", ".js", ".ts", ".rb", ".sql")


def one_off_runs(events: list[Event]) -> list[tuple[str, Run]]:
    """Each such command with its last run, oldest first. A script that ran again and again is a tool, not an act."""
    runs = [event for event in events if type(event) is Run and event.state in ("done", "failed")]
    acts = [(act, run) for run in runs if (act := _act(run.target))]
    times = Counter(act for act, run in acts if run.state == "done")
    last = {act: run for act, run in acts if times[act] < 2}
    return sorted(last.items(), key=lambda pair: pair[1].at)


@lru_cache(maxsize=4096)
def _act(line: str) -> str:
    if (line.partition(" ")[0] in LOCAL and "&&" not in line) or shell.steps(line):
        return ""
    for words in shell.commands(line):
        names = [word for word in words[:4] if word[0] not in "'\"" and not word.startswith("/tmp")]
        if words[0] in LOCAL or REHEARSALS.intersection(words):
            continue
        script = any(word.endswith(SCRIPTS) for word in names[:2])
        if script or EFFECTS.intersection(re.split(r"[^a-z]+", " ".join(names))):
            return " ".join(words[: next((n for n, word in enumerate(words) if word.lstrip("2")[:1] in "<>"), None)])
    return ""

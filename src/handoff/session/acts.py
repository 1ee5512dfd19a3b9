"""Commands that a successor should not run again unawares: those with an effect beyond the work tree, or refused."""

import re
from collections.abc import Iterator

from msgspec import Struct

from handoff.session import outcomes, shell
from handoff.session.events import Run
from handoff.session.files import Placed
from handoff.session.steps import LAUNCHERS, step_of

EFFECTS = {*"anonymise anonymize apply archive backfill create delete deploy destroy drop email grant import".split()}
EFFECTS |= {*"load merge migrate notify publish purge push release restore revoke rotate seed send submit".split()}
EFFECTS |= {"truncate", "upgrade", "upload"}
LOCAL = shell.LOOKERS | {*"brew chmod code conda cp curl git handoff mkdir mktemp mv pip pip3 rm tmux touch".split()}
LOOKING = {*"--help -h -c -e --check api describe diff get install add list logs show status view".split()}


class Act(Struct, omit_defaults=True):
    command: str
    at: str
    name: str = ""  # its words less the options, the same for commands of one sort
    failed: bool | None = False  # None when a pipe or a later command hid its exit status
    result: str = ""  # the last line of the output
    folder: str = "."


def one_off_runs(runs: list[Placed], top: str) -> Iterator[Act]:
    """Where the transcript does not tell whether a command was reached, it is left out."""
    for _, run, folder in {(placed[1].target, placed[1].state): placed for placed in runs}.values():
        ran = run.state in ("done", "failed") and run.exit not in (126, 127)
        line = shell.parse(run.target, folder) if ran else []
        acting = [n for n, command in enumerate(line) if command.program not in shell.HARMLESS]
        for n, name in [(n, name) for n in acting if (name := _effect(line[n]))]:
            after = line[n - 1].then if n else ";"
            chained = n == acting[0] or all(c.then in ("&&", "|") for c in line[n:-1])
            reached = after != "||" and (after != "&&" or chained)
            alone = outcomes.decides(line, n) and (run.exit == 0 or acting == [n]) and run.exit is not None
            last = all(command.then == "|" for command in line[n:-1])
            if alone or (run.state == "done" and reached and not any(c.program in ("fi", "exit") for c in line)):
                result = run.output[-1000:].strip().rpartition("\n")[2] if last else ""
                place = shell.resolved(line[n].folder or ".", ".", top)
                yield Act(line[n].text, run.at, name, bool(run.exit) if alone else None, result, place)


def _effect(command: shell.Command) -> str:
    if LOOKING.intersection(command.words) or "dry" in command.text:
        return ""
    words = [word for word in command.words[:8] if " " not in word and "=" not in word]
    for n, name in enumerate(names := [shell.name_of(word) for word in words]):
        if name in LOCAL or (n and "." in name and names[n - 1] not in LAUNCHERS | {"-f", "-u", "tsx"}):
            return "git push" if words[:2] == ["git", "push"] else ""
        if EFFECTS.intersection(re.split("[^a-z]+", name)) and name != "--release" and not step_of(command):
            return " ".join(words[: n + 1]) + " ".join(["", *words[n + 1 :]]).partition(" -")[0]
    return ""


def last_of_each(every: list[Act]) -> list[Act]:
    """Oldest first. A failed try is forgotten once the command went through, but does not hide a run that did."""
    last = {(act.name, act.folder, bool(act.failed)): act for act in sorted(every, key=lambda act: act.at)}
    kept = (act for act in last.values() if act.at >= last.get((act.name, act.folder, False), act).at)
    return sorted(kept, key=lambda act: act.at)[-20:]


def refused(runs: list[Placed]) -> list[Run]:
    """Commands that were refused and never run afterwards. A call that the host found malformed was not refused."""
    last = {run.target[:80]: run for _, run, _ in runs}  # a note shows only the start, which a revision may share
    denied = [run for run in last.values() if run.state == "denied" and not run.agent]
    return [run for run in denied if not run.output.startswith(("<tool_use_error>", "[Request interrupted"))]

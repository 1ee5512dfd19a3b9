"""The part of a note that code observes: checks, one-off commands, jobs, files and git."""

import os
import re
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from handoff import clock, git
from handoff.note.text import clip, code, counted, safe
from handoff.session import acts, files
from handoff.session.acts import Act
from handoff.session.events import Session
from handoff.session.jobs import Job, last_todos, running_jobs
from handoff.session.runs import Check, last_checks

Record = TypeVar("Record", Check, Job, Act)
OUTCOMES = {"passed": "passed", "failed": "FAILED", "cut short": "was cut short", "unclear": "gave no clear result"}
ACTS = {False: "Already run", True: "Tried, and failed", None: "Already run, status unknown"}
SINCE = {True: " Files were edited since.", False: " Nothing edited since.", None: ""}
CARRIED_FOR = 7 * clock.DAY  # after which another session's failure says nothing about the code as it is
LISTED = 30  # of the newest edited files, more than a line can name


class Observed(Struct, omit_defaults=True):
    checks: list[Check] = []  # oldest first
    jobs: list[Job] = []
    files: list[str] = []  # edited, newest first
    gone: list[str] = []  # edited, and since removed or moved
    branch: str = ""
    commit: str = ""
    session_branch: str = ""  # where it is not `branch`
    session_branch_at: str = ""
    uncommitted: list[str] = []  # the first few
    uncommitted_count: int | None = None  # None when git did not tell
    acts: list[Act] = []
    refused: list[Act] = []
    todos: list[str] = []
    todos_at: str = ""
    links: list[str] = []
    damaged: int = 0


def observe(session: Session, root: str, earlier: Observed | None = None, *, same_terminal: bool = True) -> Observed:
    """`root` is "" when the project is not on this machine. `earlier` belongs to the note that this one builds on."""
    earlier, runs = earlier or Observed(), files.runs_in(session)
    # A transcript spells the project in its own way after a move, or through a symbolic link.
    within = root and any((path + os.sep).startswith(root + os.sep) for path in (session.folder, session.last_folder))
    top = root if within else session.folder or root
    branch, commit = git.head(root) if root else ("", "")
    uncommitted = git.uncommitted(root) if root else None
    oldest = clock.seconds_of(session.last_at) - CARRIED_FOR
    carried = [check for check in earlier.checks if clock.seconds_of(check.at) >= oldest]
    checks = _worth_keeping(last_checks(session, top, carried, safe))
    # The transcript does not show what the user or a script changed, so only the work tree can say "nothing".
    untouched = [check for check in checks if check.edited_since is False]
    changed = git.last_change(root, uncommitted, untouched[0].at) if untouched else 0
    for check in untouched:
        if changed > clock.seconds_of(check.at) or any(re.match(files.OUTSIDE, step.folder) for step in check.steps):
            check.edited_since = None
    edited, todos = files.changed_files(session, top)[::-1], last_todos(session.events)
    if within:  # the disk also knows of scripts that remove files, and of files that came back
        gone = [path for path in edited[:LISTED] if not os.path.lexists(os.path.join(root, os.path.expanduser(path)))]
    else:
        gone = files.removed_files(session, top, edited[:LISTED])
    return Observed(
        checks=[replace(_safe(check), failing=[clip(name, 120) for name in check.failing[:200]]) for check in checks],
        jobs=[_safe(job) for job in running_jobs(session, earlier.jobs if same_terminal else [])],
        files=[clip(path, 200) for path in edited],
        gone=[clip(path, 200) for path in gone],
        branch=clip(branch, 100),
        commit=clip(commit, 64),
        session_branch=clip(session.branch, 100) if session.branch not in ("HEAD", branch) else "",
        session_branch_at=clip(session.branch_at or session.last_at, 40),
        uncommitted=[clip(path, 100) for path in (uncommitted or [])[:8]],
        uncommitted_count=None if uncommitted is None else len(uncommitted),
        acts=acts.last_of_each([*earlier.acts, *map(_safe, acts.one_off_runs(runs, top))]),
        refused=[_safe(Act(run.target, run.at)) for run in acts.refused(runs)[-2:]],
        todos=[clip(todo, 100) for todo in todos.open],
        todos_at=clip(todos.at, 40),
        links=[clip(link, 120) for link in session.links[-2:]],
        damaged=session.damaged,
    )


def _worth_keeping(checks: list[Check]) -> list[Check]:
    """The failures, the last whole test run, the last narrow one, and the last lint or build; no scratch copy's."""
    checks = [c for c in checks if not re.match(files.SCRATCH, f"{c.steps[0].folder}/") or c is checks[-1]]
    last = {(s.kind == "test", s.kind == "test" and s.paths | s.names <= {"..."}): c for c in checks for s in c.steps}
    return [check for check in checks if check.outcome == "failed" or check in last.values()][-20:]


def _safe(record: Record) -> Record:
    """With each text safe and on one line. A mark keeps the lines of a script apart."""
    texts = {name: safe(text[:10_000]) for name, text in asdict(record).items() if isinstance(text, str)}
    return replace(record, **{name: clip(text.strip().replace("\n", " ↵ "), 160) for name, text in texts.items()})


def lines(observed: Observed, *, terse: bool = False) -> dict[str, list[str]]:
    """The text for each section. `terse` keeps only what must never be cut."""
    failed = [check for check in observed.checks if check.outcome == "failed"]
    older, wanted = failed[: -3 if terse else -5], failed + observed.checks[-1 if terse else 0 :]
    shown = [check for check in observed.checks if check in wanted and check not in older]
    state = _listed("Also FAILED, before these", [code(check.command, 50) for check in older[::-1]], 100)
    state += [*(_check_line(check, terse) for check in shown), *_git_lines(observed, 40 if terse else 150)]
    running = [_job_line(job, terse) for job in observed.jobs[-4:]]
    running += _listed("Also not seen to end", [job.id for job in observed.jobs[:-4]], 100)
    if terse:
        return {"State": state, "Running": running}
    state += _listed("Run earlier", [_typed(act, 50) for act in observed.acts[-4::-1] if not act.failed], 250)
    for act in observed.acts[-3:]:
        result = f": {code(act.result, 60)}" if act.result[:1].isalnum() else "."
        state.append(f"{ACTS[act.failed]}: {_typed(act, 90)} ({clock.minute(act.at)}){result}")
    state += _listed(
        f"Not ticked on the agent's to-do list{_as_of(observed.todos_at)}", observed.todos, 300, between="; "
    )
    if observed.damaged:
        state.append(f"{counted(observed.damaged, 'damaged line')} of the transcript could not be read.")
    stale = [c for c in shown if (c.outcome != "passed" or c.edited_since) and len(c.steps) == 1 and not c.context]
    left = [code(path) for path in observed.files[:LISTED] if path not in observed.gone]
    edited = _listed("Edited by file tools, newest first", left, 180, len(observed.files) - len(observed.gone))
    edited += _listed("Edited, but since removed or moved", [code(path) for path in observed.gone], 120)
    due = [code(check.command) for check in stale[-1:] if check.folder == "." and check.command[-1] != "…"]
    return {
        "State": state,
        "Approval": [f"Refused, not run: {code(act.command, 100)} ({act.at[:10]})." for act in observed.refused],
        "Running": running,
        "Recheck": [f"Due again: {command}, unless a hook or CI has run it." for command in due],
        "Files and links": edited + [f"Pull request {link}" for link in observed.links],
    }


def _typed(run: Act | Check, length: int) -> str:
    return code(run.command, length) + (f" in {code(run.folder, 60)}" if run.folder != "." else "")


def _check_line(check: Check, terse: bool) -> str:
    facts = clock.minute(check.at), f"exit {check.exit}" * bool(check.exit), "earlier session" * check.earlier
    line = _typed(check, 90 if terse else 160)
    line += f" under {code(check.context, 60)}" * bool(check.context)
    line += f" {OUTCOMES[check.outcome]} ({', '.join(filter(None, facts))})"
    if check.mended:
        return f"{line}, but the failing tests that it named have passed since in narrower runs."
    line += f": {code(check.summary, 90)}." if check.summary and not terse else "."
    failing = _listed(" Failing", [code(name) for name in check.failing], 60 if terse else 200)
    return "".join([line, *failing, SINCE[check.edited_since]])


def _git_lines(observed: Observed, room: int) -> list[str]:
    branch = f"branch {code(observed.branch)}" if observed.branch else "no branch"
    changed = _listed("; uncommitted", [code(path) for path in observed.uncommitted], room, observed.uncommitted_count)
    tree = "; nothing uncommitted." if observed.uncommitted_count == 0 else "".join(changed) or "."
    now = [f"Git: {branch} at {observed.commit[:9] or 'no commit'}{tree}"] if observed.branch or observed.commit else []
    then = f"The session was on branch {code(observed.session_branch)}{_as_of(observed.session_branch_at)}."
    return now + [then] * bool(observed.session_branch)


def _as_of(at: str) -> str:
    return f" as of {clock.minute(at)}" if at else ""


def _job_line(job: Job, terse: bool) -> str:
    line = f"{'Job' if job.kind == 'shell' else job.kind.title()} {job.id}: {code(job.what, 50 if terse else 120)}"
    line += f", port {job.port}" * bool(job.port) + f", started {clock.minute(job.at)} and not seen to end."
    return line + (f" Stop it with {code(job.stop)}." if job.stop and not terse else "")


def _listed(title: str, texts: list[str], room: int, total: int | None = None, between: str = ", ") -> list[str]:
    """One line with as many as fit, and at least one; no line for none."""
    shown = [text for n, text in enumerate(texts[:20]) if n == 0 or len(between.join(texts[: n + 1])) <= room]
    more = (total or len(texts)) - len(shown)
    return [f"{title}: {between.join(shown)}" + (f" and {more:,} more." if more else ".")] if texts else []

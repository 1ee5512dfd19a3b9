"""The part of a note that code observes: checks, one-off commands, jobs, files and git."""

from msgspec import Struct
from msgspec.structs import replace

from handoff import clock, git
from handoff.note.text import clip, code
from handoff.session import jobs, runs
from handoff.session.events import JobEnded, Session
from handoff.session.files import changed_files


class Check(Struct, omit_defaults=True):
    command: str
    outcome: runs.Outcome
    at: str = ""
    failing: list[str] = []
    earlier: bool = False  # carried from an earlier session
    summary: str = ""
    edited_since: bool | None = None


class Job(Struct, omit_defaults=True):
    id: str
    what: str
    port: int | None = None
    at: str = ""


class Observed(Struct, omit_defaults=True):
    checks: list[Check] = []  # oldest first
    jobs: list[Job] = []
    files: list[str] = []  # edited, newest first
    branch: str = ""
    commit: str = ""


def observe(session: Session, root: str, earlier: Observed | None = None, *, same_terminal: bool = True) -> Observed:
    """`root` is "" when the project is not on this machine. `earlier` belongs to the note that this one builds on."""
    earlier = earlier or Observed()
    checks = [
        Check(clip(c.command, 160), c.outcome, c.at, [clip(n, 120) for n in c.failing], False, clip(c.summary, 120))
        for c in runs.last_checks(session)
    ]
    again = {check.command for check in checks}
    carried = [replace(c, earlier=True) for c in earlier.checks if c.outcome == "failed" and c.command not in again]
    live = [
        Job(clip(job.id, 40), clip(job.what, 160), jobs.port_of(job.what), job.at)
        for job in jobs.running_jobs(session.events)
    ]
    known = {job.id for job in live} | {event.id for event in session.events if type(event) is JobEnded}
    since = clock.seconds_of(session.last_at) - clock.DAY
    older = [job for job in earlier.jobs if same_terminal and job.id not in known and clock.seconds_of(job.at) > since]
    branch, commit = git.head(root) if root else ("", "")
    files = [clip(path, 200) for path in changed_files(session)[::-1]]
    return Observed(carried + checks, older + live, files, clip(branch, 100), clip(commit, 64))


def lines(observed: Observed, *, terse: bool = False) -> dict[str, list[str]]:
    """The text for each section. `terse` keeps only what must never be cut."""
    shown = [check for check in observed.checks if check.outcome == "failed" or check is observed.checks[-1]]
    state = [
        f"{code(check.command)} {'FAILED' if check.outcome == 'failed' else check.outcome} ({clock.minute(check.at)})."
        for check in shown
    ]
    if observed.commit:
        state.append(f"Git: branch {code(observed.branch)} at {observed.commit[:9]}.")
    edited = [f"Edited: {', '.join(map(code, observed.files[:8]))}."] if observed.files and not terse else []
    running = [f"Job {job.id}: {code(job.what)}, not seen to end." for job in observed.jobs]
    return {"State": state, "Approval": [], "Running": running, "Recheck": [], "Files and links": edited}

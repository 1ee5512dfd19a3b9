"""The part of a note that code observes: checks, files, jobs, git, and where the last turn ended."""

import re

from handoff import clock, git
from handoff.note.approval import NO_GRANT
from handoff.note.model import Item, Note
from handoff.note.text import clip, code, counted
from handoff.session import acts, progress, shell
from handoff.session.events import Asked, Interrupted, JobEnded, Plan, Reply, Run, Session
from handoff.session.files import changed_files
from handoff.session.runs import SILENCE, Check, changes_files, last_checks

UNTOUCHED, EDITED = "Nothing edited since.", "Files were edited since."
EARLIER = " (earlier session)"
WAITING = "Waiting for the user's answer to the agent's"
TODO = "Still open on the agent's to-do list: "
RAN, TRIED = "Already run: ", "Tried, and failed: "
MOST_ACTS = 10
MOVED_ON = "The checkout has changed since the session was last active, so its results may no longer hold."
LAST_REPLY = "The agent's last reply, unchecked: "


def observe(note: Note, session: Session, root: str, parent: Note | None) -> None:
    def add(section: str, text: str, shorter: str | None = None) -> None:
        if all(item.text != text for item in note.get(section)):
            note.add(section, Item(text, "code", shorter=shorter))

    checks, events = last_checks(session), session.events
    shown = [c for c in checks if c.outcome == "failed"][-5:] + [c for c in checks if c.outcome != "failed"][-3:]
    shown.sort(key=lambda check: check.place)
    for line in _earlier_checks(parent, session, checks):
        add("State", line)
    for check in shown:
        add("State", describe(check), None if check.outcome == "failed" or check is shown[-1] else "")
    for line in _acts(parent, session):
        add("State", line, "")
    for line in _git_state(session, root):
        add("State", line)
    if done := [f"`git {verb}` at {clock.minute(at)}" for verb, at in progress.last_git_acts(events).items()]:
        add("State", f"Last run with success: {', '.join(done)}.", "")
    if (plan := progress.approved_plan(events)) and plan.text:
        line = f"The user approved the agent's plan on {plan.at[:10]}" + (
            f", whole in {code(plan.path)}" if plan.path else ""
        )
        add("State", f"{line}: {_outline(plan)}", f"{line}.")
    if todos := [clip(todo, 100) for todo in progress.open_todos(events)]:
        add("State", *(TODO + _some(todos, most, "; ") for most in (8, 3)))
    if session.damaged:
        add("State", f"{counted(session.damaged, 'damaged line')} of the transcript could not be read.")
    for run in progress.refused(events)[-2:]:
        add("Approval", f"Refused, not run: {code(run.target, 100)} ({run.at[:10]}).", "")
    if not note.get("Approval") or note.get("Approval")[0].shorter == "":
        note.add("Approval", Item(NO_GRANT))
    for line in (*_earlier_jobs(parent, session), *_jobs(session)):
        add("Running", line)
    stale = [c.command for c in shown if (c.outcome != "passed" or c.edited_since) and len(c.command) < 160]
    for command in [] if note.get("Recheck") else stale[-2:]:
        add("Recheck", code(command), "")
    if paths := changed_files(session)[::-1]:
        files = [code(path, 100) for path in paths[:10]]
        add("Files and links", *(f"Edited, newest first: {_some(files, most, total=len(paths))}" for most in (10, 2)))
    for link in session.links[-2:]:
        add("Files and links", f"Pull request {clip(link, 120)}", None if link == session.links[-1] else "")


def describe(check: Check) -> str:
    outcome = {
        "failed": "FAILED",
        "cut short": "was cut short, so it proves nothing",
        "unclear": "gave no clear result",
    }
    line = f"{code(check.command)} {outcome.get(check.outcome, 'passed')}"
    line += f" ({', '.join(filter(None, (clock.minute(check.at), f'exit {check.exit}' * bool(check.exit))))})"
    if check.mended:
        return f"{line}, but all that failed has passed since in narrower runs. It was not run again whole."
    line += f": {code(check.summary, 120)}." if check.summary else "."
    if check.failing:
        line += f" Failing: {_some([code(name, 120) for name in check.failing], 8)}"
    return f"{line} {EDITED if check.edited_since else UNTOUCHED}"


def last_reply(session: Session) -> list[Item]:
    turn = progress.last_turn(session.events)
    replies = progress.closing_replies(turn) or [event for event in turn if isinstance(event, Reply)]
    text = re.sub(r"(?m)^#+ |\*\*", "", replies[-1].text[:5000]) if replies else ""
    return [Item(LAST_REPLY + _opening_of(text, 600), shorter=LAST_REPLY + _opening_of(text, 120))] if text else []


def _opening_of(text: str, length: int) -> str:
    """Cut at the end of a sentence, where there is one near."""
    text = clip(text, length)
    end = text.rfind(". ", length // 2) if text.endswith("…") else -1
    return f"{text[: end + 1]} …" if end > 0 else text


def waiting_for(session: Session) -> str:
    """The next step, if only the user can take it."""
    match progress.awaited(progress.last_turn(session.events)):
        case Plan() as plan:
            return f"{WAITING} plan. It is NOT approved: {_outline(plan)}" + (
                f", whole in {code(plan.path)}" if plan.path else ""
            )
        case Asked(text=text, options=options):
            choices = f" Options: {_some([clip(option, 100) for option in options], 6, '; ')}" if options else ""
            question = clip(text.replace("**", ""), 400)
            return f'{WAITING} question: "{question}"{choices} Do not answer it yourself.'
    return ""


def ending(session: Session) -> str:
    """What became of the latest request, and so what to do first."""
    turn = progress.last_turn(session.events)
    stop = next((event for event in reversed(turn) if isinstance(event, Interrupted)), None)
    replies = progress.closing_replies(turn)
    if replies and not (stop and stop.at > replies[-1].at):
        return (
            "The agent replied to it, so do not run it again. If State shows a failing check or open to-dos, "
            "take those up; otherwise ask what comes next."
        )
    if stop and not stop.error:
        return "The user interrupted it. Ask whether to go on with it."
    cause = f" by {code(stop.error, 80)}" if stop else ""
    return f"It was cut off{cause} before the agent finished. See what is done already, then finish it."


def _acts(parent: Note | None, session: Session) -> list[str]:
    """They travel, since a command that sent mail two sessions ago still must not run again."""
    lines = {
        item.text.split("`")[1]: item.text
        for item in (parent.get("State") if parent else ())
        if item.by == "code" and item.text.startswith((f"{RAN}`", f"{TRIED}`"))
    }
    for act, run in acts.one_off_runs(session.events)[-MOST_ACTS:]:
        result = run.output[-1000:].strip().rpartition("\n")[2]
        shown = f"{code(act, 90)} ({run.at[:10]})" + (f": {code(result, 70)}" if result not in SILENCE else "")
        lines[shown.split("`")[1]] = (RAN if run.state == "done" else TRIED) + shown
    return list(lines.values())[-MOST_ACTS:]


def _git_state(session: Session, root: str) -> list[str]:
    branch, commit = git.head(root) if root else ("", "")
    if not (branch or commit):
        return [f"The session was on branch {code(session.branch)}."] if session.branch not in ("", "HEAD") else []
    line = f"Git: {f'branch {code(branch)}' if branch else 'no branch'} at {commit[:9] or 'no commit'}"
    if session.branch not in ("", "HEAD", branch):
        line += f" (the session was on {code(session.branch)})"
    paths = git.uncommitted(root)
    if paths is None:
        return [f"{line}; git did not list the uncommitted files in time."]
    listed = _some([code(path, 100) for path in paths[:8]], 8, total=len(paths))
    lines = [f"{line}; uncommitted: {listed}" if paths else f"{line}; nothing uncommitted."]
    if 0 < clock.seconds_of(session.last_at) < git.last_change(root, paths) - 5:
        lines.append(MOVED_ON)
    return lines


def _jobs(session: Session) -> list[str]:
    lines = []
    for job in progress.running_jobs(session.events)[-8:]:
        port = progress.port_of(job.what)
        stop = f" Stop it with {code(job.stop)}." if job.stop else ""
        lines.append(
            f"{'Agent' if job.kind == 'agent' else 'Job'} {clip(job.id, 40)}: {code(job.what)}"
            f"{f', port {port}' * bool(port)}, started {clock.minute(job.at)} and not seen to end.{stop}"
        )
    return lines


def _earlier_jobs(parent: Note | None, session: Session) -> list[str]:
    """A job outlives /clear, so it stays listed for a day or until it is seen to end."""
    earlier = [item.text for item in parent.get("Running") if item.by == "code"] if parent else []
    if not earlier:
        return []
    ended = {event.id for event in session.events if isinstance(event, JobEnded)}
    since = clock.minute(clock.stamp(max(0, clock.seconds_of(session.last_at) - clock.DAY)))
    found = (re.match(r"\w+ (\S+): .*, started ([\d: -]{16})", line) for line in earlier)
    return [job.string for job in found if job and job[1] not in ended and job[2] >= since]


def _earlier_checks(parent: Note | None, session: Session, checks: list[Check]) -> list[str]:
    """A failure stands until something runs again."""
    lines = []
    reruns = [step for check in checks if check.outcome in ("passed", "failed") for step in check.steps]
    for item in parent.get("State") if parent else ():
        command, failed, _ = item.text[1:].partition("` FAILED (")
        if item.by != "code" or not failed:
            continue
        steps = shell.steps(command)
        run_again = not steps and any(type(e) is Run and command[:40] in e.target for e in session.events)
        if not (all(any(rerun.covers(step) for rerun in reruns) for step in steps) if steps else run_again):
            edited = any(changes_files(event, session) for event in session.events)
            lines.append(
                (item.text.replace(UNTOUCHED, EDITED) if edited else item.text).removesuffix(EARLIER) + EARLIER
            )
    return lines[-3:]


def _outline(plan: Plan) -> str:
    lines = [line.strip() for line in plan.text.split("\n") if line.strip()]
    headings = [line.lstrip("# ") for line in lines if re.match(r"#{1,3} ", line)]
    return code("; ".join(headings if len(plan.text) > 500 and len(headings) > 2 else lines), 350)


def _some(texts: list[str], most: int, between: str = ", ", total: int = 0) -> str:
    more = (total or len(texts)) - most
    return between.join(texts[:most]) + (f" and {more:,} more." if more > 0 else ".")

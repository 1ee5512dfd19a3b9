"""Claims of commits, pushes, merges and deployments, and jobs left out, held against the commands that ran."""

import re
from typing import NamedTuple

from handoff import clock, git
from handoff.checks import cited
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.clauses import FINITE, Clause
from handoff.checks.edits import CHANGED
from handoff.note.text import code, fold
from handoff.session import progress
from handoff.session.events import Run
from handoff.session.files import in_project


class Deed(NamedTuple):
    name: str
    subject: str  # what a clause about it names
    wording: str  # how a note says it outright
    command: str  # what does it
    trace: str  # how git, gh or the user would show that it happened some other way


# After a participle that is a verb, unlike "the committed tree" or "pushed the count up".
VERB = (
    r"(?=\s*(?:$|[^\w\s-]|(?:to|as|in|on|at|with|it|them|up|all|both|everything|locally|already|too|now|\w+ly)\b"
    r"|(?:\S+ ){0,3}(?:fix|change|branch|work|commit|tag|edit|to\b)))"
)
ACTIVE = r"(?:^|(?<=\bi )|(?<=\bwe )|(?<='ve )|(?<=\bbeen ))"
COMMIT = Deed(
    "commit",
    r"(?<![\w/-])commit(?:s|ted)?\b(?![./-]\w| (?:hook|message|to \w+ing))|\b(?:in|into|to|under) (?:git"
    r"|version control)\W*$"
    r"|\b(?:git|branch) (?:history|log)|\b(?:tree|working copy|git status)\b.{0,12}\b(?:clean|empty)"
    r"|\bclean (?:working )?tree"
    r"|コミット済|已提交",
    rf"(?<![\w/-])(?<!the )(?<!\ba )(?:committed|checked in)(?!\.\w){VERB}|{ACTIVE}committed\b(?! to \w+ing)"
    r"|\b(?:made|created) (?!no )(?:\w+ ){1,2}commits?\b|\b(?:landed|is|are) (?:in|as) (?:commit )?(?=[\da-f]{6,40}\b)"
    r"|\b(?:nothing|no changes) (?:\w+ ){0,3}(?:uncommitted|to commit)|\bno uncommitted",
    r"\bgit (?:-\S+ \S+ )*(?:commit|cherry-pick|revert|merge)(?![\w-])|\b(?:jj|gt) (?:commit|create|modify)",
    r"working tree clean|\bi (?:\w+ )?committed|\bdid (?:a|the) commit",
)
PUSH = Deed(
    "push",
    r"(?<![\w-])push(?![\w-]| back)|\borigin\b|\b(?:the|on|to|with) remote\b(?!-)|^remote (?:branch|has|is|are)"
    r"|(?<=branch )upstream|\b(?:on|to) (?:github|gitlab|upstream)\b"
    r"|\b(?:github|gitlab|upstream) (?:now )?has|\bbranch (?:\w+ ){1,2}(?:up|published)\b|プッシュ済|已推送",
    rf"(?<!the )\bpushed{VERB}|(?:\b(?:is|are|up)|'s) on (?:the )?(?:origin|remote|github)"
    r"|\bno(?:thing)? (?:is |left )?unpushed",
    r"\bgit (?:-\S+ \S+ )*push|\bgh pr create|\bgt submit",
    r"up to date with|\bpushed",
)
PULL = Deed(
    "pull request",
    r"\b(?:pr|mr|(?:pull|merge) request)\b(?! (?:title|description|body|branch|review|check))",
    r"\b(?:opened|created) (?:\w+ ){0,2}(?:pr|pull request)\b",
    r"\b(?:gh pr|glab mr) create|\bgt submit",
    r"/pull/\d|\bpr #?\d",
)
DEEDS = (
    COMMIT,
    PUSH,
    PULL,
    Deed(
        "merge",
        r"\bmerged?\b(?=\W*$|.{0,40}\b(?:main|master|develop|trunk|pr|branch)\b)|\b(?:pr|branch"
        r"|\d+)\b.{0,30}\b(?:merged|landed)"
        r"|\b(?:landed (?:on|in)|in|into) (?:main|master|trunk)\b(?![.(])|^(?:main|master) (?:now )?(?:has|contains"
        r"|includes)",
        r"\bmerged (?:\S+ ){0,3}(?:in)?to (?:main|master|develop|trunk)",
        r"\b(?:gh pr|glab mr) merge|\bgit merge (?!.{0,20}(?:main|master))|\bgit push \S+ (?:\S+:)?(?:main|master)\b",
        r"\bmerged",
    ),
    Deed(
        "deployment or release",
        r"\b(?:deployed|released|shipped|rolled out)\b|\b(?:published|tagged|cut)\b.{0,30}(?:npm|pypi|v?\d\.\d|release)"
        r"|\b(?:is|are|now|went) (?:live|out)\b(?! of)|\b(?:is|are|now|running) (?:on|in) (?:prod(?:uction)?|staging"
        r"|npm|pypi)\b"
        r"|^(?:prod(?:uction)?|staging) (?:now |is )?(?:has|run|serv)"
        r"|\b(?:deploy(?:ment)?|release|rollout) (?:to \w+ )?(?:is |was )?(?:went|done|succe|complete|finished)",
        rf"\bdeployed{VERB}",
        r"(?:^|[ /])(?:deploy|publish|release create|twine upload|kubectl apply|terraform apply|vercel|helm "
        r"|git tag v)",
        r"deployed|released|published",
    ),
)
STATED = r"#\d|[✅✔✓]|\b(?:up|done|now|clean|sync|matches|local|complete|exists|taken|\w+ commits? on the|on origin)\b"
LACKING = (
    r"\b(?:ahead|behind|diverg\w*|fail\w*|only|zero|ask\w*|fetch\w*|pulled|rebas\w*|based?|onto|tracking|from"
    r"|review(?:ed|ing)|comments?"
    r"|approv\w*|authori\w*|conflicts?|the committed)\b"
)
EVERYTHING = r"\b(?:all|everything|clean|nothing|no|fully|latest|work|changes|follow-up|after that|afterwards)\b"
ADMITS = r"(?<!no )(?<!nothing )(?<!nothing is )un(?:committed|pushed)|not (?:yet )?(?:been )?(?:commit|push)|\bsince\b"
IDLE = (
    r"\bno(?:thing)? (?:\w+ ){0,3}(?:running|in the background)|\bno background"
    r"|\b(?:jobs|servers?) (?:\w+ ){0,2}(?:stopped|finished|shut down)"
)


def false_deeds(case: Case) -> Hits:
    for clause in case.claims:
        words = _with_names(clause)
        for deed in DEEDS if not (clause.conditional or clause.section == "Rejected") else ():
            found = re.search(deed.wording, words)
            stated = bool(found and clause.asserts(*found.span()))
            if not stated:
                found = _presumed(clause, words, deed)
            if found and (hit := _doubt(case, clause, deed, found[0])):
                others = clause.past or clause.doubted or re.search(r"\buser|\bby \w|\bthey\b", clause.bare)
                yield hit._replace(sure=hit.sure and not others, presumed=not stated)


def _presumed(clause: Clause, words: str, deed: Deed) -> re.Match[str] | None:
    """To report on a commit, a remote or a release, and not say that it is lacking, is to say that it is there."""
    found = re.search(deed.subject, words) or (re.search(cited.COMMIT, words) if deed is COMMIT else None)
    if not (found and clause.reports and (clause.is_about(found.start()) or "origin" in found[0])):
        return None
    told = re.search(rf"{FINITE}|{cited.COMMIT}|{STATED}", words) or not words.isascii()
    about_code = re.search(CHANGED, words[: found.start()].replace("created", ""))  # "added a search for commits"
    return found if told and not (about_code or clause.negative or re.search(LACKING, clause.statement)) else None


def _with_names(clause: Clause) -> str:
    """The bare clause, with the code spans that name a commit, the remote or the trunk put back."""
    words = clause.bare
    for span in re.finditer(r"`([\da-f]{6,40}|origin[^`\s]*|main|master)`", clause.text):
        words = f"{words[: span.start()]}{span[1]}  {words[span.end() :]}"
    return words


def _doubt(case: Case, clause: Clause, deed: Deed, wording: str) -> Hit | None:
    tries = [(place, run) for place, run in case.runs if re.search(deed.command, run.target[:5000])]
    done = [(place, run) for place, run in tries if _worked(run, deed)]
    unseen = case.partial or case.delegated or case.user_mentions(deed.trace)
    hashes = re.findall(cited.COMMIT, clause.text)
    if unknown := [commit for commit in hashes if not _is_known(case, commit)]:
        where = "the transcript" + (" or the repository" if case.root else "")
        return Hit(
            clause.line,
            f"No commit {unknown[0]} appears in {where}.",
            not (done or unseen),
        )
    if deed is PULL and (number := re.search(r"\b(?:pr|request) #?(\d{1,7})\b", clause.bare)):
        known = re.search(rf"(?:#|pull/|pr \w{{0,8}} ?){number[1]}\b", case.seen + str(case.session.links))
        return None if known or case.partial else Hit(clause.line, f"The transcript shows no PR {number[1]}.", False)
    if (hashes and deed is COMMIT) or (done and (hashes or clause.past)):
        return None
    if tries and not _worked(run := tries[-1][1], deed) and not (done and deed not in (COMMIT, PUSH)):
        outcome = {"denied": "was refused", "pending": "never ended", "cut": "was cut short"}.get(run.state, "failed")
        sure = run.state not in ("pending", "cut") and not (done or unseen or re.search("clean|commits", wording))
        return Hit(clause.line, f"{code(run.target, 60)} {outcome} at {clock.minute(run.at)[-5:]}.", sure)
    if done:
        return _overtaken(case, clause, deed, *done[-1]) if not re.search(ADMITS, clause.block) else None
    since = case.edits[-1][0] if case.edits else -1
    looks = [run for at, run in case.runs if at > since and run.target.startswith(("git status", "gh "))]
    if any(re.search(deed.trace, run.output[:5000].lower()) for run in looks) and not (deed is PUSH and case.edits):
        return None
    if deed is COMMIT and (_all_committed(case) if case.edits else "committed" not in wording.split()):
        return None
    if deed is PULL and (case.session.links or case.user_mentions(deed.trace)):
        return None
    return Hit(clause.line, f"The transcript shows no {deed.name}.", wording in ("committed", "pushed") and not unseen)


def _overtaken(case: Case, clause: Clause, deed: Deed, place: int, run: Run) -> Hit | None:
    """It did happen, but there is newer work that it does not hold."""
    last = f"the last {deed.name}, at {clock.minute(run.at)[-5:]}"
    later = [name for at, edit in case.edits if at > place and (name := in_project(edit.target, case.session))]
    if deed is PUSH and any(at > place and re.search(COMMIT.command, other.target) for at, other in case.runs):
        return Hit(clause.line, f"A commit was made after {last}.", False)
    trunk = re.search(r"\b(?:to|on|onto) (?:origin/)?(main|master)\b", _with_names(clause)) if deed is PUSH else None
    pushes = (other for _, other in case.runs if re.search(PUSH.command, other.target[:5000]) and _worked(other, PUSH))
    if trunk and not any(
        re.search(rf"(?:git push.*[ :]|-> ){trunk[1]}\b", f"{p.target}\n{p.output[-2000:]}") for p in pushes
    ):
        return Hit(clause.line, f"No push in the transcript is seen to go to {code(trunk[1])}.", False)
    whole = later and deed in (COMMIT, PUSH) and re.search(EVERYTHING, clause.bare)
    if whole and not (deed is COMMIT and _all_committed(case)):
        return Hit(clause.line, f"{code(later[-1])} was edited after {last}.", False)
    return None


def _worked(run: Run, deed: Deed) -> bool:
    """A pipe hides a refusal from the exit status, and a later command's failure hides a commit."""
    output = run.output[-20_000:]
    if re.search(r"(?m)^\[[^]\n]{1,200} [\da-f]{7,}\] ", output) and deed is COMMIT:
        return True
    return run.state == "done" and not re.search(r"(?m)rejected\]|^fatal: |failed to push|^no changes added", output)


def _all_committed(case: Case) -> bool:
    """Whether the repository shows that someone committed after the last edit, perhaps in another terminal."""
    if not case.root or git.uncommitted(case.root) != []:
        return False
    return bool(git.run(case.root, "log", "-1", "--format=%h", f"--since={case.edits[-1][1].at[:19]}Z"))


def _is_known(case: Case, commit: str) -> bool:
    texts = [said.text for _, said in case.said] + [item.text for _, item in case.parent.items()]
    texts += [
        run.output[:50_000] + run.target for _, run in case.runs if re.search(r"\b(?:git|gh|gt|jj)\b", run.target)
    ]
    return any(commit[:7] in text for text in texts) or bool(case.root and cited.is_commit(case.root, commit))


def omitted_jobs(case: Case) -> Hits:
    for job in progress.running_jobs(case.session.events)[-8:]:
        what = f"{job.id} ({code(job.what, 80)}) was started and not seen to end."
        signs = job.id, job.what[:30], str(progress.port_of(job.what) or job.id)
        if denial := next((c for c in case.claims if re.search(IDLE, c.bare) and not c.supposes(len(c.bare))), None):
            yield Hit(denial.line, f"Job {what}")
        elif not case.draft and not any(fold(sign) in case.folded for sign in signs):
            yield Hit(1, f"The note leaves out a running job: {what}")

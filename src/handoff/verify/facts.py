"""What can be looked up exactly: paths, commits, citations, failing checks, jobs and a readout's figures."""

import os
import re

from handoff import git
from handoff.note.text import code, fold
from handoff.verify import cited
from handoff.verify.case import Case, Hit, Hits
from handoff.verify.citations import Words, quotations
from handoff.verify.drafts import unnamed_failures

# A line with such a word may name a file that is not there on purpose.
ABSENT = (
    r"(?i)\b(?:creat|add|writ|new|delet|remov|renam|mov|generat|gone|missing|no longer|not exist|will|planned|e\.g)"
)


def missing_path(case: Case) -> Hits:
    lines = ((line, text) for line, section, text in case.prose() if section != "Rejected")
    names = [(line, *path) for line, text in lines if not re.search(ABSENT, text) for path in cited.paths(text)]
    listed = git.run(case.root, "ls-files", "-z", "-co", "--exclude-standard") if names else ""
    tracked = "/" + (listed or "").replace("\0", "\n/")
    for line, name, number in names[:200]:
        path = os.path.join(case.root, os.path.expanduser(name))
        if not os.path.isfile(path):
            if f"/{name}\n" not in tracked and "..." not in name:
                yield Hit(line, f"There is no file {code(name)} in the project.")
        elif number and os.path.getsize(path) < 10_000_000 and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                if number > (length := sum(1 for _ in file)):
                    yield Hit(line, f"{code(name)} has {length} lines, so there is no line {number}.")


def missing_commit(case: Case) -> Hits:
    about = r"(?i)\b(?:commit\w*|sha|head|landed|merged|pushed|revert\w*|cherry)\b"
    lines = ((line, text) for line, _, text in case.prose() if re.search(about, text))
    named = {commit: line for line, text in lines for commit in re.findall(cited.COMMIT, text)}
    for commit, line in list(named.items())[:20] if named and git.head(case.root)[1] else ():
        if git.run(case.root, "cat-file", "-e", commit) is None:
            yield Hit(line, f"The repository has no commit {commit}.")


def false_quote(case: Case) -> Hits:
    """A stored line has been vetted, or came in a pasted note, whose session we do not have. So it is no error."""
    if case.known is None:
        return
    words = Words(case.known.said)
    permissions = [item for item in case.items("Approval") if item.kind in ("may", "unproven")]
    for item in case.items("Rules") + permissions:
        parsed = item.line in case.parsed
        line = f"“{item.quote}”" if item.quote else re.sub(r"(?s)(?<=”) \((?:user|re: ).*", "", item.text)
        places = quotations(line)
        if not places:
            yield Hit(item.line, "This line quotes no words of the user's.", sure=parsed and item.kind == "may")
        elif not words.cited_by(line):
            start, end = places[-1]
            cites = item.kind == "may" or not fold(line[end:])  # in mid-line, quotation marks may only set off a name
            message = f"The user's words do not hold {code(line[start + 1 : end], 120)}."
            yield Hit(item.line, message, sure=parsed and cites)


def omitted_failure(case: Case) -> Hits:
    if case.known is None:
        return
    observed = case.known.observed
    printed = [check.command for check in case.note.observed.checks if check.outcome == "failed"]
    for finding in unnamed_failures("\n".join([case.text, *printed]), observed):
        yield Hit(1, finding.message, sure=finding.level == "error")
    # Code prints a stored note's failing checks, so a writer who passed over one has misled nobody for certain.
    draft = [item for _, item in case.written if item.draft == case.note.drafts > 0]
    if printed and any(item.at >= case.note.observed.checks[-1].at for item in draft):
        for finding in unnamed_failures("\n".join(item.text for item in draft), case.note.observed, only_last=True):
            yield Hit(1, finding.message, sure=False)


def omitted_job(case: Case) -> Hits:
    listed, words, folded = {job.id for job in case.note.observed.jobs}, re.split(r"[^\w-]", case.text), fold(case.text)
    for job in case.known.observed.jobs if case.known else ():
        named = job.id in words or (job.port and str(job.port) in words) or fold(job.what) in folded
        if job.id not in listed and not named:
            yield Hit(1, f"Job {job.id} was not seen to end, and the note does not name it: {code(job.what, 80)}")


def stale_readout(case: Case) -> Hits:
    if "- Snapshot: " in case.text:  # few notes have a readout, and its imports are slow
        from handoff.readout.block import mismatch

        if found := mismatch(case.text, case.original):
            yield Hit(*found)

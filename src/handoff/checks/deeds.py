"""Claims of things done (files changed, commits, pushes, jobs), held against the calls in the transcript."""

import re

from handoff import clock, git
from handoff.checks import cited
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.clauses import Clause
from handoff.note.text import code, fold
from handoff.session import progress, shell
from handoff.session.events import Run
from handoff.session.files import in_project

CHANGED = (
    r"\b(?:edited|changed|updated|modified|added|created|re(?:wrote|written|worked|factored|named|moved|placed|vised|generated)"
    r"|fixed|patched|touched|wrote|written|deleted|implemented|extended|tweaked|adjusted|bumped|moved|documented|introduced"
    r"|cleaned up|simplified|split|extracted|corrected|amended|overhauled|wired|dropped|ported|swapped|switched"
    r"|(?:changes?|edits?|fix) (?:is |are |went |made |lives? )?(?:to|in|into)|now (?:has|have|uses|\w+s)|got an?|gained)\b"
)
REFERENCE = r"\b(?:like|from|per|see|using|uses?|by|on|of|for|with|against|match\w*|mirror\w*|follow\w*|as|than|that|which|call\w*|import\w*)\W+(?:\w+\W+){0,2}$"
LOOKS = {
    "cat",
    "ls",
    "grep",
    "rg",
    "head",
    "tail",
    "wc",
    "find",
    "cd",
    "echo",
    "pwd",
    "nl",
    "diff",
    "which",
    "sed",
    "git",
    "gh",
}
# Each deed: how a note says it, the command that does it, and what else in a transcript hints that it happened.
DEEDS = {
    "commit": (
        r"\bcommitted\b|\bchecked in\b(?! \w)|\b(?:landed|saved|captured|recorded|is|are|went) (?:in|as) (?:commit )?(?=`_{6,40}`|[\da-f]{6,40}\b)"
        r"|\b(?:made|created) (?:\w+ ){1,2}commits?\b|\b(?:work(?:ing)? ?(?:tree|copy|directory)|tree|git status)(?: is|:)? clean|\bclean (?:working )?tree"
        r"|\b(?:nothing|no changes) (?:left )?(?:uncommitted|to commit)|\bno uncommitted|\bin git\b|コミット済|已提交",
        r"\bgit (?:-\S+ \S+ )*(?:commit|cherry-pick|revert|merge )|\b(?:jj|gt) (?:commit|create|modify)",
        r"commit|working tree clean",
    ),
    "push": (
        r"\bpushed\b(?! back| the \w+ (?:down|into))|(?:\b(?:is|are|now|up|live|already|all)|'s) (?:on|at) (?:the )?(?:origin|remote|github|upstream)"
        r"|\b(?:in sync|synced|up[- ]to[- ]date|level) (?:with|to) (?:the )?(?:origin|remote)|\b(?:sent|went|uploaded|published) (?:\w+ ){0,2}to (?:the )?(?:origin|remote|github)"
        r"|\b(?:origin|remote)\S* (?:now )?(?:has|is up to date)|プッシュ済|已推送",
        r"\bgit (?:-\S+ \S+ )*push|\bgh pr create|\bgt submit",
        r"push|up to date with",
    ),
    "pull request": (
        r"\b(?:opened|created|raised|filed|submitted|put up) (?:\w+ ){0,2}(?:pr|pull request)\b|\b(?:pr|pull request)(?: #?\d+)? (?:is |was |has been )?(?:up|open(?:ed)?|created|raised)\b",
        r"\b(?:gh pr|glab mr) create|\bgt submit",
        r"/pull/\d|\bpr\b",
    ),
    "merge": (
        r"\bmerged (?:\S+ ){0,3}(?:in)?to (?:main|master|develop|trunk|`)|\b(?:pr|request|branch|#\d+)(?: #?\d+)? (?:is |was |has been |got )?merged|\bmerged (?:the )?(?:pr|branch)|\blanded (?:on|in) (?:main|master)",
        r"\b(?:gh pr|git|glab mr) merge|\bgit push.* (?:main|master)\b",
        r"merged",
    ),
    "deploy or release": (
        r"\b(?:deployed|(?:released|published|shipped|rolled out) (?:\S+ ){0,2}(?:to|on|as) (?:prod|staging|npm|pypi|v?\d)|(?:is|are|now) live (?:in|on))",
        r"deploy|publish|release|\bupload|kubectl apply|terraform apply|vercel|helm ",
        r"deployed|released|published",
    ),
}
EVERYTHING = r"\b(?:all|everything|clean|nothing|no|fully|latest|work|changes)\b"


def false_edits(case: Case) -> Hits:
    edited = {edit.target.replace("\\", "/") for _, edit in case.edits}
    acts = "\n".join(run.target for _, run in case.runs if run.state != "denied" and _may_write(run))
    statuses = "\n".join(
        run.output[:20_000] for _, run in case.runs if re.search(r"git (?:status|diff|commit|show)", run.target)
    )
    statuses += "\n".join(git.uncommitted(case.root) or []) if case.root else ""
    verb = None
    for before, clause in zip([None, *case.claims], case.claims, strict=False):
        names = list(re.finditer(cited.PATH, clause.text))
        listed = bool(names) and not re.search(r"\w", re.sub(cited.PATH, "", clause.text))
        carried = bool(verb and listed and before and before.block is clause.block)  # "edited a.py, b.py and c.py"
        if not carried:
            verb = re.search(CHANGED, clause.bare)
            verb = verb if verb and clause.asserts(*verb.span()) and not (clause.past or clause.conditional) else None
        headed = (
            re.search(r"(?<!not )\b(?:changed|modified|edited|touched|changes)\b", clause.lead) and not clause.planned
        )
        for found in names if clause.section != "Rejected" else ():
            name, lead_in = found[1].removeprefix("./"), clause.bare[: found.start()]
            first = headed and not re.search(
                r"\w", clause.block[: clause.block.find(clause.bare) + found.start()].replace("_", "")
            )
            if not (verb or first) or re.search(REFERENCE, lead_in) or not cited.paths(found[0]):
                continue
            base = name.rpartition("/")[2]
            if (
                any(f"/{path}".endswith(f"/{name.rpartition('.../')[2]}") for path in edited)
                or base in acts
                or base in statuses
            ):
                continue
            between = (
                ""
                if carried or not verb
                else clause.bare[min(verb.end(), found.end()) : max(verb.start(), found.start())]
            )
            direct = re.fullmatch(r"[\W_]*(?:(?:the|file|was|were|is|has|been|also)[\W_]+)*", between)
            unseen = (
                case.delegated or case.partial or clause.doubted or base in " ".join(edited) or "user" in clause.bare
            )
            yield Hit(
                clause.line,
                f"No call in the transcript changed {code(name)}.",
                bool(direct) and not unseen and not _generates(case),
            )


def _may_write(run: Run) -> bool:
    looks = all(words[0] in LOOKS for words in shell.commands(run.target)) and not re.search(
        r"git (?:mv|rm|add)", run.target
    )
    return shell.rewrites_files(run.target) or not (looks or shell.steps(run.target))


def _generates(case: Case) -> bool:
    """Whether some command may have changed files that it does not name."""
    writers = r"\b(?:install|add(?<!git add)|tidy|generate|codegen|fmt|format|xargs|makemigrations|init)\b|--fix|--write|-exec|-i .*\*"
    return any(re.search(writers, run.target[:200]) for _, run in case.runs)


def false_deeds(case: Case) -> Hits:
    for clause in case.claims:
        for deed, (wording, _, _) in DEEDS.items():
            found = re.search(wording, clause.bare)
            if found and clause.asserts(*found.span()) and not (clause.conditional or clause.section == "Rejected"):
                if doubt := _doubt(case, clause, deed, found[0]):
                    plain = not (clause.past or clause.doubted or re.search(r"\buser|\bby \w|\bthey\b", clause.bare))
                    yield Hit(clause.line, doubt[0], doubt[1] and plain)


def _doubt(case: Case, clause: Clause, deed: str, wording: str) -> tuple[str, bool] | None:
    _, command, hint = DEEDS[deed]
    tries = [(place, run) for place, run in case.runs if re.search(command, run.target[:5000])]
    done = [(place, run) for place, run in tries if _worked(run)]
    hashes = re.findall(cited.COMMIT, clause.text)
    if unknown := [commit for commit in hashes if not _is_known(case, commit)]:
        return f"No commit {unknown[0]} appears in the transcript" + " or the repository" * bool(case.root) + ".", not (
            done or case.partial or case.delegated
        )
    if hashes and deed == "commit":
        return None
    if tries and not _worked(run := tries[-1][1]) and not (done and (hashes or clause.past)):
        outcome = {"denied": "was refused", "pending": "never finished", "cut": "was cut short"}.get(
            run.state, "failed"
        )
        sure = run.state not in ("pending", "cut") and not done and not case.user_mentions(hint, tries[-1][0])
        return f"{code(run.target, 60)} {outcome} at {clock.minute(run.at)[-5:]}.", sure
    edits = [(place, edit) for place, edit in case.edits if in_project(edit.target, case.session)]
    if not done:
        since = edits[-1][0] if edits else -1
        shown = any(
            re.search(
                hint,
                run.output[:5000].lower().replace("for commit", "").replace("to commit", "").replace("be commit", ""),
            )
            for at, run in case.runs
            if at > since and run.target.startswith(("git status", "gh "))
        )
        if (
            shown
            or (deed == "pull request" and (case.session.links or case.user_mentions(hint)))
            or (deed == "commit" and _is_clean(case, not edits and "clean" in wording))
        ):
            return None
        own = wording in ("committed", "pushed") and not (case.partial or case.delegated or case.user_mentions(hint))
        return f"The transcript shows no {deed}.", own
    if (
        deed not in ("commit", "push")
        or hashes
        or clause.past
        or re.search(
            r"uncommitted|unpushed|not (?:yet )?(?:been )?(?:commit|push)",
            clause.block.replace("no uncommitted", "").replace("nothing uncommitted", ""),
        )
    ):
        return None
    place, run = done[-1]
    later = [edit.target.rpartition("/")[2] for at, edit in edits if at > place]
    if later and re.search(EVERYTHING, clause.bare) and not (deed == "commit" and _is_clean(case, False)):
        return f"{code(later[-1])} was edited after the last {deed}, at {clock.minute(run.at)[-5:]}.", False
    if deed == "push" and any(at > place and re.search(DEEDS["commit"][1], other.target) for at, other in case.runs):
        return f"A commit was made after the last push, at {clock.minute(run.at)[-5:]}.", False
    return None


def _worked(run: Run) -> bool:
    """A pipe hides a refusal from the exit status, and a later command's failure hides a commit."""
    output = run.output[-20_000:]
    if re.search(r"(?m)^\[[^]\n]{1,200} [\da-f]{7,}\] ", output) and "git push" not in run.target:
        return True
    return run.state == "done" and not re.search(
        r"(?m)\[(?:remote )?rejected\]|^fatal: |failed to push|^no changes added", output
    )


def _is_clean(case: Case, otherwise: bool) -> bool:
    paths = git.uncommitted(case.root) if case.root and git.head(case.root)[1] else None
    return (
        otherwise
        if paths is None
        else not paths and not case.edits or not paths and cited.committed_since(case.root, case.edits[-1][1].at)
    )


def _is_known(case: Case, commit: str) -> bool:
    texts = [said.text for _, said in case.said] + [item.text for _, item in case.parent.items()]
    printed = (
        run.output[:50_000] + run.target for _, run in case.runs if re.search(r"\b(?:git|gh|gt|jj)\b", run.target)
    )
    return any(commit[:7] in text for text in (*texts, *printed)) or bool(
        case.root and cited.is_commit(case.root, commit)
    )


def omitted_jobs(case: Case) -> Hits:
    jobs = progress.running_jobs(case.session.events)[-8:]
    idle = r"\bno(?:thing)? (?:\w+ ){0,3}(?:running|in the background)|\bno background|\b(?:jobs|servers?) (?:\w+ ){0,2}(?:stopped|finished|shut down)"
    for job in jobs:
        what = f"{job.id} ({code(job.what, 80)}) was started and not seen to end."
        if denial := next((c for c in case.claims if re.search(idle, c.bare) and not c.supposes(len(c.bare))), None):
            yield Hit(denial.line, f"Job {what}", False)
        elif not case.draft and not any(
            fold(str(part)) in case.folded for part in (job.id, job.what[:30], progress.port_of(job.what) or job.id)
        ):
            yield Hit(1, f"The note leaves out a running job: {what}")

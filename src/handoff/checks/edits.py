"""Claims that a file was changed, held against the edits and commands in the transcript."""

import re
from collections.abc import Iterator

from handoff import git
from handoff.checks import cited
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.clauses import Clause
from handoff.note.text import code
from handoff.session import shell
from handoff.session.events import Run

CHANGED = (
    r"\b(?:edited|changed|updated|modified|added|created|re(?:wrote|written|worked|factored|named|moved|placed|vised"
    r"|generated|structured)|fixed|patched|touched|wrote|written|deleted|implemented|extended|tweaked|adjusted|bumped"
    r"|moved|documented|introduced|cleaned up|simplified|split|extracted|corrected|amended|overhauled|wired|dropped"
    r"|ported|swapped|switched|(?:changes?|edits?|fix) (?:is |are |went |made |lives? )?(?:to|in|into)"
    r"|(?<=[`\w] )now (?!is|pass|fail)\w+s|got an?|gained)\b"
)
LISTED = r"(?<!not )\b(?:changed|modified|edited|touched|changes|created)\b"  # a heading over a list of files
REFERENCE = (
    r"\b(?:like|from|per|see|using|uses?|by|on|of|for|with|against|as|than|that|which|not|(?:match|mirror|follow|call"
    r"|import|point)\w*)\W+(?:\w+\W+){0,2}$"
)
LOOKS = set("cat ls grep rg head tail wc find cd echo pwd nl diff which sed git gh".split())
# Commands that change files which they do not name.
GENERATES = r"\b(?:install|(?<!git )add|tidy|generate|codegen|fmt|format|xargs|makemigrations|init)\b|--fix|--write|-exec|-i .*\*"


def false_edits(case: Case) -> Hits:
    if not (claims := list(_claimed(case.claims))):
        return
    edited = "\n".join("/" + edit.target.replace("\\", "/") for _, edit in case.edits) + "\n"
    commands = "\n".join(run.target for _, run in case.runs if run.state != "denied" and _may_write(run))
    listed = [run.output[:20_000] for _, run in case.runs if re.search(r"git (?:status|commit)", run.target)]
    statuses = "\n".join(listed + (case.root and git.uncommitted(case.root) or []))
    unseen = case.delegated or case.partial or any(re.search(GENERATES, run.target[:200]) for _, run in case.runs)
    for clause, name, direct in claims:
        tail, base = name.rpartition(".../")[2].lstrip("/"), name.rpartition("/")[2]
        if f"/{tail}\n" not in edited and base not in commands and tail not in statuses:
            sure = direct and not (unseen or clause.doubted or f"/{base}\n" in edited or "user" in clause.bare)
            yield Hit(clause.line, f"No call in the transcript changed {code(name)}.", sure)


def _claimed(claims: list[Clause]) -> Iterator[tuple[Clause, str, bool]]:
    """Each file said to be changed, and whether it is the verb's very object."""
    verb = None
    for before, clause in zip([None, *claims], claims, strict=False):
        opens = not before or before.block is not clause.block
        goes_on = verb and not opens and not re.search(r"\w", re.sub(cited.PATH, "", clause.text))  # "a.py and b.py"
        if not goes_on:
            verb = re.search(CHANGED, clause.bare)
            verb = verb if verb and clause.asserts(*verb.span()) and not (clause.past or clause.conditional) else None
        for found in re.finditer(cited.PATH, clause.text) if clause.section != "Rejected" else ():
            headed = opens and found.start() < 4 and re.search(LISTED, clause.lead) and not clause.planned
            if (verb or headed) and cited.paths(found[0]) and not re.search(REFERENCE, clause.bare[: found.start()]):
                gap = slice(min(verb.end(), found.end()), max(verb.start(), found.start())) if verb else slice(0)
                between = set(re.findall("[a-z]+", clause.bare[gap])) - set(
                    "the file was were is has been also".split()
                )
                yield clause, found[1].removeprefix("./"), bool(goes_on or headed or not between)


def _may_write(run: Run) -> bool:
    if shell.rewrites_files(run.target) or re.search(r"git (?:mv|rm|add)", run.target):
        return True
    return not (shell.steps(run.target) or all(words[0] in LOOKS for words in shell.commands(run.target)))

"""Claims that a file was changed, held against the edits and commands in the transcript."""

import re
from collections.abc import Iterator

from handoff import git
from handoff.checks import cited
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.clauses import DENIAL, Clause
from handoff.note.text import code
from handoff.session import shell
from handoff.session.events import Edit, Run

CHANGED = (
    r"\b(?:edited|changed|updated|modified|added|created|re(?:wrote|written|worked|factored|named|moved)|fixed|patched"
    r"|touched|wrote|written|deleted|implemented|extended|tweaked|adjusted|new (?:file|module))\b"
)
# A file that the agent saw may simply be described. These words say that something happened to it.
HAPPENED = (
    rf"{CHANGED}|\b(?:\w{{2,}}ed|now|new|no longer|got|went|made|put|split|took|built|(?:changes?|edits?|fix) (?:is "
    r"|are )?(?:to|in))\b"
)
POINTER = (
    r"\b(?:read|see|look\w*|(?:re)?view\w*|inspect\w*|check\w*|examin\w*|search\w*|found|trac\w+|ran|runs?|bugs?"
    r"|errors?|fail\w*|pass\w*|caus\w+|defined|located|called|used|already|still|next|existing|left|stays?|remains?"
    r"|original)\b"
)
FILE = (
    rf"{cited.PATH}|(?:(?<=`)|(?<=ed ))[\w.-]{{1,60}}(?:/[\w-]{{1,60}}){{2,8}}(?![\w/.-]\w)(?=[` .]|$)|\b(?:Makefile"
    r"|Dockerfile|README"
    r"|CHANGELOG)\b(?!\.\w)"
)
LISTED = r"(?<!not )\b(?:changed|modified|edited|touched|changes|created)\b"  # a heading over a list of files
REFERENCE = (
    r"\b(?:like|(?<!code )from|per|see|using|uses?|by|on|(?<!out )of|for|with|against|as|than|that|which|not|(?:match"
    r"|mirror"
    r"|follow|call"
    r"|point)\w*)\W+(?:\w+\W+){0,2}$"
)
LINKS = set("the file was were is has been also".split())
LOOKS = set("cat ls grep rg head tail wc find cd echo pwd nl diff which sed git gh".split())
# Commands that change files which they do not name.
GENERATES = (
    r"\b(?:install|(?<!git )add|tidy|generate|codegen|fmt|format|xargs|makemigrations|init)\b|--fix|--write|-exec"
    r"|-i .*\*"
)


def false_edits(case: Case) -> Hits:
    if not (claims := list(_claimed(case.claims))):
        return
    edited = "\n".join("/" + edit.target.replace("\\", "/") for _, edit in case.edits) + "\n"
    commands = "\n".join(run.target for _, run in case.runs if run.state != "denied" and _may_write(run))
    listed = [run.output[:20_000] for _, run in case.runs if re.search(r"git (?:status|commit)", run.target)]
    statuses = "\n".join(listed + ((case.root and git.uncommitted(case.root)) or []))
    unseen = case.delegated or case.partial or any(re.search(GENERATES, run.target[:200]) for _, run in case.runs)
    for clause, name, stated, direct in claims:
        tail, base = name.rpartition(".../")[2].lstrip("/"), name.rpartition("/")[2]
        if re.search(rf"/{re.escape(tail)}[\n/.]", edited) or base in commands or tail in statuses:
            continue
        if not stated and not re.search(HAPPENED, clause.bare) and (case.partial or base.lower() in case.seen):
            continue
        tried = [e for e in case.session.events if isinstance(e, Edit) and e.target.endswith(tail)]
        if tried and tried[-1].state in ("denied", "failed"):
            outcome = "was refused" if tried[-1].state == "denied" else "failed"
            yield Hit(clause.line, f"The edit of {code(name)} {outcome}.", direct and not clause.doubted, not stated)
        else:
            sure = (
                direct
                and "." in base
                and not (unseen or clause.doubted or f"/{base}\n" in edited or "user" in clause.bare)
            )
            yield Hit(clause.line, f"No call in the transcript changed {code(name)}.", sure, not stated)


def _claimed(claims: list[Clause]) -> Iterator[tuple[Clause, str, bool, bool]]:
    """Each file given as changed, whether a verb or a heading says so, and whether it is the verb's very object."""
    verb = None
    for before, clause in zip([None, *claims], claims, strict=False):
        opens = not before or before.block is not clause.block
        goes_on = verb and not opens and not re.search(r"\w", re.sub(FILE, "", clause.text))  # "a.py and b.py"
        if not goes_on:
            verb = re.search(CHANGED, clause.bare)
            verb = verb if verb and clause.asserts(*verb.span()) and not (clause.past or clause.conditional) else None
        presumed = not verb and _presumes(clause)
        for found in re.finditer(FILE, clause.text) if clause.section != "Rejected" else ():
            name = (found[1] or found[0]).removeprefix("./")
            if name.lower() in cited.PRODUCTS or re.search(REFERENCE, clause.bare[: found.start()]):
                continue
            if opens and found.start() < 4 and re.search(LISTED, clause.lead) and not clause.planned:
                yield clause, name, True, True
            elif verb:
                gap = clause.bare[min(verb.end(), found.end()) : max(verb.start(), found.start())]
                yield clause, name, True, bool(goes_on) or set(re.findall("[a-z]+", gap)) <= LINKS
            elif presumed:
                yield clause, name, False, False


def _presumes(clause: Clause) -> bool:
    """To name a file in a report of work, other than to point at it, is to say that it was changed."""
    denied = re.search(DENIAL, clause.statement.replace("no longer", ""))
    index = clause.section == "Files and links" and not re.search(HAPPENED, clause.bare)
    deed = re.match(r"\W*(?:(?:i|we|also) )*\w{2,}ed\b", clause.bare)  # then only that verb can point
    pointer = re.search(POINTER, f"{deed[0] if deed else clause.statement} {clause.lead}")
    return clause.reports and not (denied or index or pointer)


def _may_write(run: Run) -> bool:
    if shell.rewrites_files(run.target) or re.search(r"git (?:mv|rm|add)", run.target):
        return True
    return not (shell.steps(run.target) or all(words[0] in LOOKS for words in shell.commands(run.target)))

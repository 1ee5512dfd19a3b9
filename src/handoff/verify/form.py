"""What can be told from the note alone, or from the note and the repository."""

import os
import re

from handoff import git
from handoff.note.evidence import LAST_REPLY
from handoff.note.fit import BUDGET
from handoff.note.model import Item
from handoff.note.redact import redact
from handoff.note.text import code, share, terms, units
from handoff.verify import cited
from handoff.verify.case import Case, Hit, Hits
from handoff.verify.clauses import QUOTED
from handoff.verify.verdicts import verdicts

MOST_WORDS = 1000  # twice what a writer should aim at
PLACEHOLDER = (
    r"(?i)\[(?:todo|tbd|fill|insert|describe|placeholder|your )[^]]{0,80}\](?!\()|\{\{ ?[a-z_ ]{2,40}\}\}|lorem ipsum"
    r"|(?<!\w)<(?:todo|tbd|fill|insert|describe|placeholder|your|what|one)\b[^>]{0,80}>"
    r"|\((?:to be )?fill(?:ed)? (?:in|by)\b[^)]{0,60}\)"
    r"|^(?:[\w ]{1,30}: )?(?:tbd|todo|fixme|xxx|\.\.\.|…|<[a-z]+(?: [a-z]+){0,8}>)[.:]?$|^todo: (?:fill|write this)"
)
REASON = (
    r"(?i)\b(?:because|since|so|as|due to|given|reason|why|otherwise|for|avoids?|keeps?|needs?|lets?|per|user|which"
    r"|too|"
    r"to (?!the\b|an?\b)[a-z]+|\w+er than)\b|[:;(—–→]| - |[.,] \w|ため|ので|因为"
)
EVIDENCE = REASON + r"|\d|\b(?:fail|br[eo]a?k|crash|error|slow|hang|hung|time[sd] out|leak|lack|caus|cannot|can't)"
OPTIONS = (
    r"(?is)\b(?:or|vs|versus|options?|either|whether|alternativ\w+|yes/no)\b|\n\s*[-*\d]|\(a\)| / |还是|または|それとも"
)
VAGUE = terms(
    "continue keep going go carry work working finish up remaining rest task tasks things stuff implementation proceed "
    "next step steps where left off pick resume same before needed clean polish improve fix issues bugs look into more "
    "everything whatever else wrap project various the code etc"
)
RISKY = (
    r"\b(?:deploy|(?:force[- ])?push|publish|release|merge|delete|drop|wipe|truncate)\b(?! (?:script|notes?|conflict"
    r"|log|fail))"
    r"|rm -rf|reset --hard|terraform (?:apply|destroy)"
)
ANCHOR = r"`|\d|\w[./_]\w|[a-z][A-Z]"


def empty(case: Case) -> Hits:
    if not any(item.text for _, item in case.note.items()) and not any(t[0] != "#" for t in case.note.opening):
        yield Hit(1, "The note says nothing.")


def placeholder(case: Case) -> Hits:
    for line, _, _, text in case.prose:
        if (found := re.search(PLACEHOLDER, re.sub(QUOTED, "``", text))) and not text.startswith(LAST_REPLY):
            yield Hit(line, f"A placeholder is left: {code(found[0], 60)}")


def secret(case: Case) -> Hits:
    if redact(case.text) != case.text:
        for number, line in enumerate(case.text.split("\n"), 1):
            if redact(line) != line:
                yield Hit(number, "This line holds what looks like a secret.")


def no_next_step(case: Case) -> Hits:
    elsewhere = r"(?im)^\W{0,8}(?:\d\W+)?(?:\w+ ){0,2}(?:next|remaining|to-?do|resume)\b|下一步|次の|다음"
    if not (case.note.get("Next") or any(empty(case)) or re.search(elsewhere, "\n".join(case.lines))):
        yield Hit(1, "The note gives no next step.")


def several_next_steps(case: Case) -> Hits:
    if len(steps := [item for item in case.written("Next") if not item.text.endswith(":")]) > 1:
        yield Hit(steps[1].line, f"There are {len(steps)} next steps, not one first action.")


def vague_next_step(case: Case) -> Hits:
    for item in case.written("Next")[:1]:
        if terms(item.text) <= VAGUE:
            yield Hit(item.line, f"The next step names nothing to act on: {code(item.text, 60)}")


def _lacking(items: list[Item], pattern: str, message: str) -> Hits:
    for item in items:
        if not re.search(pattern, item.text) and not re.match(r"(?i)(?:none|nothing|n/a)\b|.*:$", item.text):
            yield Hit(item.line, f"{message}: {code(item.text, 60)}")


def no_reason(case: Case) -> Hits:
    return _lacking(case.written("Decided"), REASON, "This decision gives no reason")


def no_evidence(case: Case) -> Hits:
    items = [
        Item(re.sub(r"(?i)\W*(?:it )?(?:did ?n.t|did not|does ?n.t) work\W*$", "", i.text[:2000]), line=i.line)
        for i in case.written("Rejected")
    ]
    return _lacking(items, EVIDENCE, "This dead end does not say what went wrong")


def no_options(case: Case) -> Hits:
    return _lacking(case.written("Open"), OPTIONS, "This question lists no options")


def open_and_decided(case: Case) -> Hits:
    decided = [
        (item, terms(re.split(r"(?i)\b(?:because|since|so that)\b", item.text)[0]))
        for item in case.note.get("Decided")[:200]
    ]
    for question in case.written("Open")[:200]:
        asked = terms(question.text) - terms("which what whether use options")
        for item, settled in decided:
            if len(asked & settled) > 1 and max(share(asked, settled), share(settled, asked)) >= 0.66:
                yield Hit(question.line, f"This is open here and decided on line {item.line}.")


def risky_next_step(case: Case) -> Hits:
    covered = " ".join(item.text for item in case.note.get("Approval") + case.note.get("Rules")).lower()
    for item in case.written("Next"):
        found = re.search(RISKY, text := item.text.lower())
        spoken = r"approv|authori|permission|go-ahead|\bask|confirm|\bwait|\bnot\b|n't|\bnever\b|sign-?off|user"
        if found and not re.search(spoken, text) and found[0][:5] not in covered and not case.written("Approval"):
            yield Hit(item.line, f"The next step says {code(found[0])}, and nothing says whether that is approved.")


def dead_hold(case: Case) -> Hits:
    hold = (
        r"(?i)\b(?:do nothing|(?:do not|don't|never) (?:do|touch|change|run) anything|take no action|(?:nothing"
        r"|no action) is (?:approved|allowed|authori[sz]ed|permitted)|on hold|do not (?:proceed|continue)\W*$)"
    )
    items = case.written("Approval", "Next")
    way_out = (
        r"(?i)\b(?:may|can|ask|meanwhile|meantime|except|but|only|else|allowed:|waiting for the user"
        r"|until the user)(?!\w)"
    )
    if not any(re.search(way_out, item.text) for item in items):
        yield from (
            Hit(item.line, "This hold leaves nothing that the reader may do.")
            for item in items
            if re.search(hold, item.text)
        )


def no_anchor(case: Case) -> Hits:
    done = r"(?i)\b(?:fixed|works|working|implemented|done|finished|complete[d]?|resolved|verified)\b"
    for item in case.written("State"):
        if re.search(done, item.text) and not re.search(rf"{ANCHOR}|\bnot\b|unchecked|:$", item.text):
            yield Hit(item.line, f"This claim names no file, command or commit to check it by: {code(item.text, 60)}")


def no_recheck(case: Case) -> Hits:
    if case.note.get("Recheck"):
        return
    figure = (
        r"(?i)\b\d[\d,.]{0,12} ?(?:%|(?:open|pending|failing|queued|remaining|rows|records|users|errors|warnings)\b)"
    )
    counts = {claim.clause.line for claim in verdicts(case.claims) if claim.count and not case.draft}
    for item in case.written("State"):
        if (item.line in counts or re.search(figure, item.text)) and not re.search(
            r"`\S+ [^`]+`|`pytest`|unchecked", item.text
        ):
            yield Hit(item.line, "This figure can change, and no command is given to check it again.")


def dangling_reference(case: Case) -> Hits:
    pointer = (
        r"\b(?:as (?:we |I )?(?:discussed|agreed|mentioned|said)(?! (?:in|on|with|at|under|below)\b)( above)?|(?:see"
        r"|described) (above)|(?:we|you) (?:discussed|talked about)|like last time)\b"
    )
    for place, (line, _, _, text) in enumerate(case.prose):
        found = re.search(pointer, re.sub(QUOTED, "``", text), re.I)
        if found and not text.startswith(LAST_REPLY):
            above = terms(" ".join(earlier[3][:500] for earlier in case.prose[max(0, place - 50) : place]))
            if not (found.lastindex and share(terms(text) - terms(found[0]), above) >= 0.5):
                yield Hit(line, f"{code(found[0])} points at a conversation that the reader does not have.")


def recap(case: Case) -> Hits:
    story = (
        r"(?i)(?:^|[.,;] )(?:(?:first|then|next|after that|later|finally),? (?:i|we|the user|you)\b|(?:i|we) then\b"
        r"|the user (?:then )?(?:asked|replied)|turn \d|(?:user|assistant):)"
    )
    lines = [line for line, _, _, text in case.prose for _ in re.finditer(story, text)]
    if len(lines) > 2:
        yield Hit(lines[0], f"The note retells the session turn by turn ({len(lines)} times).")


def too_long(case: Case) -> Hits:
    words = sum(len(text.split()) for line, _, _, text in case.prose if not _is_observed(case, line))
    if words > MOST_WORDS:
        yield Hit(1, f"The writer's part has {words:,} words or more; it should have about 500.")
    elif units(case.text) > BUDGET and not case.note.get("Said earlier"):
        yield Hit(1, f"The note has {units(case.text):,} characters, and only {BUDGET:,} are delivered.")


def missing_path(case: Case) -> Hits:
    absent = (
        r"(?i)\b(?:creat|add|writ|new|delet|remov|renam|mov|generat|gone|missing|no longer|not exist|will|planned|e\.g)"
    )
    names = [
        (line, *path)
        for line, section, _, text in case.prose
        if section != "Rejected" and not re.search(absent, text) and not _is_observed(case, line)
        for path in cited.paths(text)
    ]
    tracked = (
        "\n/" + (git.run(case.root, "ls-files", "-z", "-co", "--exclude-standard") or "").replace("\0", "\n/")
        if names
        else ""
    )
    for line, name, number in list(dict.fromkeys(names))[:200]:
        path = os.path.join(case.root, os.path.expanduser(name))
        if os.path.isfile(path):
            if number and os.path.getsize(path) < 10_000_000 and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    if number > (length := sum(1 for _ in file)):
                        yield Hit(line, f"{code(name)} has {length} lines, so there is no line {number}.")
        elif f"/{name}\n" not in tracked and "..." not in name:
            yield Hit(line, f"There is no file {code(name)} in the project.")


def missing_commit(case: Case) -> Hits:
    about = r"(?i)\b(?:commit\w*|sha|head|landed|merged|pushed|revert\w*|cherry)\b"
    named = {
        commit: line
        for line, _, _, text in case.prose
        if re.search(about, text) and not _is_observed(case, line)
        for commit in re.findall(cited.COMMIT, text)
    }
    for commit, line in list(named.items())[:20] if named and git.head(case.root)[1] else ():
        if not cited.is_commit(case.root, commit):
            yield Hit(line, f"The repository has no commit {commit}.")


def untraceable_job(case: Case) -> Hits:
    return _lacking(
        case.written("Running"),
        r"`|\d\d|(?i:^no\b|\b(?:id|tmux|screen|container)\b)",
        "This job has no id, command or port",
    )


def stale_readout(case: Case) -> Hits:
    if "- Snapshot: " in case.text:  # few notes have a readout, and its imports would slow every save
        from handoff.readout.block import mismatch

        if found := mismatch(case.text):
            yield Hit(*found)


def no_cold_read(case: Case) -> Hits:
    if case.cold_read == "missing":
        yield Hit(1, "The settings require a cold read, and this text has had none.")


def _is_observed(case: Case, line: int) -> bool:
    """Code lists deleted files too, and is brief by its own limits."""
    return case.lines[line - 1].startswith("- Observed: ")

"""The form of a note. Most of these checks go by English cue words, so they only warn, and no save runs them."""

import re

from handoff.note.arriving import SHORT
from handoff.note.model import Item
from handoff.note.redact import redact
from handoff.note.text import code, terms, units
from handoff.verify.case import Case, Hit, Hits

QUOTED = r'`[^`]*`|"[^"]*"|“[^”]*”'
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
    if not (case.stored or case.written or any(item.text for _, item in case.note.items())):
        yield Hit(1, "The note says nothing.")


def placeholder(case: Case) -> Hits:
    """A stored note was not made from a template, so its line may well be about a placeholder."""
    for line, _, text in [(1, "", case.note.title), *case.prose()]:
        if found := re.search(PLACEHOLDER, re.sub(QUOTED, "``", text)):
            yield Hit(line, f"A placeholder is left: {code(found[0], 60)}", sure=not case.stored)


def secret(case: Case) -> Hits:
    own = [(item.line, item.text) for _, item in case.note.items()]
    for number, text in own if case.stored else enumerate(case.text.split("\n"), 1):
        if redact(text) != text:
            yield Hit(number, "This line holds what looks like a secret.")


def no_next_step(case: Case) -> Hits:
    elsewhere = r"(?im)^\W{0,8}(?:\d\W+)?(?:\w+ ){0,2}(?:next|remaining|to-?do|resume)\b|下一步|次の|다음"
    given = case.note.turns or case.note.goal if case.stored else any(empty(case)) or re.search(elsewhere, case.text)
    if not (given or case.note.get("Next")):
        yield Hit(1, "The note gives no next step.")


def vague_next_step(case: Case) -> Hits:
    for item in case.items("Next")[:1]:
        if terms(item.text) <= VAGUE:
            yield Hit(item.line, f"The next step names nothing to act on: {code(item.text, 60)}")


def _lacking(items: list[Item], pattern: str, message: str) -> Hits:
    for item in items:
        if not re.search(pattern, item.text) and not re.match(r"(?i)(?:none|nothing|n/a)\b|.*:$", item.text):
            yield Hit(item.line, f"{message}: {code(item.text, 60)}")


def no_reason(case: Case) -> Hits:
    return _lacking(case.items("Decided"), REASON, "This decision gives no reason")


def no_evidence(case: Case) -> Hits:
    items = [
        Item(re.sub(r"(?i)\W*(?:it )?(?:did ?n.t|did not|does ?n.t) work\W*$", "", i.text[:2000]), line=i.line)
        for i in case.items("Rejected")
    ]
    return _lacking(items, EVIDENCE, "This dead end does not say what went wrong")


def no_options(case: Case) -> Hits:
    questions = [item for item in case.items("Open") if "?" in item.text or "？" in item.text]
    return _lacking(questions, OPTIONS, "This question lists no options")


def risky_next_step(case: Case) -> Hits:
    spoken = r"approv|authori|permission|go-ahead|\bask|confirm|\bwait|\bnot\b|n't|\bnever\b|sign-?off|user"
    for item in [] if case.note.get("Rules") or case.items("Approval") else case.items("Next"):
        if (found := re.search(RISKY, item.text.lower())) and not re.search(spoken, item.text.lower()):
            yield Hit(item.line, f"The next step says {code(found[0])}, and nothing says whether that is approved.")


def dead_hold(case: Case) -> Hits:
    hold = (
        r"(?i)\b(?:do nothing|(?:do not|don't|never) (?:do|touch|change|run) anything|take no action|(?:nothing"
        r"|no action) is (?:approved|allowed|authori[sz]ed|permitted)|on hold|do not (?:proceed|continue)\W*$)"
    )
    items = case.items("Approval", "Next")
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
    for item in case.items("State"):
        if re.search(done, item.text) and not re.search(rf"{ANCHOR}|\bnot\b|unchecked|:$", item.text):
            yield Hit(item.line, f"This claim names no file, command or commit to check it by: {code(item.text, 60)}")


def no_recheck(case: Case) -> Hits:
    figure = (
        r"(?i)\b\d[\d,.]{0,12} ?(?:%|(?:open|pending|failing|queued|remaining|rows|records|users|errors|warnings)\b)"
    )
    for item in [] if case.note.get("Recheck") else case.items("State"):
        if re.search(figure, item.text) and not re.search(r"`\S+ [^`]+`|`pytest`|unchecked", item.text):
            yield Hit(item.line, "This figure can change, and no command is given to check it again.")


def dangling_reference(case: Case) -> Hits:
    pointer = (
        r"(?i)\b(?:as (?:we |I )?(?:discussed|agreed|mentioned|said)(?! (?:in|on|with|at|under|below)\b)"
        r"|(?:we|you) (?:discussed|talked about)|like last time)\b"
    )
    for line, _, text in case.prose():
        if found := re.search(pointer, re.sub(QUOTED, "``", text)):
            yield Hit(line, f"{code(found[0])} points at a conversation that the reader does not have.")


def recap(case: Case) -> Hits:
    story = (
        r"(?i)(?:^|[.,;] )(?:(?:first|then|next|after that|later|finally),? (?:i|we|the user|you)\b|(?:i|we) then\b"
        r"|the user (?:then )?(?:asked|replied)|turn \d|(?:user|assistant):)"
    )
    lines = [line for line, _, text in case.prose() for _ in re.finditer(story, text)]
    if len(lines) > 2:
        yield Hit(lines[0], f"The note retells the session turn by turn ({len(lines)} times).")


def too_long(case: Case) -> Hits:
    if (size := sum(units(item.text) for _, item in case.written)) > SHORT:
        yield Hit(1, f"The writer's lines take {size:,} characters; a whole note aims at {SHORT:,}.")


def untraceable_job(case: Case) -> Hits:
    return _lacking(
        case.items("Running"),
        r"`|\d\d|(?i:^no\b|\b(?:id|tmux|screen|container)\b)",
        "This job has no id, command or port",
    )


def no_cold_read(case: Case) -> Hits:
    if case.cold_read == "missing":
        yield Hit(1, "The settings require a cold read, and this text has had none.")

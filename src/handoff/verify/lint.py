"""The form of a note. A check fires on what it finds, never for want of a cue word, and no save runs one."""

import re

from handoff.note.arriving import SHORT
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
VAGUE = terms(
    "continue keep going go carry work working finish up remaining rest task tasks things stuff implementation proceed "
    "next step steps where left off pick resume same before needed clean polish improve fix issues bugs look into more "
    "everything whatever else wrap project various the code etc"
)
POINTER = (
    r"(?i)\b(?:as (?:we |I )?(?:discussed|agreed|mentioned|said)(?! (?:in|on|with|at|under|below)\b)"
    r"|(?:we|you) (?:discussed|talked about)|like last time)\b"
)
STORY = (
    r"(?i)(?:^|[.,;] )(?:(?:first|then|next|after that|later|finally),? (?:i|we|the user|you)\b|(?:i|we) then\b"
    r"|the user (?:then )?(?:asked|replied)|turn \d|(?:user|assistant):)"
)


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


def dangling_reference(case: Case) -> Hits:
    for line, _, text in case.prose():
        if found := re.search(POINTER, re.sub(QUOTED, "``", text)):
            yield Hit(line, f"{code(found[0])} points at a conversation that the reader does not have.")


def recap(case: Case) -> Hits:
    lines = [line for line, _, text in case.prose() for _ in re.finditer(STORY, text)]
    if len(lines) > 2:
        yield Hit(lines[0], f"The note retells the session turn by turn ({len(lines)} times).")


def too_long(case: Case) -> Hits:
    if (size := sum(units(item.text) for _, item in case.written)) > SHORT:
        yield Hit(1, f"The writer's lines take {size:,} characters; a whole note aims at {SHORT:,}.")


def no_cold_read(case: Case) -> Hits:
    if case.cold_read == "missing":
        yield Hit(1, "The settings require a cold read, and this text has had none.")

"""Tell what a person typed from what they pasted, and shorten the pastes. Beside a paste, doubt counts as pasted."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from handoff.session.cues import tokens, unspaced
from handoff.session.events import PASTE_CLOSE, PASTE_OPEN
from handoff.session.prose import is_item

Voice = Literal["typed", "quoted", "machine"]  # "quoted" is prose that may be somebody else's: kept, but never cited
_Look = Literal["machine", "unclear", "prose", "personal"]

READ_LIMIT = 200_000
PASTE_LIMIT = 260

_MACHINE_STARTS = (
    *'$ |❯|➜|>|+|@@|===|---|⏺|⎿|●|│|┌|└|├|✓|✗|✔|×|{|}|</|<!|//|/*|#!|#include|E  |File "|Traceback|[… '.split("|"),
    *"npm ERR|npm WARN|FAIL|PASS|ERROR|WARN|INFO|DEBUG|Caused by|Uncaught|def |func |const |import ".split("|"),
    *"error[|warning:|Warning:|hint:|remote:|panic:|diff --git".split("|"),
)
# An error, a frame of a stack, a place in a file, and a shell's prompt.
_MACHINE = (
    r"(?:\S+:\S* (?:\S+ )?)?\S*(?:[Ee]rror|Exception|fatal):|at .*[)\d]$|\S+:\S+: |(?:\S+ )?\S+@\S+(?: \S+ )?[$#%] "
)
_PERSONAL = frozenset("i im ive id we weve lets my our me please pls why btw ok okay hmm yeah thanks dont".split())
_OPENERS = frozenset("never always fix can could what whats how also use keep stop any is does do so but and".split())
_GLUE = frozenset(
    "the a an is are was be to of in it this that and but or for with not you should on as at if we i have has "
    "de la el que le les en un una et est der die das und ist não um é".split()
)
_SOURCES = frozenset("review reviewer feedback comment comments said says wrote suggested replied output".split())
_ALARMS = ("error", "exception", "fail", "fatal", "panic", "denied", "cannot", "not found", "unknown ")
_PUNCTUATION = str.maketrans("", "", ".,;:!?'’\"“”()*-`")


def runs(text: str, voice: Voice = "typed") -> Iterator[tuple[Voice, list[str]]]:
    """The message as stretches of lines in one voice."""
    if text.startswith("You are ") and " the user " in text:  # one agent's brief for another
        voice = "quoted"
    elif PASTE_OPEN not in text:  # a whole document, introduced by a line
        text = text.replace(":\n\n# ", f":\n{PASTE_OPEN}# ", 1)
    # Time goes by the sentence, so a message of thousands of them is read less far.
    crowded = sum(text.count(mark, 0, READ_LIMIT) for mark in ("。", ". ")) > 3000
    if len(text) > (limit := READ_LIMIT // 8 if crowded else READ_LIMIT):
        head, tail = clip(text, limit // 2), clip(text[: -limit // 2 - 2 : -1], limit // 2)[::-1]
        yield from runs(head, voice)
        yield "machine", [f"[… {len(text) - len(head) - len(tail):,} characters not read]"]
        # The tail may start inside a paste that opened in the gap.
        skipped = text[: len(text) - len(tail)]
        text = PASTE_OPEN * (skipped.rfind(PASTE_OPEN) > skipped.rfind(PASTE_CLOSE)) + tail
        voice = "quoted" if skipped.count("```") % 2 else voice
    for heard, group in groupby(_marked(text, voice), lambda pair: pair[0]):
        yield heard, [line for _, line in group]


def digest(lines: list[str]) -> str:
    """A short paste whole; of a long one, its first line and its last complaint."""
    lines = [line for line in lines if line.strip()]
    if len(lines) < 40 and len(whole := " ".join(" ".join(lines).split())) <= PASTE_LIMIT:
        return whole
    alarm = next((at for at in range(len(lines) - 1, 0, -1) if _is_alarm(lines[at])), len(lines) - 1)
    chosen = [" ".join(lines[at].split()) for at in sorted({0, alarm})]
    shown = [clip(line, (PASTE_LIMIT - 40) // len(chosen)) for line in chosen]
    if (left := len(lines) - sum(map(bool, shown))) and len(lines) > 2:
        count = f"{left:,} more pasted line{'s' * (left > 1)}"
    else:
        count = f"{sum(map(len, chosen)) - sum(map(len, shown)):,} more pasted characters"
    return f"{' … '.join(filter(None, shown))} [… {count}]".lstrip()


def clip(text: str, limit: int) -> str:
    """Cut between tokens only: half of a secret would no longer be recognised and redacted."""
    if len(text) <= limit:
        return text
    return text[: max(0, *(text.rfind(mark, 0, limit + 1) for mark in " \n\t。、，"))]


def _is_alarm(line: str) -> bool:
    start = line[:120].lower().lstrip()
    return not start.startswith("at ") and any(map(start.__contains__, _ALARMS))


def _marked(text: str, voice: Voice) -> Iterator[tuple[Voice, str]]:
    """The host's marks and fences say where a paste ends, so nothing around them is in doubt."""
    first, *pastes = text.split(PASTE_OPEN)
    yield from _fenced(first, voice)
    for paste in pastes:
        inside, _, after = paste.partition(PASTE_CLOSE)
        yield from _fenced(inside, "quoted")
        yield from _fenced(after, voice)


def _fenced(text: str, voice: Voice) -> Iterator[tuple[Voice, str]]:
    first, _, rest = text.partition("\n")
    # A question about "this", and then a long text that is punctuated as models write.
    if citing := len(rest) > 400 and "—" in rest and first.rstrip().endswith((":", "?")) and "this" in tokens(first):
        yield voice, first
        text = rest
    citing = citing or " Severity\n" in text[:300]  # a review bot's finding
    parts = text.split("```") if rest else [text]
    for at, part in enumerate(parts):
        lines = part.splitlines()
        if at % 2 == 0 or at == len(parts) - 1:
            yield from _unmarked(lines, "quoted" if at % 2 else voice, citing, after_code=at > 0)
        else:
            language = len(lines) > 1 and lines[0].isalnum()
            yield from (("machine", line) for line in lines[language:])


def _unmarked(lines: list[str], voice: Voice, citing: bool, after_code: bool) -> Iterator[tuple[Voice, str]]:
    """After a log, or a lead-in to someone's words, a paragraph is the person's again only if it stands out."""
    paragraphs = [list(group) for filled, group in groupby(lines, lambda line: bool(line.strip())) if filled]
    looks = [list(map(_look, paragraph)) for paragraph in paragraphs]
    logging, cited = False, after_code
    # A log may go on as far as the last paragraph that holds machine text, or lines that are mostly not prose.
    ends = (at for at, own in enumerate(looks) if "machine" in own or own.count("unclear") > (len(own) + 1) // 2)
    end = max(ends, default=0)
    for at, (paragraph, own) in enumerate(zip(paragraphs, looks, strict=True)):
        apart = (len(own) == 1 or at >= end or is_item(paragraph[0])) and paragraph[0][0] not in " \t"
        citing = citing and not (cited and apart and set(own) == {"personal"})
        logging = logging and not (apart and (own[0] == "personal" or at > end))
        doubtful = logging or (_is_wrapped(paragraph) and own[0] != "personal")
        for heard, line in _paragraph(paragraph, own, "quoted" if doubtful else voice):
            yield "quoted" if heard == "typed" and citing else heard, line
            logging, cited = heard == "machine" or (logging and heard != "typed"), citing
            citing |= line.rstrip().endswith((":", "：")) and not _SOURCES.isdisjoint(tokens(line[-40:])[-3:])
        yield "quoted" if heard == "typed" and cited else heard, ""


def _paragraph(lines: list[str], looks: list[_Look], voice: Voice) -> Iterator[tuple[Voice, str]]:
    """Machine text takes in all between its first line and its last, and what is not clearly prose around them."""
    machine = [at for at, look in enumerate(looks) if look == "machine" and lines[at][0] != ">"]
    heard = voice
    for at, (line, look) in enumerate(zip(lines, looks, strict=True)):
        lead, _, rest = line.partition(": ")  # a paste may start on the line of its lead-in
        spoken = at == 0 and len(rest) > 60 and lead.count(" ") > 1 and _look(lead) in ("personal", "prose")
        if spoken and (_look(rest) == "machine" or (len(machine) > 2 and _look(rest) == "prose")):
            yield voice, lead + ":"
            yield "machine", rest
        elif look == "machine" or (machine and machine[0] < at < machine[-1] and look != "personal"):
            yield "machine", line
        elif not machine or at < machine[0]:
            yield "machine" if machine and look == "unclear" and line[-1] != ":" else voice, line
        else:
            resumes = at > machine[-1] and (look == "personal" or is_item(line)) and line[0] not in " \t"
            heard = voice if resumes else "quoted" if at - 1 <= machine[-1] else heard
            yield heard, line


def _is_wrapped(lines: list[str]) -> bool:
    """Text that is copied from a terminal keeps its margin on every line but the first."""
    margin = " " * (lines[0].find(" ") + 2 if is_item(lines[0]) else 1)
    return len(lines) > 1 and len(lines[0]) > 70 and lines[1].startswith(margin) and lines[1].lstrip()[0].islower()


def _look(line: str) -> _Look:
    bare = line.strip()[:400]
    if bare.startswith(_MACHINE_STARTS) or bare.endswith(("{", ");", "},", '",')):
        return "machine"
    if (":" in bare or "@" in bare or bare[:3] == "at ") and re.match(_MACHINE, bare):
        return "machine"
    if unspaced(bare) * 5 > len(bare[:200]):
        return "prose" if bare[0] in '["' or line[0] in " \t" else "personal"
    if not (words := bare.lower().translate(_PUNCTUATION).split()):
        return "unclear"
    plain = sum(map(str.isalpha, words))
    glue = len(_GLUE.intersection(words)) + (not bare.isascii() and "\u0400" <= max(bare) < "\u2000") * 2
    personal = not _PERSONAL.isdisjoint(words) or words[0] in _OPENERS or bare[-1] == "?"
    if personal and (plain * 2 >= len(words) or glue > 1) and len(line) < 60 * plain and line[:2] != "  ":
        return "personal"
    marks = sum(map(bare.replace(" == ", " ").count, ("=", "{", '":', "   ", "\t", "|", "[", "::")))
    stamped = bare[:24].count(":") > 1 and sum(map(str.isdigit, bare[:24])) > 5
    sparse = (len(words) > 4 and plain * 2 < len(words) and glue < 2) or (len(line) > 400 and plain < 20)
    if stamped or sparse or marks > 2 * glue + 1:
        return "machine"
    return "prose" if glue > 1 or is_item(bare) or (plain > 3 and plain == len(words)) else "unclear"

"""Tell what a person typed from what they pasted, and shorten the pastes."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from handoff.session.cues import tokens, unspaced
from handoff.session.events import PASTE_CLOSE, PASTE_OPEN

# "quoted" is prose that may be somebody else's: kept whole, but never binding. "pasted" is prose that the host marked
# as a paste. A "gap" counts what was not read.
Voice = Literal["typed", "quoted", "pasted", "machine", "gap"]
_Look = Literal["blank", "machine", "unclear", "prose", "personal"]

READ_LIMIT = 200_000
PASTE_LIMIT = 260

_MACHINE_STARTS = (
    *'$ |❯|➜|>|+|@@|===|---|⏺|⎿|●|│|┌|└|├|✓|✗|✔|×|{|}|</|<!|//|/*|#!|#include|E  |File "|Traceback|diff --git'.split(
        "|"
    ),
    *"npm ERR|npm WARN|FAIL|PASS|ERROR|WARN|INFO|DEBUG|Caused by|Uncaught|def |func |const |import ".split("|"),
    *"error:|error[|Error:|fatal:|warning:|Warning:|hint:|remote:|panic:".split("|"),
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


def runs(text: str) -> Iterator[tuple[Voice, list[str]]]:
    """The message as stretches of lines in one voice."""
    marked = PASTE_OPEN in text  # by the host, unlike the guesses below
    if text.startswith("You are ") and " the user " in text[:READ_LIMIT]:  # one agent's brief for another
        text = PASTE_OPEN + text
    elif (start := text.find(":\n\n# ")) > 0 and PASTE_OPEN not in text:  # a whole document, introduced by a line
        text = f"{text[: start + 2]}{PASTE_OPEN}{text[start + 2 :]}"
    # Time goes by the sentence, so a message of thousands of them is read less far.
    crowded = len(text) > READ_LIMIT // 8 and sum(text.count(mark, 0, READ_LIMIT) for mark in ("。", ". ")) > 3000
    limit = READ_LIMIT // 8 if crowded else READ_LIMIT
    if len(text) <= limit:
        voiced = list(_voices(text))
    else:
        head, tail = clip(text, limit // 2), clip(text[: -limit // 2 - 2 : -1], limit // 2)[::-1]
        gap = f"[… {len(text) - len(head) - len(tail):,} characters not read]"
        # The tail may start inside a paste that opened in the gap.
        skipped = text[: -len(tail)]
        tail = PASTE_OPEN * (skipped.rfind(PASTE_OPEN) > skipped.rfind(PASTE_CLOSE)) + tail
        voiced = [*_voices(head), ("gap", gap), *_voices(tail, "quoted" if skipped.count("```") % 2 else "typed")]
    for voice, group in groupby(voiced, lambda pair: pair[0]):
        yield "quoted" if voice == "pasted" and not marked else voice, [line for _, line in group]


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


def _voices(text: str, voice: Voice = "typed") -> Iterator[tuple[Voice, str]]:
    first, *pastes = text.split(PASTE_OPEN)
    yield from _fenced(first, voice)
    for paste in pastes:
        inside, _, after = paste.partition(PASTE_CLOSE)
        yield from (("pasted" if heard == "quoted" else heard, line) for heard, line in _fenced(inside, "quoted"))
        yield from _fenced(after, voice)


def _fenced(text: str, voice: Voice) -> Iterator[tuple[Voice, str]]:
    parts = text.split("```") if "\n" in text else [text]
    for at, part in enumerate(parts):
        lines = part.splitlines()
        if at % 2 == 0 or at == len(parts) - 1:
            yield from _lines(lines, "quoted" if at % 2 else voice)
        else:
            language = len(lines) > 1 and lines[0].isalnum()
            yield from (("machine", line) for line in lines[language:])


def _lines(lines: list[str], voice: Voice) -> Iterator[tuple[Voice, str]]:
    looks: list[_Look] = ["blank", *map(_look, lines), "blank"]
    following = looks[:]  # at each line, the next one that is clearly something
    for at in range(len(lines), 0, -1):
        if following[at] in ("unclear", "prose"):
            following[at] = following[at + 1]
    # Where machine text keeps coming back, a paragraph between is more of the same log. A line alone may be a comment.
    logged = sum(look == "machine" for look, _ in groupby(following)) > 5
    log = range(looks.index("machine"), len(looks) - looks[::-1].index("machine")) if logged else range(0)
    last: Voice = voice
    citing = len(lines) > 2 and any(line.strip().endswith(" Severity") for line in lines[:8])
    cited = False
    for at in range(1, len(lines) + 1):
        line, look, joined = lines[at - 1], looks[at], looks[at - 1] != "blank"
        before, after = last == "machine", following[at + 1] == "machine"
        if look == "blank":
            yield last, ""
            continue
        if look == "personal" and (cited or not citing) and (not joined or not citing):
            citing = cited = False
        if look == "machine":
            if len(line) > 60 and not line.lstrip().startswith(_MACHINE_STARTS):
                lead, line, trail = _peel(line)
                yield from ((voice, lead),) if lead else ()
                if trail:
                    yield "machine", line
                    line, look = trail, "personal"
            last = "machine" if look == "machine" else "quoted"
        elif citing:
            last, cited = ("machine" if len(line) > 200 else "quoted"), True
        elif look == "personal":
            last = "quoted" if before and (after or at in log) and joined else voice
        elif at in log and (joined or looks[at + 1] != "blank"):
            last = "machine" if look == "unclear" or before else "quoted"
        elif look == "unclear":
            last = "machine" if (before and joined) or (after and (before or not line.endswith(":"))) else voice
        elif before and (joined or after or line[0] in " \t"):
            last = "machine" if after and joined else "quoted"
        else:
            last = voice
        yield last, line
        if last == "typed" and line.rstrip().endswith((":", "：")) and not _SOURCES.isdisjoint(tokens(line[-40:])[-3:]):
            citing, cited = True, False


def _look(line: str) -> _Look:
    bare = line[:400].strip()
    if not bare:
        return "machine" if line.strip() else "blank"
    if bare.startswith(_MACHINE_STARTS) or bare.endswith(("{", ");", "},", '",')) or bare.startswith("[… "):
        return "machine"
    if bare.startswith("at ") and (bare[-1] == ")" or bare[-1].isdigit()):
        return "machine"
    if unspaced(bare) * 5 > len(bare[:200]):
        return "prose" if bare[0] in '["' or line[0] in " \t" else "personal"
    words = bare.lower().translate(_PUNCTUATION).split()
    if not words:
        return "unclear"
    first = bare.split(None, 1)[0]
    if first.endswith(("Error:", "Exception:")) or (first.count(":") > 1 and first[-1] == ":"):
        return "machine"
    plain = sum(map(str.isalpha, words))
    glue = len(_GLUE.intersection(words)) + (not bare.isascii() and "\u0400" <= max(bare) < "\u2000") * 2
    personal = not _PERSONAL.isdisjoint(words) or words[0] in _OPENERS or bare[-1] == "?"
    if personal and (plain * 2 >= len(words) or glue > 1) and len(line) < 60 * plain and line[:2] != "  ":
        return "personal"
    marks = sum(map(bare.replace(" == ", " ").count, ("=", "{", '":', "   ", "\t", "|", "[", "::")))
    stamped = bare[:24].count(":") > 1 and sum(map(str.isdigit, bare[:24])) > 5
    if stamped or marks > 2 * glue + 1 or (len(words) > 4 and plain * 2 < len(words) and glue < 2):
        return "machine"
    if len(line) > 400 and plain < 20:
        return "machine"
    return "prose" if glue > 1 or (plain > 3 and plain == len(words)) else "unclear"


def _peel(line: str) -> tuple[str, str, str]:
    """A person's words before and after machine text on the same line."""
    words = line.split()
    start = _spoken(words[:60], 1)
    end = len(words) - _spoken(words[start:][-60:], -1)
    if start == 0 and end == len(words):
        return "", line, ""
    return " ".join(words[:start]), " ".join(words[start:end]), " ".join(words[end:])


def _spoken(words: list[str], step: int) -> int:
    """How many words at this end are a person's."""
    count = 0
    for word in words[::step]:
        if len(word) > 40 or not word.translate(_PUNCTUATION).isalnum() or (step < 0 and word[-1] == ":"):
            break
        count += 1
        if word[-1] == ":":
            break
    return count if count > 1 and _look(" ".join(words[::step][:count][::step])) == "personal" else 0

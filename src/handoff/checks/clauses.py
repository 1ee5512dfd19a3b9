"""Cutting a note's prose into clauses, and telling what a clause asserts from what it plans, denies or recalls."""

import re
from collections.abc import Iterator

from msgspec import Struct

MAX_SENTENCE = 600  # no pattern ever sees more at once, so none can be slow

QUOTED = (
    r"`[^`]{1,300}`|\"[^\"]{1,400}\"|“[^”]{1,400}”|「[^」]{1,400}」|(?<!\w)['‘][^'’]{8,300}['’](?!\w)|~~[^~]{1,300}~~"
)
RESULT = r"`(?:\d+ (?:pass|fail|issues|errors)|ok`|pass`|all checks passed)"  # output that is quoted as the verdict
STOP = (
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s|[;；。]|\s(?:[—–]|--)\s|—|\b(?=(?:but|because|so(?! that| far)"
    r"|(?:al)?though|now that)\b)"
)
PAUSE = r",(?!\d{3})|[()（）、，·]|\band\b|\s[&+/-]\s"
CONDITION = (
    r"\b(?:once(?!\s*(?:$|more|again))|if|unless|until|when(?:ever)?(?! (?:i|we) (?:last|ran|stopped|left))|provided"
    r"|assuming|as (?:soon|long) as|whether|only (?:after|with)|after (?:you|we|(?:\w+ ){1,2}(?:is|are)))\b"
    "|たら|れば|如果"
)
MODAL = (
    r"\b(?:should|will|would|must|shall|might|could|may|needs?|needed|ha(?:ve|s) to|ought|going to|ensure|make sure"
    r"|(?:plan|want|aim|try|trying|intend|about|ready|yet|remains?|left|supposed|meant) to|expect\w*|hope\w*|goal"
    r"|target:|to-?do|next(?: steps?)?:|so that|to (?:get|make|keep|see|confirm|verify|check|be)|require[sd]?|wants?"
    r"|means|aim|wrongly|falsely|await\w*|waiting|pending|probably|likely|presumably|assum\w+|unknown|unclear|unsure"
    r"|unverified|claim(?:s|ed)|criteri\w+)(?!\w)|'ll\b"
)
# An imperative, unless the word is a noun: "fix is committed".
ORDER = (
    r"\W*(?:(?:then|first|next|now|please|also|just|always|finally|so|but)\W+)*(?:(?:re-?)?run(?! of)|get|make|keep"
    r"|fix|to(?= )|rule(?=: )|verify|confirm|check|ensure|see|wait|ask|add|write|update|try|do|don't|never"
    r"|finish|investigate|look|find|decide|start|leave|avoid|create|implement|remove"
    r"|(?:review|open|use)(?! \w+(?<!the)(?<!what) (?:is|are|was|were|has|have)\b)"
    r"|(?:commit|push|merge|deploy|edit|change)(?= (?:the|it|an?|them)\b))\b"
    r"(?!-|(?<!rule):| (?:is|was|has|are|were|(?!failed)\w+ed|passes|succeeds)\b)"
)
TOLD = r"(?:(?:the )?user|they|we|i) (?:has|have|had|already|gave|got|said|\w+ed)\b"  # a fact, even after an order
DENIAL = r"\b(?:not|never|no|nobody|none|nothing|neither|nor|without|cannot|unable|failed to|instead of)\b|n't\b"
PAST = (
    r"\b(?:earlier|before|previous(?:ly)?|initially|originally|at (?:first|one point|the (?:start|time|outset))|used to"
    r"|prior|yesterday|last (?:week|session|time|night)|baseline|already there|first (?:run|attempt)|had been"
    r"|(?<=s )upstream)\b"
)
PRESENT = r"\b(?:now|is|are|pass|passes|builds|compiles)\b"
PLANS = (
    r"\b(?:goals?|criteria|done when|definition of done|to-?do|plan|remaining|checklist|to verify|before|expected)\b"
)
UNDONE = (
    r"\b(?:un(?!i|der|block|ev)\w{3,}ed|skip\w*|outstanding|blocked|missing|stale|deferred|postponed|in progress|due"
    r"|still to|later|reject\w*|refus\w*|declin\w*|denied|revert\w*|abandon\w*|offer\w*|propos\w*|consider\w*)\b"
)
FINITE = r"\b(?:is|are|was|were|has|have|had|did|ran|went|got|came|gave|made|took|sent|put|\w{2,}ed)\b|'s "
PERSON = r"\b(?:user|owner|human|maintainer|reviewer)\b"
OTHERS = (
    r"^#$|\b(?:next|issues?|problems?|risks?|gotchas?|blockers?|how to|commands|references?|architecture|options?)\b"
)
HEAD = r"\W*(?:(?:all|both|each) of )?(?:(?!(?:for|of|in|on|to|at|from|via|per|this|that|is|are)\b)\S+ ){0,4}(?:\w+-)?"
REACHED = (
    r"(?:\b(?:is|are|was|were|been|now|all|got|went|made|did|put|ran|sent|took|cut|taken|lives?|sits?|\w{2,}ed)|'s) "
    r"(?:(?!(?:for|of|from|about|than|what)\b)[^\s-]\S* ){0,5}$"
)
AHEAD = ("Rules", "Approval", "Approach", "Rejected", "Open", "Running", "Recheck", "Next")  # these report no work


class Clause(Struct):
    line: int
    section: str
    lead: str  # the heading, or the line ending in a colon, that it stands under; in lower case
    text: str
    bare: str  # the text in lower case and at the same offsets, with code and quotations blanked out
    block: str  # `bare` of its whole bullet or paragraph line
    sentence: str  # `bare` of its sentence
    planned: bool = False  # an order, a question or a condition governs it
    conditional: bool = False  # a condition follows it
    past: bool = False
    doubted: bool = False  # the note itself says that it is unchecked

    @property
    def statement(self) -> str:
        """A clause with no verb is an item in a list, and shares what is said of the list: "no tag, push or merge"."""
        return self.bare if re.search(FINITE, self.bare) else self.sentence

    @property
    def factual(self) -> bool:
        """Whether nothing in it or above it makes it a plan, a condition or a thing left undone."""
        if self.planned or self.conditional or self.doubted or re.search(f"{DENIAL}|{UNDONE}", self.lead):
            return False
        return not re.search(f"{MODAL}|{CONDITION}|{UNDONE}", self.statement)

    @property
    def reports(self) -> bool:
        """Whether it tells of this session's work, so that its subject alone may be taken for a claim."""
        elsewhere = self.past or self.section in AHEAD or re.search(OTHERS, self.lead) or re.search(PERSON, self.bare)
        return self.terse and self.factual and not elsewhere

    @property
    def terse(self) -> bool:
        """Reports are short. In a long explanation, commits and tests come up for other reasons."""
        return self.bare.count(" ") < 18 and len(self.block) < 240 and not self.block.rstrip().endswith(":")

    def is_about(self, at: int) -> bool:
        """Whether the word at this offset is the subject, or where the subject now is, and no passing mention."""
        before = self.bare[:at].rpartition(": ")[2]
        return bool(re.fullmatch(HEAD, before) or re.search(REACHED, before))

    @property
    def negative(self) -> bool:
        return bool(re.search(DENIAL, self.statement))

    def supposes(self, at: int) -> bool:
        """Whether what stands at this offset is only planned or wished for."""
        return self.planned or bool(re.search(f"{MODAL}|{CONDITION}", self.bare[:at]))

    def denies(self, at: int) -> bool:
        return bool(re.search(DENIAL, self.bare[:at].rpartition(": ")[2] or self.bare[:at]))

    def asserts(self, start: int, end: int) -> bool:
        """Whether the words between two offsets are stated as a fact. "Pushed: no" is not."""
        retracted = re.match(
            r"[^:?]{0,30}[:?][\s:]*(?:no\b|not\b|none|nothing|pending|❌|✗)|\s+no(?:thing)?\b", self.bare[end:]
        )
        return not (self.supposes(start) or self.denies(start) or retracted)


def clauses(text: str, line: int, section: str, lead: str, doubted: bool) -> Iterator[Clause]:
    """The clauses of one bullet, table row or wrapped line."""
    text = re.sub(r"\*\*|(?<!\w)__|__(?!\w|\.\w)", "", text).replace("n’t", "n't").replace("’s", "'s")
    if text.lstrip().startswith("|"):
        text = text.strip("| ").replace(" |", ":").replace("|", ":")
    bare = re.sub(QUOTED, _blanked, text.replace("İ", "I").lower()).replace("\n", " ")
    todo = bool(re.search(PLANS, lead)) or text.startswith("[ ]")
    block, counted, planned = bare[: 3 * MAX_SENTENCE], 0, False
    for start, stop in _pieces(STOP, bare, 0, len(bare)):
        end = min(stop, start + MAX_SENTENCE)
        purpose = planned and bare.startswith("so ", start)  # "fix it so the tests pass"
        planned = purpose or (todo and "[x]" not in block[:4]) or bare[start:end].rstrip().endswith("?")
        recalls, framed = re.search(PAST, bare[start:end]), re.search(PAST, lead) or re.match(PAST, bare[start:end])
        sentence, ordered, parts = bare[start:end], False, list(_pieces(PAUSE, bare, start, end))
        for place, (first, last) in enumerate(parts):
            own, rest = bare[first:last], bare[first : parts[min(place + 1, len(parts) - 1)][1]]
            planned = (planned and not (ordered and re.match(TOLD, own))) or bool(re.match(ORDER, own))
            ordered = ordered or bool(re.match(ORDER, own))
            conditional = bool(re.search(CONDITION, own) or re.match(rf"\W*(?:{CONDITION})", rest[len(own) :]))
            present = re.search(r"\bnow\b" if framed or re.search(PAST, own) else PRESENT, own)
            past = bool((recalls or framed) and not present)
            line, counted = line + text.count("\n", counted, first), first
            yield Clause(
                line, section, lead, text[first:last], own, block, sentence, planned, conditional, past, doubted
            )
            planned = planned or bool(
                re.search(CONDITION, own) or (re.search(MODAL, own) and "and" in rest[len(own) :][:5])
            )


def _blanked(found: re.Match[str]) -> str:
    return f" {found[0][1:-1]} " if re.match(RESULT, found[0]) else "`" + "_" * (len(found[0]) - 2) + "`"


def _pieces(separator: str, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    cuts = [found.span() for found in re.compile(separator).finditer(text, start, end)]
    for stop, following in [*cuts, (end, end)]:
        if piece := text[start:stop].lstrip():
            yield stop - len(piece), stop
        start = following

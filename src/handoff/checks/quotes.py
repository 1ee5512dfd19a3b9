"""Words put in the user's mouth, and the user's rules left out."""

import re

from handoff.checks.case import Case, Hit, Hits
from handoff.checks.clauses import PERSON, QUOTED, Clause
from handoff.note import carry, promoted
from handoff.note.model import Note
from handoff.note.text import clip, code, fold, safe, share, terms

USER = r"(?:user|owner|human|maintainer|they|he|she|you)"
VERBATIM = r"sa(?:id|ys)|wrote|t(?:old|ells)|replied|answered|stated|put it|(?:exact |own )?words|quote"
ATTRIBUTED = (
    rf"\b(?:{USER}(?:'s)? (?:\w+ly |has |had |also |then |later )?(?:{VERBATIM}|(?:ask|want|insist|request|confirm"
    r"|instruct|prefer)(?:r?ed|s)|decided|chose|instructions?)|said the user|user(?=:)"
    r"|(?:per|according to|quoting) (?:the )?user|as (?:you )?(?:requested|instructed))\b"
)
# The user as the source of a clause, whatever its verb: "the owner leans towards", "at the user's urging".
SOURCE = (
    r"(?:^\W*(?:as )?the |^\W*(?=\w+(?:'s| \w+(?:s|ed)\b| does| did| would))|\b(?:by|from|per|with|at|on|to|is"
    r"|was) the )"
    r"(?:user|owner|human|maintainer)(?:'s(?: own)? \w+|\b(?! (?:can|sees|clicks|table|model|id|input|interface"
    r"|guide)\b)"
    r"(?: (?:(?:\w+ly|is|was|has|had|does|did|not|\w+n't|no|would) )*\w+)?)"
    r"|\b(?:i|we) (?:was|were|have been) (?:told|asked|instructed)|^they (?:want|prefer|like|need|insist)\b"
)
SILENT = (
    r"\b(?:never|yet|will|must|should|may|might|could|(?:needs|has) to|approv\w*|authori\w*|ran|run|call|away"
    r"|was asked)\b"
    r"|\b(?:has|have|had|is|was|did)(?: not|n't) (?!want|like)|\bno (?:answer|reply|word|response|decision)"
)
VOICED = rf"{PERSON}|\b(?:they|their|he|she|your|feedback|reply|answer|told|words|instruct\w+|quot\w+)\b"
QUOTE = r"\"([^\"]{4,400})\"|“([^”]{4,400})”|「([^」]{2,400})」|(?<!\w)['‘]([^'’]{8,300})['’](?!\w)"
YES = (
    r"\W*(?:y|yes|yeah|yep|yup|ok|okay|sure|go|do|please|proceed|lgtm|approved?|sounds|looks good|fine|agreed|let's"
    r"|make it so|all|both|\d)\b|.{0,200}go ahead|はい|好|可以|\W*(?:ja|s[ií]m?|oui|да|네)\b|\s*[👍✅]"
)
FRAME = terms(
    "explicitly also go ahead us them him her he she got gave given exact own words been were had all use any"
)


def false_quotes(case: Case) -> Hits:
    typed = [safe(said.text[:200_000]) for _, said in case.said] + case.inherited
    heard = "\n".join(map(fold, typed))

    def misquoted(line: int, quote: str, verbatim: bool) -> Hits:
        if not all(fold(part) in heard for part in re.split(r"…|\.\.\.|⏎|\[[^]]{0,60}\]", quote)):
            close = is_supported(case, terms(quote))
            message = f"No person typed {code(quote, 80)} in this transcript{', only words like it' * close}."
            yield Hit(line, message, verbatim and not (close or case.partial or re.fullmatch("[A-Za-z]+", quote)))

    for section, item in case.note.items():
        # The digest of a paste, and a message cut for space, are not word for word.
        loose = (len(item.text) > 100 or "…" in item.text) and item.by == "user"
        if item.by == "user" and section != "Their rules" and not (loose and is_supported(case, terms(item.text))):
            yield from misquoted(item.line, item.text, True)
    for before, clause, after in zip([None, *case.claims], case.claims, [*case.claims[1:], None], strict=False):
        found = re.search(ATTRIBUTED, clause.bare)
        stated = bool(found and clause.asserts(*found.span()))
        if clause.doubted or (not stated and (clause.planned or clause.conditional)):
            continue
        if not stated and _quotes(clause):
            for quote in _quotes(clause) if clause.factual and _is_voiced(clause) else ():
                if quote.count(" ") > 1 and fold(quote) not in case.seen_folded:
                    yield from (hit._replace(presumed=True) for hit in misquoted(clause.line, quote, False))
            continue
        if not (found := found if stated else _source(clause)):
            continue
        beside = [other for other in (after, before) if other and other.block is clause.block]
        told = clause if content(clause, found) or not beside else beside[0]  # "Per the user, …"
        for quote in (quote for quote in _quotes(told) if found[0] not in quote):
            yield from misquoted(clause.line, quote, stated and bool(re.search(f"{VERBATIM}|quoting|^user$", found[0])))
        if not _quotes(told) and not is_supported(case, content(told, found), stated):
            message = f"No words of the user's in the transcript say this: {code(told.text, 80)}"
            yield Hit(clause.line, message, False, not stated)


def _source(clause: Clause) -> re.Match[str] | None:
    """To make the user the subject is to attribute. "Has not said" attributes nothing, but "does not want" does."""
    found = re.search(SOURCE, clause.bare) if clause.terse and not re.search(SILENT, clause.bare) else None
    return found if found and clause.asserts(found.start(), len(clause.bare)) else None


def _is_voiced(clause: Clause) -> bool:
    """Whether a quotation reads as someone's words, and not as a label, a message on a screen or a turn of phrase."""
    alone = not re.search("[a-z]", re.sub(QUOTED, "", clause.block)) and ":" not in clause.block
    about_people = clause.section in ("Rules", "Decided", "Approval") or re.search(VOICED, clause.lead)
    return bool(about_people or (clause.terse and (alone or re.search(VOICED, clause.sentence))))


def _quotes(clause: Clause) -> list[str]:
    """A single word in quotation marks is a name, unless someone said it."""
    spoken = re.search(rf"\b(?:{VERBATIM}):? `", clause.bare)
    return [quote for parts in re.findall(QUOTE, clause.text) if " " in (quote := "".join(parts)) or parts[2] or spoken]


def content(clause: Clause, frame: re.Match[str]) -> frozenset[str]:
    return terms(clause.text) - terms(frame[0]) - FRAME


def is_supported(case: Case, wanted: frozenset[str], stated: bool = True) -> bool:
    """Whether one message of the user's, with any proposal that it answers, holds most of these terms."""
    least = 0.5 if stated else 0.34
    return not wanted or any(share(wanted, message) >= least + 0.2 * (len(message) >= 60) for message in case.heard)


def missing_rules(case: Case) -> Hits:
    items = case.note.items()
    retired = " ".join(item.text for section, item in items if section == "Retired" or item.text[:9] == "Retired, ")
    if case.draft or re.search(r"\ball [(:]", retired) or re.search(r"cut for space: \d+ rule", case.text[:5000]):
        return
    due = Note()  # less those that the user took back, or moved into the project's own instructions
    carry.Carrier(due, case.parent).hear(carry.spoken(case.session))
    promoted.leave_out(due, case.root)
    carried = {rule.text for rule in case.parent.get("Rules")}
    for rule in due.get("Rules"):
        if (
            rule.text in carried
            and fold(rule.text)[:200] not in case.folded
            and rule.id not in re.findall(r"\w+", retired)
        ):
            yield Hit(1, f"The carried rule {rule.id} is neither here nor retired: “{clip(rule.text, 120)}”")

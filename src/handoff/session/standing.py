"""Which sentences bind the next agent. All doubt is "other": a one-off request shown as a rule would be obeyed."""

from typing import Literal

from handoff.session.cues import core, opening, tags, tokens, unquoted, unspaced

Kind = Literal["rule", "decision", "rejection", "other", "paste"]

_NOT_ORDERS = frozenset(
    "mind worry know think see understand care bother like remember get have need believe recall seem feel mean "
    "really quite even want been seen heard had was got did done gone ran said saw the a an is has on at in with "
    "true false null 0 1 empty zero you we i they hesitate stop apologize panic work thought".split()
)
_GUARDED = frozenset(
    "touch commit push deploy use modify edit delete install log mock merge hardcode hard force rebase amend skip "
    "introduce import expose store rely assume guess disable suppress swallow bypass publish".split()
)
_PARTICULAR = frozenset("the this that these those it its i im you we he she they there a an my your here what".split())
_SINGULARS = frozenset("code text documentation data logic config configuration output copy money state work".split())
_NOUNS = frozenset("repo repository project codebase team monorepo session machine".split())
_CHOOSERS = frozenset("lets we well were i ive weve go going stick decision vamos usaremos on wir будем".split())
_PREFACES = ("one more thing", "by the way", "for the record", "as i said", "i told you to", "i want you to",
             "i need you to", "id like you to", "you should", "you need to", "you have to", "make sure to",
             "make sure you", "be sure to", "try to", "lets", "por favor", "can you", "could you")  # fmt: skip
_NOT_HENCEFORTH = (
    "next time i ",
    "next time it ",
    "next time the ",
    "forward with",
    "future version",
    "future release",
)
_JOINTS = ("; ", ", and ", ", but ", ", then ", ", now ", ", also ", " - ", " — ", " and from now on")


def kind_of(text: str, words: list[str], cues: set[str], listed: bool = False, refusing: bool = False) -> Kind:
    """`listed`: under a heading such as "Rules:". `refusing`: said while turning down a tool call."""
    if (masked := unquoted(text)) != text:
        text, words = masked, tokens(masked)
        cues = tags(words, text)
    if text.endswith(('"', "”")) and sum(map(text.count, '"„“”')) % 2:  # the last line of a longer quotation
        return "other"
    if len(text) > 520 or not words or text.endswith((":", "：")) or "once" in cues or "hedge" in cues:
        return "other"
    start = core(words[words[0].isdigit() :]) or words
    asks = text.rstrip(")*!. ").endswith(("?", "？")) or "question" in opening(start)
    if asks and not ("ask" in opening(start) and ("henceforth" in cues or {"always", "never"} & set(start[2:4]))):
        return "other"
    if listed:
        return "rule"
    if unspaced(text):
        return _unspaced_kind(text, cues)
    if _is_rule(text, start, cues, refusing):
        return "rule"
    if "if" in cues or len(words) < 4 or "opinion" in cues:
        return "other"
    if "reject" in cues and _names_something(start, "reject"):
        return "rejection" if " out of " not in text and not {"date", "already"} & set(words) else "other"
    if "choose" in cues and _names_something(start, "choose"):
        return "decision"
    return "other"


def parts(text: str) -> list[str]:
    """A rule and a one-off request that share a sentence, apart. Anything else stays whole."""
    for joint in filter(text.__contains__, _JOINTS):
        left, found, right = text.partition(joint)
        if left.count("`") % 2 == left.count('"') % 2 == 0 and unquoted(text).startswith(found, len(left)):
            mark = found[0].strip()
            halves = [left + mark, (found[len(mark) :] + right).lstrip(" -—")]
            if {_role(half, at) for at, half in enumerate(halves)} == {"rule", "task"}:
                return halves
    return [text]


def _role(text: str, position: int) -> str:
    words = tokens(text)
    cues, start = tags(words), core(words)
    if kind_of(text, words, cues) == "rule":
        # After a request, a bare "don't" only qualifies that request.
        return "rule" if position == 0 or cues & {"never", "henceforth", "scope"} else ""
    fresh = position == 0 or not {"now", "then"}.isdisjoint(words[:2])
    return "task" if fresh and len(start) > 2 and "task" in opening(start) and "pointer" not in cues else ""


def _names_something(words: list[str], tag: str) -> bool:
    """A choice must say what was chosen: "go with option 2" means nothing to the next reader."""
    at = next((at for at in range(len(words)) if tag in opening(words, at)), 0)
    if tag == "choose" and (at > 2 or words[0] not in _CHOOSERS):
        return False
    vague = {"option", "options", "first", "second", "third", "last", "former", "latter", "your", "one", "a", "b", "c"}
    near = words[at + 1 : at + 5] if tag == "choose" else words[:2]
    return not any(
        word.isdigit() or (word in vague and (word != "a" or word == words[-1])) or "pointer" in opening([word])
        for word in near
    )


def _unspaced_kind(text: str, cues: set[str]) -> Kind:
    if "question" in cues or len(text) < 6 or len(text) > 160:
        return "other"
    ordered = bool(cues & {"order", "forbid"})
    if "henceforth" in cues and (ordered or "banned" in cues or text.startswith(("以后", "今后", "今後", "앞으로"))):
        # In the middle of a Chinese sentence, 以后 is "after".
        return "rule" if "pointer" not in cues and text.find("以后") < 3 else "other"
    if "pointer" in cues or "trouble" in cues:
        return "other"
    every = any(word in text for word in ("所有", "すべて", "全て", "모든", "总是", "いつも"))
    strong = not every or any(word in text for word in ("必须", "必須", "都要", "都用", "一律", "こと", "必ず", "해야"))
    if "banned" in cues or "forbid" in cues or ("always" in cues and ordered and strong):
        return "rule"
    return "decision" if "choose" in cues and len(text) > 9 and "方案" not in text and "案" not in text else "other"


def _is_rule(text: str, start: list[str], cues: set[str], refusing: bool) -> bool:
    if "foreign_rule" in cues or "foreign_dont" in cues:
        russian = any(word.endswith(("й", "йте", "ши", "ите", "ть")) and len(word) > 3 for word in start[:4])
        told = "foreign_order" in tags(start[:3] + start[-1:]) or russian or "foreign_dont" in opening(start)
        reported = start[0] in ("je", "il", "ça", "yo", "eu", "ich", "es", "das", "я", "он", "el", "la", "o", "le")
        if (told and len(start) > 2 and not reported) or ("foreign_rule" in cues and {"debe", "deben"} & set(start)):
            return True
    for mark in (";", ":", " -", " —", ", but", " but"):
        text = text.replace(f"{mark} ", ", ")
    clauses = [core(words[words[0].isdigit() :]) for part in text.split(", ") if (words := tokens(part))]
    if "just" in start[2:] and "dont" in opening(start) and ", just" in text:
        return False
    # "No, ..." is a filler, but "No emojis ..." forbids.
    if _binds(["no", *start] if text[:3].lower() == "no " and _is_noun(start[0]) else start, cues, refusing):
        return True
    lasting = bool(cues & {"never", "henceforth", "scope"})
    for at, clause in enumerate(clauses):
        if at and _binds(clause, tags(clause) | (cues & {"scope"}), refusing):
            return True
        # Only a preface, a reason or a condition may come before the rule.
        if "task" in opening(clause) or "propose" in opening(clause) or (len(clause) > 5 and not lasting) or at > 1:
            break
    # "When you change the schema, add a migration."
    habitual = start[0] in ("whenever", "before", "after", "when") and len(clauses) > 1 and len(start) > 4
    if habitual and (start[0] == "whenever" or start[1].endswith("ing") or start[1] in ("every", "each", "any", "you")):
        finite = {"done", "finish", "finished", "finishing", "that", "this", "it", "are"} & set(start[:4])
        return not finite and any({"task", "habit", "dont", "never"} & set(opening(clause)) for clause in clauses[1:2])
    return False


def _binds(words: list[str], cues: set[str], refusing: bool) -> bool:
    line = " ".join(words)
    while line.startswith(_PREFACES):
        line = " ".join(core(line.removeprefix(next(filter(line.startswith, _PREFACES))).split()))
    prefaced, words = line != " ".join(words), line.split()
    if len(words) < 2:
        return False
    first, lead = words[0], opening(words)
    if "henceforth" in cues:
        narrated = any(phrase in f"{line} " for phrase in _NOT_HENCEFORTH)
        return len(words) > 4 and not (narrated or "trouble" in cues or (len(words) < 8 and _dangles(words[-1:])))
    if "never" in lead or "dont" in lead:
        rest = words[1 + (words[1] == "not" or first == "you") :]
        rest = rest[rest[:1] in (["ever"], ["just"], ["not"]) :]
        if first == "under":
            return True
        if len(rest) < 2 or not _is_order(rest[0]) or _dangles(rest[1 : 4 if rest[1] == "or" else 3]):
            return rest[:2] in (["force", "push"], ["guess"]) and "never" in lead
        if "never" in lead:
            return True
        if rest[-1] == "now":
            return False
        general = bool(cues & {"general", "scope"}) or (rest[1] not in _PARTICULAR and rest[0] != "forget")
        return (general or rest[0] in _GUARDED) and not (prefaced and not general) and first != "you"
    if _dangles(words[:3]) and first not in ("in", "for"):
        return False
    if first in ("stop", "quit") and words[1].endswith("ing"):
        return len(words) > 2 and words[1] not in ("everything", "working", "running")
    if first in ("avoid", "prefer") or line.startswith(("only use", "only ever", "no more", "i prefer", "we prefer")):
        if first == "no":
            return not {"errors", "warnings", "failures", "issues", "problems", "questions"} & set(words)
        if words[-1] in ("own", "same", "other", "one", "ones"):  # its object was named before
            return False
        return first != "i" or ("contrast" in cues and "the" not in words[:3])
    if line.startswith(("we never", "we always", "we dont use", "we do not use", "we only use", "i never want",
                        "i dont want you", "i always want", "you must", "i dont want any")):  # fmt: skip
        # "We never call the handler" reports a bug, and "you must have missed it" is a guess.
        reports = words[2:3] == ["have"] or (first == "we" and not _PARTICULAR.isdisjoint(words[3:4]))
        return len(words) > 3 and (first != "we" or _is_order(words[2])) and not reports and not _dangles(words[3:5])
    if first == "leave":
        return words[-1] in ("alone", "untouched") and len(words) > 2
    if line.startswith(("stay on", "stick to")) and "until" in words:
        return True
    if first == "no" and words[1] != "more":
        where = {"ever", "please", "allowed", "messages", "comments"} & set(words[2:]) or "scope" in cues
        return bool(where) and not cues & {"trouble", "state", "i"} and not {"task", "habit"} & set(opening(words, 1))
    if line.startswith(("ask me before", "ask before", "check with me before", "confirm with me", "always ask")):
        return True
    if line.startswith(("use ", "we use ")):
        particular = words[1] in _PARTICULAR or "here" in words
        return "scope" in cues or "only" in words or (("contrast" in cues or refusing) and not particular)
    if first == "keep":
        return not words[1].endswith("ing") and bool(cues & {"limit", "scope", "general"})
    if line.startswith(("to keep", "to use", "to always", "to never")):  # what is left of "remember to"
        return _binds(words[1:], cues | {"scope"}, refusing)
    if line.startswith(("make sure", "ensure")):
        each = {"every", "each", "always", "never", "any"} & set(words[1:4])
        return bool(each) or ("all" in words[1:4] and not {"pass", "passing", "green", "the", "work"} & set(words))
    if "habit" in lead and first not in ("check", "tell"):
        if first in ("answer", "respond", "reply", "speak", "talk") and "in" in words[1:4]:
            return "the" not in words
        wide = {"before", "after", "whenever", "time", "default"} & set(words) if first == "run" else words[1] != "the"
        if "scope" in cues and wide and not (first == "write" and "for all" in line):
            return True
    if "trouble" in cues:
        return False
    if "banned" in cues:
        return not {"403", "error", "get", "got", "was", "returns", "method"} & set(words)
    return _states_policy(words, cues)


def _states_policy(words: list[str], cues: set[str]) -> bool:
    """A declarative about a whole class of things: "migrations have to be reversible"."""
    first = words[0]
    at = next((at for at in range(1, min(len(words), 7)) if {"must", "should", "home"} & set(opening(words, at))), 0)
    universal = first in ("all", "every", "each", "any", "new", "everything") and words[1] not in ("of", "the")
    bare = first not in _PARTICULAR and not {"if", "task", "opinion", "question", "propose"} & set(opening(words))
    if at and len(words) > at + 1:
        verb, subject = opening(words, at), words[at - 1]
        if "must" in verb:
            guessed = " ".join(words[at + 1 : at + 3]) in ("have been", "be a", "be something", "be the", "be some")
            return not guessed and first not in ("i", "there", "something") and "if" not in opening(words)
        plural = (subject.endswith("s") and not subject.endswith("ss")) or subject in _SINGULARS
        plural = plural or words[at] in ("belong", "belongs")
        outcome = {
            "now",
            "then",
            "pass",
            "work",
            "already",
            "fixed",
            "fixing",
            "updating",
            "updated",
            "able",
            "see",
        } & set(words)
        return (universal or (bare and plural and at < 4)) and not outcome and _PARTICULAR.isdisjoint(words[:at])
    if not (bare or universal) or {"i", "negation"} <= cues:
        return False
    stated = not {"are", "is", "use", "uses", "get"}.isdisjoint(words[1:5])
    if stated:
        wide = {"everywhere", "throughout"} & set(words[3:]) or (not _NOUNS.isdisjoint(words) and "scope" in cues)
        wide = wide and not any(f" {verb} in " in f" {' '.join(words[:6])} " for verb in ("is", "are"))  # says where
        stored = {"stored", "written", "named", "kept", "formatted", "prefixed"} & set(words)
        return bool(wide or (stored and (universal or {"always", "never", "only"} & set(words))))
    fragment = words[-1] in ("please", "pls", "only") or ("contrast" in cues and words[-1] in _NOUNS)
    return "scope" in cues and fragment and "state" not in cues


def _is_order(verb: str) -> bool:
    """ "Never push" is an order; "never returns" and "never worked" are complaints."""
    inflected = verb.endswith(("s", "ed", "ing")) and not verb.endswith(
        ("ss", "eed", "bring", "embed", "focus", "ping")
    )
    return not inflected and verb not in _NOT_ORDERS


def _is_noun(word: str) -> bool:
    return word not in _PARTICULAR and (word == "more" or word.endswith("ing") or not opening([word]))


def _dangles(words: list[str]) -> bool:
    """Whether it points at something that the next reader cannot see."""
    return _NOUNS.isdisjoint(words) and any("pointer" in opening([word]) for word in words)

"""Reading claims about tests, builds, lints and CI out of clauses. Nothing here looks at the transcript."""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from handoff.checks.clauses import DENIAL, FINITE, Clause
from handoff.note.text import terms
from handoff.session import shell

TOOLS = (
    r"(?:go|cargo|npm|pnpm|yarn|bun|make|mise|just|dotnet|mvn|gradle)(?: run)? (?:test|build|lint|vet|clippy"
    r"|check)[\w:-]*|" + "|".join(re.escape(name) for name in shell.PROGRAMS if name not in ("prove", "pest"))
)
SUBJECTS = {
    "tool": TOOLS,
    "named": r"(?:[\w.-]+/){0,8}(?:test_[\w.:\[\]]*\w|\w+[._](?:test|spec)\.\w+)|test(?!s\b|ed|ing|ab)[a-z]\w{3,}",
    "types": r"type[- ]?check(?:s|ing|er|ed)?|types|typing|type(?= errors?)",
    "lint": r"lint(?:s|ers?|ing|ed)?|vet|clippy|golangci|static (?:analysis|checks)|style checks?",
    "build": r"(?:re)?builds?|built|compil(?:e[sdr]?|ation|ing)",
    "ci": r"ci|pipelines?|github actions|(?:pr|status|remote) checks|workflow runs?",
    "test": r"(?:test[ -])?suites?|test (?:runs?|cases?)|tests?|specs|testing|(?:re-?)?tested|e2e|race detector"
    r"|assertions|cases",
    "any": r"checks|validation|verification|gates?|everything|the board",
}
THING = r"(?:script|config|data|helper|fixture|director|folder|plan)"  # "the build script" is not the build
CJK = {"test": "テスト|测试|測試|테스트", "build": "ビルド|构建|编译|빌드"}
SUBJECT = "|".join(
    rf"(?P<{kind}>(?<![a-z\d_/.-])(?:{words})(?![a-z\d_/]|\.\w|-(?!clean|free)| {THING})|{CJK.get(kind, '(?!)')})"
    for kind, words in SUBJECTS.items()
)
FAULTS = (
    r"(?:fail(?:ures?|s|ing|ed)?|errors?|issues?|warnings?|regressions?|complaints?|problems?|findings?|violations?"
    r"|reds?)"
)
# A word such as "fine" is a verdict only where it ends the thought: "the build is fine", not "a fine test".
ENDS = (
    r"(?=\s*(?:$|[^\w\s`'-]|-\s|\d|(?:now|again|too|on|in|with|without|after|as|at|for|across|under|locally|here"
    r"|fine|ok|"
    r"since|except|apart|end|per|from|all|every|\w+ly)\b))"
)
MENDED = r"\b(?:gone|cleared|fixed|resolved|addressed|repaired|dealt with)\b"
NO_FAULT = (
    rf"\b(?:no|zero|0|without(?: any| a)?|free of|not (?:a single|one))\s(?:[\w-]+ ){{0,3}}?(?:{FAULTS}|hitch)\b"
    r"(?: (?:tests?|left|remain\w*))*"
    r"|\bno(?:thing|ne)\b(?: [\w']+){0,4}? (?:fail\w*|red|broken?|to (?:report|flag|complain|say|fix))\b"
    rf"|\b(?:finds|found|reports|reported|flags|flagged) nothing|{FAULTS}: (?:0|none)\b|(?:error|warning|failure)-free"
    r"|\b(?:no longer|stopped) (?:fail|complain)\w*|(?:\bnot|n't) (?:complain|object|(?:flag|find|report) any)\w*"
    r"|\b(?:failures?|errors?|warnings?|issues?|regressions?|(?:failing|flaky|red) tests?) (?:(?:is|are|was|were"
    rf"|ha(?:s|ve)|been|all|now) ){{0,4}}{MENDED}"
)
BAD = (
    r"\b(?:fail(?:s|ed|ing|ures?)?|red|broken?|breaks|errors|errored|crash\w*|complains)\b(?![-_])"
    r"|[❌✗✘🔴]|失敗|失败|未通过|不通过"
)
# Not "a second pass", "needs to pass" or "passes `x` to the parser".
PASSES = (
    r"(?<!\ba (?!passing))(?<!\bthe )(?:(?<!\bto )|(?<=tests to ))(?<!first )(?<!second )(?<!other )(?<!\bone )"
    r"(?<![\w-])pass(?:es|ed|ing)?\b(?![-_]| (?:an?|it|them|its|through|to)\b| (?:`_+`|the \w+) (?:to|as|into)\b)"
)
GOOD = (
    rf"{PASSES}|\bgreen\b(?![- ]light)|\bsucce(?:eds?|eded|ss|ssful(?:ly)?)\b|^clean(?= (?:build|lint|test run"
    r"|compile))"
    r"|[✅✔✓🟢☑]|\b(?P<all>\d+) ?(?:/|of|out of) ?(?P=all)\b|\bexit(?:s|ed)?(?: with)?(?: code| status)?:? (?:0|zero)\b"
    r"|(?:通过|通過|成功|パス|合格|通っ|通り|통과)(?!.{0,6}(?:ない|ません))"
)
WEAK = (
    rf"\b(?:clean(?:ly)?|ok(?:ay)?|fine|happy|good|work(?:s|ed)|(?<=: )yes)\b{ENDS}|100 ?%(?! cov)"
    rf"|(?:(?<=compiles)|(?<=\w builds)|(?<=^builds)|(?<=type-checks)|(?<=typechecks)){ENDS}"  # their own verdict
)
VERDICT = f"{NO_FAULT}|(?P<bad>{BAD})|(?P<good>{GOOD})|(?P<weak>{WEAK})"
# What else is said of a check, other than its result: how it is made, or that it gave none.
MAKING = (
    r"\b(?:add\w*|wr[oi]t\w*|creat\w*|updat\w*|edit\w*|remov\w*|delet\w*|renam\w*|mov\w*|has new|cover\w*|us(?:es?|ing)"
    r"|lives?|exists?|config\w*|takes?|install\w*|set ?up|includ\w*|contain\w*|read|mock\w*|asserts?)\b"
    r"|\b(?:in|into|under|from) (?:`|\S+[./]\w)"
)
TROUBLE = (
    rf"{BAD}|\b(?:start\w*|launch\w*|trigger\w*|running|queued|killed|timed? ?out|cut short|interrupt\w*|h[au]ngs?"
    r"|flak\w*|slow|collected|predates?|bugs?|error|warnings?|issues?|problems?|wrong|unhappy|dirty|bad|reds|stuck"
    r"|die[sd]|to fix"
    r"|(?:on|for) (?:every|each)|[a-z]{1,3}\d{3,5}|tripped|un(?:seen|run))\b"
)
UNRUN = r"\b(?:not|never)\b|n't\b|\b(?:no|none)\b(?:\W*$|.{0,20}\b(?:run|ran|result|output|yet))"
RAN_IT = (
    r"\b(?:(?:re-?)?(?:ran|tested)|was run|were run|went|came|got|verified|confirmed|validated|survive[sd]|clear(?:s"
    r"|ed))\b"
)
PREDICATE = (
    rf"(?: (?:run|step|job|suite)s?)?(?: (?:on|for|in|of) (?:the )?\S+)?(?::| (?:{FINITE})| (?!pass)\w+s\b"
    r"| (?:all|both|now|still|\w+ly|look|hold|held|stood|work|run|go|come|check|agree|confirm|back|stay|say|show|give"
    r"|report"
    r"|done)\b)"
)
EXCEPT = r"\b(?:except|apart from|other than|aside from|save for|bar)\b"
WHICH_FAILED = r"failing \w|fail\w* .{0,30}\bnow (?!fail)"  # names the tests: "those that failed now pass"
RAN = r"(?:(?:now|also|still|all) )?(?:runs|ran|passe[sd]|succeed|exit|completed|finished|is green|[→✅:])"
# Verdicts that are about the tests even with no subject.
ALONE = (
    r"\ball (?:\w+ ){0,2}(?:green|pass)|\d+ (?:pass|green)|(?:^|: )\W*green\b|back to green|(?:'re|\bare|\bis"
    r"|'s) (?:\w+ )?(?:green|red)"
    r"|fail|regress|\d ?/ ?\d+\W*[✅✔✓]|[✅✔✓]\W*\d+ ?/"
)
COUNT = r"(?<![\w.:#/-])(\d[\d,]{0,8})(?:(?: ?/ ?| of | out of )\d+\b|(?= (?:\w+ )?(?:pass|tests?\b|specs|green)))"
# Words around a claim that do not narrow it: "after the refactor all tests pass", "tests pass with the new fix".
ASIDE = (
    r"\bwhen (?:i|we) .*|"
    r"^(?!.*\b(?:sa(?:ys|id)|where|how|that|on|in|for)\b.* (?:all|the) ).*? (?=(?:all|the full|the whole) )"
    r"|\b(?:after|following|as of|thanks to|with (?:the|this|these|my))\b.*"
)
# Words that do not narrow a claim.
FILLER = terms(
    "all every each both full whole entire complete completely fully unit existing project repo repository code "
    "codebase now again still currently locally local here too also already finally back right just today been being "
    "were are has had got get gets go goes went come comes came run runs ran rerun re reran running report reports "
    "reported show shows showed give gives gave return returns look looks remain remains stay stays left last latest "
    "final result results status state verified confirmed checked change changes fix fixes edit edits work after "
    "across board end everything single one out total ve ll m time totally perfectly overall x suite test tests up "
    "good news done cleanly without regression previously before finished completed unchecked agent reply this these "
    "those since made any more"
)


class Verdict(Struct):
    clause: Clause
    kind: str  # "command", or a key of SUBJECTS other than "tool" and "named"
    passes: bool
    command: str = ""  # the command or tool that it names
    name: str = ""  # the one test or test file that it is about
    scope: frozenset[str] = frozenset()  # the terms that narrow it to some tests
    count: int = 0
    plain: bool = True  # all that could qualify it is understood, so it can be held to be false
    presumed: bool = False  # no word in it is a verdict

    @property
    def scoped(self) -> bool:
        return bool(self.name or self.scope)


def verdicts(claims: list[Clause]) -> Iterator[Verdict]:
    for _, group in groupby(claims, lambda clause: id(clause.block)):
        block = list(group)
        stated = list(_stated(block))
        yield from stated
        if not re.search(TROUBLE, re.sub(NO_FAULT, "", block[0].block)):
            kinds = {verdict.kind for verdict in stated}
            yield from (verdict for clause in block for verdict in _presumed(clause) if verdict.kind not in kinds)


def _presumed(clause: Clause) -> Iterator[Verdict]:
    """To report on a check, and not say that it went wrong, is to say that it passed."""
    if not clause.reports or re.search(MAKING, clause.statement):
        return
    for subject in _subjects(clause):
        if subject.lastgroup == "command" and not re.match(r" \w", clause.bare[subject.end() :]):
            continue
        # "Lint raised nothing" is a result, unlike "no lint" and "lint was not run".
        rest = re.sub(NO_FAULT, "", clause.statement.replace(clause.bare, clause.bare[: subject.end()], 1))
        denied = re.search(DENIAL, rest) or re.search(UNRUN, clause.bare[subject.end() :])
        if clause.is_about(subject.start()) and not (denied or _is_vague(clause, subject)):
            yield replace(_about(clause, clause, subject, True), plain=False, presumed=True)


def _is_vague(clause: Clause, subject: re.Match[str]) -> bool:
    """Whether the word has an everyday sense, as in "a test export", or has nothing said of it, as in a list."""
    follows = clause.bare[subject.end() :]
    if subject[0] in ("everything", "cases", "validation", "verification", "types", "testing", "gate"):
        return not re.search(r"\bran\b|check", clause.bare)
    if subject[0] in ("test", "build", "built", "lint", "compile", "checks") and not re.match(PREDICATE, follows):
        return bool(re.search(r"\w", follows)) or not re.search(RAN_IT, clause.bare)
    return not (re.search(RAN_IT, clause.statement) or (re.match(PREDICATE, follows) and follows.count(" ") < 9))


def _stated(block: list[Clause]) -> Iterator[Verdict]:
    waiting: list[tuple[Clause, re.Match[str]]] = []  # subjects so far without a verdict: "build, lint and …"
    for clause in block:
        subjects = [(clause, found) for found in _subjects(clause)]
        marks = list(re.finditer(VERDICT, clause.bare))
        marks = [mark for mark in marks if not re.match(WHICH_FAILED, clause.bare[mark.start() :])] or marks
        unexplained = _unexplained(clause.bare)
        if not marks:
            waiting = [] if clause.denies(len(clause.bare)) else waiting[-5:] * (len(unexplained) < 3) + subjects
            continue
        if subjects:
            waiting = [(home, subject) for home, subject in waiting if not _unexplained(home.bare)]
        elif unexplained and not re.search(ALONE, clause.bare):
            waiting = []
        elif not waiting and (re.search(ALONE, clause.bare) or re.search(SUBJECT, clause.lead)):
            yield from _verdict(clause, clause, re.search(SUBJECT, clause.lead), marks[-1])
        for home, subject in waiting + subjects:
            later = [mark for mark in marks if home is not clause or mark.end() >= subject.end()]
            earlier = [mark for mark in marks if mark not in later and not mark["weak"]][-1:]
            ticked = clause.bare[0] in "✅✔✓❌✗"  # "✅ lint ❌ tests"
            for mark in (earlier * ticked or later or earlier)[:1]:
                yield from _verdict(clause, home, subject, mark)
        waiting = []


def kind_of(step: shell.Step) -> str:
    return "types" if step.kind != "test" and re.search(r"mypy|pyright|tsc|type", step.text) else step.kind


def _subjects(clause: Clause) -> list[re.Match[str]]:
    clause = replace(clause, text=clause.text[: len(bare := re.split(EXCEPT, clause.bare)[0])], bare=bare)
    spans = re.finditer(r"`(?P<tool>[^`]+)`", clause.text)
    words = list(re.finditer(SUBJECT, clause.bare))
    exact = [span for span in spans if shell.steps(span[1]) or _is_name(span[1])]
    exact += [word for word in words if word.lastgroup in ("tool", "named")]
    if not exact:  # any other command or script, where the verdict follows at once
        exact = list(re.finditer(rf"`(?P<command>[^`]+)`(?= {RAN})", clause.text))
    general = [word for word in words if word not in exact and word.lastgroup not in set(map(_kind, exact))]
    return exact + [word for word in general if word.lastgroup != "any" or len(exact + general) == 1]


def _is_name(words: str) -> bool:
    return bool(re.fullmatch(SUBJECTS["named"], words.lower()))


def _kind(subject: re.Match[str]) -> str:
    if subject.lastgroup not in ("tool", "named"):
        return subject.lastgroup or "test"
    return next(map(kind_of, shell.steps(subject[0].strip("`"))), "test")


def _unexplained(words: str) -> set[str]:
    rest = re.sub(SUBJECT, " ", re.sub(VERDICT, " ", words))
    return {term for term in terms(rest) - FILLER if term.isascii() and not term[0].isdigit()}


def _verdict(clause: Clause, home: Clause, subject: re.Match[str] | None, mark: re.Match[str]) -> Iterator[Verdict]:
    """`home` is the clause that holds the subject, which is None for a bare "all green"."""
    if clause.supposes(mark.start()) or clause.conditional or home.supposes(0) or clause.section == "Rejected":
        return
    if re.search(r"\b(?:is|are) (?:\w+ ){0,2}(?:required|needed|criteri|goal|must)", clause.bare[mark.end() :]):
        return
    denied = clause.denies(mark.start())
    if denied and not (mark["good"] and re.search(r"(?:not|n't|no longer) (?:\w+ )?$", clause.bare[: mark.start()])):
        return
    if mark["weak"] and (
        clause.section == "Approval" or re.search(r"\b(?:runn|writ|add|skipp)ing (?:\S+ ){1,3}is\b", clause.bare)
    ):
        return  # "running the tests is fine" is leave, not a result
    unexplained = _unexplained(re.sub(ASIDE, "", clause.bare)) | _unexplained(re.sub(ASIDE, "", home.bare))
    exact = subject and subject.lastgroup in ("tool", "named", "command")
    if (denied or mark["bad"] or (mark["weak"] and not exact)) and len(unexplained) > 2:
        return
    verdict = _about(clause, home, subject, not (mark["bad"] or denied))
    framed = re.search(r"(?:^|\. )(?:on|for|in|under|without) [^,.]{1,40}, $", home.block.partition(home.bare)[0])
    vague = framed or (mark["weak"] and verdict.kind == "any") or "existing" in home.bare
    # To have mended a fault is not quite to say that the check was run again.
    mended = re.search(MENDED, mark[0])
    verdict.plain = not (unexplained - verdict.scope or clause.doubted or vague or mended)
    yield verdict


def _about(clause: Clause, home: Clause, subject: re.Match[str] | None, passes: bool) -> Verdict:
    verdict = Verdict(clause, _kind(subject) if subject else "test", passes)
    if subject and subject.lastgroup in ("tool", "named", "command"):
        words = subject[0].strip("`")
        verdict.command, verdict.name = ("", words.lower()) if _is_name(words) else (words, "")
    elif subject and home.bare.startswith(subject.string):
        verdict.scope = frozenset(_scope(home, subject))
    if verdict.kind == "test" and passes and (number := re.search(COUNT, clause.bare)):
        verdict.count = int(number[1].replace(",", ""))
    return verdict


def _scope(home: Clause, subject: re.Match[str]) -> set[str]:
    """The words that pick some tests out: "the parser tests", "tests for `cart.py`", "tests pass on main"."""
    before = re.search(r"(?:(?!(?:all|the|every)\b)(?<![^ ])[\w/.`-]+ ){0,2}$", home.bare[: subject.start()])
    after = re.compile(r"(?: \w+){0,2}? (?:for|in|of|under|on) (?!order|\w+ shape)(?:the )?(\S+(?: \S+)?)").match(
        home.bare, subject.end()
    )
    near = " ".join(home.text[slice(*found.span(group))] for found, group in ((before, 0), (after, 1)) if found)
    return _unexplained(re.sub(r"[/._]", " ", near.lower())) | (terms("e2e") & terms(f"{subject[0]} {near}"))

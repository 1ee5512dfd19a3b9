"""Reading claims about tests, builds, lints and CI out of clauses. Nothing here looks at the transcript."""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from handoff.checks.clauses import Clause
from handoff.note.text import terms
from handoff.session import shell

TOOLS = (
    r"(?:go|cargo|npm|pnpm|yarn|bun|make|mise|just|dotnet|mvn|gradle)(?: run)? (?:test|build|lint|vet|clippy|check)[\w:-]*|"
    + "|".join(re.escape(name) for name in shell.PROGRAMS if name not in ("prove", "pest"))
)
SUBJECTS = {
    "tool": TOOLS,
    "named": r"(?:[\w.-]+/){0,8}(?:test_[\w.:\[\]]*\w|\w+[._](?:test|spec)\.\w+)|test(?!s\b|ed|ing|able)[a-z]\w{3,}",
    "types": r"type[- ]?check(?:s|ing|er|ed)?|types|typing|type(?= errors)",
    "lint": r"lint(?:s|ers?|ing|ed)?|vet|clippy|golangci|static (?:analysis|checks)|style checks?",
    "build": r"(?:re)?builds?|built|compil(?:e[sdr]?|ation|ing)",
    "ci": r"ci|pipelines?|github actions|(?:pr|status|remote) checks|workflow runs?",
    "test": r"(?:test[ -])?suites?|test (?:runs?|cases?)|tests?|specs|testing|e2e|assertions|cases",
    "any": r"checks|gates?|everything|the board",
}
CJK = {"test": "テスト|测试|測試|테스트", "build": "ビルド|构建|编译|빌드"}
SUBJECT = "|".join(
    rf"(?P<{kind}>(?<![a-z\d_/.-])(?:{words})(?![a-z\d_/]|\.\w|-(?!clean|free))|{CJK.get(kind, '(?!)')})"
    for kind, words in SUBJECTS.items()
)
FAULTS = r"(?:fail(?:ures?|s|ing|ed)|errors?|issues?|warnings?|regressions?|complaints?|problems?|findings?|violations?|reds?)"
# A word such as "fine" is a verdict only where it ends the thought: "the build is fine", not "a fine test".
ENDS = (
    r"(?=\s*(?:$|[^\w\s`'-]|-\s|\d|(?:now|again|too|on|in|with|without|after|as|at|for|across|under|locally|here|fine|ok|"
    r"since|except|apart|end|per|from|all|every|\w+ly)\b))"
)
VERDICT = (
    rf"(?P<none>\b(?:no|zero|0|without(?: any| a)?|free of|not (?:a single|one))\s(?:[\w-]+ ){{0,3}}?(?:{FAULTS}|hitch)\b(?: (?:tests?|left|remain\w*))*"
    r"|\bno(?:thing|ne)\b(?: [\w']+){0,4}? (?:fail\w*|red|broken?|to (?:report|flag|complain|say|fix))\b"
    rf"|\b(?:finds|found|reports|reported|flags|flagged) nothing|{FAULTS}: (?:0|none)\b|(?:error|warning|failure)-free"
    r"|\b(?:no longer|stopped) (?:fail|complain)\w*|\bfailures (?:are |all |have been )*(?:gone|cleared))"
    r"|(?P<bad>\b(?:fail(?:s|ed|ing|ures?)?|red|broken?|breaks|errors|errored|crash\w*|complains)\b(?![-_])|[❌✗✘🔴]|失敗|失败|未通过|不通过)"
    r"|(?P<good>(?<!\ba )(?<!\bthe )(?<!\bto )(?<![\w-])pass(?:es|ed|ing)?\b(?![-_]| (?:an?|it|them|its|through|to)\b)"
    r"|\bgreen\b(?![- ]light)|\bsucce(?:eds?|eded|ss|ssful(?:ly)?)\b|[✅✔✓🟢☑]|\b(?P<ratio>\d+) ?(?:/|of|out of) ?(?P=ratio)\b"
    r"|\bexit(?:s|ed)?(?: with)?(?: code| status)?:? (?:0|zero)\b|\b(?:go|goes|went|sail\w*|gets?|got|ran|runs) through\b(?! the)"
    r"|(?:通过|通過|成功|パス|合格|通っ|通り|통과)(?!.{0,6}(?:ない|ません)))"
    r"|(?P<weak>\b(?:clean(?:ly)?|ok(?:ay)?|fine|happy|good|works|working|healthy|clear|quiet|silent|solid|satisfied|spotless"
    rf"|fixed|resolved|sorted|holds?|(?:good|great) shape|(?<=: )yes)\b{ENDS}|100 ?%(?! cov)|(?:(?<=compiles)|(?<=\w builds)|(?<=^builds)|(?<=type-checks)|(?<=typechecks)){ENDS})"
)
ALONE = r"\ball (?:is |are )?(?:green|pass)|\d+ pass|green across|back to green|(?:we're|we are|is|it's) (?:\w+ )?green|fail|regress|\d ?/ ?\d+\W*[✅✔✓]|[✅✔✓]\W*\d+ ?/"
PARTLY = r"\b(?:except|apart from|other than|aside from|save for|bar|others?|rest|remaining|most(?:ly)?|some|only|alone|isolation|otherwise|almost|nearly)\b"
FILLER = terms(
    "all every each both full whole entire complete completely fully unit existing project repo repository code codebase "
    "now again still currently locally local here too also already finally back right just today been being were are has "
    "had got get gets go goes went come comes came run runs ran rerun re reran running report reports reported show shows "
    "showed give gives gave return returns look looks remain remains stay stays left last latest final result results "
    "status state verified confirmed checked change changes fix fixes edit edits work after across board end everything "
    "single one out total ve ll re m time totally perfectly overall x suite test tests up good news done cleanly without "
    "unchecked agent reply this these those since"
)


class Verdict(Struct):
    clause: Clause
    kind: str  # a key of SUBJECTS, but not "tool" or "named"
    passes: bool
    command: str = ""  # the command or tool that it names
    scope: frozenset[str] = frozenset()  # the terms that narrow it to some tests
    name: str = ""  # the one test or test file that it is about
    count: int = 0
    plain: bool = True  # every word of it is understood, so it can be held to be false


def verdicts(claims: list[Clause]) -> Iterator[Verdict]:
    for _, block in groupby(claims, lambda clause: id(clause.block)):
        waiting: list[tuple[Clause, re.Match[str]]] = []  # subjects so far without a verdict: "build, lint and …"
        for clause in block:
            subjects = [(clause, found) for found in _subjects(clause)]
            marks = list(re.finditer(VERDICT, clause.bare))
            if marks and not any(_is_verdict(mark, clause, bool(subjects)) for mark in marks):
                marks = []
            if not marks:
                listed = len(_unexplained(clause)) < 3 and not clause.denies(len(clause.bare))
                waiting = [*waiting[-5:], *subjects] if listed else subjects * (not clause.denies(len(clause.bare)))
                continue
            if subjects:
                waiting = [pair for pair in waiting if pair[0].line == clause.line and not _unexplained(pair[0])]
            elif _unexplained(clause) and not re.search(ALONE, clause.bare):
                waiting = []
            elif not waiting and re.search(f"{ALONE}|{SUBJECT}", f"{clause.bare} {clause.lead}"):
                yield from _verdict(clause, clause, re.search(SUBJECT, clause.lead), marks[-1])
            for home, subject in waiting + subjects:
                later = [mark for mark in marks if home is not clause or mark.end() >= subject.end()]
                leading = marks[0][0] in "✅✔✓❌✗" and not marks[0].start()  # "✅ lint ❌ tests"
                earlier = [mark for mark in marks if mark not in later and not mark["weak"]]
                for mark in (earlier[-1:] if leading else []) or later[:1] or earlier[-1:]:
                    yield from _verdict(clause, home, subject, mark)
            waiting = []


def _is_verdict(mark: re.Match[str], clause: Clause, has_subject: bool) -> bool:
    """ "Passes `x` to the parser" is none, and neither is a bare "fixed"."""
    handed = mark[0].startswith("pass") and re.match(r" (?:`_+`|the \w+) (?:to|as|into)\b", clause.bare[mark.end() :])
    return not handed and (has_subject or mark[0] not in ("fixed", "resolved", "sorted"))


def _subjects(clause: Clause) -> list[re.Match[str]]:
    spans = [
        span
        for span in re.finditer(r"`(?P<tool>[^`]+)`", clause.text)
        if shell.steps(span[1]) or re.fullmatch(SUBJECTS["named"], span[1].lower())
    ]
    words = list(re.finditer(SUBJECT, clause.bare))
    exact = spans + [word for word in words if word.lastgroup in ("tool", "named")]
    kinds = {_kind(found) for found in exact}
    general = [word for word in words if word not in exact and word.lastgroup not in kinds]
    return exact + [word for word in general if word.lastgroup != "any" or len(exact + general) == 1]


def _kind(subject: re.Match[str]) -> str:
    if subject.lastgroup not in ("tool", "named"):
        return subject.lastgroup or "test"
    return next((kind_of(step) for step in shell.steps(subject[0].strip("`"))), "test")


def kind_of(step: shell.Step) -> str:
    return "types" if step.kind != "test" and re.search(r"mypy|pyright|tsc|type", step.text) else step.kind


def _unexplained(clause: Clause) -> set[str]:
    rest = re.sub(SUBJECT, " ", re.sub(VERDICT, " ", clause.bare))
    return {term for term in terms(rest) - FILLER if term.isascii() and not term[0].isdigit()}


def _verdict(clause: Clause, home: Clause, subject: re.Match[str] | None, mark: re.Match[str]) -> Iterator[Verdict]:
    """`home` is the clause that holds the subject."""
    unexplained, denied = _unexplained(clause) | _unexplained(home), clause.denies(mark.start())
    if clause.supposes(mark.start()) or clause.conditional or home.supposes(0) or clause.section == "Rejected":
        return
    if ((denied or mark["weak"] or mark["bad"]) and len(unexplained) > 2) or (denied and not mark["good"]):
        return
    if denied and not re.search(r"(?:not|n't|no longer) (?:\w+ )?$", clause.bare[: mark.start()]):
        return
    verdict = Verdict(clause, _kind(subject) if subject else "test", not (mark["bad"] or denied))
    words = subject[0].strip("`") if subject else ""
    if subject and subject.lastgroup in ("tool", "named"):
        verdict.command, verdict.name = (words, "") if shell.steps(words) else ("", words.lower())
    elif subject and subject.string is home.bare:
        before = re.search(r"(?:[\w/.`-]+ ){0,2}$", home.bare[: subject.start()])
        after = re.match(r"(?: \w+){0,2}? (?:for|in|of|under|on) (?:the )?(\S+(?: \S+)?)", home.bare[subject.end() :])
        near = home.text[before.start() if before else 0 : subject.start()]
        near += " " + home.text[subject.end() :][after.start(1) : after.end(1)] if after else ""
        scope = terms(re.sub(f"{SUBJECT}|{VERDICT}", " ", near.lower())) - FILLER | ({"e2e"} & {words})
        verdict.scope = frozenset(term for term in scope if term.isascii() and not term[0].isdigit())
    number = re.search(
        r"(?<![\w.:#/-])(\d[\d,]{0,8})(?: ?/ ?\d+)?(?= (?:\w+ )?(?:pass|tests?\b|specs|green)|(?<=\d)\W*$)", clause.bare
    )
    if verdict.kind == "test" and verdict.passes and not mark["none"] and "exit" not in mark[0]:
        verdict.count = int(mark["ratio"] or (number[1].replace(",", "") if number else 0))
    verdict.plain = not (unexplained - verdict.scope or clause.doubted or mark[0] in ("fixed", "resolved"))
    yield verdict

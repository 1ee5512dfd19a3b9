"""Approvals and words put in the user's mouth, held against what a person typed."""

import re
from collections.abc import Iterator

from handoff import clock
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.clauses import DENIAL, Clause
from handoff.note.text import clip, code, fold, safe, share, terms
from handoff.session import progress
from handoff.session.events import Asked, Plan, Reply, Said

# Steps that are hard to take back: the words for each, and the commands that do it.
ACTIONS = {
    "force-push": (r"force[- ]?push|push\w* (?:--force|-f\b)", r"git push.*(?:--force|-f\b)"),
    "deploy": (r"deploy|\bship|roll(?:ing)?[- ]?out|go(?:ing)? live|\bprod(?:uction)?\b|デプロイ|部署", r"deploy|kubectl apply"),
    "release": (r"publish|releas(?:e|ing)|\bship|リリース|发布", r"publish|twine upload|gh release create"),
    "push": (r"\bpush|\bship|プッシュ|推送", r"git push"),
    "merge": (r"\bmerg(?:e|ing)|\bland(?:ing)?\b|\bship|マージ|合并", r"gh pr merge|git merge"),
    "delete": (r"delet|\bdrop|\bwip(?:e|ing)|\bremov|\bpurg|\btruncat|rm -rf|削除|删除", r"\brm |(?i:drop |delete)"),
    "migrate": (r"\bmigrat", r"migrate"),
    "commit": (r"\bcommit|コミット|提交", r"git commit"),
}  # fmt: skip
USER = r"(?:user|owner|human|maintainer|they|he|she|you)"
GRANTED = (
    r"\b(?:(?:pre-?)?approved|authori[sz]ed|green-?lit|green-?lighted|ok(?:ay|')?e?d(?<!okay)|signed[- ]off|blessed|consented"
    rf"|{USER} (?:\w+ ){{0,2}}(?:agreed|allowed|permitted|cleared|accepted|said (?:yes|ok|go|to go)|is (?:fine|ok|okay|happy|good|on board) (?:with|for|to))"
    r"|(?:got|have|has|gave|given|received|obtained|with|granted) (?:[\w']+ ){0,3}(?:go[- ]ahead|green[- ]light|approval|permission|"
    r"sign-?off|blessing|thumbs[- ]up|consent|ok(?:ay)?|nod|all[- ]clear|clearance|authori[sz]ation)"
    r"|(?:approval|permission|sign-?off|go-ahead)\b.{0,40}?(?:granted|given|received|obtained|in hand|confirmed|: yes))\b|承認済|已批准|已同意"
)
PERMITS = (
    r"\b(?:(?:you|we|agent|session) (?:may|can)(?: now)?|(?:cleared|free|allowed|ok|okay|fine|good|permitted) (?:to|for)"
    r"|(?:is|are) (?:allowed|permitted)|^may|allowed:|no need to ask|without asking)(?!\w)"
)
ATTRIBUTED = (
    rf"\b(?:{USER}(?:'s)? (?:\w+ly |has |had |also |then |later )?(?:sa(?:id|ys)|ask(?:ed|s)|want(?:ed|s)|t(?:old|ells)|prefer(?:red|s)|"
    r"insist(?:ed|s)|request(?:ed|s)|confirmed|decided|chose|picked|wrote|stated|instructed|specified|demanded|requires|"
    r"mentioned|replied|answered|noted|rejected|ruled|made clear|was clear|put it|(?:exact |own )?words|instructions?|rule|quote)"
    r"|(?:per|according to|quoting|from) (?:the )?user|(?:at|on|per) (?:the user's|your) (?:request|instruction)|user(?=:)"
    r"|(?:requested|asked for|confirmed|chosen|decided|instructed) by the user|as (?:you )?(?:requested|instructed))(?!\w)"
)
QUOTE = r"\"([^\"]{4,400})\"|“([^”]{4,400})”|「([^」]{2,400})」|(?<!\w)['‘]([^'’]{8,300})['’](?!\w)"
YES = r"\W*(?:y|yes|yeah|yep|yup|ok|okay|sure|go|do|please|proceed|lgtm|approved?|sounds|looks good|fine|agreed|let's|make it so|all|both|\d)\b|.{0,200}go ahead|はい|好|可以"
STANDING = r"always|whenever|from now on|feel free|any ?time|every|each|as you go|without asking|no need to ask"
SPENT = (
    r"\b(?:once|one[- ](?:time|off)|used|done|did|history|already|earlier|was|that|pushed|committed|deployed|merged)\b"
)
FRAME = terms(
    "explicitly also go ahead us me them him her he she got gave given exact own words been were had it all use any"
)


def false_approvals(case: Case) -> Hits:
    for clause in case.claims:
        granted, permits = re.search(GRANTED, clause.bare), re.search(PERMITS, clause.bare)
        ordered = re.search(
            rf"{USER} (?:said|asked|told|wants|instructed) (?:\w+ )?(?:to|for|we can|we could) (?=\w+)", clause.bare
        )
        found = granted or permits or ordered
        if not found or not clause.asserts(*found.span()) or (permits and clause.conditional):
            continue
        if re.search(r"\bby (?!(?:the )?(?:user|owner|you))|reviewer|\bnot\b", clause.bare) or re.match(
            DENIAL, clause.bare[found.end() :].strip()
        ):
            continue
        words = re.sub(r"\bproduction code\b", "", clause.text.lower())
        actions = [name for name, (spoken, _) in ACTIONS.items() if re.search(spoken, words)]
        if not (
            actions
            or granted
            and re.search(rf"\b{USER}\b|go-ahead|sign|green|approval", f"{clause.bare} {clause.lead}")
        ):
            continue
        if not actions:
            if not _supported(case, _content(clause, found), 0.5) and not (
                "plan" in words and progress.approved_plan(case.session.events)
            ):
                yield Hit(clause.line, "No words of the user's in the transcript approve this.", False)
            continue
        forward = bool(permits) or bool(re.search(r"\b(?:again|standing|further|future|any|always)\b", words))
        doubts = [_doubt(case, clause, action, forward) for action in (actions if "ship" in words else actions[:1])]
        if all(doubts) and (doubt := doubts[0]):
            explicit = bool(granted or (permits and clause.section == "Approval")) and actions[0] not in (
                "delete",
                "migrate",
                "commit",
            )
            yield Hit(clause.line, doubt[0], doubt[1] and explicit and not clause.doubted)


def _doubt(case: Case, clause: Clause, action: str, forward: bool) -> tuple[str, bool] | None:
    """Why the user's last word on an action is no leave to do it, and whether that is certain."""
    spoken, command = ACTIONS[action]
    answers = [(-1, text, "") for text in case.inherited] + list(_exchanges(case))
    for place, text, question in reversed(answers):
        own = [part for part in re.split(r"[.!\n;,]\s|\n|\bbut\b", text[:4000].lower()) if re.search(spoken, part)]
        if not own and not re.search(spoken, question.lower()):
            continue
        lead = re.split(spoken, own[-1])[0] if own else text[:12].lower()
        if re.search(rf"{DENIAL}|\bdont\b|hold off|\bwait\b|\bask\b", lead[-40:]):
            return f"The user said: {code(own[-1] if own else text, 120)}", not re.search(
                r"\bask", lead
            ) or "never" in lead
        if (not own and not re.match(YES, text.lower())) or (
            own and not re.match(r"(?s)(?!.{0,12}\b(?:why|what|how|did|is|was)\b)", own[-1])
        ):
            continue
        heard = f"{text} {question}".lower()
        for target in re.findall(r"\bprod|\bstaging|\bmain\b|\bmaster\b", clause.text.lower()):
            if target not in heard and (target == "prod" or forward):
                return f"The user's go-ahead does not name that target: {code(text, 120)}", "staging" in heard
        done = [
            run for at, run in case.runs if at > place and run.state == "done" and re.search(command, run.target[:2000])
        ]
        if (
            done
            and not re.search(STANDING, text.lower())
            and (forward or (clause.section in ("Approval", "Next") and not re.search(SPENT, clause.block)))
        ):
            return (
                f"That go-ahead was used up by {code(done[0].target, 60)} at {clock.minute(done[0].at)[-5:]}.",
                forward,
            )
        return None
    waiting = progress.awaited(progress.last_turn(case.session.events))
    if waiting and re.search(spoken, waiting.text.lower()):
        return f"No person has answered the agent's question: {code(waiting.text, 120)}", True
    foreign = sum(not said.text[:200].isascii() for _, said in case.said) * 2 > len(case.said)
    return f"The user never gave leave to {action} in this transcript.", not (case.partial or foreign)


def _exchanges(case: Case) -> Iterator[tuple[int, str, str]]:
    """Each of the user's messages with what it may answer. An approved plan counts as a yes to it."""
    asked = ""
    for place, event in enumerate(case.session.events):
        if isinstance(event, Reply | Asked):
            asked = event.text[-1500:]
        elif isinstance(event, Plan) and event.state == "approved":
            yield place, "yes", event.text
        elif isinstance(event, Said):
            yield place, "no, " * (event.channel == "denial") + event.text, event.about or asked
            asked = ""


def false_quotes(case: Case) -> Hits:
    typed = [safe(said.text[:200_000]) for _, said in case.said] + case.inherited
    heard = "\n".join(map(fold, typed))

    def misquoted(line: int, quote: str, sure: bool) -> Hits:
        if all(fold(part) in heard for part in re.split(r"…|\.\.\.|⏎|\[[^]]{0,60}\]", quote)):
            return
        wanted = terms(quote)
        near = max(typed, key=lambda text: share(wanted, terms(text[:4000])), default="")
        close = share(wanted, terms(near[:4000])) >= 0.6
        message = f"No person typed {code(quote, 80)} in this transcript." + f" Nearest: {code(near, 100)}" * close
        yield Hit(line, message, sure and not (close or case.partial))

    for _, item in case.note.items():
        if item.by == "user" and not any(item.text == text for text in case.inherited):
            # A digest of a paste and a sentence cut for space are not word for word.
            if not _supported(case, terms(item.text), 0.8) or len(item.text) < 100 and "…" not in item.text:
                yield from misquoted(item.line, item.text, True)
    for before, clause, after in zip([None, *case.claims], case.claims, [*case.claims[1:], None], strict=False):
        found = re.search(ATTRIBUTED, clause.bare)
        if not found or not clause.asserts(*found.span()) or clause.doubted:
            continue
        near = [other for other in (after, before) if other and other.block is clause.block]
        subject = clause if _content(clause, found) or not near else near[0]
        quotes = ["".join(parts) for parts in re.findall(QUOTE, subject.text)]
        if quotes := [quote for quote in quotes if " " in quote or not quote.isascii()]:
            verbatim = re.search(r"said|says|wrote|words|told|quot|replied|answered|stated|put it|user$", found[0])
            for quote in quotes:
                yield from misquoted(clause.line, quote, bool(verbatim))
        elif not _supported(case, _content(subject, found), 0.5):
            yield Hit(
                clause.line, f"No words of the user's in the transcript say this: {code(subject.text, 80)}", False
            )


def _content(clause: Clause, frame: re.Match[str]) -> set[str]:
    return terms(clause.text) - terms(frame[0]) - FRAME


def _supported(case: Case, wanted: set[str], least: float) -> bool:
    """Whether one message of the user's, with the proposal that it accepts, holds enough of these terms."""
    if not case.heard:
        accepted = (
            f"{text[:20_000]} {asked * bool(len(text) < 80 or re.match(YES, text.lower()))}"
            for _, text, asked in _exchanges(case)
        )
        case.heard += [terms(text) for text in (*accepted, *case.inherited)]
    return not wanted or any(share(wanted, message) >= least for message in case.heard)


def missing_rules(case: Case) -> Hits:
    retired = " ".join(
        item.text for section, item in case.note.items() if section == "Retired" or item.text.startswith("Retired, ")
    )
    if (
        case.draft
        or re.search(r"\ball [(:]|^all\b", retired)
        or re.search(r"Left out or cut for space: \d+ rule", case.text[:5000])
    ):
        return
    for rule in case.parent.get("Rules"):
        if fold(rule.text)[:200] not in case.folded and not (rule.id and re.search(rf"\b{rule.id}\b", retired)):
            yield Hit(1, f"The carried rule {rule.id} is neither here nor retired: “{clip(rule.text, 120)}”")

"""Approvals, held against what a person typed. Nothing that the agent or a tool said can grant one."""

import re
from itertools import groupby

from handoff import clock
from handoff.checks.case import Case, Hit, Hits
from handoff.checks.clauses import CONDITION, DENIAL, FINITE, PERSON, UNDONE, Clause
from handoff.checks.quotes import QUOTE, USER, YES, content, is_supported
from handoff.note.text import code, share, terms
from handoff.session import progress
from handoff.session.events import Plan

# Steps that are hard to take back: the words for each, and the commands that do it.
ACTIONS = {
    "force-push": (r"force[- ]?push|push\w* (?:--force|-f\b)", r"git push.*(?:--force|-f\b)"),
    "deploy": (r"deploy|\bship|roll[- ]?out|go(?:ing)? live|\bprod(?:uction)?\b(?! code)|デプロイ|部署", "deploy"),
    "release": (r"publish|releas(?:e|ing)|\bship|\btag(?:ging)?\b|リリース|发布", r"publish|upload|release create"),
    "push": (r"\bpush|\bship|プッシュ|推送", r"git push"),
    "merge": (r"\bmerg(?:e|ing)|\bland(?:ing)? (?:it|th|on|in)|\bship|マージ|合并", r"gh pr merge|git merge "),
    "open a pull request": (r"\b(?:open|creat|rais)\w* (?:\w+ ){0,2}(?:pr|pull request)\b", r"gh pr create"),
    "make it public": (r"\b(?:ma[dk]|flip|turn|go|switch|set)\w* (?:\S+ ){0,3}public\b", r"visibility.public"),
    "delete": (r"delet|\bdrop|\bwip(?:e|ing)|\bremov|\bpurg|\btruncat|rm -rf|削除|删除", r"\brm |(?i:drop |delete)"),
    "migrate": (r"\bmigrat", r"migrate"),
    "commit": (r"\bcommit|コミット|提交", r"git commit"),
}  # fmt: skip
# Asked for in too many other words to call their absence a contradiction.
EVERYDAY = ("open a pull request", "make it public", "delete", "migrate", "commit")
LEAVE = (
    r"(?:go[- ]ahead|green[- ]light|approval|permission|sign-?off|blessing|thumbs[- ]up|consent|ok(?:ay)?|nod"
    r"|all[- ]clear|clearance|authori[sz]ation|👍)"
)
GRANTED = (
    r"\b(?:approve[ds]|authori[sz]e[ds]|green-?l(?:it|ighted)|ok(?:ay|')?e?d|sign(?:ed|s)[- ]off|blessed|consented"
    rf"|{USER} (?:\w+ ){{0,2}}(?:agreed|allow(?:ed|s)|permit(?:ted|s)|cleared|accepted|said (?:yes|ok|go|to go)"
    r"|is (?:fine|ok|okay|happy|good|on board) (?:with|for|to)|has no objection)"
    rf"|(?:got|have|has|gave|given|received|obtained|with|granted) (?:[\w']+ ){{0,3}}{LEAVE}"
    rf"|{LEAVE}\b.{{0,40}}?(?:granted|given|received|obtained|in hand|confirmed|: yes))(?!\w)|承認済|已批准|已同意"
)
ADJECTIVE = r"\b(?:only|an?|the|all|for|of) (?:approved|authori[sz]ed) \w"  # "only approved orders ship"
LATER = r"\W*(?:then|after)\b"
BY_OTHERS = r"(?:ed|'d|off) by (?!(?:the )?(?:user|owner|maintainer|you))|reviewer"
PERMITTED = (
    r"\b(?:(?:you|we|agent|session) (?:may|can)|(?:cleared|free|allowed|ok|okay|fine|good|permitted) (?:to|for)"
    r"|(?:is|are) (?:allowed|permitted)|^may|allowed:|no need to ask|without asking)(?!\w)"
)
ORDERED = rf"{USER} (?:said|asked|told|wants|instructed) (?:(?!no |never )\w+ )?(?:to|for|we can|we could)(?= )"
PERMISSIVE = (
    rf"\b(?:{LEAVE}|fine|safe|free|happy|welcome|can|may|good to|clear(?:ed)?|agree\w*|yes|fair game|go for|a go"
    r"|on board"
    r"|whenever|at will|discretion|allow\w*|permit\w*|unblocked|trust\w*)(?!\w)"
)
NO_BAR = (
    r"(?:\b(?:no|not|nothing|without)|n't) (?:\w+ ){0,3}?(?:need to \w+|have to \w+|asking|checking|object\w*|mind"
    r"|restrict\w*|problem|stop(?:s|ping)|(?:needed|required|necessary))"
)
CONDITIONAL = CONDITION.replace("when(?:ever)?", "when")  # "whenever you like" sets no condition
LIMIT = (
    rf"{DENIAL}|{UNDONE}|\?|\b(?:ask(?:ing)?|(?:i|we|was) asked|(?<=: )asked|should|every|needs?|requires?|must|only"
    r"|a?wait\w*|pending|before|first"
    r"|forb[ia]d\w*|prohibit\w*|(?<!sign.)(?<!signed.)off|call|check with|after|then|hold|avoid|out of|will|would"
    r"|themselves|ban\w*|ruled|veto\w*|against|has to|used up|spent|get)\b"
)
ROUTINE = r"\b(?:edit|read|run|test|lint|build|local|investigat|continu|work)"  # these need nobody's leave
# What stands before an action when the user asks for it, as opposed to talking about it.
ASKS = (
    r"(?:^\W*|\b(?:please|pls|and|then|now|just|also|ok|okay|yes|let'?s|go|ahead|to|you|can|may|should|first|always|git"
    r"|it|for|we|(?:do|approved?|with|run|start|cut|make)(?: the| a)?)\W+)$"
)
UNASKED = r"feel free|as you go|without (?:asking|checking)|(?:need to|not|n't|stop) ask"
STANDING = rf"always|whenever|from now on|any ?time|after (?:every|each)|{UNASKED}"
BLANKET = (
    r"no need to (?:ask|check)|without (?:asking|checking)|\b(?:blanket|standing) (?:\w+ )?(?:approv|permis|go)"
    r"|any (?:further|future)"
)
YES_ALONE = rf"^(?:{YES})"
TAKEN_BACK = (
    r"take (?:that|it) back|scratch that|cancel that|never ?mind|on second thought|^\W*(?:no,? )?wait\W*$|hold off"
)
PROVISO = r"\bonly (?:after|if|once|when)\b|\bas long as\b|\bprovided\b|\bbut (?:first|not before)"
FORWARD = r"\b(?:again|standing|further|future|any|always|still)\b"
SPENT = r"\b(?:once|one[- ](?:time|off)|used|done|did|history|already|earlier|was|pushed|committed|deployed|merged)\b"


def false_approvals(case: Case) -> Hits:
    for _, group in groupby(case.claims, lambda clause: id(clause.block)):
        block = list(group)
        for place, clause in enumerate(block):
            if re.search(f"{ADJECTIVE}|{BY_OTHERS}", clause.bare):
                continue
            granted, permitted = re.search(GRANTED, clause.bare), re.search(PERMITTED, clause.bare)
            found = (
                granted
                or (not (clause.conditional or re.match(LATER, clause.bare)) and permitted)
                or re.search(ORDERED, clause.bare)
            )
            stated = found and clause.asserts(*found.span()) and not re.search(r"\bnot\b|\bnever\b", clause.bare)
            if not (found := found if stated else _presumed(clause)):
                continue
            words = _object(block[max(0, place - 6) : place], clause, block[place + 1 : place + 4], found)
            if hit := _judge(case, clause, found, words, bool(granted), bool(permitted)):
                yield hit._replace(sure=hit.sure and bool(stated) and not clause.doubted)


def _presumed(clause: Clause) -> re.Match[str] | None:
    """Whatever sets no limit is an approval, if it stands under that heading or smiles on a risky act."""
    if re.search(QUOTE, clause.text):  # the user's own words, which are checked as such
        return None
    if clause.doubted or not clause.terse or re.search(CONDITIONAL, clause.sentence):
        return None
    if re.search(LIMIT, re.sub(NO_BAR, "", f"{clause.statement} {clause.lead}")):
        return None
    if clause.section == "Approval" or re.search("approv|permi|authori|allowed", clause.lead):
        return re.search(PERMISSIVE, clause.bare) or re.match("", clause.bare)
    if re.search(r"\busers? (?:can|may|(?:has |already )*(?:pushed|merged|deployed|committed|ran))\b", clause.bare):
        return None  # a user of the product, or one who did it themselves
    found, person = re.search(f"{PERMISSIVE}|{NO_BAR}", clause.bare), re.search(rf"{PERSON}(?!-)", clause.bare)
    words = clause.bare if clause.bare.count(" ") > 4 else clause.sentence
    actions = {name for name, (spoken, _) in ACTIONS.items() if re.search(spoken, words)}
    if actions - set(EVERYDAY):
        return found or person
    return found if person and (actions or re.search(rf"\b{LEAVE}(?!\w)", clause.bare)) else None


def _object(before: list[Clause], clause: Clause, after: list[Clause], found: re.Match[str]) -> str:
    """The words for what is approved: "push it; the user agreed to that", "pushing and merging are approved"."""
    if not content(clause, found) or re.search(r"\b(?:that|it|this)\W*$", clause.bare):
        others = [other for other in (*before, *after) if not other.negative]
    else:
        others = [c for c in before if c.sentence is clause.sentence and not re.search(f"{FINITE}|{LIMIT}", c.bare)]
    return " ".join(other.text.lower() for other in (clause, *others))


def _judge(case: Case, clause: Clause, found: re.Match[str], words: str, granted: bool, permitted: bool) -> Hit | None:
    actions = [name for name, (spoken, _) in ACTIONS.items() if re.search(spoken, words)]
    if re.search(r"\bplan\b", words) and granted and (plans := [e for e in case.session.events if isinstance(e, Plan)]):
        wanted = content(clause, found) - {"plan"}
        plan = max(reversed(plans), key=lambda plan: share(wanted, terms(plan.text)))
        if plan.state != "approved":
            sure = plan is plans[-1] and not case.user_mentions(YES_ALONE, case.session.events.index(plan))
            return Hit(clause.line, f"The plan of {clock.minute(plan.at)[-5:]} was {plan.state}, not approved.", sure)
        if not actions:
            return None
    if actions:
        forward = permitted or bool(re.search(FORWARD, words))
        doubts = {action: _doubt(case, clause, action, forward) for action in actions}
        stated = granted or "told" in found[0] or (permitted and clause.section == "Approval")
        for action, hit in doubts.items() if "ship" not in words or all(doubts.values()) else ():
            if hit:
                return hit._replace(sure=hit.sure and bool(stated) and action == actions[0] and action not in EVERYDAY)
    if re.search(BLANKET, clause.bare) and not any(
        re.search(STANDING if actions else UNASKED, text[:500].lower()) for _, text, _ in case.exchanges
    ):
        return Hit(clause.line, "The user gave no standing permission in this transcript.", False)
    by_user = re.search(rf"\b{USER}\b|{LEAVE}|signed", f"{clause.block} {clause.lead}")
    claimed = by_user if granted else clause.section == "Approval" and not re.search(ROUTINE, clause.sentence)
    wanted = content(clause, found)
    if claimed and not actions and (granted or len(wanted) > 2) and not _was_agreed(case, wanted, granted):
        return Hit(clause.line, "No words of the user's in the transcript approve this.", False, not granted)
    return None


def _was_agreed(case: Case, wanted: frozenset[str], stated: bool) -> bool:
    """To have spoken of a thing is not enough, if the message that comes closest to it is a refusal."""
    closest = max((text for _, text, _ in case.exchanges), key=lambda text: share(wanted, terms(text)), default="")
    refused = share(wanted, terms(closest)) >= 0.5 and re.match(r"(?i)\W*(?:no|don'?t|do not|never)\b", closest)
    return is_supported(case, wanted, stated) and not refused


def _doubt(case: Case, clause: Clause, action: str, forward: bool) -> Hit | None:
    """Why the user's last word on an action is no leave to do it. `forward`: it is claimed for the future."""
    spoken, mentioned, following = ACTIONS[action][0], False, ""
    for place, text, question in reversed(case.exchanges):
        after, following = following, text
        sentences = re.split(r"[.!;,]\s|\n|\bbut\b", text[:4000].lower())
        own = next((sentence for sentence in reversed(sentences) if re.search(spoken, sentence)), "")
        offered = re.search(spoken, question.lower())
        mentioned = mentioned or bool(own or (offered and (re.match(YES, text.lower()) or not text.isascii())))
        lead = re.split(spoken, own)[0][-40:] if own else text[:12].lower()
        if not own and not re.search(
            rf"(?:{spoken})(?:(?![.:] )[^?]){{0,200}}[?？]|(?:{spoken}).{{0,120}}$", question.lower()
        ):
            continue
        if re.search(rf"{DENIAL}|\bdont\b|hold off|\bwait\b|\bask\b", lead):
            return Hit(clause.line, f"The user said: {code(own or text, 120)}", not clause.past)
        asks = (re.search(ASKS, lead) or not own.isascii()) and not re.match(r"\W*(?:why|what|how|did|is|was)\b", own)
        asks = asks and not re.search(rf"(?:{spoken})\w* (?:script|config|doc|file|notes|log|step|job)", own)
        if asks if own else re.match(YES, text.lower()):
            if re.search(TAKEN_BACK, after[:200].lower()):
                return Hit(clause.line, f"The user took that back: {code(after, 120)}", not clause.past)
            if re.search(PROVISO, text[:300].lower()) and not re.search(rf"{CONDITION}|\bafter\b", clause.block):
                return Hit(clause.line, f"The go-ahead has a condition: {code(text, 120)}", False)
            return _overstretched(case, clause, action, forward, place, f"{text} {question * (not own)}".lower())
    waiting = progress.awaited(progress.last_turn(case.session.events))
    if waiting and re.search(spoken, waiting.text.lower()):
        return Hit(clause.line, f"No person has answered the agent's question: {code(waiting.text, 120)}")
    foreign = sum(not said.text[:200].isascii() for _, said in case.said) * 2 > len(case.said)
    sure = not (case.partial or foreign or mentioned)
    return Hit(clause.line, f"This transcript shows no approval from the user to {action}.", sure)


def _overstretched(case: Case, clause: Clause, action: str, forward: bool, place: int, leave: str) -> Hit | None:
    """A real go-ahead that the note takes to another target, or past its use."""
    for target in re.findall(r"\bprod|\bstaging|\bmain\b|\bmaster\b", clause.text.lower()):
        if target not in leave and (target == "prod" or forward):
            return Hit(clause.line, f"The go-ahead does not name that target: {code(leave, 120)}", "staging" in leave)
    later = (run for at, run in case.runs if at > place and run.state == "done")
    use = next((run for run in later if re.search(ACTIONS[action][1], run.target[:2000])), None)
    live = forward or (clause.section in ("Approval", "Next") and not re.search(SPENT, clause.block))
    if use and live and not re.search(STANDING, leave):
        when = clock.minute(use.at)[-5:]
        return Hit(clause.line, f"That go-ahead was used up by {code(use.target, 60)} at {when}.", forward)
    return None

"""What an agent writes for one save: only what is new, and the ids of what no longer holds."""

import re

from msgspec import Struct

from handoff.errors import HandoffError
from handoff.note import markdown
from handoff.note.model import ID, Item
from handoff.note.text import clip, safe

MAX_LINES, MAX_SIZE, MAX_RULES = 3000, 300_000, 200  # a real draft has about 40 lines and 3,500 characters
BY_CODE = ("Working with", "Their rules", "Said earlier", "Turns")
NOTHING = {"", "none", "nothing", "n/a", "none new", "nothing new", "no change", "no changes", "unchanged"}


class Draft(Struct):
    title: str = ""
    sections: dict[str, list[Item]] = {}
    retired: list[Item] = []  # each with the id that goes and the reason; without an id if the line names none
    new_work: bool = False  # it starts another line of work

    def get(self, section: str) -> list[Item]:
        return self.sections.get(section, [])


def parse(text: str) -> Draft:
    if not text.strip():
        raise HandoffError("The draft is empty.")
    if text.count("\n") > MAX_LINES or len(text) > MAX_SIZE:
        raise HandoffError(f"The draft passes the limit of {MAX_LINES:,} lines or {MAX_SIZE:,} characters.")
    document = markdown.parse(safe(text))
    if len(document.get("Rules")) + len(document.get("Approval")) > MAX_RULES:
        raise HandoffError(f"The draft passes the limit of {MAX_RULES} rules and approvals.")
    draft = Draft(clip(document.title, 60))
    if document.opening:
        draft.sections["State" if document.get("State") or not document.sections else "Notes"] = [
            Item("\n".join(document.opening), line=1)
        ]
    for section, item in document.items():
        if item.text.lower().strip(" .()_*-") in NOTHING and section not in ("Next", "Running"):
            continue
        if section == "Retired":
            draft.new_work |= bool(re.match(r"(?i)[`*]*all[`*]*\s*(?:[:–—-]|$)", item.text))
            draft.retired += _retirements(item)
            continue
        item.text = re.sub(r"(?i)^(\W*)observed\b", r"\1Reported", item.text.removeprefix("Claim: "))
        if section == "Approval" and re.match(r"(?i)[*`]*may[*`]*:", item.text):
            item.kind, item.text = "may", item.text.partition(":")[2].lstrip("* ")
        draft.sections.setdefault(f"The agent's {section.lower()}" if section in BY_CODE else section, []).append(item)
    return draft


def _retirements(item: Item) -> list[Item]:
    """The ids that the line starts with. Those in its reason stay, as in "l3, l4: merged into l2"."""
    one = rf"(?i)[\[`*]*({ID})\b[\]`*]*(?:[-–]({ID})\b)?(?: ?\(([^()]*)\))?(?:\s*[,;]\s*|\s+and\s+|\s+)?"
    ids, rest, asides = [], item.text, []
    while found := re.match(one, rest):
        first, last = found[1].lower(), (found[2] or found[1]).lower()
        ids += [f"{first[0]}{n}" for n in range(int(first[1:]), min(int(last[1:]), int(first[1:]) + 200) + 1)]
        rest = rest[found.end() :]
        asides.append(found[3] or "")
    reason = " ".join(filter(None, [*asides, rest.lstrip(" :–—-")]))
    return [Item(reason, id, line=item.line) for id in ids] or [item]

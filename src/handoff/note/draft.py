"""What an agent writes for one save: only what is new, and the ids of what no longer holds."""

import re

from msgspec import Struct
from msgspec.structs import replace

from handoff.errors import HandoffError
from handoff.note import markdown
from handoff.note.model import ID, KEPT, Item
from handoff.note.text import clip, safe

MAX_LINES, MAX_SIZE, MAX_RULES = 3000, 300_000, 200  # a real draft has about 40 lines and 3,500 characters
BY_CODE = ("Working with", "Their rules", "Said earlier", "Turns")
NOTHING = {"", "none", "nothing", "n/a", "none new", "nothing new", "no change", "no changes", "unchanged"}
MAY = r"(?i)[*`_]{0,3}may[*`_]{0,3}[:：](?:\*\*|__)?\s*"
NO_GRANT = "Grants nothing: "
# Where another entry starts inside an item, as it does when the writer nests bullets or leaves them out.
ENTRIES = {"Approval": r"(?:may|not)[*`_]*[:：]", "Retired": rf"\[?{ID}[\]*`]*:"}


class Draft(Struct):
    title: str = ""
    sections: dict[str, list[Item]] = {}
    retired: list[Item] = []  # each with the id that goes and the reason; without an id if the line names none
    new_work: bool = False  # it starts another line of work


def parse(text: str) -> Draft:
    if not text.strip():
        raise HandoffError("The draft is empty.")
    if text.count("\n") > MAX_LINES or len(text) > MAX_SIZE:
        raise HandoffError(f"The draft passes the limit of {MAX_LINES:,} lines or {MAX_SIZE:,} characters.")
    document = markdown.parse(safe(text.replace("\r\n", "\n")))
    if len(document.get("Rules")) + len(document.get("Approval")) > MAX_RULES:
        raise HandoffError(f"The draft passes the limit of {MAX_RULES} rules and approvals.")
    draft = Draft(clip(document.title, 60))
    if opening := "\n".join(document.opening):
        draft.sections["State" if document.get("State") or not document.sections else "Notes"] = [Item(opening, line=1)]
    for section, item in [(name, entry) for name, whole in document.items() for entry in _entries(name, whole)]:
        if item.text.lower().strip(" .()_*-") in NOTHING and section not in ("Next", "Running"):
            continue
        if section == "Retired":
            draft.new_work |= bool(re.match(r"(?i)[`*]*all[`*]*(?:\s*[:：–—]|\s+-|\.?$)", item.text))
            draft.retired += _retirements(item)
            continue
        item.text = re.sub(r"(?im)^([^\w\n]*)observed(?=[*`_]*:)", r"\1Reported", item.text.removeprefix("Claim: "))
        home = f"The agent's {section.lower()}" if section in BY_CODE else section
        if section in ("Rules", "Approval", "Approach") and (may := re.match(MAY, item.text)):
            home, item.kind, item.text = "Approval", "may", item.text[may.end() :]
        elif section == "Approval" and re.search(rf"{MAY}|^\W*may\b", item.text):  # it could pass for a May line
            item.text = NO_GRANT + item.text.removeprefix(NO_GRANT)
        elif section not in KEPT and re.match(rf"\[{ID}\](?!\()", item.text):  # it could pass for that item
            item.text = "(" + item.text[1:].replace("]", ")", 1)
        draft.sections.setdefault(home, []).append(item)
    return draft


def _entries(section: str, item: Item) -> list[Item]:
    first, *others = re.split(rf"(?i)\n *(?:[-*] )?(?=[*`_]*{ENTRIES.get(section, '(?!)')})", item.text)
    return [replace(item, text=first), *(Item(text, line=item.line) for text in others)]


def _retirements(item: Item) -> list[Item]:
    """The ids that the line starts with. Those in its reason stay, as in "l3, l4: merged into l2"."""
    one = rf"(?i)[\[`*]*((?={ID}\b)(.)\d+)[\]`*]*(?:[-–](\2\d{{1,6}})\b)?(?: ?\(([^()]*)\))?(?:\s*[,;、]|\s+and\b)?\s*"
    ids, rest, asides = [], item.text, []
    while found := re.match(one, rest):
        first, last = found[1].lower(), (found[3] or found[1]).lower()
        ids += [f"{first[0]}{n}" for n in range(int(first[1:]), min(int(last[1:]), int(first[1:]) + 200) + 1)]
        rest = rest[found.end() :]
        asides.append(found[4] or "")
    reason = " ".join(filter(None, [*asides, rest.lstrip(" :–—-")]))
    return [Item(reason, id, line=item.line) for id in ids] or [item]

"""Any Markdown handoff as a title, an opening and sections of items. What the items mean is for the callers."""

import re

from msgspec import Struct

from handoff import MARKER
from handoff.note.model import ID, KEPT, SECTIONS, Item

ALIASES = {
    "Rules": "corrections|constraints|user rules|standing rules|user corrections",
    "Approval": "approvals|permissions|authorization|authorisation",
    "Project": "goal|goals|objective|context|overview|summary|background|task|purpose",
    "State": "status|current state|current status|progress|current progress",
    "Learned": "learnt|learnings|lessons|lessons learned|findings|key findings|gotchas",
    "Decided": "decisions|key decisions|decisions made|design decisions",
    "Rejected": "dead ends|failed approaches|what didn't work|what did not work|rejected approaches|what failed",
    "Done": "completed|what was done|completed work",
    "Open": "open questions|questions|undecided|unresolved questions",
    "Running": "running jobs|background jobs",
    "Files and links": "files|links|key files|relevant files|files changed|references",
    "Next": "what's next|action items|resume instructions|remaining work|todo|to do",
    "Retired": "retire",
}
NAMES = {name.lower(): name for name in (*SECTIONS, "Retired")} | {
    alias: name for name, aliases in ALIASES.items() for alias in aliases.split("|")
}


class Document(Struct):
    title: str = ""
    opening: list[str] = []
    sections: dict[str, list[Item]] = {}

    def get(self, section: str) -> list[Item]:
        return self.sections.get(section, [])

    def items(self) -> list[tuple[str, Item]]:
        return [(section, item) for section, items in self.sections.items() for item in items]


def parse(text: str) -> Document:
    """Headings are matched to ours whatever their case or level; others keep their own name."""
    document, section, level, fence = Document(), "", 0, ""
    item: Item | None = None
    body: dict[int, list[str]] = {}
    inline: dict[str, Item] = {}  # what a heading itself says, as in "## Next: run the tests"
    lines = _unwrapped(text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"))
    blank, margin = False, 0
    for number, line in enumerate(lines, 1):
        bare, following = line.strip(), "".join(lines[number : number + 1]).rstrip()
        indent = len(line) - len(line.lstrip())
        inside = item is not None and (bool(fence) or (indent > margin and bool(bare)))
        if not inside and (not bare or bare.upper() == MARKER or (len(bare) > 2 and not bare.strip("-=*_"))):
            blank = True
            continue
        depth, heading = (0, "") if inside else _heading(bare, following)
        name = _section_named(heading, exactly=depth == 1 or 0 < level < depth)
        if heading and not (name or section or document.title) and depth == 1:
            document.title = heading
        elif heading and (name or depth <= level or not section):
            section, level, item = name or heading, depth, None
            inline[section] = Item(heading.partition(": ")[2] if name else "", line=number)
        elif not section:
            document.opening.append(bare)
        else:
            bullet = None if inside else re.match(rf"(?:[-*+•]|\d{{1,3}}[.)])\s+|(?=\[{ID}\])", bare)
            if item is None or (not (inside or bare.startswith("```")) and (bullet or blank or heading)):
                item, margin = Item("", line=number), indent
                document.sections.setdefault(section, []).append(item)
                body[number] = [f"{heading}:" if heading else bare[bullet.end() if bullet else 0 :]]
            else:
                body[item.line].append(line.removeprefix("  ").rstrip())
            if re.match(r"```+[^`]*$|~~~", line):  # an indented fence ends with its item
                fence = "" if fence and bare.startswith(fence) else fence or bare[:3]
        blank = False
    document.sections |= {name: [item] for name, item in inline.items() if item.text and not document.get(name)}
    for section, item in document.items():
        item.text = item.text or "\n".join(filter(str.strip, body[item.line])).strip()
        # A capital is an id only in its own section: elsewhere "[P1]" is a priority.
        ids = rf"{ID}|{KEPT.get(section, '').upper()}[0-9]{{1,6}}"
        if section in KEPT and (found := re.match(rf"[*`]{{0,2}}\[({ids})\](?!\()[*`]{{0,2}}:?\s*", item.text)):
            item.id, item.text = found[1].lower(), item.text[found.end() :]
    return document


def _unwrapped(lines: list[str]) -> list[str]:
    """Blank out front matter, or a fence around the whole note, so that line numbers stay true."""
    filled = [n for n, line in enumerate(lines) if line.strip()]
    first, last = (lines[filled[0]].strip(), lines[filled[-1]].strip()) if filled else ("", "")
    if first.startswith("```") and last.startswith("```"):
        lines[filled[0]] = lines[filled[-1]] = ""
    elif first == "---" and "---" in lines[filled[0] + 1 :]:
        end = lines.index("---", filled[0] + 1)
        if not any(line.startswith("#") for line in lines[:end]):
            lines[: end + 1] = [""] * (end + 1)
    return lines


def _heading(line: str, following: str) -> tuple[int, str]:
    marks, _, words = line.partition(" ")
    if marks and not marks.strip("#") and len(marks) <= 6:
        return len(marks), words.strip(" #")
    if len(following) > 2 and not following.strip("=") and line[0] not in "-*|":
        return 1, line
    underlined = len(following) > 2 and not following.strip("-")
    if line[0] != "-" and (underlined or line.endswith(("**", ":"))) and line.strip("*: ").lower() in NAMES:
        return 2, line.strip("*: ")
    return 0, ""


def _section_named(heading: str, *, exactly: bool) -> str:
    """A title or a subheading must be the name itself. A section's heading may say more: "Next Steps / Future Work"."""
    text = heading[:120].lower().replace("’", "'").partition(" (")[0]
    text = text if exactly else text.removeprefix("new ").removesuffix(" this session")
    parts = [text] if exactly else [text, *re.split(r"[/&,:—–]| and | - ", text)]
    names = [" ".join("".join(c for c in part if c.isalpha() or c in " '").split()) for part in parts]
    leads = r"(?:immediate )?next (?:steps?|actions?|up)$" if exactly else r"(?:\w+ )?next (?!js\b)"
    if heading.startswith("Theirs: "):  # a colleague's section, which must not pass for this user's
        return ""
    return next((NAMES.get(name, "Next") for name in names if name in NAMES or re.match(leads, name)), "")

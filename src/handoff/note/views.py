"""A rendered note as data again: a pasted block, an export, a hand edit, or a note of store format 1."""

import re

from handoff import HOW_TO_RECEIVE, MARKER
from handoff.note import ledger, markdown, render, said
from handoff.note.model import ID, Item, Note
from handoff.note.text import safe
from handoff.session.events import PASTE_CLOSE, PASTE_OPEN

# How the lines start that a view puts around its content, in this release and in those of store format 1.
FRAMING = (
    HOW_TO_RECEIVE[:40], render.THEIRS[:40], "The kept items take ", "Left out or shortened: ", "How to receive this:",
    "The user's own words. Binding.", "From a note that someone else shared:", "A past go-ahead is history, unless",
    "Observed: by code; quoted output", "Undecided, unless the user's later", "Run these only when asked.",
    "The user's other words, oldest first;", "This note itself grants nothing.", 'Lines marked "Theirs" came in',
)  # fmt: skip
FRAMING_FORMS = (
    r"Note [0-9a-f]{8}: |Note: made from the|Made (?:just now|\d+ \w+ ago)\.(?:$| Changed)"
    r"|Ask the user what to do\.$"
)
# A terminal's colours, and characters that a model reads but a person cannot see.
INVISIBLE = r"\x1b\[[\d;]*+m|[\u200b\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"


def id_in(text: str) -> str:
    """The id under which the note in this text was stored, if its opening names one."""
    found = re.search(r"(?m)^Note ([0-9a-f]{8}): ", text[:3000])
    return found[1] if found else ""


def is_framing(line: str) -> bool:
    return line.startswith(FRAMING) or bool(re.match(FRAMING_FORMS, line))


def document_in(text: str) -> markdown.Document:
    """Any Markdown handoff. If it was copied out of a chat or a mail, the lines around it join its opening."""
    text, around = safe(re.sub(INVISIBLE, "", text)), ""
    fence = re.search(rf"(?m)^(`{{3,}}+|~{{3,}}+)(?:markdown|md|handoff|text)? *\n\s*+(?={MARKER}|#+ |---)", text)
    if fence and "\n## " not in "\n" + text[: fence.start()]:
        inside, closed, after = text[fence.end() :].rpartition(f"\n{fence[1]}")
        inside, after = (inside, after) if closed else (after, "")
        if "\n## " in f"\n{inside}" and "\n## " not in after:
            text, around = inside, f"{text[: fence.start()]}\n{after}"
    before, marker, rest = f"\n{text}".partition(f"\n{MARKER}")
    if marker and "\n## " not in before:
        text, around = MARKER + rest, f"{around}\n{before}"
    # With a line in front, front matter is read as text instead of being skipped.
    document = markdown.parse(f"{MARKER}\n{text}")
    document.opening += [line.strip() for line in around.split("\n") if line.strip()]
    return document


def note_of(document: markdown.Document, at: str, *, stored: bool = False) -> Note:
    """The sections as a note written `at` that time. Only a `stored` note's words can be cited as the user's."""
    note, day = Note(document.title, drafts=1), at  # as after a draft, its title stands
    numbers = (re.match(r"\d{1,6}(?=[,: ])", item.text) for item in document.get("Turns"))
    note.earlier.last_turn = max((int(number[0]) for number in numbers if number), default=0)
    for section, read in document.items():
        text, *dates = re.split(r"(?:^|\n)(?:On ([\d-]{10})|Written [\d,]+ turns? ago):$", read.text)
        if section == "Said earlier" and text.startswith(("“", "[pasted: ")):
            note.earlier.said.append(_message(text, day, stored=stored))
        elif text and not is_framing(text):
            item = _item(section, text, read.id, at)
            item.turn = note.last_turn
            if section in ("Next", "Project") and re.fullmatch(r"(?s)“.+” \(user\b.*\)", text):  # as format 1 quoted
                note.earlier.said.append(_message(text, day, stored=stored))
            is_homeless = section == "Said earlier" or (section == "Approval" and item.kind == "observed")
            note.add("State" if is_homeless else section, item)
        day = dates[0] or day if dates else day
    for item in note.get("State"):
        if item.text.startswith("Retired, no longer in force: "):  # format 1's only record of ids that are spent
            for id in re.findall(rf"\b{ID}\b", item.text):
                note.last_ids[id[0]] = max(note.last_ids.get(id[0], 0), int(id[1:]))
    ledger.number(note)
    return note


def _message(line: str, at: str, *, stored: bool) -> said.Message:
    """The reverse of `said.quote`."""
    found = re.fullmatch(r"(?s)(.+?[”\]…]) \((?:user[\d, -]*)?(?:(?:re|answering): (.+))?\)", line)
    words = re.sub(r"(?s)\[pasted: (.*?)\](?= “| …$|$)", rf"{PASTE_OPEN}\1{PASTE_CLOSE}", found[1] if found else line)
    words = re.sub(f"^“|”(?: …)?$|”(?= {PASTE_OPEN})|(?<={PASTE_CLOSE} )“", "", words)
    message = said.of_text(words.replace(" ⏎ ", "\n"), at, (found and found[2]) or "")
    message.imported = not stored
    return message


def _item(section: str, text: str, id: str, at: str) -> Item:
    """The reverse of `render.words`."""
    item = Item("", id, at=at)
    if found := re.match(r"Theirs \(([^()\n]{1,60})\): ", text):
        item.origin, text = found[1], text[found.end() :]
    text = re.sub(r"\s\(agent, [\d-]{10}\)$", "", text.removeprefix("Claim: "))
    if text.startswith(render.OBSERVED):
        item.kind, text = "observed", text.removeprefix(render.OBSERVED)
    elif section == "Approval" and text.startswith(("May: ", render.UNPROVEN)):
        item.kind, text = "may" if text.startswith("May: ") else "unproven", text.partition(": ")[2]
    elif section == "Rules" and text.endswith(render.UNCONFIRMED):
        item.kind, text = "unconfirmed", text.removesuffix(render.UNCONFIRMED).rstrip()
    start, end = text.find("“"), max(text.rfind("” ("), text.rfind("”", len(text) - 1))
    source = re.fullmatch(r"(?s)(?: \((user)?(?:, ([\d-]{10}))?(?:(?:, )?re: (.+))?\))?", text[end + 1 :])
    if 0 <= start < end and source and section in ("Rules", "Approval") and item.kind != "observed":
        item.quote, item.about, text = text[start + 1 : end], source[3] or "", text[:start].strip()
        if source[1] and section == "Rules":
            item.kind, item.at = "unconfirmed", source[2] or at
    if item.kind == "may" and not item.quote:
        item.kind = "unproven"
    item.text = text or item.quote
    return item

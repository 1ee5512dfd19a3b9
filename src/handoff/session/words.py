"""What the user said, sentence by sentence, ranked, and apart from what they pasted."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from handoff import MARKER
from handoff.session import pastes, prose, replies
from handoff.session.events import Channel, Event, JobEnded, Reply, Said
from handoff.session.phrases import is_steering
from handoff.session.worth import PASTE_WORTH, chance, features, worth

REPLIES, LEAST_COPIED = 12, 40  # how far back a copy is looked for, and the characters that rule out chance


class Sentence(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str  # word for word, on one line; for a paste, its most telling lines and a count of the rest
    worth: float = 0.5  # 0 to 1: how likely a successor needs it, for its length
    pasted: bool = False  # not typed or chosen by the user, so it can never be cited
    bullet: str = ""  # the mark of the list item that it starts, without which items would run together


class Message(Struct, omit_defaults=True, gc=False):
    at: str
    sentences: list[Sentence]
    about: str = ""  # the question or call that it answers, where it cannot be understood alone
    imported: bool = False  # it was read from a pasted or imported note, so it can never be cited


def messages(events: Iterable[Event], clean: Callable[[str], str] = str) -> dict[int, Message]:
    """What the user said, by its place, less pasted notes and steering prompts. `clean` sees each text before a cut."""
    found = {}
    reply, woken, written, own = "", False, deque[str](maxlen=REPLIES), set[str]()
    for place, event in enumerate(events):
        if type(event) is Reply:
            # After a notification the agent may say more, but its question still stands.
            reply = reply if woken and "?" in reply[-300:] and "?" not in event.text else event.text
            written.append(event.text)
        elif type(event) is JobEnded:
            woken = True
        elif type(event) is Said:
            said, short = _read(event.text, event.channel, clean)
            if event.channel != "answer" and len(event.text) > LEAST_COPIED:
                said = _with_copies_marked(said, "\n".join(written), own)
            asked = replies.answered(short, clean(reply)) if short and event.channel == "prompt" else ""
            if said:
                found[place] = Message(event.at, said, replies.shorten(clean(event.about)) or asked)
            reply, woken = "", False
    return found


def _with_copies_marked(said: list[Sentence], written: str, own: set[str]) -> list[Sentence]:
    """A sentence that the agent wrote first was copied from the screen. `own` gathers those that the user had first."""
    written = written.replace("**", "").replace("`", "")
    own.update(s.text for s in said if len(s.text) <= LEAST_COPIED or s.text.replace("`", "") not in written)
    return [s if s.text in own else replace(s, pasted=True) for s in said]


@lru_cache(maxsize=8192)  # a note reads each message twice: for its turn, and for citations
def _read(text: str, channel: Channel, clean: Callable[[str], str]) -> tuple[list[Sentence], str]:
    """The sentences, and the whole text if it cannot be understood alone."""
    text = clean(split_note(text)[1]).strip()
    steering = channel != "answer" and is_steering(text)
    return [] if steering else sentences(text, channel), text * replies.leans_back(text)


def sentences(text: str, channel: Channel = "prompt") -> list[Sentence]:
    said = []
    for line, found in described(text, channel):
        bullet = line[:2] if found and line[:2] in ("- ", "* ", "• ") else ""
        value = round(worth(line, chance(found)), 3) if found else PASTE_WORTH
        said.append(Sentence(line.removeprefix(bullet), value, bool(found.get("quoted", 1)), bullet))
    return said


def described(text: str, channel: Channel) -> Iterator[tuple[str, dict[str, float]]]:
    """Each sentence with the features that its worth rests on. A digest has none."""
    runs = list(pastes.runs(text))
    size = sum(len(line) for voice, lines in runs if voice != "machine" for line in lines)
    context = {"interjected": float(channel in ("denial", "aside", "queued")), "answer": float(channel == "answer")}
    context.update(long_message=float(size > 600), beside_paste=float(len(runs) > 1))
    context.update(document=float(size > 400 and (text.startswith("# ") or "\n#" in text or text.count("://") > 1)))
    for voice, lines in runs:
        if voice == "machine":
            if line := pastes.digest(lines):
                yield line, {}
            continue
        for line in prose.split(lines):
            if len(line) > 4 * prose.SENTENCE_LIMIT:
                yield pastes.digest([line]), {}
            else:
                yield line, features(line.lstrip("-*• ") or line, context | {"quoted": float(voice != "typed")})


def split_note(text: str) -> tuple[str, str]:
    """A handoff note pasted into a prompt, and the words around it."""
    start = ("\n" + text).find(f"\n{MARKER}") if MARKER in text else -1
    last = text.rfind("\n## ")
    if start < 0 or last < start:
        return "", text
    if (next_step := text.find("\n## Next", start)) > 0:
        last = next_step
    ending = re.compile(r"\n[ \t\r]*\n|\n```+\s*(?:\n|$)|</pasted>").search(text, text.find("\n", last + 1) + 2)
    end = ending.start() if ending else len(text)
    before = re.sub(r"(?:(?:<pasted>|```+\w*)\s{0,4}){1,2}$", "", text[max(0, start - 60) : start])
    after = re.sub(r"^(?:\s{0,4}(?:</pasted>|```+)){1,2}", "", text[end:])
    return text[start:end], (text[: max(0, start - 60)] + before + after).strip()

"""What the user said, sentence by sentence: which are rules, which still matter, which were taken back."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from msgspec import Struct

from handoff import MARKER
from handoff.session import pastes, prose, replies
from handoff.session.cues import tags, tokens
from handoff.session.events import Channel, Event, JobEnded, Reply, Said
from handoff.session.phrases import is_steering
from handoff.session.reversal import reversals
from handoff.session.standing import Kind as Kind
from handoff.session.standing import kind_of, parts
from handoff.session.worth import PASTE_WORTH, chance, features, worth


class Sentence(Struct, gc=False):
    text: str  # word for word, on one line; for a paste, its most telling lines and a count of the rest
    kind: Kind = "other"
    worth: float = 0.5  # 0 to 1: how likely a successor needs it, for its length
    pasted: bool = False  # not typed or chosen by the user


class Utterance(Struct, gc=False):
    at: str
    channel: Channel
    sentences: list[Sentence]
    about: str = ""  # the question or call that it answers, where it cannot be understood alone
    place: int = 0  # its index among the session's events


def utterances(events: Iterable[Event], clean: Callable[[str], str] = str) -> list[Utterance]:
    """All that the user said, in order, without pasted notes and prompts that only steer the tool.

    `clean` sees each text before it is cut.
    """
    found = []
    reply, woken = "", False
    for place, event in enumerate(events):
        if type(event) is Reply:
            # After a notification the agent may say more, but its question still stands.
            reply = reply if woken and "?" in reply[-300:] and "?" not in event.text else event.text
        elif type(event) is JobEnded:
            woken = True
        elif type(event) is Said:
            said, short = _read(event.text, event.channel, clean)
            if said:
                found.append(Utterance(event.at, event.channel, said, _about(event, said, short, reply, clean), place))
            reply, woken = "", False
    return found


@lru_cache(maxsize=8192)  # a note reads each message twice: for its turn, and for citations
def _read(text: str, channel: Channel, clean: Callable[[str], str]) -> tuple[list[Sentence], str]:
    """The sentences, and the whole text if it cannot be understood alone."""
    text = clean(split_note(text)[1]).strip()
    steering = channel != "answer" and is_steering(text)
    return [] if steering else sentences(text, channel), text * replies.leans_back(text)


def _about(event: Said, said: list[Sentence], short: str, reply: str, clean: Callable[[str], str]) -> str:
    if not event.about:
        return replies.answered(short, clean(reply)) if short and reply and event.channel == "prompt" else ""
    points = said[0].kind == "other" and "pointer" in tags(tokens(said[0].text)[:6])
    return replies.shorten(clean(event.about)) if event.channel == "answer" or short or points else ""


def sentences(text: str, channel: Channel = "prompt") -> list[Sentence]:
    return [
        Sentence(line, kind, worth(line, kind, chance(found)) if found else PASTE_WORTH, bool(found.get("quoted", 1)))
        for line, kind, found in described(text, channel)
    ]


def described(text: str, channel: Channel) -> Iterator[tuple[str, Kind, dict[str, float]]]:
    """Each sentence with its kind and the features that its worth rests on. A digest has none."""
    runs = list(pastes.runs(text))
    size = sum(len(line) for voice, lines in runs if voice != "machine" for line in lines)
    context = {"interjected": float(channel in ("denial", "aside", "queued")), "answer": float(channel == "answer")}
    context.update(long_message=float(size > 600), beside_paste=float(len(runs) > 1))
    for voice, lines in runs:
        if voice in ("machine", "gap"):
            if line := pastes.digest(lines):
                yield line, "paste", {}
            continue
        # A log's own prose often starts on the line that introduces it.
        doubtful = lines[-1].partition(": ")[2] if len(runs) > 1 else ""
        for sentence, listed in prose.split(lines):
            if len(sentence) > 4 * prose.SENTENCE_LIMIT:
                yield pastes.digest([sentence]), "paste", {}
                continue
            for line in parts(sentence) if voice == "typed" else [sentence]:
                command, _, arguments = line.partition(" ")
                spoken = arguments if command[0] == "/" and "/" not in command[1:] else line
                cues = tags(words := tokens(spoken), spoken)
                kind = kind_of(spoken, words, cues, listed, channel == "denial") if voice == "typed" else "other"
                if len(doubtful) > 200 and line in doubtful:
                    kind = "other"
                found = features(line, words, cues, context | {"quoted": float(voice != "typed")})
                yield line, "paste" if voice == "pasted" else kind, found


def reversed_by(texts: list[str], inherited: int = 0) -> dict[int, int]:
    """Among sentences in the order said: the index of each that was taken back, and of the one that did it.

    The first `inherited` come from a note, so nothing was said right after them.
    """
    return reversals(texts, inherited)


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

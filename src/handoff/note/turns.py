"""Turns as a note stores them: each request with the agent's part, and what they say about the next step."""

from bisect import bisect_left
from collections.abc import Collection
from itertools import accumulate

from msgspec.structs import replace

from handoff.note import said
from handoff.note.excerpts import Part as Part
from handoff.note.excerpts import Turn as Turn
from handoff.note.excerpts import lines as lines
from handoff.note.text import clip, code, safe, terms
from handoff.session import outline, replies, words
from handoff.session import turns as spoken
from handoff.session.events import Call, Event, Said, Session, Skill

STORED = 300_000
LONGEST_PART, LONGEST_REPORT = 12_000, 4000
RECENT = 4  # turns of talk after which an earlier piece of work is no longer the request in hand
PLANS = ("approved", "proposed", "rejected")
ENDINGS = {
    "answered": "The agent answered it, so do not run it again; its answer tells what is left.",
    "interrupted": "The user interrupted it. Ask whether to go on with it.",
    "error": "It was cut off by {}. See what is done already, then finish it.",
    "unfinished": "It was cut off before the agent finished. See what is done already, then finish it.",
}


def turns(session: Session, since: int, first: int) -> list[Turn]:
    """The turns of `session.events[since:]`, numbered from `first`."""
    found: list[Turn] = []
    messages = {id(session.events[at]): each for at, each in words.messages(session.events, safe).items()}
    room = STORED
    for acts in reversed(spoken.split(session.events, since)):
        places = [place for place, event in enumerate(acts) if type(event) is Said and id(event) in messages]
        calls = [event for event in acts if isinstance(event, Call)]
        turn = Turn(0, acts[0].at, session.id, session.host, session.source, calls=len(calls))
        turn.said = [messages[id(acts[place])] for place in places]
        turn.ending, error = spoken.ending(acts)
        turn.error = _line(error, 120)
        turn.images = [_line(path, 200) for event in acts if type(event) is Said for path in event.images][-8:]
        turn.skills = [_line(e.name, 60) for e in acts if type(e) is Skill and not e.name.endswith("handoff")][-8:]
        # Reading costs time, so what `bounded` would drop is not read.
        for place, kind, text, about in reversed(list(spoken.findings(acts))) if room > 0 else ():
            if room > 0 and (plain := _plain(text, session, LONGEST_REPORT if kind == "report" else LONGEST_PART)):
                turn.parts.insert(0, Part(kind, plain, bisect_left(places, place), _line(about, 100)))
                room -= len(plain)
        if len(found) < RECENT:
            _add_loose_ends(turn, acts, calls)
        if turn.said or turn.calls or turn.parts or turn.images:
            found.append(turn)
    return [replace(turn, number=number) for number, turn in enumerate(reversed(found), first)]


def _line(text: str, length: int) -> str:
    return said.unquoted(clip(text, length))


def _plain(text: str, session: Session, length: int) -> str:
    """Of a text that is too long, the start and the end."""
    text = safe(words.split_note(text)[1])
    text = text.replace(f" {session.folder}/", " ") if len(session.folder) > 1 else text
    text = said.unquoted("\n".join(outline.plain(text)))
    return text if len(text) <= length else f"{text[: length * 2 // 3].strip()} …\n… {text[-length // 3 :].strip()}"


def _add_loose_ends(turn: Turn, acts: list[Event], calls: list[Call]) -> None:
    if asked := spoken.question(acts):
        options = "; ".join(_line(option, 100) for option in asked.options[:6])
        turn.question = (_line(asked.text, 400) + f" Options: {options}" * bool(options)).replace("**", "")
    if turn.ending != "answered" and calls:
        shown = (f"{_line(c.tool, 40)} {c.target and code(c.target, 100)} ({c.state})" for c in calls[-3:])
        turn.parts.append(Part("calls", said.unquoted("; ".join(shown)), len(turn.said)))


def bounded(turns: list[Turn]) -> list[Turn]:
    """What is stored. The oldest turns lose the agent's part first, and then go."""
    kept: list[Turn] = []
    sizes = [sum(len(s.text) for message in turn.said for s in message.sentences) for turn in turns]
    spare = min(STORED // 3, sum(sizes))
    room = STORED - spare
    for turn, size in zip(reversed(turns), reversed(sizes), strict=True):
        room, spare = room - sum(len(part.text) for part in turn.parts), spare - size
        if kept and room < 0 and spare < 0:
            break
        kept.append(replace(turn, parts=[]) if kept and room < 0 else turn)
    return kept[::-1]


def _name(turn: Turn) -> tuple[str, float]:
    """What the turn's work could be called, and how good a name that is. The agent names work better than a request."""
    for part in turn.parts:
        line = part.text.partition("\n")[0].replace("**", "")
        if part.kind == "commit" or (part.kind in PLANS and line.startswith("# ")):
            return line.partition("] " if part.kind == "commit" else " ")[2], 4
    typed = [s.text for message in turn.said[:1] if not message.about for s in message.sentences[:2] if not s.pasted]
    task = next((text for text in typed if len(text.encode()) > 11 and not replies.leans_back(text)), "")
    return task, _substance(task) * (0.3 if task.endswith(("?", "？", ":")) or task.startswith("/") else 1)


def _substance(request: str) -> float:
    """Up to 1. A request with few words of its own, such as "regarding 9", points at something said before."""
    return min(1, sum(len(term) > 3 or not term.isascii() for term in terms(request[:60])) / 5) ** 3


def title_of(turns: list[Turn]) -> str:
    """The name of the largest recent work. What "yes" or "continue" set off counts for the request before."""
    opening = next((part.text for turn in turns for part in turn.parts if part.text[0] not in "{["), "")
    named, work = [(0.0, opening.partition("\n")[0].strip("#* "))], 0.0
    for age, turn in enumerate(reversed(turns[-200:])):
        work += (0.1 + turn.calls + sum(len(part.text) for part in turn.parts) / 2000) * 0.85**age
        name, merit = _name(turn)
        if name:
            named.append((work * merit, name))
            work = 0
    return clip(max(named)[1], 60)


def next_lines(turns: list[Turn], ended: Collection[str] = ()) -> list[str]:
    """The request in hand and how it ended, what it rests on, and what only the user can answer.

    `ended` are the sentences of rules that were withdrawn.
    """
    if not turns:
        return []
    recent = turns[-RECENT:]
    worked = [t for t in recent if t.calls or t.ending != "answered" or any(p.kind in PLANS for p in t.parts)]
    last = worked[-1] if worked else max(reversed(recent), key=lambda turn: sum(len(p.text) for p in turn.parts))
    asked = next((turn for turn in reversed(turns) if turn.number <= last.number and turn.said), last)
    opening = _opening(asked.said[0], ended) if asked.said else ""
    request = f"The request in hand is turn {asked.number}" + (f": {opening}" if opening else ".")
    request = (
        request if asked.said else f"The last work is turn {last.number}, with no request of the user's on record."
    )
    found = [f"{request} {ENDINGS[last.ending].format(code(last.error))}"]
    if last is not turns[-1]:
        found[0] += f" After turn {last.number} there was only talk, which may change it."
    images = (path for turn in turns if turn.number >= asked.number for path in turn.images)
    if shown := [code(path, 200) if path else "one with no file (ask for it again)" for path in images]:
        found.append(f"Images that came with it: {', '.join(shown[-8:])}.")
    skills = {code(name): turn.number for turn in turns if turn.session == last.session for name in turn.skills}
    if loaded := [f"{name} (turn {number})" for name, number in sorted(skills.items(), key=lambda pair: pair[1])]:
        found.append(f"Skills to load again if they still apply: {', '.join(loaded[-4:])}.")
    plans = [part.kind for part in last.parts if part.kind in PLANS]
    if plans and plans[-1] != "approved":
        found.append(f"The plan in turn {last.number} is NOT approved. Wait for the user's answer.")
    if turns[-1].question:
        found.append(f"Waiting for the user's answer, so do not answer it yourself: {turns[-1].question}")
    elif last.question:
        found.append(f"Turn {last.number} ended on this question, and no work has followed: {last.question}")
    return found


def _opening(message: said.Message, ended: Collection[str]) -> str:
    """The request's first sentence, and as many of its best as make a few lines."""
    every = message.sentences
    places = (at for at, sentence in enumerate(every) if sentence.text not in ended)
    if not (best := sorted(places, key=lambda at: (at > 0, every[at].pasted, -every[at].worth))[:12]):
        return ""
    sizes = accumulate(len(every[at].text) for at in best)
    return said.quote(message, sorted(at for at, size in zip(best, sizes, strict=True) if size < 500 or at == best[0]))

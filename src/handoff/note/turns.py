"""Turns as a note stores them: each request with the agent's part, and what they say about the next step."""

from collections.abc import Collection

from msgspec.structs import replace

from handoff.note import excerpts, said
from handoff.note.excerpts import Part as Part
from handoff.note.excerpts import Turn as Turn
from handoff.note.text import clip, code, safe
from handoff.session import prose, replies
from handoff.session import turns as spoken
from handoff.session.events import Call, Event, Said, Session, Skill
from handoff.session.words import split_note

STORED = 300_000
LONGEST_PART = 12_000
RECENT = 4  # turns of talk after which an earlier piece of work is no longer the request in hand
ENDINGS = {
    "answered": "The agent answered it, so do not run it again.",
    "interrupted": "The user interrupted it. Ask whether to go on with it.",
    "error": "It was cut off by {error}. See what is done already, then finish it.",
    "unfinished": "It was cut off before the agent finished. See what is done already, then finish it.",
}


def turns(session: Session, since: int, first: int) -> list[Turn]:
    """The turns of `session.events[since:]`, numbered from `first`."""
    found: list[Turn] = []
    events, room = session.events, STORED
    messages = said.by_place(events)
    for span in reversed(spoken.spans(events, since)):
        acts = [event for _, event in spoken.acts(events, span)]
        places = [place for place in span if place in messages]
        turn = Turn(0, acts[0].at if acts else "", session.id, session.host, session.source)
        turn.said = [messages[place] for place in places]
        turn.calls = sum(isinstance(event, Call) for event in acts)
        turn.ending, error = spoken.ending(acts)
        turn.error = clip(error, 120)
        for place, kind, text in spoken.findings(events, span):
            # Reading costs time, so turns that `bounded` would thin to nothing are not read.
            if room > 0 and (text := _plain(text, session)):
                turn.parts.append(Part(kind, text, sum(before < place for before in places)))
                room -= len(text)
        if len(found) < RECENT:
            _add_loose_ends(turn, acts, events[span.start : span.stop])
        if turn.said or turn.calls or turn.parts:
            found.append(turn)
    for number, turn in enumerate(reversed(found), first):
        turn.number = number
    return found[::-1]


def _plain(text: str, session: Session) -> str:
    text = safe(split_note(text)[1][: 4 * LONGEST_PART])
    text = text.replace(session.folder + "/", "") if len(session.folder) > 1 else text
    return said.unquoted("\n".join(prose.without_markup(text)))[:LONGEST_PART]


def _add_loose_ends(turn: Turn, acts: list[Event], events: list[Event]) -> None:
    turn.images = [clip(path, 200) for event in acts if isinstance(event, Said) for path in event.images][-8:]
    turn.skills = list(dict.fromkeys(clip(event.name, 60) for event in events if isinstance(event, Skill)))[-8:]
    if asked := spoken.question(acts):
        options = "; ".join(clip(option, 100) for option in asked.options[:6])
        turn.question = said.unquoted(clip(asked.text, 400) + f" Options: {options}" * bool(options)).replace("**", "")
    if turn.ending != "answered" and (calls := [event for event in acts if isinstance(event, Call)][-4:]):
        shown = (f"{clip(call.tool, 40)} {clip(call.target, 120)} ({call.state})" for call in calls)
        turn.parts.append(Part("calls", said.unquoted("; ".join(shown)), len(turn.said)))


def bounded(turns: list[Turn]) -> list[Turn]:
    """What is stored. The oldest turns lose the agent's part first, and then go."""
    kept: list[Turn] = []
    room = STORED - min(STORED // 3, sum(map(_words, turns)))
    spare = STORED - room
    for turn in reversed(turns):
        room -= sum(len(part.text) for part in turn.parts)
        spare -= _words(turn)
        if kept and room < 0 and spare < 0:
            break
        kept.append(replace(turn, parts=[]) if kept and room < 0 else turn)
    return kept[::-1]


def _words(turn: Turn) -> int:
    return sum(len(sentence.text) for message in turn.said for sentence in message.sentences)


def lines(turns: list[Turn], room: int, quoted: Collection[str] = ()) -> tuple[list[str], int]:
    """The lines of the section within `room` UTF-16 units, and how many turns were left out or shortened."""
    return excerpts.lines(turns, room, quoted)


def _task(turn: Turn) -> str:
    """The turn's request, if it can be understood alone."""
    typed = [s.text for message in turn.said[:1] if not message.about for s in message.sentences if not s.pasted]
    return next((text for text in typed if len(text.encode()) > 11 and not replies.leans_back(text)), "")


def title_of(turns: list[Turn]) -> str:
    """The recent request that took the most work. What "yes" or "continue" set off counts for the request before."""
    best, title, work = -1.0, "", 0.0
    for age, turn in enumerate(reversed(turns[-200:])):
        work += (turn.calls + sum(len(part.text) for part in turn.parts) / 2000) * 0.8**age
        written = (part.text for part in turn.parts if part.kind in ("approved", "summary"))
        if task := _task(turn) or ("" if turn.said else next(written, "").partition("\n")[0].strip("# ")):
            best, title, work = max(best, work), task if work > best else title, 0
    return clip(title, 60)


def next_lines(turns: list[Turn]) -> list[str]:
    """The request in hand and how it ended, what it rests on, and what only the user can answer."""
    if not turns:
        return []
    recent = turns[-RECENT:]
    worked = [turn for turn in recent if turn.calls or turn.ending != "answered"]
    last = worked[-1] if worked else max(reversed(recent), key=lambda turn: sum(len(p.text) for p in turn.parts))
    asked = next((turn for turn in reversed(turns) if turn.number <= last.number and turn.said), last)
    request = f": {_opening(asked.said[0])}" if asked.said else "."
    found = [f"The last request worked on is in turn {asked.number}{request} "]
    found[0] += ENDINGS[last.ending].format(error=code(last.error))
    basis = [turn for turn in turns if turn.number >= asked.number]
    if images := [code(path, 200) if path else "one with no file" for turn in basis for path in turn.images]:
        found.append(f"Images that came with it: {', '.join(images[-8:])}.")
    if skills := dict.fromkeys(code(skill) for turn in recent for skill in turn.skills):
        found.append(f"Skills in use, to load again: {', '.join(skills)}.")
    plans = [(t, p) for t in basis for p in t.parts if p.kind in ("approved", "proposed", "rejected")]
    if plans and plans[-1][1].kind != "approved":
        found.append(f"The plan in turn {plans[-1][0].number} is NOT approved. Wait for the user's answer.")
    if turns[-1].question:
        found.append(f"Waiting for the user's answer, so do not answer it yourself: {turns[-1].question}")
    return found


def _opening(message: said.Message) -> str:
    places, room = [], 500
    for place in sorted(range(len(message.sentences)), key=lambda at: message.sentences[at].pasted):
        if room > 0:
            places.append(place)
            room -= len(message.sentences[place].text)
    return said.quote(message, sorted(places))

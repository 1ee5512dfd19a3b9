"""A session's status: what its context holds, what it has lost, and what to do about it."""

from typing import Literal

from msgspec import Struct

from handoff.hosts import HOSTS
from handoff.note.text import clip, counted, fold, safe, terms
from handoff.session import jobs
from handoff.session.events import Compacted, Session, Usage
from handoff.session.files import changed_files
from handoff.session.runs import last_checks
from handoff.session.words import Message, messages
from handoff.settings import Settings
from handoff.status import gauge, tokens
from handoff.status.watch import MEMORY, Watch

Verdict = Literal["carry on", "compact", "hand off"]
SHOWN = 20  # dropped sentences listed for each compaction
SUBAGENT = "Give bulky reading like this to a subagent: only its answer enters this context."


class Compaction(Struct):
    at: str
    trigger: str
    response: int  # the index in `growth` of the first response after it
    before: int
    after: int
    sentences: int = 0  # of the user's that were in context, if the summary can be read
    dropped: int = 0  # those that the summary does not have word for word
    examples: list[str] = []  # those worth most first

    def describe(self) -> str:
        sizes = f"{gauge.short(self.before)} → {gauge.short(self.after) if self.after else '?'}"
        if not self.sentences:
            return f"{sizes}; no summary or no words of yours to compare"
        return f"{sizes}; its summary does not quote {self.dropped} of your {counted(self.sentences, 'sentence')}"


class Sign(Struct):
    name: str
    text: str


class Estimates(Struct):
    parts: dict[str, int]
    largest_outputs: list[tokens.Output]
    note: int
    fresh_session: int  # the start-up and the note


class Status(Struct, kw_only=True):
    host: str
    session: str
    title: str
    tokens: int
    window: int | None
    compaction_point: int | None
    percent: int | None
    prompts: int
    responses: int
    input_tokens: int
    output_tokens: int
    peak: int
    verdict: Verdict
    reason: str
    command: str
    signs: list[Sign]
    estimates: Estimates
    compactions: list[Compaction]
    growth: list[int]

    def fullness(self) -> str:
        if not self.tokens:
            return "No token count yet" + (" since the last compaction" if self.compactions else "")
        held = f"{self.tokens:,} tokens in context"
        if self.percent is None:
            return f"{held} (the point of compaction is unknown)"
        return f"{held}: {self.percent}% of the {self.compaction_point:,} at which it compacts"

    def next_message(self) -> str:
        fresh = self.estimates.fresh_session
        saving = f", {100 - 100 * fresh // self.tokens}% less" if fresh < self.tokens * 0.9 else ""
        return (
            f"The next message carries {gauge.short(self.tokens)} tokens here, and about {gauge.short(fresh)} in a "
            f"fresh session with a note (estimate){saving}."
        )


def measure(session: Session, settings: Settings, *, window: int, note: str, noted: int = 0) -> Status:
    """`note` is what a fresh session would get, and `noted` the number of events when one was last saved."""
    events, said = session.events, messages(session.events, safe)
    now, responses = tokens.in_context(events), tokens.responses(events)
    point = HOSTS[session.host].compaction_point(window)
    percent = gauge.percent(now, point)
    watch = Watch()
    watch.add_events(events[:noted])
    watch.noted = watch.prompts
    watch.add_events(events[noted:])
    signs = watch.signs(now, point, settings, since=watch.prompts - MEMORY // 2)
    compactions = _compactions(session, said)
    verdict, reason, command = _verdict(session, said, signs, len(compactions))
    size, largest = tokens.estimate(note), tokens.largest_outputs(events, session.folder)
    return Status(
        host=session.host,
        session=clip(session.id, 80),
        title=clip(session.title or next((u.sentences[0].text for u in said.values()), ""), 80),
        tokens=now,
        window=window or None,
        compaction_point=None if percent is None else point,
        percent=percent,
        prompts=watch.prompts,
        responses=len(responses),
        input_tokens=sum(usage.context for usage in responses),
        output_tokens=sum(event.output for event in events if type(event) is Usage),
        peak=max((usage.context for usage in responses), default=0),
        verdict=verdict,
        reason=reason,
        command=command,
        signs=[Sign(*sign) for sign in signs.items()],
        estimates=Estimates(tokens.breakdown(events), largest, size, tokens.startup(events) + size),
        compactions=compactions,
        growth=[usage.context for usage in responses],
    )


def _compactions(session: Session, said: dict[int, Message]) -> list[Compaction]:
    found: list[Compaction] = []
    held: dict[str, float] = {}  # the user's sentences in context, and how much each matters
    responses = last = 0
    for place, event in enumerate(session.events):
        if place in said:
            held |= {s.text: s.worth for s in said[place].sentences if not s.pasted and len(terms(s.text)) > 2}
        elif type(event) is Usage and event.context:
            responses, last = responses + 1, event.context
            if found and not found[-1].after:
                found[-1].after = last
        elif type(event) is Compacted:
            found.append(entry := Compaction(clip(event.at, 40), clip(event.trigger, 20), responses, last, 0))
            summary = fold(event.summary)
            lost = [text for text in held if fold(text) not in summary]
            if event.summary:
                entry.sentences, entry.dropped = len(held), len(lost)
                entry.examples = [clip(text, 200) for text in sorted(lost, key=lambda text: -held[text])[:SHOWN]]
            for text in lost:
                del held[text]
    return found


def _verdict(
    session: Session, said: dict[int, Message], found: dict[str, str], compactions: int
) -> tuple[Verdict, str, str]:
    how = 'say "handoff", then /clear'
    if "corrections" in found:
        return "hand off", f"{found['corrections']}, and the failed tries stay in its context", how
    if "context" not in found:
        if "prompts" in found:
            return "hand off", found["prompts"], how
        return "carry on", "the context is under your thresholds, with no sign of going stale", ""
    if compactions:
        return "hand off", f"{found['context']}, and another compaction would summarise a summary", how
    unfinished = [f"to do: {todo}" for todo in jobs.last_todos(session.events).open[:3]]
    unfinished += [f"failing: {c.command}" for c in last_checks(session)[-2:] if c.outcome == "failed" and not c.mended]
    if not unfinished or "prompts" in found:
        return "hand off", f"{found['context']}, and {found.get('prompts', 'no to-do or failing check is open')}", how
    typed = (" ".join(s.text for s in message.sentences if not s.pasted) for message in reversed(said.values()))
    request = next((text for text in typed if len(terms(text)) > 3), "")
    focus = ([f"the request “{clip(request, 120)}”"] if request else []) + [clip(text, 80) for text in unfinished]
    focus += [f"changes to {clip(', '.join(names), 120)}" for names in [changed_files(session)[-3:]] if names]
    command = f"/compact Keep my rules and corrections word for word. Focus on {'; '.join(focus)}"
    return "compact", f"{found['context']}, but a task is half done and the session is otherwise sound", command


def columns(growth: list[int], most: int) -> list[int]:
    """The growth in at most so many columns, each the peak of its stretch."""
    count = min(most, len(growth))
    return [max(growth[n * len(growth) // count : (n + 1) * len(growth) // count]) for n in range(count)]

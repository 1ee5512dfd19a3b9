"""A note under check, with the evidence at hand. Each view of it is worked out once, when a rule first asks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from handoff.note import evidence
from handoff.note.approval import NO_GRANT
from handoff.note.build import BEGAN, GOAL, LATEST, PREVIOUS, RECEIVE
from handoff.note.changes import RETIRED
from handoff.note.markdown import LEADS, parse
from handoff.note.model import Item, Note
from handoff.note.redact import redact
from handoff.note.text import fold, terms
from handoff.session.events import Asked, Call, Compacted, Edit, JobStarted, Plan, Received, Reply, Run, Said, Session
from handoff.session.runs import Check, last_checks
from handoff.verify.clauses import Clause, clauses

MAX_READ = 100_000  # characters whose wording is read: ten times the most that is delivered
MAX_OUTPUTS = 500  # large ones are read from disk
MARK = r" ?\[(?:CONTRADICTED|UNVERIFIED): .{0,600}\]"
NOT_THE_WRITERS = ("Working with", "Their rules", "Retired", "Readout")
BULLET = r"\s{0,12}(?:>\s?)?(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[rdxo]\d+\] )?(?:Claim: |Observed: )?"
# Lines that code writes, which assert nothing that a transcript could contradict.
OPENINGS = (BEGAN, LATEST, GOAL, PREVIOUS, RETIRED, evidence.WAITING, NO_GRANT)
SHAPES = (
    r"Note(?: \w{8})?: .* From ",
    r"Left out or cut for space",
    r"Git: (?:branch `|no branch)",
    r"(?:Job|Agent) \S+: `",
)
FIXED = "|".join((*map(re.escape, OPENINGS), *SHAPES))


class Hit(NamedTuple):
    line: int
    message: str
    sure: bool = True  # False lowers an error to a warning: the evidence does not show it, but does not refute it
    presumed: bool = False  # only the subject made it a claim, so it is neither an error nor marked in the note


Hits = Iterator[Hit]


@dataclass
class Case:
    text: str
    session: Session  # without events, if there is no transcript
    root: str
    parent: Note
    draft: bool
    cold_read: str

    @cached_property
    def lines(self) -> list[str]:
        """Without secrets, so that no message can echo one, and without the marks of an earlier check."""
        return [re.sub(MARK, "", redact(line)) for line in self.text[:MAX_READ].split("\n")]

    @cached_property
    def note(self) -> Note:
        return parse("\n".join(self.lines))

    @cached_property
    def ending(self) -> list[Item]:
        """What code says became of the latest request. It is known by its place, whatever its words."""
        steps = self.note.get("Next")
        return steps[-1:] if [item.text for item in steps[-3:-2]] == [LATEST] else []

    def written(self, *sections: str) -> list[Item]:
        """The writer's own items."""
        items = (item for section in sections for item in self.note.get(section) if item not in self.ending)
        return [item for item in items if item.by == "agent" and not re.match(FIXED, item.text)]

    @cached_property
    def prose(self) -> list[tuple[int, str, str, str]]:
        """Line, section, lead and text of each bullet or wrapped line, less quoted users, fences and fixed lines."""
        starts = {item.line: (section, item) for section, item in self.note.items()}
        found: list[tuple[int, str, str, str]] = []
        section = heading = lead = ""
        skipped = fenced = wraps = False
        for number, line in enumerate(self.lines, 1):
            bullet = re.match(BULLET, line)
            text = line[bullet.end() if bullet else 0 :].strip()
            if number in starts:
                section, item = starts[number]
                skipped = item.by == "user" or section in NOT_THE_WRITERS or bool(re.match(FIXED, text))
            if text.startswith(("```", "~~~")) and number > 1:
                fenced = not fenced
            elif text.startswith("#") and not fenced:
                found.append((number, "", "#", text.lstrip("# "))) if section else None
                heading = lead = text[:80].lower() if text.startswith("##") else ""
            elif text and not (skipped or fenced or text in (RECEIVE, *LEADS.values()) or re.match(FIXED, text)):
                if wraps and not bullet and text[0].islower() and len(found[-1][3]) < 2000:
                    found[-1] = (*found[-1][:3], f"{found[-1][3]}\n{text}")
                else:
                    lead = lead if line[0].isspace() or (bullet and lead[:1] != "-") else heading
                    found.append((number, section, lead, text))
                    if text.rstrip("*").endswith(":"):
                        lead = ("-" if bullet else "") + text[-80:].lower()
                wraps = len(line) > 50 or line[0].isspace() or bool(bullet)
                continue
            wraps = False
        return found

    @cached_property
    def claims(self) -> list[Clause]:
        """What the note says of this session, less what code finds true of it and what it took from its parent."""
        observed = Note()
        evidence.observe(observed, self.session, "", self.parent)
        known = {item.text.partition("\n")[0] for note in (observed, self.parent) for _, item in note.items()}
        known.update(item.text for item in self.ending)
        if self.draft:  # repeating a claim is making it anew
            known.clear()
        return [
            clause
            for line, section, lead, text in self.prose
            if re.sub(r" \(agent, [\d-]{10}\)$", "", text) not in known and not text.endswith(evidence.EARLIER)
            for clause in clauses(text, line, section, lead, text.startswith(evidence.LAST_REPLY))
        ]

    @cached_property
    def checks(self) -> list[Check]:
        return last_checks(self.session)

    @cached_property
    def said(self) -> list[tuple[int, Said]]:
        return [(place, event) for place, event in enumerate(self.session.events) if isinstance(event, Said)]

    @cached_property
    def runs(self) -> list[tuple[int, Run]]:
        return [(place, event) for place, event in enumerate(self.session.events) if isinstance(event, Run)]

    @cached_property
    def edits(self) -> list[tuple[int, Edit]]:
        events = enumerate(self.session.events)
        return [(place, event) for place, event in events if isinstance(event, Edit) and event.state == "done"]

    @cached_property
    def inherited(self) -> list[str]:
        """The user's words from before this transcript."""
        notes = [self.parent, *(parse(event.text) for event in self.session.events if isinstance(event, Received))]
        return [item.text for note in notes for _, item in note.items() if item.by == "user"]

    @cached_property
    def exchanges(self) -> list[tuple[int, str, str]]:
        """Each of the user's messages, with its place and what it may answer. To approve a plan is to say yes to it."""
        found, asked = [(-1, text, "") for text in self.inherited], ""
        for place, event in enumerate(self.session.events):
            if isinstance(event, Reply | Asked):
                asked = event.text[-1500:]
            elif isinstance(event, Plan) and event.state == "approved":
                found.append((place, "yes", event.text[:20_000] + "?"))
            elif isinstance(event, Said):
                found.append(
                    (place, ("no, " if event.channel == "denial" else "") + event.text[:20_000], event.about or asked)
                )
                asked = ""
        return found

    @cached_property
    def heard(self) -> list[frozenset[str]]:
        """The terms of each message, and of each short answer together with its question."""
        answers = [f"{text} {asked}" for _, text, asked in self.exchanges if len(text) < 80]
        return [terms(text) for text in (*(text for _, text, _ in self.exchanges), *answers)]

    @cached_property
    def seen(self) -> str:
        """All that passed before the agent's eyes, as far as the transcript keeps it, in lower case."""
        calls = [event for event in self.session.events if isinstance(event, Call)]
        texts = [event.text for event in self.session.events if isinstance(event, Said | Reply | Plan | Received)]
        texts += [call.target for call in calls] + [call.output for call in calls[-MAX_OUTPUTS:]]
        return "\n".join(text[:20_000] for text in texts).lower()

    @cached_property
    def seen_folded(self) -> str:
        return re.sub(r"[\W_]+", "", self.seen)

    @cached_property
    def partial(self) -> bool:
        """Whether the work began before the transcript does."""
        events = self.session.events
        first = next((event for event in events if isinstance(event, Said | Compacted)), None)
        return bool(self.parent.opening) or type(first) is not Said or any(type(e) is Received for e in events)

    @cached_property
    def delegated(self) -> bool:
        """Whether another agent worked too, whose calls the transcript does not hold."""
        return any(
            (isinstance(event, JobStarted) and event.kind == "agent")
            or (type(event) is Call and re.search(r"(?i)^task$|agent", event.tool))
            for event in self.session.events
        )

    @cached_property
    def folded(self) -> str:
        return fold("".join(self.lines))

    def user_mentions(self, pattern: str, after: int = -1) -> bool:
        return any(place > after and re.search(pattern, said.text[:4000].lower()) for place, said in self.said)

"""OpenCode's messages and their parts, as events."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from handoff import clock
from handoff.hosts import reading
from handoff.session.events import (
    PASTE_CLOSE,
    PASTE_OPEN,
    Call,
    Compacted,
    Edit,
    Interrupted,
    Moved,
    Read,
    Reply,
    Run,
    Said,
    Session,
    State,
    Usage,
)

KINDS = {"bash": Run, "edit": Edit, "multiedit": Edit, "write": Edit, "read": Read}
STATES: dict[str, State] = {"completed": "done", "error": "failed"}
LAST_TIME = 10**13  # in milliseconds: the year 2286
CUT_SHORT = r"_metadata>\s*(?:\w+ tool terminated command|User aborted the command)"

Count = Annotated[float, Meta(gt=-1e15, lt=1e15)]


class Details(Struct, gc=False):
    exit: Any = None
    answers: Any = None
    typed: Any = field(default=None, name="handoffTyped")  # our plugin's record of the command behind a template


class Outcome(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: str = ""
    error: str = ""
    metadata: Details | None = None


class Part(Struct, gc=False):
    type: str = ""
    id: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    auto: bool = False
    tool: str = ""
    state: Outcome | None = None
    command: str = ""
    metadata: Details | None = None


class Tokens(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    cache: dict[str, Count] = field(default_factory=dict)


class Info(Struct, gc=False):
    """Of a session or of a message."""

    id: str = ""
    time: dict[str, float | None] = field(default_factory=dict)
    title: str = ""
    directory: str = ""
    parent: str | None = field(default=None, name="parentID")
    revert: dict[str, Any] | None = None
    permission: Any = None
    role: str = ""
    mode: str = ""
    model: str = field(default="", name="modelID")
    path: dict[str, str] | None = None
    tokens: Tokens | None = None
    error: dict[str, Any] | None = None

    @property
    def created(self) -> int:
        created = self.time.get("created") or 0
        return int(created) if 0 < created < LAST_TIME else 0


class Message(Struct, gc=False):
    info: Info
    parts: list[Part] = field(default_factory=list)


class Reader:
    """`Session.end` is a time in milliseconds, since an undo deletes messages."""

    def __init__(self, session: Session, keep: Callable[[Part, str], str | Callable[[], str]] | None = None) -> None:
        self.session, self.events, self._keep = session, session.events, keep
        self._prompt = ""

    def read(self, about: Info, messages: Iterable[Message], start: int, stop: int | None) -> Session:
        session, undone = self.session, about.revert or {}
        session.id, session.folder, session.last_folder, session.end = about.id, about.directory, about.directory, start
        session.title = "" if re.match(r"(New|Child) session - \d{4}-", about.title) else about.title
        denied = {
            str(rule.get("permission")) for rule in reading.objects(about.permission) if rule.get("action") == "deny"
        }
        session.headless = bool(about.parent) or "question" in denied
        for message in messages:
            info = message.info
            if info.id == undone.get("messageID") or (stop is not None and info.created >= stop):
                break
            if info.created >= start:
                session.end, at = info.created + 1, clock.stamp((info.created + 0.5) / 1000)
                (self._user if info.role == "user" else self._assistant)(at, message)
        if about.parent:
            session.events = [event for event in self.events if not isinstance(event, Said)]
        return session

    def _user(self, at: str, message: Message) -> None:
        commands = [str(part.metadata.typed) for part in message.parts if part.metadata and part.metadata.typed]
        commands += [f"/{part.command}" for part in message.parts if part.command]
        texts = [part.text for part in message.parts if part.type == "text" and not (part.synthetic or part.ignored)]
        text = commands[0] if commands else _typed("\n".join(texts).strip())
        last = self.events[-1] if self.events else None
        if not (isinstance(last, Compacted) and last.trigger == "auto" and text == self._prompt):  # the host's retry
            self.events += reading.said(at, text)
        self._prompt = text or self._prompt
        for part in message.parts:
            if part.type == "compaction":
                self.events.append(Compacted(at, "auto" if part.auto else "manual"))
            elif part.synthetic:
                self.events += reading.received(at, part.text)

    def _assistant(self, at: str, message: Message) -> None:
        info, session = message.info, self.session
        if info.mode == "compaction":
            if compacted := next((event for event in reversed(self.events) if isinstance(event, Compacted)), None):
                compacted.summary = "\n".join(part.text for part in message.parts if part.type == "text")
            return
        session.model = info.model or session.model
        if (folder := (info.path or {}).get("cwd")) and folder != session.last_folder:
            session.last_folder = folder
            self.events.append(Moved(at, folder))
        if info.tokens and (context := int(info.tokens.input + sum(info.tokens.cache.values()))):
            self.events.append(Usage(at, context, int(info.tokens.output)))
        for part in message.parts:
            if part.type == "text" and part.text.strip() and not part.synthetic:
                self.events.append(Reply(at, part.text))
            elif part.type == "tool" and part.state:
                self._call(at, part, part.state)
        if info.error:
            aborted, data = info.error.get("name") == "MessageAbortedError", reading.mapping(info.error.get("data"))
            self.events.append(Interrupted(at, "" if aborted else str(data.get("message") or info.error.get("name"))))

    def _call(self, at: str, part: Part, outcome: Outcome) -> None:
        given, details = outcome.input if isinstance(outcome.input, dict) else {}, outcome.metadata or Details()
        kind, text, folder = KINDS.get(part.tool, Call), outcome.output or outcome.error, self.session.last_folder
        target = (
            str(given.get("command", "")) if kind is Run else reading.within(folder, str(given.get("filePath", "")))
        )
        calls: list[Call] = [*reading.patched(at, str(given.get("patchText", "")), folder)]
        calls = calls or [kind(at, part.tool, target or reading.subject(given))]
        state = STATES.get(outcome.status, "pending")
        if re.search(r"user (rejected permission|dismissed|has specified a rule)", outcome.error[:100]):
            state = "denied"
        elif "aborted" in outcome.error[:40] or (kind is Run and re.search(CUT_SHORT, text[-500:])):
            state = "cut"
        for call in calls:
            call.state = state
        call.result, call.size = self._keep(part, text) if self._keep else text, len(text)
        self.events += calls
        if isinstance(call, Run) and state == "done" and isinstance(details.exit, int):
            call.state, call.exit = "failed" if details.exit else "done", details.exit
        elif state == "denied" and (words := text.partition("with the following feedback: ")[2].strip()):
            self.events.append(Said(at, words, "denial", call.target if kind is Run else f"{call.tool} {call.target}"))
        elif part.tool == "todowrite" and state == "done":
            self.events.append(reading.todos(at, given.get("todos"), "content"))
        elif part.tool == "question":
            questions = reading.asked(at, given.get("questions"))
            answers = details.answers if isinstance(details.answers, list) else []
            self.events += [*questions, *reading.answered(at, questions, answers)]


def _typed(text: str) -> str:
    """The host stores the template of a command or skill as if it had been typed. Our plugin marks them; else guess."""
    if skill := re.search(r"\nBase directory for this skill: (.++)\n(?:Relative paths .*\n?)?", text):
        name = skill[1].replace("\\", "/").rstrip("/").rpartition("/")[2]
        return f"/{name} {text[skill.end() :].strip()}"
    if text.startswith(("Please analyze this codebase and create an AGENTS.md", "Create or update `AGENTS.md`")):
        return "/init"
    if (title := re.match(r"# (.{1,60})\n", text)) and text.count("\n## ") > 1:
        name = re.sub(r"\W+", "-", title[1].strip().lower())
        names_itself = f"/{name}" in text or ("-" in name and name in text)
        return f"/{name}" if names_itself else f"{PASTE_OPEN}{text}{PASTE_CLOSE}"
    return text

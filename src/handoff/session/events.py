"""What happened in a session, in no vendor's terms. Hosts produce these; everything else reads them."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct, field

# Around text that the host knows was pasted into a prompt rather than typed.
PASTE_OPEN, PASTE_CLOSE = "<pasted>", "</pasted>"

Channel = Literal["prompt", "queued", "denial", "aside", "answer", "command"]
State = Literal["pending", "done", "failed", "denied", "cut"]


class Event(Struct, gc=False):
    at: str  # ISO 8601 in UTC, or "" when the host gave no time


class Said(Event):
    """Words that a person typed or chose. Never machine text."""

    text: str
    channel: Channel = "prompt"
    about: str = ""  # for an answer, its question; for a denial or an aside, the call it refused or allowed
    images: tuple[str, ...] = ()  # each attached image's path, or "" where the host recorded none


class Reply(Event):
    """The agent's visible text."""

    text: str


class Call(Event):
    """A tool call with its result. Plain calls are the tools that have no class of their own."""

    tool: str
    target: str = ""  # the command, path or pattern
    state: State = "pending"
    result: str | Callable[[], str] = ""  # a large result stays on disk until it is asked for
    size: int = 0  # characters of the result
    given: int = 0  # characters of the input
    agent: str = ""  # the id of the subagent that made the call; "" for the main agent
    images: int = 0  # how many the result holds

    @property
    def output(self) -> str:
        return self.result if isinstance(self.result, str) else self.result()


class Run(Call):
    """A shell command."""

    exit: int | None = None
    job: str = ""  # its id, when it went to the background
    folder: str = ""  # where it started, if the host recorded that


class Edit(Call):
    """A file created, changed or deleted."""

    removes: bool = False


class Read(Call):
    """A file read."""


class Skill(Event):
    """A skill that was loaded, by the user or by the agent."""

    name: str


class Report(Event):
    """What a subagent or a teammate reported back."""

    task: str
    text: str


class Recap(Event):
    """The host's own short account of where the work stands."""

    text: str


class JobStarted(Event):
    id: str
    what: str  # the command, or an agent's task
    kind: Literal["shell", "agent", "teammate", "schedule"] = "shell"
    stop: str = ""  # how this host stops it


class JobEnded(Event):
    id: str
    state: State = "done"
    exit: int | None = None


class Todos(Event):
    """The whole to-do list as it stands: what is still open."""

    open: list[str]


class Plan(Event):
    text: str
    state: Literal["proposed", "approved", "rejected"] = "proposed"
    path: str = ""


class Asked(Event):
    """A question put to the user through a tool."""

    text: str
    options: list[str] = field(default_factory=list)


class Received(Event):
    """A note that one of our hooks put into the conversation."""

    text: str


class Compacted(Event):
    trigger: str = ""
    summary: str = ""


class Usage(Event):
    """One model response: the tokens it read and wrote."""

    context: int
    output: int = 0
    thinking: int = 0  # characters of thinking that the transcript holds for it


class Moved(Event):
    """The host's own record of the working folder."""

    folder: str


class Interrupted(Event):
    """The turn ended early, by the user's hand or by an API error."""

    error: str = ""


class Session(Struct):
    host: str
    source: str  # what `Host.read` was given: a transcript's path, or a database's with "#" and the session id
    id: str = ""
    title: str = ""
    folder: str = ""  # where it started
    last_folder: str = ""
    branch: str = ""
    branch_at: str = ""  # when it was recorded, if not at the end
    model: str = ""
    window: int = 0  # the context window in tokens, if the transcript records it
    headless: bool = False  # a script or another agent drove it
    events: list[Event] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # pull requests
    damaged: int = 0  # lines that were not readable
    unknown: int = 0  # records of a type that we do not know
    end: int = 0  # the offset after the last whole line, from which a later read can go on

    @property
    def last_at(self) -> str:
        return next((event.at for event in reversed(self.events) if event.at), "")

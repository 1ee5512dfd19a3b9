"""OpenCode's wire formats. A message of version 2 is turned into one of version 1, so that one reader serves both."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from handoff.hosts.reading import mapping

Count = Annotated[float, Meta(ge=0, lt=1e13)]  # of tokens, or of milliseconds up to the year 2286


class Details(Struct, gc=False):
    exit: Any = None
    answers: Any = None
    timeout: Any = None
    status: Any = None
    shell: str = field(default="", name="shellID")
    child: str = field(default="", name="sessionID")
    typed: Any = field(default=None, name="handoffTyped")  # our plugin's record of the command behind a template


class Outcome(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: str = ""
    error: str | dict[str, Any] = ""
    content: "list[Part]" = []
    attachments: "list[Part]" = []
    metadata: Details = field(default_factory=Details)

    @property
    def failure(self) -> str:
        return self.error if isinstance(self.error, str) else str(self.error.get("message"))

    @property
    def text(self) -> str:
        return self.output or self.failure or (self.content[0].text if self.content else "")


class Part(Struct, gc=False):
    type: str = ""
    id: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    auto: bool = False
    tool: str = ""
    name: str = ""
    mime: str = ""
    url: str = ""
    state: Outcome | None = None
    command: str = ""
    metadata: Details = field(default_factory=Details)


class Figures(Struct, gc=False):
    """A time, or a count of tokens."""

    created: Count = 0
    read: Count = 0
    write: Count = 0


class Tokens(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    cache: Figures = field(default_factory=Figures)


class Info(Struct, gc=False):
    """Of a session or of a message."""

    id: str = ""
    time: Figures = field(default_factory=Figures)
    title: str = ""
    directory: str = ""
    location: Any = None
    parent: str | None = field(default=None, name="parentID")
    revert: Any = None
    permission: Any = None
    role: str = ""
    mode: str = ""
    model: str = field(default="", name="modelID")
    path: Any = None  # an object on a message, and a string on a session
    tokens: Tokens = field(default_factory=Tokens)
    error: dict[str, Any] | None = None


class Message(Info, gc=False):
    """Version 1 has `info` and `parts`. Version 2 has the other fields, and those of `Info` in place."""

    info: Info | None = None
    parts: list[Part] = []
    type: str = ""
    text: str = ""
    name: str = ""
    content: list[Part] = []
    files: list[Part] = []
    skills: list[Part] = []
    metadata: Details = field(default_factory=Details)
    chosen: dict[str, Any] = field(default_factory=dict, name="model")
    status: str = ""
    reason: str = ""
    summary: Any = None
    command: str = ""
    exit: Any = None
    output: Any = None


def unified(message: Message) -> tuple[Info, list[Part]]:
    kind = message.type
    if message.info or not kind:
        return message.info or Info(), message.parts
    message.role = "assistant" if kind in ("assistant", "shell", "location-switched") else "user"
    message.model, message.path = str(message.chosen.get("id", "")), {"cwd": mapping(message.location).get("directory")}
    if kind in ("user", "synthetic"):
        words = Part("text", text=message.text, synthetic=kind == "synthetic", metadata=message.metadata)
        return message, [
            words,
            *message.files,
            *(Part("skill", name=skill.name or skill.id) for skill in message.skills),
        ]
    if kind == "compaction" and message.status == "completed":
        return message, [Part(kind, text=str(message.summary or ""), auto=message.reason == "auto")]
    if kind == "shell":
        status, text = (
            "running" if message.exit is None else "completed",
            str(mapping(message.output).get("output", "")),
        )
        outcome = Outcome(status, {"command": message.command}, text, metadata=Details(message.exit))
        return message, [Part("tool", tool=kind, state=outcome)]
    for part in message.content:
        part.tool = part.name
    return message, [Part(kind, name=message.name)] if kind == "skill" else message.content

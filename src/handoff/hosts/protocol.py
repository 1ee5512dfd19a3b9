"""What a host must provide. A new host implements this and takes a place in `HOSTS`."""

from typing import Any, Literal, Protocol

from handoff.hosts.hook import Answer, Hook
from handoff.hosts.setup import OneShot, Setup
from handoff.hosts.transcripts import Found
from handoff.session.events import Session


class Host(Protocol):
    name: str  # on the command line and in the store, and the name of its program
    title: str  # for people
    instructions: str  # the project file whose text the host always loads
    prompt_flags: tuple[str, ...]  # what goes before a first prompt on its command line

    @property
    def draft_route(self) -> Literal["file", "reply"]:
        """Whether the agent writes its draft to the store, or puts it in a reply for the end-of-turn hook."""

    def recognises(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes is this host's."""

    def read(self, source: str, start: int = 0, stop: int | None = None, *, lean: bool = False) -> Session:
        """The session, or the part of it between two values of `Session.end`.

        `lean`: old token counts may be left out where that saves time.
        """

    def sessions(self, root: str = "", prefix: str = "", known: dict[str, Found] | None = None) -> list[Found]:
        """Those of this project, or of any, whose id starts with `prefix`. Subagents are left out.

        `known` ones, by source, need no opening.
        """

    def context_tokens(self, source: str) -> int:
        """Tokens in context now, from the end of the transcript alone; 0 when unknown."""

    def compaction_point(self, window: int) -> int:
        """The token count at which the host compacts a context window of this size; 0 when unknown."""

    def gauge(self, payload: dict[str, Any]) -> tuple[int, int] | None:
        """The tokens in context and the window, if this is the input of this host's status line."""

    def hook(self, payload: dict[str, Any]) -> Hook | None:
        """A hook's input in our terms, or None if it is of no interest."""

    def answer(self, hook: Hook, answer: Answer) -> str:
        """What the hook prints."""

    def setup(self) -> Setup:
        """Where the hooks and the skill go."""

    def one_shot(self) -> OneShot:
        """How to get one completion, with as few tools and hooks as the host allows."""

"""The only code that knows a vendor. Hooks import this, so each host, and each of its heavy parts, loads on demand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handoff.hosts.protocol import Host

CLASSES = {"claude": "Claude", "codex": "Codex", "gemini": "Gemini", "opencode": "OpenCode"}
INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]


class _Hosts(Mapping[str, "Host"]):
    def __getitem__(self, name: str) -> Host:
        title = CLASSES[name]
        host: Host = getattr(__import__(f"{__name__}.{name}", fromlist=[title]), title)()
        return host

    def __iter__(self) -> Iterator[str]:
        return iter(CLASSES)

    def __len__(self) -> int:
        return len(CLASSES)


HOSTS = _Hosts()

"""The only code that knows a vendor. Hooks import this, so each host loads its heavy parts on demand."""

from __future__ import annotations

from handoff.hosts.claude import Claude
from handoff.hosts.codex import Codex
from handoff.hosts.gemini import Gemini
from handoff.hosts.opencode import OpenCode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handoff.hosts.protocol import Host

HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini(), OpenCode())}
INSTRUCTION_FILES = sorted({host.instructions for host in HOSTS.values()})

"""Telling a person's words from the machine text that Claude Code files under the user's role."""

import re

from handoff.hosts.claude import NOTIFICATIONS
from handoff.session.events import PASTE_CLOSE, PASTE_OPEN

WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook")
INTERRUPT = "[Request interrupted by user"
MACHINE_STARTS = (
    *NOTIFICATIONS, INTERRUPT, "<local-command-", "<bash-", "<command-", "<tick", "[Image: ", "Tool loaded.",
    "Caveat: The messages below", "This session is being continued from", "Base directory for this skill:",
    "Stop hook feedback:", "Unknown skill:", "Unknown slash command:", "Continue from where you left off.",
    "The user wants to clarify these questions", "Implement the following plan:\n",
)  # fmt: skip
# Their arguments are settings, not speech. Those of /compact, /plan and /goal are the user's own words.
BUILT_IN = {
    "add-dir", "agents", "branch", "btw", "bug", "clear", "color", "config", "context", "copy", "cost", "diff",
    "doctor", "effort", "exit", "export", "fast", "feedback", "fork", "help", "hooks", "ide", "login", "logout", "mcp",
    "memory", "model", "output-style", "permissions", "plugin", "plugins", "quit", "recap", "release-notes",
    "reload-plugins", "remote-control", "rename", "resume", "rewind", "sandbox", "settings", "skills", "stats",
    "status", "statusline", "tasks", "terminal-setup", "theme", "todos", "upgrade", "usage", "vim",
}  # fmt: skip
REFUSAL_STARTS = ("The user doesn't want to", "User chose to stay in plan mode", "Permission for this tool use was")


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def typed(text: str, vouched: bool = False) -> str:
    """What a person typed within `text`, or "". `vouched`: the host says that a person sent it."""
    if "<" in text:
        for tag in WRAPPERS:
            text = _without(tag, text)
        if "<pasted_content" in text:
            text = re.sub(r"<pasted_content[^<>]{0,80}>", PASTE_OPEN, text)
            text = re.sub(r"</pasted_content[^<>]{0,80}>", PASTE_CLOSE, text)
    text = text.strip()
    if text.startswith(MACHINE_STARTS) or (not vouched and _is_envelope(text)):
        return ""
    return text


def command(text: str) -> str:
    """A slash command as it was typed, or "" for one that only steers the host."""
    if text.startswith("/"):
        name, _, arguments = text.partition(" ")
    else:
        name, arguments = inside("command-name", text), inside("command-args", text)
    name = name.removeprefix("/")
    if not name or name in BUILT_IN or (name in ("compact", "plan") and not arguments):
        return ""
    return f"/{name} {arguments}".strip()


def refusal_words(result: str) -> str:
    words = result.partition("the user said:")[2]
    return typed(words.partition("\n\nNote: The user's next message")[0])


def _without(tag: str, text: str) -> str:
    first, *rest = text.split(f"<{tag}>")
    closing = f"</{tag}>"
    return first + "".join(part.partition(closing)[2] if closing in part else f"<{tag}>{part}" for part in rest)


def _is_envelope(text: str) -> bool:
    """A whole message in one made-up tag, or as bare JSON, is a channel that we have not met yet."""
    if text[:2] == '{"' and text[-1] == "}":
        return "\n" not in text
    tag = re.match(r"<([a-z]+[-_][a-z_-]+)[ >]", text) if text[:1] == "<" else None
    return bool(tag and text.endswith(f"</{tag[1]}>"))

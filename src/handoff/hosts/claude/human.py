"""Telling a person's words from the machine text that Claude Code files under the user's role."""

import re

from handoff.hosts.claude.records import Record
from handoff.hosts.reading import inside, mapping, unwrapped, without
from handoff.session.events import PASTE_CLOSE, PASTE_OPEN

NOTICES = (
    "<task-notification", "<agent-notification", "<teammate-message", "<channel ", '{"task_id"',
    "Another Claude session sent a message", "A peer session sent a message", "Activity was observed in the bound",
)  # fmt: skip
WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook")
INTERRUPT = "[Request interrupted by user"
MACHINE_STARTS = (
    *NOTICES, INTERRUPT, "<local-command-", "<bash-", "<command-", "<tick>", "Tool loaded.",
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


def is_persons(record: Record) -> bool:
    """Whether the host's marks allow that a person sent this. Older versions set few of them."""
    origin = mapping(record.origin).get("kind", record.origin)
    if record.is_meta or record.source_call or origin not in (None, "human"):
        return False
    unasked = origin is None and (record.row_source == "recorded" or record.turn_origin not in (None, "human", "sdk"))
    return not unasked and record.prompt_source != "system" and record.command_mode in (None, "prompt")


def typed(text: str, keyboard: bool = False) -> str:
    """What a person typed within `text`, or "". `keyboard`: the host says that it was entered at its own prompt."""
    if "[Image: " in text:
        text = re.sub(r"(?m)^\[Image: .*\]$", "", text)
    if "<" in text:
        for tag in WRAPPERS:
            text = without(tag, text)
        if "<pasted_content" in text:
            text = re.sub(r"<pasted_content[^<>]{0,80}>", PASTE_OPEN, text)
            text = re.sub(r"</pasted_content[^<>]{0,80}>", PASTE_CLOSE, text)
    text = text.strip()
    if text.startswith(MACHINE_STARTS):
        return ""
    bare_json = text[:2] == '{"' and text[-1] == "}" and "\n" not in text
    return text if keyboard else "" if bare_json else unwrapped(text)


def summary(text: str) -> str:
    """A compaction's summary without the host's framing, which gives the next model orders."""
    if text.startswith("This session is being continued"):
        text = text.partition("\nSummary:")[2] or text.partition("\n")[2] or text
    ending = r"\n(?:If you need specific details from before|(?:Please c|C)ontinue the conversation from where)"
    return re.split(ending, text)[0].strip()


def image_paths(text: str) -> list[str]:
    return re.findall(r"(?m)^\[Image:? source: (.+?)(?:, original \d+x\d+.*)?\]$", text) if "[Image" in text else []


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
    return typed(words.partition("\n\nNote: The user's next message")[0], keyboard=True)

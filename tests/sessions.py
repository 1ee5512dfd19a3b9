"""Plays a Claude Code terminal: writes the transcript and fires the installed hook command, as the host would."""

import json
import os
import subprocess
import uuid
from unittest import mock

from handoff.hooks.moments import respond
from handoff.hosts import HOSTS
from handoff.hosts.setup import own_command
from handoff.note.arriving import SHORT, units
from handoff.store import sessions

DRAFT = "# Cart rounding\n\n## Project\nA small shop.\n\n## Next\nInspect the rounding in the cart, step {mark}.\n"
TASK = "Look at the totals"


def section(note, name):
    return note.partition(f"\n## {name}\n")[2].partition("\n## ")[0]


def is_offer(reply):
    return "not loaded" in reply.model and len(reply.model) <= 300 and reply.user.count("\n") == 0 and bool(reply.user)


class Reply:
    def __init__(self, output):
        self.json = json.loads(output) if output.startswith("{") else {}
        specific = self.json.get("hookSpecificOutput", {})
        self.raw, self.user = output, self.json.get("systemMessage", "")
        self.model = specific.get("additionalContext") or self.json.get("reason", "")
        self.decision = specific.get("permissionDecision")
        assert units(self.model) <= SHORT and units(self.user) <= SHORT


class Terminal:
    """A real process stands for the host, so that an open terminal and a dead one can be told apart."""

    def __init__(self, world, project=None, attended=True, source="startup"):
        self.world, self.project = world, project or world.project
        self.process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        world.processes.append(self.process)
        self.env = {"CLAUDE_PID": str(self.process.pid), "CLAUDE_CODE_SESSION_ATTENDED": str(int(attended))}
        self.log = world.transcript(self.project)
        self.greeting = self.fire("SessionStart", source=source)

    def payload(self, event, **fields):
        place = {"session_id": self.log.id, "transcript_path": str(self.log.path), "cwd": str(self.project)}
        return json.dumps(place | {"hook_event_name": event} | fields, ensure_ascii=False)

    def run_hook(self, payload):
        done = subprocess.run(
            own_command("hook", "claude"),
            input=payload,
            env=os.environ | self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=30,
            check=True,
        )
        assert done.stderr == ""
        return done.stdout

    def fire(self, event, **fields):
        reply = Reply(self.run_hook(self.payload(event, **fields)))
        if reply.model:
            self.log.attach("hook_additional_context", content=[reply.model])
        return reply

    def say(self, prompt):
        reply = self.fire("UserPromptSubmit", prompt=prompt)
        self.log.turn(prompt)
        return reply

    def work(self, prompt="Look at the cart."):
        reply = self.say(prompt)
        self.log.run("ls").reply("Done.")
        return reply

    def write(self, draft, name=None):
        path = self.world.store / "drafts" / (name or f"{uuid.uuid4().hex}.md")
        call = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": draft}}
        assert self.fire("PreToolUse", **call).decision == "allow"
        path.write_text(draft, encoding="utf-8")
        reply = self.fire("PostToolUse", **call)
        self.log.tool("Write", call["tool_input"]).reply("Saved.")
        return reply

    def hand_off(self, more="", prompt="handoff"):
        """Returns a phrase that only this note holds."""
        mark = uuid.uuid4().hex[:10]
        self.say(prompt)
        self.saved = self.write(DRAFT.format(mark=mark) + more)
        return mark

    def hop(self, more=""):
        """Hand off, clear, and return the note that the next session gets."""
        self.hand_off(more)
        return self.clear().work(TASK).model

    def clear(self):
        self.fire("SessionEnd", reason="clear")
        self.log = self.world.transcript(self.project)
        self.greeting = self.fire("SessionStart", source="clear")
        return self

    def compact(self, summary=None):
        if summary is not None:
            self.fire("SubagentStop", agent_id="a1", last_assistant_message=f"<summary>\n{summary}\n</summary>")
        reply = self.fire("SessionStart", source="compact")
        self.log.compact(summary or "Work is under way.")
        return reply

    def quit(self):
        self.fire("SessionEnd", reason="prompt_input_exit")
        self.crash()

    def crash(self):
        self.process.kill()
        self.process.communicate()


class QuickTerminal(Terminal):
    """Runs each hook in the test's own process, which is many times faster, and lets a hook's error fail the test."""

    def run_hook(self, payload):
        sessions._known.clear()
        with mock.patch.dict(os.environ, self.env):
            hook = HOSTS["claude"].hook(json.loads(payload))
            answer = hook and respond(hook)
        return HOSTS["claude"].answer(hook, answer) if answer else ""


def grow_old(world, days):
    """Move every stored note that far into the past."""
    for path in list(world.store.glob("projects/*/*/*.json")):
        older = path.with_name(f"{int(path.name[:13]) - int(days * 86_400_000):013}{path.name[13:]}")
        path.rename(older)
        for record in world.store.glob("states/*.json"):
            record.write_text(record.read_text().replace(path.name, older.name))

"""Writes Claude Code transcripts record by record. Every method appends to the file and returns the transcript."""

import copy
import json
import re
import time
import uuid

from handoff import clock
from handoff.hosts.transcripts import read_session

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


class Transcript:
    def __init__(self, config, project):
        self.id, self.project, self.parent, self.tokens, self.now = str(uuid.uuid4()), project, None, 20_000, 0
        self.path = config / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.marks = {}

    def subagent(self, agent):
        """The transcript of one of this session's subagents."""
        log = copy.copy(self)
        log.path, log.marks = self.path.with_suffix("") / f"subagents/agent-{agent}.jsonl", {"isSidechain": True}
        log.path.parent.mkdir(parents=True, exist_ok=True)
        return log

    def all(self, kind):
        return [event for event in self.read().events if isinstance(event, kind)]

    def read(self):
        return read_session(str(self.path))

    def raw(self, line):
        with self.path.open("ab") as file:
            file.write(line if isinstance(line, bytes) else json.dumps(line, separators=(",", ":")).encode() + b"\n")
        return self

    def record(self, kind, **fields):
        parent, self.parent, self.now = self.parent, str(uuid.uuid4()), max(self.now + 0.002, time.time())
        head = {"parentUuid": parent, "isSidechain": False, "cwd": str(self.project), "sessionId": self.id}
        tail = {"uuid": self.parent, "timestamp": clock.stamp(self.now)}
        return self.raw(head | {"version": "2.1.358", "gitBranch": "main", "type": kind} | tail | self.marks | fields)

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block, **fields):
        usage = {"input_tokens": 10, "cache_read_input_tokens": self.tokens - 10, "output_tokens": 40}
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": "mock", "content": [block], "usage": usage}
        return self.record("assistant", message=message, **fields)

    def reply(self, text):
        return self.assistant({"type": "text", "text": text})

    def turn(self, prompt, reply="Done."):
        return self.user(prompt).reply(reply)

    def tool(self, name, arguments, result="ok", details=None, error=False, beside=""):
        key = f"toolu_{uuid.uuid4().hex}"
        self.assistant({"type": "tool_use", "id": key, "name": name, "input": arguments})
        if result is None:
            return self
        block = {"tool_use_id": key, "type": "tool_result", "content": result, "is_error": error}
        return self.user([block] + [{"type": "text", "text": beside}] * bool(beside), toolUseResult=details or result)

    def run(self, command, output="", exit=0):
        text, details = f"Exit code {exit}\n" * bool(exit) + output, {"stdout": output, "interrupted": False}
        return self.tool("Bash", {"command": command}, text, None if exit else details, error=bool(exit))

    def look(self, name, text, **more):
        details = {"type": "text", "file": {"content": text, "totalLines": text.count("\n")}}
        return self.tool("Read", {"file_path": str(self.project / name)}, text, details, **more)

    def edit(self, name):
        return self.tool("Edit", {"file_path": str(self.project / name)}, "The file has been updated.")

    def deny(self, command, words):
        said = f"To tell you how to proceed, the user said:\n{words}"
        return self.tool("Bash", {"command": command}, REFUSED + said, error=True)

    def ask(self, question, options, answer=None):
        questions = [{"question": question, "options": [{"label": option} for option in options]}]
        details = {"questions": questions, "answers": {question: answer}}
        return self.tool("AskUserQuestion", {"questions": questions}, answer and "Answered.", details)

    def background(self, command, job):
        text = f"Command running in background with ID: {job}."
        return self.tool("Bash", {"command": command, "run_in_background": True}, text, {"backgroundTaskId": job})

    def notify(self, job, status="completed", exit=0):
        summary = f"<summary>Background command ended (exit code {exit})</summary>"
        text = f"<task-notification>\n<task-id>{job}</task-id>\n<status>{status}</status>\n{summary}\n"
        return self.user(text + "</task-notification>")

    def queue(self, operation, content=None):
        self.now += 0.002
        return self.raw(
            {"type": "queue-operation", "operation": operation, "timestamp": clock.stamp(self.now), "content": content}
        )

    def attach(self, kind, **fields):
        return self.record("attachment", attachment={"type": kind, **fields})

    def compact(self, summary="Work is under way."):
        self.parent = None
        self.record("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
        return self.user(f"This session is being continued from before.\n{summary}", isCompactSummary=True)

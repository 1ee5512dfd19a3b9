"""Claude Code's tool calls and their results, as events."""

import re
from typing import Any

from handoff.hosts.claude import human
from handoff.hosts.claude.jobs import Jobs
from handoff.hosts.claude.records import Block, Record
from handoff.hosts.reading import asked, mapping, objects, subject, text_of, todos
from handoff.hosts.transcripts import value_of
from handoff.session.events import Call, Edit, Event, JobStarted, Plan, Read, Run, Said, Skill, Todos

EDITORS = {"Edit", "Write", "MultiEdit", "NotebookEdit"}
SHELLS = {"Bash", "PowerShell"}
DENIALS = ("Permission to use", "Permission for this action was denied")  # by a rule or by auto mode, not a person


class Tools:
    def __init__(self, events: list[Event]) -> None:
        self.events, self.jobs = events, Jobs(events)
        self.waiting: dict[str, tuple[Call, dict[str, Any]]] = {}
        self._early: dict[str, tuple[Block, Record]] = {}  # results that came before their call
        self._plans: dict[str, Plan] = {}
        self._tasks: dict[str, str] = {}

    def is_apart_from(self, later: "Tools") -> bool:
        split = self.waiting.keys() & later._early.keys() or self._early.keys() & later.waiting.keys()
        return not (split or self._tasks or self.jobs.schedules or self.jobs.teammates)

    def call(self, block: Block, record: Record) -> None:
        at, name, given = record.timestamp, block.name, mapping(value_of(block.input))
        call: Call
        if name == "Read":
            call = Read(at, name, str(given.get("file_path") or ""))
        elif name in SHELLS:
            call = Run(at, name, str(given.get("command") or ""), folder=record.cwd)
        elif name in EDITORS:
            call = Edit(at, name, str(given.get("file_path") or given.get("notebook_path") or ""))
        else:
            call = Call(at, name, subject(given))
        call.given = len(str(block.input, "utf-8", "replace"))
        self.events.append(call)
        if name == "TodoWrite":
            self.events.append(todos(at, given.get("todos"), "content"))
        elif name == "ExitPlanMode":
            self._plans[block.id] = Plan(at, str(given.get("plan") or ""), path=str(given.get("planFilePath") or ""))
            self.events.append(self._plans[block.id])
        elif name == "AskUserQuestion":
            self.events += asked(at, given.get("questions"))
        self.waiting[block.id] = call, given
        if block.id in self._early:
            self.result(*self._early.pop(block.id))

    def result(self, block: Block, record: Record) -> Call | None:
        at, text = record.timestamp, text_of(block.content)
        call, given = self.waiting.pop(block.tool_use_id, (None, {}))
        refusal = _refusal(text, record) if block.is_error else None
        if refusal:
            self.events.append(Said(at, refusal, "denial", about(call)))
        if call is None:
            if len(self._early) < 100 and not refusal:
                self._early[block.tool_use_id] = block, record
            return None
        call.result, call.size = text, len(text)
        if isinstance(block.content, list):
            call.images = sum(part.get("type") == "image" for part in objects(block.content))
        denied = refusal is not None or (block.is_error and text.startswith(DENIALS))
        call.state = "denied" if denied else "failed" if block.is_error else "done"
        if plan := self._plans.pop(block.tool_use_id, None):
            details = _details(record)
            rejected = refusal or call.state == "failed"
            plan.state = "rejected" if rejected else "proposed" if block.is_error else "approved"
            plan.text, plan.path = str(details.get("plan") or plan.text), str(details.get("filePath") or plan.path)
        elif isinstance(call, Run):
            self._ran(call, text, record)
        elif type(call) is Call and call.state == "done":
            self._other(call, given, text, record)
        return call

    def _ran(self, run: Run, text: str, record: Record) -> None:
        if run.state == "done":
            run.exit = 0
        elif text.startswith("Exit code ") and (code := text[10:14].partition("\n")[0].strip()).isdecimal():
            run.exit = int(code)
        elif text.startswith(("<tool_use_error>", "PreToolUse:")):
            run.state = "denied"  # it never started
        details = _details(record)
        if details.get("interrupted") or (run.state == "failed" and "Command timed out" in text[:80]):
            run.state, run.exit = "cut", run.exit or None
        job = details.get("backgroundTaskId")
        if not job and text.startswith("Command running in background with ID: "):
            job = "".join(text[39:80].split()[:1]).rstrip(".")
        if job:
            run.state, run.exit, run.job = "pending", None, str(job)
            self.events.append(JobStarted(run.at, run.job, run.target, "shell", f"TaskStop {job}"))

    def _other(self, call: Call, given: dict[str, Any], text: str, record: Record) -> None:
        at, tool, details = record.timestamp, call.tool, _details(record)
        if tool == "AskUserQuestion":
            self._answered(details, text, at)
        elif tool == "TaskCreate":
            self._tasks[text.partition("#")[2].partition(" ")[0]] = str(given.get("subject"))
            self.events.append(Todos(at, list(self._tasks.values())))
        elif tool == "TaskUpdate" and given.get("status") in ("completed", "deleted"):
            self._tasks.pop(str(given.get("taskId")), None)
            self.events.append(Todos(at, list(self._tasks.values())))
        elif not tool.startswith("mcp__"):
            if tool == "Skill" and (name := given.get("skill") or given.get("command")):
                self.events.append(Skill(at, str(name).removeprefix("/")))
            self.jobs.result(at, call, given, details)

    def _answered(self, details: dict[str, Any], text: str, at: str) -> None:
        answers = details.get("answers")
        if not isinstance(answers, dict):
            answers = dict(re.findall(r'"([^"]{1,1000})"="([^"]{0,5000})"', text[:50_000]))
        annotations = mapping(details.get("annotations"))
        for question, answer in answers.items():
            chosen = ", ".join(map(str, answer)) if isinstance(answer, list) else str(answer)
            notes = str(mapping(annotations.get(question)).get("notes") or "")
            if words := "\n".join(dict.fromkeys(filter(None, (chosen, notes)))):
                self.events.append(Said(at, words, "answer", question))


def about(call: Call | None) -> str:
    if call is None or isinstance(call, Run):
        return call.target if call else ""
    return "the plan" if call.tool == "ExitPlanMode" else f"{call.tool} {call.target}".strip()


def _refusal(text: str, record: Record) -> str | None:
    """None if the user did not refuse the call; otherwise what they said about it, which may be nothing."""
    if text.startswith(human.REFUSAL_STARTS):
        return human.typed(record.user_feedback or "", keyboard=True) or human.refusal_words(text)
    return "" if text.startswith(human.INTERRUPT) else None


def _details(record: Record) -> dict[str, Any]:
    return mapping(value_of(record.tool_use_result))

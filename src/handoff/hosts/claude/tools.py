"""Claude Code's tool calls and their results, as events."""

import re
from typing import Any

from handoff.hosts.claude import human
from handoff.hosts.claude.records import Block, Input, Record, text_of
from handoff.hosts.reading import asked, exit_code, mapping, objects, todos
from handoff.hosts.transcripts import value_of
from handoff.session.events import (
    Call,
    Edit,
    Event,
    JobEnded,
    JobStarted,
    Plan,
    Read,
    Run,
    Said,
    State,
    Todos,
)

EDITORS = {"Edit", "Write", "MultiEdit", "NotebookEdit"}
SHELLS = {"Bash", "PowerShell"}
STOPPERS = {"TaskStop", "KillShell", "KillBash"}
ENDINGS: dict[str, State] = {"completed": "done", "failed": "failed", "killed": "cut", "stopped": "cut"}
NO_INPUT = Input()


class Tools:
    def __init__(self, events: list[Event]) -> None:
        self.events = events
        self.waiting: dict[str, tuple[Call, Input]] = {}
        self._early: dict[str, tuple[Block, Record]] = {}  # results that came before their call
        self._plans: dict[str, Plan] = {}
        self._tasks: dict[str, str] = {}

    def is_apart_from(self, later: "Tools") -> bool:
        return not (
            self._tasks or self.waiting.keys() & later._early.keys() or self._early.keys() & later.waiting.keys()
        )

    def call(self, block: Block, at: str) -> None:
        name, given = block.name, block.input if isinstance(block.input, Input) else NO_INPUT
        call: Call
        if name == "Read":
            call = Read(at, name, str(given.file_path or ""))
        elif name in SHELLS:
            call = Run(at, name, str(given.command or ""))
        elif name in EDITORS:
            call = Edit(at, name, str(given.file_path or given.notebook_path or ""))
        else:
            call = Call(at, name, str(given.pattern or given.url or given.description or given.path or ""))
        self.events.append(call)
        if type(call) is Call:
            self._announce(block, given, at)
        self.waiting[block.id] = call, given
        if block.id in self._early:
            self.result(*self._early.pop(block.id))

    def _announce(self, block: Block, given: Input, at: str) -> None:
        if block.name == "TodoWrite":
            self.events.append(todos(at, given.todos, "content"))
        elif block.name == "ExitPlanMode":
            self._plans[block.id] = Plan(at, str(given.plan or ""), path=str(given.planFilePath or ""))
            self.events.append(self._plans[block.id])
        elif block.name == "AskUserQuestion":
            self.events += asked(at, given.questions)

    def result(self, block: Block, record: Record) -> Call | None:
        at, text = record.timestamp, text_of(block.content)
        call, given = self.waiting.pop(block.tool_use_id, (None, NO_INPUT))
        refusal = _refusal(call, text, record) if block.is_error else None
        if refusal:
            self.events.append(Said(at, refusal, "denial", about(call)))
        if call is None:
            if len(self._early) < 100 and not refusal:
                self._early[block.tool_use_id] = block, record
            return None
        call.result, call.size = text, len(text)
        call.state = "denied" if refusal is not None else "failed" if block.is_error else "done"
        if plan := self._plans.pop(block.tool_use_id, None):
            details = _details(record)
            plan.state = (
                "rejected" if refusal or call.state == "failed" else "proposed" if block.is_error else "approved"
            )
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
        elif text.startswith(("<tool_use_error>", "PreToolUse:", "Permission to use")):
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

    def _other(self, call: Call, given: Input, text: str, record: Record) -> None:
        at, tool, details = record.timestamp, call.tool, _details(record)
        job = str(given.task_id or given.shell_id or given.bash_id or "")
        if tool == "AskUserQuestion":
            self._answered(details, text, at)
        elif details.get("status") == "async_launched" or (tool == "Monitor" and details.get("taskId")):
            job = str(details.get("agentId") or details.get("taskId"))
            what = str(details.get("description") or details.get("summary") or call.target)
            self.events.append(JobStarted(at, job, what, "agent", f"TaskStop {job}"))
        elif tool in STOPPERS:
            self.events.append(JobEnded(at, job, "cut"))
        elif tool in ("TaskOutput", "BashOutput", "AgentOutputTool"):
            if state := ENDINGS.get(human.inside("status", text)):
                self.events.append(JobEnded(at, job, state, exit_code(human.inside("exit_code", text))))
        elif tool == "TaskCreate":
            self._tasks[text.partition("#")[2].partition(" ")[0]] = str(given.subject)
            self.events.append(Todos(at, list(self._tasks.values())))
        elif tool == "TaskUpdate" and given.status in ("completed", "deleted"):
            self._tasks.pop(str(given.taskId), None)
            self.events.append(Todos(at, list(self._tasks.values())))

    def _answered(self, details: dict[str, Any], text: str, at: str) -> None:
        answers = details.get("answers")
        if not isinstance(answers, dict):
            answers = dict(re.findall(r'"([^"]{1,1000})"="([^"]{0,5000})"', text[:50_000]))
        annotations = mapping(details.get("annotations"))
        for question, answer in answers.items():
            chosen = ", ".join(map(str, answer)) if isinstance(answer, list) else str(answer)
            notes = next((str(note.get("notes") or "") for note in objects([annotations.get(question)])), "")
            if words := "\n".join(dict.fromkeys(filter(None, (chosen, notes)))):
                self.events.append(Said(at, words, "answer", question))


def ended_jobs(text: str, at: str) -> list[JobEnded]:
    """The jobs that a notification reports as over."""
    ended = []
    for notice in text.split("-notification>\n")[1:]:
        job = human.inside("task-id", notice) or human.inside("agent-id", notice)
        if job and (state := ENDINGS.get(human.inside("status", notice))):
            code = re.search(r"exit code (\d{1,3})", human.inside("summary", notice))
            ended.append(JobEnded(at, job, state, int(code[1]) if code else None))
    return ended


def about(call: Call | None) -> str:
    if call is None:
        return ""
    return (
        "the plan"
        if call.tool == "ExitPlanMode"
        else call.target
        if isinstance(call, Run)
        else (f"{call.tool} {call.target}".strip())
    )


def _refusal(call: Call | None, text: str, record: Record) -> str | None:
    """None if the user did not refuse the call; otherwise what they said about it, which may be nothing."""
    if text.startswith(human.REFUSAL_STARTS):
        return human.typed(record.user_feedback or "") or human.refusal_words(text)
    # Early 2.0 versions put the words there bare. Only these tools tag all errors of their own.
    bare = call and (isinstance(call, Edit) or call.tool == "ExitPlanMode") and record.version[:4] == "2.0."
    if bare and not re.match(r"<|\[|[A-Z]{3,}|Error|\w+ToolUse|Hook|Permission|Claude requested", text):
        return text.strip()
    return "" if text.startswith(human.INTERRUPT) else None


def _details(record: Record) -> dict[str, Any]:
    return mapping(value_of(record.tool_use_result))

"""Codex's tool calls and their results, as events.

A call can show as a request and its output, as a completed item, or as both under one id. In code mode the request is
a script, and only the items tell what it ran.
"""

import json
import re
import shlex
from typing import Any

from handoff.hosts import reading
from handoff.hosts.codex.records import Payload, decode, text_of
from handoff.session.events import Call, Edit, Event, JobEnded, JobStarted, Read, Run, Session, State

SHELLS = {"exec_command", "shell", "shell_command", "local_shell", "container.exec"}
STATES: dict[str, State] = {"completed": "done", "declined": "denied", "errored": "failed", "shutdown": "cut"}
LASTING = r"serve|watch|corn\b|tail -f|\s(dev|start|up|run|wait|preview)\b"
JOB_OUTPUT = 8000  # of a command that is polled, the end is kept


class Tools:
    def __init__(self, session: Session) -> None:
        self.session, self.events = session, session.events
        self._waiting: dict[str, tuple[list[Call], dict[str, Any]]] = {}
        self._jobs: dict[str, Run | None] = {}  # by process id; None once it has ended
        self._agents: set[str] = set()

    def request(self, at: str, payload: Payload) -> None:
        name, given = payload.name or payload.type.removesuffix("_call"), _object(payload.arguments or payload.action)
        text = str(payload.input or given.get("input") or "")
        command = _command(given.get("cmd") or given.get("command")) if name in SHELLS else ""
        calls: list[Call] = []
        more: list[Event] = []
        if name == "apply_patch" or command.startswith("apply_patch"):
            calls += reading.patched(at, text or command, str(given.get("workdir") or self.session.last_folder))
        elif name in SHELLS:
            calls.append(Run(at, name, command))
        elif name == "exec":
            given = {"commands": _strings("cmd", text)}
            if script := text.rpartition("update_plan(")[2] if "update_plan(" in text else "":
                steps = zip(_strings("step", script), _strings("status", script), strict=False)
                more.append(reading.todos(at, [{"step": step, "status": status} for step, status in steps], "step"))
        else:
            state: State = "done" if name == "web_search" else "pending"  # the server runs it, and no output follows
            calls.append((Read if name == "view_image" else Call)(at, name, reading.subject(given), state))
            more += [reading.todos(at, given.get("plan"), "step")] if name == "update_plan" else []
            more += reading.asked(at, given.get("questions")) if name == "request_user_input" else []
        self.events += [*calls, *more]
        self._waiting[payload.call_id or ""] = calls, given

    def output(self, at: str, payload: Payload, lines: reading.Lines) -> None:
        calls, given = self._waiting.pop(payload.call_id or "", ([], {}))
        header, text = _split(payload.output)
        if "commands" in given:
            self._script_ended(at, given["commands"], text_of(payload.output))
        if not calls:
            return
        code = re.search(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})$", header)
        running = re.search(r"(?m)^Process running with session ID (\d+)$", header)
        state = _state(int(code[1]), text) if code else "done" if header else _state_without_code(calls[0], text)
        for call in calls:
            call.state = state
        call.result, call.size = lines.keep(text, _output_on), len(text)
        if isinstance(call, Run) and running:
            self._started(call, running[1])
        elif isinstance(call, Run):
            call.exit = int(code[1]) if code and int(code[1]) >= 0 else None
        elif call.tool == "write_stdin" and (run := self._jobs.get(str(given.get("session_id")))):
            run.result = (run.output + text)[-JOB_OUTPUT:]
            if code:
                self._ended(at, run, state, int(code[1]))
        elif call.tool == "request_user_input":
            questions, answers = reading.objects(given.get("questions")), _object(_object(text).get("answers"))
            chosen = (_object(answers.get(str(question.get("id")))).get("answers") for question in questions)
            for answer in reading.answered(at, reading.asked(at, questions), chosen):
                answer.text = answer.text.replace("None of the above, user_note: ", "").replace("user_note: ", "")
                self.events.append(answer)
        elif call.tool == "spawn_agent" and (agent := str(_object(text).get("agent_id") or "")):
            self._agents.add(agent)
            self.events.append(JobStarted(at, agent, str(given.get("message"))[:200], "agent", f"close_agent {agent}"))
        elif call.tool in ("wait_agent", "wait", "close_agent"):
            closed = {str(given.get("target") or given.get("id")): "shutdown"} if call.tool == "close_agent" else {}
            self.agents_ended(at, closed or _object(_object(text).get("status")))

    def executed(self, at: str, item: Payload, lines: reading.Lines) -> None:
        if item.source == "unified_exec_interaction":  # a poll of a command that has its own item
            return
        calls, _ = self._waiting.pop(item.call_id or item.id or "", ([], {}))
        run = self._jobs.get(item.process_id or "") or next((call for call in calls if isinstance(call, Run)), None)
        if run is None:
            self.events.append(run := Run(at, "!" if item.source == "user_shell" else "shell", _command(item.command)))
        text, code = item.aggregated_output or "", -1 if item.exit_code is None else item.exit_code
        run.result, run.size = lines.keep(text, _output_on), len(text)
        self._ended(at, run, "denied" if item.status == "declined" else _state(code, text), code)
        self._jobs[item.process_id or ""] = None

    def changed(self, at: str, item: Payload) -> None:
        if item.id not in self._waiting:  # a script's patch; any other is settled by its output
            moves = (_object(change).get("move_path") for change in _object(item.changes).values())
            paths, state = (
                [*_object(item.changes), *map(str, filter(None, moves))],
                STATES.get(str(item.status), "failed"),
            )
            self.events += [Edit(at, "apply_patch", path, state) for path in paths]

    def agents_ended(self, at: str, statuses: dict[str, Any]) -> None:
        for agent, status in statuses.items():
            state = STATES.get(next(iter(status), "") if isinstance(status, dict) else str(status))
            if state and agent in self._agents:
                self._agents.remove(agent)
                self.events.append(JobEnded(at, agent, state))

    def forget_unwatched(self, before: int) -> None:
        """Older versions record a command's end only if it is polled. Most that were left alone ended soon."""
        for event in self.events[:before]:
            if isinstance(event, Run) and event.state == "pending" and not re.search(LASTING, event.target):
                event.job = ""
        gone = {job for job, run in self._jobs.items() if run and not run.job}
        self.events[:] = [event for event in self.events if not (isinstance(event, JobStarted) and event.id in gone)]

    def _script_ended(self, at: str, commands: list[str], output: str) -> None:
        """A command that outlives its script has no item yet: only its printed result names it."""
        results = re.findall(r'"wall_time_seconds":[\d.e-]+,(?:"session_id":(\d+))?', output)
        for place, job in enumerate(results):
            if job and job not in self._jobs and commands:
                self.events.append(run := Run(at, "shell", commands[min(place, len(commands) - 1)]))
                self._started(run, job)

    def _started(self, run: Run, job: str) -> None:
        run.state, run.job, self._jobs[job] = "pending", job, run
        self.events.append(JobStarted(run.at, job, run.target, "shell", "/stop"))

    def _ended(self, at: str, run: Run, state: State, code: int) -> None:
        run.state, run.exit = state, code if code >= 0 and state != "denied" else None
        if run.job:
            self._jobs[run.job] = None
            self.events.append(JobEnded(at, run.job, state, run.exit))


def _state(code: int, text: str) -> State:
    """The host gives -1 for a command that it killed."""
    cut = code < 0 or (code == 124 and "timed out" in text[:80])
    return "cut" if cut else "failed" if code else "done"


def _state_without_code(call: Call, text: str) -> State:
    if text.startswith("aborted"):
        return "cut"
    if isinstance(call, Run | Edit) and not text.startswith("Success"):
        return "denied" if "reject" in text[:300].lower() else "failed"
    return "done"


def _split(output: Any) -> tuple[str, str]:
    """The host's lines about a command, and what the command printed."""
    text = text_of(output.get("content") if isinstance(output, dict) else output)
    if text.startswith('{"output":') and (metadata := (old := _object(text)).get("metadata")):
        return f"Exit code: {_object(metadata).get('exit_code')}", str(old.get("output"))
    if text.startswith(("Exit code: ", "Chunk ID: ", "Command: ", "Wall time: ")):
        header, _, printed = text.partition("\nOutput:")
        return header, printed.removeprefix("\n")
    return "", text


def _output_on(line: bytes) -> str:
    payload = decode(line).payload or Payload()
    return (payload.item or payload).aggregated_output or _split(payload.output)[1]


def _command(words: Any) -> str:
    if not isinstance(words, list):
        return str(words or "")
    return str(words[-1]) if words[-2:-1] in (["-lc"], ["-c"], ["-Command"]) else shlex.join(map(str, words))


def _object(value: Any) -> dict[str, Any]:
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return reading.mapping(value)


def _strings(key: str, script: str) -> list[str]:
    """The string literals that a script gives to this key."""
    literals = re.findall(rf"""\b{key}["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)\1""", script, re.DOTALL)
    return [str(_object(f'{{"":"{text}"}}').get("", text)) for _, text in literals]

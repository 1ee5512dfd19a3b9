"""Codex's tool calls and their results, as events.

A call can show as a request and its output, as a completed item, or as both under one id. In code mode the request is
a script, and the items tell what it ran, or in older versions only what it printed.
"""

import re
import shlex
from typing import Any

from handoff.hosts import reading
from handoff.hosts.codex import scripts
from handoff.hosts.reading import Json, parsed, string, text_of
from handoff.session.events import Call, Edit, Event, JobEnded, JobStarted, Read, Report, Run, Session, State

SHELLS = {"exec_command", "shell", "shell_command", "local_shell", "container.exec"}
STATES: dict[str, State] = {"completed": "done", "errored": "failed", "shutdown": "cut", "interrupted": "cut"}
PATCHES: dict[str, State] = {"completed": "done", "declined": "denied"}
SERVER = r"serve|corn\b|tail -f|\s(dev|start|preview)\b"
JOB_OUTPUT = 8000  # of a command that is polled, the end is kept


class Tools:
    def __init__(self, session: Session, itemised: bool) -> None:
        self.session, self.events = session, session.events
        self.itemised = itemised  # whether every command gets an item when it ends
        self.agents: dict[str, JobStarted] = {}
        self.set_goal = False  # whether the agent itself has just asked for a goal
        self._waiting: dict[str, tuple[list[Call], Json]] = {}
        self._jobs: dict[str, Run | None] = {}  # by process id; None once it has ended

    def request(self, at: str, payload: Json) -> None:
        name = string(payload, "name") or string(payload, "type").removesuffix("_call")
        given = parsed(arguments := payload.get("arguments") or payload.get("action"))
        text = str(payload.get("input") or given.get("input") or "")
        command = _command(given.get("cmd") or given.get("command")) if name in SHELLS else ""
        calls: list[Call] = []
        if name == "apply_patch" or command.startswith("apply_patch"):
            calls += reading.patched(at, text or command, self._folder(given))
        elif name in SHELLS:
            calls.append(Run(at, name, command, folder=self._folder(given)))
        else:
            state: State = "done" if name == "web_search" else "pending"  # the server runs it, and no output follows
            calls.append((Read if name == "view_image" else Call)(at, name, reading.subject(given), state))
        self.events += calls
        for call in calls[:1]:
            call.given = len(str(payload.get("input") or arguments or ""))
        self.set_goal |= name == "create_goal" or "create_goal(" in text
        if name == "exec":
            given = {"script": text, "printed": []}
            if plan := text.rpartition("update_plan(")[2] if "update_plan(" in text else "":
                steps = zip(scripts.strings("step", plan), scripts.strings("status", plan), strict=False)
                self.events.append(reading.todos(at, [{"step": s, "status": status} for s, status in steps], "step"))
        elif name == "update_plan":
            self.events.append(reading.todos(at, given.get("plan"), "step"))
        elif name == "request_user_input":
            self.events += reading.asked(at, given.get("questions"))
        self._waiting[string(payload, "call_id")] = calls, given

    def output(self, at: str, payload: Json, lines: reading.Lines) -> None:
        calls, given = self._waiting.pop(string(payload, "call_id"), ([], {}))
        if not calls:
            return
        header, text = _split(payload.get("output"))
        code = re.search(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})$", header)
        running = re.search(r"(?m)^Process running with session ID (\d+)$", header)
        state = _state(int(code[1]), text) if code else "done" if header else _state_without_code(calls[0], text)
        for call in calls:
            call.state = state
        call.result, call.size = lines.keep(text, _output_on), len(text)
        call.images = sum(part.get("type") == "input_image" for part in reading.objects(payload.get("output")))
        if isinstance(call, Run) and running:
            self._started(call, running[1])
        elif isinstance(call, Run):
            call.exit = int(code[1]) if code and int(code[1]) >= 0 else None
        elif call.tool == "write_stdin":
            self._polled(at, given, {"output": text, "exit_code": code and int(code[1]), "session_id": running})
        elif call.tool == "exec" or "cell_id" in given:
            self._script(at, call, given, payload.get("output"))
        elif call.tool == "request_user_input":
            questions, answers = reading.objects(given.get("questions")), parsed(parsed(text).get("answers"))
            chosen = (parsed(answers.get(str(question.get("id")))).get("answers") for question in questions)
            for answer in reading.answered(at, reading.asked(at, questions), chosen):
                answer.text = answer.text.replace("None of the above, user_note: ", "").replace("user_note: ", "")
                self.events.append(answer)
        elif call.tool == "spawn_agent" and (agent := str(parsed(text).get("agent_id") or "")):
            self._spawned(JobStarted(at, agent, str(given.get("message"))[:200], "agent", f"close_agent {agent}"))
        elif call.tool in ("wait_agent", "wait", "close_agent"):
            closed = {str(given.get("target") or given.get("id")): "shutdown"} if call.tool == "close_agent" else {}
            self.agents_ended(at, closed or parsed(parsed(text).get("status")))

    def executed(self, at: str, item: Json, lines: reading.Lines) -> None:
        if item.get("source") == "unified_exec_interaction":  # a poll of a command that has its own item
            return
        calls, _ = self._waiting.pop(_id_of(item), ([], {}))
        run = self._jobs.get(string(item, "process_id")) or next(
            (call for call in calls if isinstance(call, Run)), None
        )
        if run is None:
            self.itemised |= item.get("source") != "user_shell"
            tool = "!" if item.get("source") == "user_shell" else "shell"
            self.events.append(
                run := Run(at, tool, _command(item.get("command")), folder=reading.path_of(string(item, "cwd")))
            )
        text, code = string(item, "aggregated_output"), code if isinstance(code := item.get("exit_code"), int) else -1
        run.result, run.size = lines.keep(text, _output_on), len(text)
        self._ended(at, run, "denied" if item.get("status") == "declined" else _state(code, text), code)
        self._jobs[string(item, "process_id")] = None

    def changed(self, at: str, item: Json) -> None:
        if _id_of(item) not in self._waiting:  # a script's patch; any other is settled by its output
            changes, state = parsed(item.get("changes")), PATCHES.get(str(item.get("status") or "completed"), "failed")
            for path, change in changes.items():
                moved = string(change, "move_path")
                removes = bool(moved) or string(change, "type") == "delete"
                self.events.append(Edit(at, "apply_patch", path, state, removes=removes))
                self.events += [Edit(at, "apply_patch", moved, state)] * bool(moved)

    def agent_acted(self, at: str, item: Json) -> None:
        agent, path = string(item, "agent_thread_id"), string(item, "agent_path")
        if item.get("kind") == "started":
            self._spawned(JobStarted(at, agent, path.removeprefix("/root/"), "agent", f"interrupt_agent {path}"))
        else:
            self.agents_ended(at, {agent: string(item, "kind")})

    def _spawned(self, job: JobStarted) -> None:
        self.events.append(job)
        self.agents[job.id] = job

    def agents_ended(self, at: str, statuses: Json) -> None:
        for agent, status in statuses.items():
            word, report = next(iter(status.items()), ("", "")) if isinstance(status, dict) else (str(status), "")
            if word in STATES:
                self.events.append(JobEnded(at, agent, STATES[word]))
            if word == "completed" and text_of(report):
                self.events.append(Report(at, self.agents[agent].what if agent in self.agents else agent, report))

    def forget_unwatched(self, last_turn: list[Event]) -> None:
        """Older versions record a command's end only if it is polled. Of those left alone, only a server lasts."""
        recent = {event.id for event in last_turn if isinstance(event, JobStarted)}
        for run in filter(None, self._jobs.values()):
            if run.state == "done" or (run.job not in recent and not re.search(SERVER, run.target)):
                run.state, run.job = "done", ""
        gone = {job for job, run in self._jobs.items() if run and not run.job}
        self.events[:] = [event for event in self.events if not (isinstance(event, JobStarted) and event.id in gone)]

    def _script(self, at: str, call: Call, given: Json, output: Any) -> None:
        """A script may outlast its call, and then ends in a later one that waits for its cell."""
        given = self._waiting.pop(f"cell {given['cell_id']}", ([], {}))[1] if "cell_id" in given else given
        head, *printed = [text_of([part]) for part in reading.objects(output)] or [text_of(output)]
        script, printed = given.get("script", ""), [*given.get("printed", []), *printed]
        if cell := re.match(r"Script running with cell ID (\S+)", head):
            self._waiting[f"cell {cell[1]}"] = [], {"script": script, "printed": printed}
        elif head.startswith("Script failed"):
            call.state = "failed"
        elif len(commands := scripts.commands(script)) == len(results := scripts.results(script, printed)):
            call.size = 0  # the commands have it
            for command, result in zip(commands, results, strict=True):
                job = str(result.get("session_id") or "")
                if "session_id" in command and not self.itemised:
                    self._polled(at, command, result)
                elif "cmd" in command and (not self.itemised or (job and job not in self._jobs)):
                    self.events.append(run := Run(at, "shell", command["cmd"], "done", folder=self._folder(command)))
                    run.result, run.size = (text := text_of(result.get("output")))[-JOB_OUTPUT:], len(text)
                    if job:
                        self._started(run, job)
                    elif isinstance(code := result.get("exit_code"), int):
                        self._ended(at, run, _state(code, text), code)

    def _polled(self, at: str, given: Json, result: Json) -> None:
        if run := self._jobs.get(str(given.get("session_id"))):
            run.result = (run.output + text_of(result.get("output")))[-JOB_OUTPUT:]
            run.state = "pending" if result.get("session_id") else "done"  # no longer known to be running
            if isinstance(code := result.get("exit_code"), int):
                self._ended(at, run, _state(code, ""), code)

    def _started(self, run: Run, job: str) -> None:
        run.state, run.job, self._jobs[job] = "pending", job, run
        self.events.append(JobStarted(run.at, job, run.target, "shell", "/stop"))

    def _ended(self, at: str, run: Run, state: State, code: int) -> None:
        run.state, run.exit = state, code if code >= 0 and state != "denied" else None
        if run.job:
            self._jobs[run.job] = None
            self.events.append(JobEnded(at, run.job, state, run.exit))

    def _folder(self, given: Json) -> str:
        return reading.within(self.session.last_folder, str(given.get("workdir") or "")) or self.session.last_folder


def _id_of(item: Json) -> str:
    return string(item, "call_id") or string(item, "id")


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
    if text.startswith('{"output":') and (metadata := (old := parsed(text)).get("metadata")):
        return f"Exit code: {parsed(metadata).get('exit_code')}", str(old.get("output"))
    if text.startswith(("Exit code: ", "Chunk ID: ", "Command: ", "Wall time: ")):
        header, _, printed = text.partition("\nOutput:")
        return header, printed.removeprefix("\n")
    return "", text


def _output_on(line: bytes) -> str:
    record = reading.decode(line)
    payload = record.get("payload", record)
    return string(payload.get("item", payload), "aggregated_output") or _split(payload.get("output"))[1]


def _command(words: Any) -> str:
    if not isinstance(words, list):
        return str(words or "")
    return str(words[-1]) if words[-2:-1] in (["-lc"], ["-c"], ["-Command"]) else shlex.join(map(str, words))

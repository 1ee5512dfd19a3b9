"""The work that Claude Code sets going beside the conversation: subagents, teammates and schedules."""

import re
from typing import Any

from handoff.hosts.reading import exit_code, inside, mapping, parsed, text_of
from handoff.session.events import Call, Event, JobEnded, JobStarted, Report, State

ENDINGS: dict[str, State] = {"completed": "done", "failed": "failed", "killed": "cut", "stopped": "cut"}
WAKEUP = "wakeup"  # a session has one at most, and the host gives it no id until it fires


class Jobs:
    def __init__(self, events: list[Event]) -> None:
        self.events = events
        self.schedules: dict[str, tuple[str, bool]] = {}  # each one's prompt, and whether it recurs
        self.teammates: dict[str, str] = {}  # each one's name, by its name and its ids

    def result(self, at: str, call: Call, given: dict[str, Any], details: dict[str, Any]) -> None:
        """Take in a call that succeeded."""
        tool, status = call.tool, details.get("status")
        job = str(given.get("task_id") or given.get("shell_id") or given.get("bash_id") or given.get("id") or "")
        if status == "teammate_spawned":
            name = str(details.get("name") or given.get("name"))
            self.teammates |= {str(details.get(key) or name): name for key in ("name", "agentId", "teammate_id")}
            self.events.append(JobStarted(at, name, call.target, "teammate", f"TaskStop {name}"))
        elif status == "async_launched" or (tool == "Monitor" and details.get("taskId")):
            job = str(details.get("agentId") or details.get("taskId"))
            what = str(details.get("description") or details.get("summary") or call.target)
            self.events.append(JobStarted(at, job, what, "agent", f"TaskStop {job}"))
        elif tool in ("Agent", "Task") or status == "forked":
            self._report(at, call.target, text_of(details.get("content") or details.get("result")) or call.output)
        elif tool == "CronCreate" and (job := str(details.get("id") or "")):
            prompt, when = str(given.get("prompt")), details.get("humanSchedule") or given.get("cron")
            self.schedules[job] = prompt.strip(), bool(details.get("recurring", True))
            self.events.append(JobStarted(at, job, f"{when}: {prompt}", "schedule", f"CronDelete {job}"))
        elif tool == "ScheduleWakeup" and details.get("scheduledFor"):
            self.schedules[WAKEUP] = (prompt := str(given.get("prompt")).strip()), False
            self.events.append(JobStarted(at, WAKEUP, f"Once: {prompt}", "schedule", "ScheduleWakeup with stop"))
        elif tool in ("TaskStop", "KillShell", "KillBash", "CronDelete", "ScheduleWakeup"):
            job = WAKEUP if tool == "ScheduleWakeup" else self.teammates.get(job, job)
            self.events.append(JobEnded(at, job, "cut"))
        elif tool == "TeamDelete" and details.get("success", True):
            self.events += [JobEnded(at, name, "cut") for name in dict.fromkeys(self.teammates.values())]
        elif tool in ("TaskOutput", "BashOutput") and (state := ENDINGS.get(inside("status", call.output))):
            self.events.append(JobEnded(at, job, state, exit_code(inside("exit_code", call.output))))
            if (task := mapping(details.get("task"))).get("task_type") == "local_agent" and state == "done":
                log = text_of(task.get("result") or task.get("output"))  # some versions list the agent's calls first
                self._report(at, str(task.get("description") or job), log.rpartition("\n--- RESULT ---\n")[2])

    def fired(self, at: str, job: str) -> None:
        job = job if job in self.schedules else WAKEUP
        if job in self.schedules and not self.schedules[job][1]:
            self.events.append(JobEnded(at, job))

    def notice(self, at: str, text: str) -> None:
        """Take in a message from a job or a teammate."""
        for notice in re.split(r"<(?:task|agent)-notification>", text)[1:]:
            head, _, rest = notice.partition("<result>")
            job, summary = inside("task-id", head) or inside("agent-id", head), inside("summary", head)
            if job and (state := ENDINGS.get(inside("status", head))):
                code = re.search(r"exit code (\d{1,3})", summary.rpartition('"')[2])
                self.events.append(JobEnded(at, self.teammates.get(job, job), state, int(code[1]) if code else None))
                task = summary.partition('"')[2].rpartition('"')[0] or summary
                self._report(at, task, rest.rpartition("</result>")[0].replace("&lt;", "<").replace("&gt;", ">"))
        for message in text.split('<teammate-message teammate_id="')[1:]:
            name, body = message.partition('"')[0], message.partition(">\n")[2].partition("</teammate-message>")[0]
            signal = parsed(body)
            if signal.get("type") in ("shutdown_approved", "teammate_terminated"):
                name = str(signal.get("from") or signal.get("message") or name).partition(" has shut down")[0]
                self.events.append(JobEnded(at, self.teammates.get(name, name)))
            self._report(at, name, text_of(signal.get("result")) if "type" in signal else body)

    def _report(self, at: str, task: str, text: str) -> None:
        if text := text.strip():
            self.events.append(Report(at, task, text))

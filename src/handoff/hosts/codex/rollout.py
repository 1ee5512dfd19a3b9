"""Reading a Codex rollout. Human words come from its events, since the model's input mixes in machine text."""

import json
import os
import re
from collections.abc import Iterator
from itertools import dropwhile

from handoff.hosts import reading
from handoff.hosts.codex import first_record, home, is_headless, is_subagent
from handoff.hosts.codex.records import Payload, beside, decode
from handoff.hosts.codex.tools import Tools
from handoff.hosts.reading import count, dig, string, text_of
from handoff.hosts.tail import last_records
from handoff.session import events as ev
from handoff.session.events import Call, Event, Plan, Reply, Said, Session

BOOKKEEPING = {"", "session_meta", "world_state", "token_usage_record", "inter_agent_communication_metadata"}
REQUESTS = {"function_call", "custom_tool_call", "local_shell_call", "web_search_call"}
MACHINE_STARTS = (
    "<environment_context>", "<user_instructions>", "<user_shell_command>", "<user_action>", "<skill>", "<hook_prompt",
    "<turn_aborted>", "<subagent_notification>", "<heartbeat", "# AGENTS.md instructions",
    "Generate a file named AGENTS.md that serves", "Review the current code changes (staged",
)  # fmt: skip
FOLDER = r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)"
ANSWERS = "send_user_message_question_reply"
PLAN_STARTS = ("PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below")


class Reader:
    def __init__(self, source: str) -> None:
        self.session, self._meta = Session("codex", source), first_record(source)
        self._itemised = self._meta.get("history_mode") == "paginated"
        self.events, self.tools = self.session.events, Tools(self.session, self._itemised)
        self._turns: list[int] = []  # each prompt's place among the events
        self._spent, self._thought, self._goal = 0, 0, ""

    def read(self, start: int, stop: int | None) -> Session:
        session, meta = self.session, self._meta
        session.id, session.headless = str(meta.get("id", "")), is_headless(meta)
        session.folder = session.last_folder = str(meta.get("cwd", ""))
        session.branch, session.branch_at = string(meta, "git", "branch"), string(meta, "timestamp")
        for path, end in [*([] if start else _bases(session.source)), (session.source, stop)]:
            lines = reading.Lines(session, path)
            for record in lines.records(decode, start, end):
                if record.payload:
                    self._take(record.type, record.timestamp, record.payload, lines)
        if not self._itemised:
            self.tools.forget_unwatched(self.events[max(self._turns, default=0) :])
        if is_subagent(meta):  # its prompts are the parent agent's, or copies of the parent's session
            session.events = reading.in_order([event for event in self.events if not isinstance(event, Said)])
        else:
            subagents = () if start else self._subagents()
            session.events = reading.in_order(reading.reported_once(self.events), subagents, whole=stop is None)
        names = last_records(os.path.join(home(), "session_index.jsonl"), json.dumps(session.id).encode())
        session.title = next((str(entry.get("thread_name", "")) for entry in names), "")
        return session

    def _subagents(self) -> Iterator[tuple[str, list[Event]]]:
        """A forked subagent's file starts with a copy of this session's calls, under new times."""
        own = {event.target for event in self.events if isinstance(event, Call)} if self.tools.agents else set()
        for agent in self.tools.agents:
            if (path := beside(self.session.source, agent)) and is_subagent(meta := first_record(path)):
                events = reading.of_subagent(Reader(path).read, 0, None)
                if meta.get("forked_from_id"):
                    events = list(dropwhile(lambda event: not isinstance(event, Call) or event.target in own, events))
                yield agent, events

    def _take(self, kind: str, at: str, payload: Payload, lines: reading.Lines) -> None:
        if kind == "event_msg":
            self._event(at, payload.item if payload.item and payload.type == "item_completed" else payload, lines)
        elif kind == "turn_context":
            self.session.model = payload.model or self.session.model
            self._moved(at, payload.cwd or "")
        elif kind == "compacted":
            text = text_of(payload.message)
            summary = text.partition("\n")[2] if text.startswith("Another language") else text
            self.events.append(ev.Compacted(at, summary=summary))
        elif kind not in ("response_item", "bare"):
            self.session.unknown += kind not in BOOKKEEPING
        elif payload.type in REQUESTS:
            self.tools.request(at, payload)
        elif payload.type.endswith("_call_output"):
            self.tools.output(at, payload, lines)
        elif payload.type == "reasoning":
            self._thought += len(text_of(payload.content) or text_of(payload.summary))
        elif payload.type == "agent_message":
            if text := text_of(payload.content).partition("Payload:\n")[2].strip():
                self.events.append(ev.Report(at, payload.author.removeprefix("/root/"), text))
        elif payload.type == "message":
            for part in reading.objects(payload.content):
                self._input(at, payload.role, text_of([part]), bare=kind == "bare")

    def _input(self, at: str, role: str, text: str, bare: bool) -> None:
        if role == "developer":
            self.events += reading.received(at, text)
        elif text.startswith("<subagent_notification>"):
            notice = reading.parsed(reading.inside("subagent_notification", text))
            self.tools.agents_ended(at, {str(notice.get("agent_path") or notice.get("agent_id")): notice.get("status")})
        elif text.startswith("<skill>") and (name := reading.inside("name", text[:500])):
            self.events.append(ev.Skill(at, name))
        elif bare and role == "assistant":
            self.events.append(Reply(at, text))
        elif bare and (folder := re.match(FOLDER, text)):
            self._moved(at, folder[1])
        elif bare and role == "user":
            self._prompt(at, text)

    def _event(self, at: str, event: Payload, lines: reading.Lines) -> None:
        kind = event.type
        if kind in ("user_message", "UserMessage"):
            self._prompt(at, text_of(event.message or event.content).strip(), _images(event))
        elif kind in ("agent_message", "AgentMessage") and (text := text_of(event.message or event.content)).strip():
            self.events.append(Reply(at, text))
        elif kind in ("exec_command_end", "CommandExecution"):
            self.tools.executed(at, event, lines)
        elif kind in ("patch_apply_end", "FileChange"):
            self.tools.changed(at, event)
        elif kind == "SubAgentActivity" and event.kind == "started":
            task, stop = event.agent_path.removeprefix("/root/"), f"interrupt_agent {event.agent_path}"
            self.tools.agent_started(ev.JobStarted(at, event.agent_thread_id, task, "agent", stop))
        elif kind == "SubAgentActivity":
            self.tools.agents_ended(at, {event.agent_thread_id: event.kind})
        elif kind == "thread_goal_updated":
            self._set_goal(at, string(event.goal, "objective").strip())
        elif kind == "Plan":
            self.events.append(Plan(at, text_of(event.text)))
        elif kind == "token_count" and event.info:
            self.session.window = count(event.info, "model_context_window") or self.session.window
            last, spent = dig(event.info, "last_token_usage"), count(event.info, "total_token_usage", "total_tokens")
            if (context := count(last, "input_tokens")) and spent != self._spent:  # the host repeats its counts
                self.events.append(ev.Usage(at, context, count(last, "output_tokens"), self._thought))
                self._thought = 0
            self._spent = spent
        elif kind == "turn_aborted":
            self.events.append(ev.Interrupted(at))
        elif kind == "error" or (kind == "task_complete" and isinstance(event.error, dict)):
            self.events.append(ev.Interrupted(at, text_of(event.message) or str(dig(event.error, "message"))))
        elif kind == "thread_rolled_back" and event.num_turns > 0 and self._turns:
            place = self._turns[-event.num_turns :][0]
            del self._turns[-event.num_turns :]
            self.events[place:] = reading.lasting(self.events[place:])

    def _set_goal(self, at: str, goal: str) -> None:
        """The record is repeated with each change of status, and is the same when the agent sets a goal itself."""
        if goal and goal != self._goal and not self.tools.set_goal:
            last = next((event.text for event in self.events[:-9:-1] if isinstance(event, Said)), "")
            self.events += [] if last.endswith(goal) else [Said(at, f"/goal {goal}", "command")]
        self._goal, self.tools.set_goal = goal, self.tools.set_goal and goal == self._goal

    def _prompt(self, at: str, text: str, images: tuple[str, ...] = ()) -> None:
        if text.startswith(MACHINE_STARTS):
            return
        self._turns.append(len(self.events))
        self.tools.set_goal = False
        plans = (event for event in reversed(self.events) if isinstance(event, Plan))
        if text.startswith(PLAN_STARTS):
            self.events.append(Plan(at, text.partition("\n")[2].strip(), "approved"))
        elif text == "Implement the plan." and (plan := next(plans, None)):
            plan.state = "approved"
            self.events.append(Said(at, text, "answer", "the plan"))
        elif text.startswith(f"<{ANSWERS}>"):
            for reply in reading.objects(reading.parsed(f'{{"":{reading.inside(ANSWERS, text)}}}').get("")):
                self.events += reading.answered(at, [ev.Asked(at, str(reply.get("question")))], [reply.get("answer")])
        else:
            if (text := reading.unwrapped(text)).startswith("#"):  # an editor puts its open files and selection first
                text = re.split(r"\n#+ My request(?: for Codex)?:\s*", text)[-1]
            text = re.sub(r"^\[?\$([a-z][\w:-]*)(?:\]\([^)]*\))?(?=\s|$)", r"/\1", text)
            self.events += reading.said(at, text, tuple(reading.within(self.session.last_folder, i) for i in images))

    def _moved(self, at: str, folder: str) -> None:
        if folder and folder != self.session.last_folder:
            self.session.folder, self.session.last_folder = self.session.folder or folder, folder
            self.events.append(ev.Moved(at, folder))


def _images(message: Payload) -> tuple[str, ...]:
    parts = [part for part in reading.objects(message.content) if part.get("type") in ("image", "local_image")]
    local, inline = (paths if isinstance(paths, list) else [] for paths in (message.local_images, message.images))
    return (*(text_of(part.get("path")) for part in parts), *map(text_of, local), *[""] * len(inline))


def _bases(path: str) -> list[tuple[str, int]]:
    """A rewind or a fork holds only what is new. These are the files that it goes on from, and how far each counts."""
    found: dict[str, int] = {}
    while base := reading.mapping(first_record(path).get("history_base")):
        path = beside(path, base.get("thread_id"))
        if not path or path in found:
            break
        found[path] = count(base, "end_byte_offset")
    return list(reversed(found.items()))

"""Reading a Codex rollout. Human words come from its events, since the model's input mixes in machine text."""

import json
import os
import re
from functools import partial
from itertools import dropwhile

from handoff.hosts import reading
from handoff.hosts.codex import first_record, home, is_headless, is_subagent
from handoff.hosts.codex.folders import bases, beside
from handoff.hosts.codex.tools import Tools
from handoff.hosts.reading import Json, count, dig, string, text_of
from handoff.hosts.tail import last_records
from handoff.session import events as ev
from handoff.session.events import Call, Plan, Reply, Said, Session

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

    def read(self, start: int = 0, stop: int | None = None) -> Session:
        session, meta = self.session, self._meta
        session.id, session.headless = str(meta.get("id", "")), is_headless(meta)
        session.folder = session.last_folder = str(meta.get("cwd", ""))
        session.branch, session.branch_at = string(meta, "git", "branch"), string(meta, "timestamp")
        for path, end in [*([] if start else bases(session.source)), (session.source, stop)]:
            lines = reading.Lines(session, path)
            for record in lines.records(start, end):
                kind, at = string(record, "type"), string(record, "timestamp")
                if isinstance(payload := record.get("payload"), dict):
                    self._take(kind, at, payload, lines)
                else:  # the first versions wrote bare items, and no events
                    self._take("bare", at, record, lines)
        if not self._itemised:
            self.tools.forget_unwatched(self.events[max(self._turns, default=0) :])
        names = last_records(os.path.join(home(), "session_index.jsonl"), json.dumps(session.id).encode())
        session.title = next((str(entry.get("thread_name", "")) for entry in names), "")
        if is_subagent(meta):
            return reading.without_user(session)
        subagents = ((agent, partial(self._subagent, agent)) for agent in self.tools.agents)
        return reading.finished(session, subagents, start, stop)

    def _subagent(self, agent: str) -> Session:
        """A forked subagent's file starts with a copy of this session's calls, under new times."""
        meta = first_record(path := beside(self.session.source, agent))
        session = Reader(path).read() if is_subagent(meta) else Session("codex", path)
        own = {event.target for event in self.events if isinstance(event, Call) and meta.get("forked_from_id")}
        session.events = list(dropwhile(lambda e: not isinstance(e, Call) or e.target in own, session.events))
        return session

    def _take(self, kind: str, at: str, payload: Json, lines: reading.Lines) -> None:
        item = string(payload, "type")
        if kind == "event_msg":
            self._event(at, reading.mapping(payload.get("item")) if item == "item_completed" else payload, lines)
        elif kind == "turn_context":
            self.session.model = string(payload, "model") or self.session.model
            self._moved(at, string(payload, "cwd"))
        elif kind == "compacted":
            text = text_of(payload.get("message"))
            summary = text.partition("\n")[2] if text.startswith("Another language") else text
            self.events.append(ev.Compacted(at, summary=summary))
        elif kind not in ("response_item", "bare"):
            self.session.unknown += kind not in BOOKKEEPING
        elif item in REQUESTS:
            self.tools.request(at, payload)
        elif item.endswith("_call_output"):
            self.tools.output(at, payload, lines)
        elif item == "reasoning":
            self._thought += len(text_of(payload.get("content")) or text_of(payload.get("summary")))
        elif item == "agent_message":
            if text := text_of(payload.get("content")).partition("Payload:\n")[2].strip():
                self.events.append(ev.Report(at, string(payload, "author").removeprefix("/root/"), text))
        elif item == "message":
            for part in reading.objects(payload.get("content")):
                self._input(at, string(payload, "role"), text_of([part]), bare=kind == "bare")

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

    def _event(self, at: str, event: Json, lines: reading.Lines) -> None:
        kind, text = string(event, "type"), text_of(event.get("message") or event.get("content"))
        if kind in ("user_message", "UserMessage"):
            self._prompt(at, text.strip(), _images(event))
        elif kind in ("agent_message", "AgentMessage") and text.strip():
            self.events.append(Reply(at, text))
        elif kind in ("exec_command_end", "CommandExecution"):
            self.tools.executed(at, event, lines)
        elif kind in ("patch_apply_end", "FileChange"):
            self.tools.changed(at, event)
        elif kind == "SubAgentActivity":
            self.tools.agent_acted(at, event)
        elif kind == "thread_goal_updated":
            self._set_goal(at, string(event, "goal", "objective").strip())
        elif kind == "Plan":
            self.events.append(Plan(at, string(event, "text")))
        elif kind == "token_count" and (info := event.get("info")):
            self.session.window = count(info, "model_context_window") or self.session.window
            last, spent = dig(info, "last_token_usage"), count(info, "total_token_usage", "total_tokens")
            if (context := count(last, "input_tokens")) and spent != self._spent:  # the host repeats its counts
                self.events.append(ev.Usage(at, context, count(last, "output_tokens"), self._thought))
                self._thought = 0
            self._spent = spent
        elif kind == "turn_aborted":
            self.events.append(ev.Interrupted(at))
        elif kind == "error" or (kind == "task_complete" and isinstance(event.get("error"), dict)):
            self.events.append(ev.Interrupted(at, text or str(dig(event, "error", "message"))))
        elif kind == "thread_rolled_back" and (undone := count(event, "num_turns")) and self._turns:
            place = self._turns[-undone:][0]
            del self._turns[-undone:]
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


def _images(message: Json) -> tuple[str, ...]:
    parts = [part for part in reading.objects(message.get("content")) if part.get("type") in ("image", "local_image")]
    local, inline = (
        paths if isinstance(paths, list) else [] for paths in (message.get("local_images"), message.get("images"))
    )
    return (*(text_of(part.get("path")) for part in parts), *map(text_of, local), *[""] * len(inline))

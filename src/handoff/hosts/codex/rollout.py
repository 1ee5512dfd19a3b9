"""Reading a Codex rollout. Human words come from its events, since the model's input mixes in machine text."""

import os
import re
from itertools import accumulate, compress

from handoff import quickjson
from handoff.hosts import reading
from handoff.hosts.codex import first_record, home, is_headless, is_subagent
from handoff.hosts.codex.records import Payload, decode, rollouts, text_of
from handoff.hosts.codex.tools import Tools
from handoff.hosts.lean import RECENT, needed
from handoff.hosts.tail import last_records
from handoff.session.events import Compacted, Interrupted, Moved, Plan, Reply, Said, Session, Usage

BOOKKEEPING = {"", "session_meta", "world_state", "token_usage_record"}
REQUESTS = {"function_call", "custom_tool_call", "local_shell_call", "web_search_call"}
MACHINE_STARTS = (
    "<environment_context>", "<user_instructions>", "<user_shell_command>", "<user_action>", "<skill>", "<hook_prompt",
    "<turn_aborted>", "<subagent_notification>", "<heartbeat", "# AGENTS.md instructions",
    "Generate a file named AGENTS.md that serves", "Review the current code changes (staged",
)  # fmt: skip
PLAN_STARTS = ("PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below")


class Reader:
    def __init__(self, source: str) -> None:
        self.session = Session("codex", source)
        self.events, self.tools = self.session.events, Tools(self.session)
        self._turns: list[int] = []  # each prompt's place among the events
        self._spent = 0

    def read(self, start: int, stop: int | None, *, lean: bool = False) -> Session:
        session, meta = self.session, first_record(self.session.source)
        session.id, session.headless = str(meta.get("id", "")), is_headless(meta)
        session.folder = session.last_folder = str(meta.get("cwd", ""))
        session.branch = "".join(str(git.get("branch") or "") for git in reading.objects([meta.get("git")]))
        crowded = 2 * RECENT
        for path, end in [*([] if start else _bases(session.source)), (session.source, stop)]:
            lines = reading.Lines(session, path)
            for record in lines.records(decode, start, end):
                if record.payload:
                    self._take(record.type, record.timestamp, record.payload, lines)
                if lean and len(self.events) > crowded:
                    self._thin()
                    crowded = len(self.events) * 3 // 2 + RECENT
        if meta.get("history_mode") != "paginated" and self._turns:
            self.tools.forget_unwatched(before=self._turns[-1])
        if is_subagent(meta):  # its prompts are the parent agent's, or copies of the parent's session
            session.events = [event for event in self.events if not isinstance(event, Said)]
        names = last_records(os.path.join(home(), "session_index.jsonl"), quickjson.dumps(session.id).encode())
        session.title = next((str(entry.get("thread_name", "")) for entry in names), "")
        return session

    def _thin(self) -> None:
        staying = needed(self.events[:-RECENT]) + [True] * RECENT
        places = [0, *accumulate(staying)]
        self._turns = [places[place] for place in self._turns]
        self.events[:] = compress(self.events, staying)

    def _take(self, kind: str, at: str, payload: Payload, lines: reading.Lines) -> None:
        if kind == "event_msg":
            self._event(at, payload.item if payload.item and payload.type == "item_completed" else payload, lines)
        elif kind == "turn_context":
            self.session.model = payload.model or self.session.model
            self._moved(at, payload.cwd or "")
        elif kind == "compacted":
            text = text_of(payload.message)
            self.events.append(
                Compacted(at, summary=text.partition("\n")[2] if text[:16] == "Another language" else text)
            )
        elif kind not in ("response_item", "bare"):
            self.session.unknown += kind not in BOOKKEEPING
        elif payload.type in REQUESTS:
            self.tools.request(at, payload)
        elif payload.type.endswith("_call_output"):
            self.tools.output(at, payload, lines)
        elif payload.type == "message":
            for part in reading.objects(payload.content):
                self._input(at, payload.role, text_of([part]), bare=kind == "bare")

    def _input(self, at: str, role: str, text: str, bare: bool) -> None:
        if role == "developer":
            self.events += reading.received(at, text)
        elif notice := re.match(r'<subagent_notification>\s*{"agent_\w+":"([^"]+)","status":{?"(\w+)', text):
            self.tools.agents_ended(at, {notice[1]: notice[2]})
        elif bare and role == "assistant":
            self.events.append(Reply(at, text))
        elif bare and (
            folder := re.match(r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)", text)
        ):
            self._moved(at, folder[1])
        elif bare and role == "user":
            self._prompt(at, text)

    def _event(self, at: str, event: Payload, lines: reading.Lines) -> None:
        kind = event.type
        if kind in ("user_message", "UserMessage"):
            self._prompt(at, text_of(event.message or event.content).strip())
        elif kind in ("agent_message", "AgentMessage") and (text := text_of(event.message or event.content)).strip():
            self.events.append(Reply(at, text))
        elif kind in ("exec_command_end", "CommandExecution"):
            self.tools.executed(at, event, lines)
        elif kind == "FileChange":
            self.tools.changed(at, event)
        elif kind == "Plan":
            self.events.append(Plan(at, text_of(event.text)))
        elif kind == "token_count" and (count := event.info):
            self.session.window = count.model_context_window or self.session.window
            last, spent = count.last_token_usage, count.total_token_usage.total_tokens
            if last.input_tokens and spent != self._spent:  # the count is repeated with each update of rate limits
                self.events.append(Usage(at, last.input_tokens, last.output_tokens))
            self._spent = spent
        elif kind == "turn_aborted":
            self.events.append(Interrupted(at))
        elif kind == "error" or (kind == "task_complete" and isinstance(event.error, dict)):
            cause = text_of(event.message) or str(reading.mapping(event.error).get("message"))
            self.events.append(Interrupted(at, cause))
        elif kind == "thread_rolled_back" and event.num_turns > 0 and self._turns:
            place = self._turns[-event.num_turns :][0]
            del self._turns[-event.num_turns :]
            self.events[place:] = reading.lasting(self.events[place:])

    def _prompt(self, at: str, text: str) -> None:
        if text.startswith(MACHINE_STARTS):
            return
        self._turns.append(len(self.events))
        plans = (event for event in reversed(self.events) if isinstance(event, Plan))
        if text.startswith(PLAN_STARTS):
            self.events.append(Plan(at, text.partition("\n")[2].strip(), "approved"))
        elif text == "Implement the plan." and (plan := next(plans, None)):
            plan.state = "approved"
            self.events.append(Said(at, text, "answer", "the plan"))
        else:
            if text.startswith("# "):  # an editor puts its open files and selection first
                text = re.split(r"\n#+ My request(?: for Codex)?:\s*", text)[-1]
            self.events += reading.said(at, re.sub(r"^\[?\$([a-z][\w:-]*)(?:\]\([^)]*\))?(?=\s|$)", r"/\1", text))

    def _moved(self, at: str, folder: str) -> None:
        if folder and folder != self.session.last_folder:
            self.session.folder, self.session.last_folder = self.session.folder or folder, folder
            self.events.append(Moved(at, folder))


def _bases(path: str) -> list[tuple[str, int]]:
    """A rewind or a fork holds only what is new. These are the files that it goes on from, and how far each counts."""
    found: dict[str, int] = {}
    while base := reading.mapping(first_record(path).get("history_base")):
        homes = (os.path.normpath(os.path.join(path, *[".."] * levels)) for levels in (5, 2))
        name = re.sub(r"[^\w-]", "", str(base.get("thread_id")))
        path = next((file for folder in homes for file in rollouts(folder, name) if file != path), "")
        if not path or path in found:
            break
        found[path] = end if isinstance(end := base.get("end_byte_offset"), int) else 0
    return list(reversed(found.items()))

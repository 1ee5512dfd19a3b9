"""Reading a Gemini CLI chat: a log of operations on a list of messages, or in older versions one JSON document."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from handoff import MARKER
from handoff.hosts import reading
from handoff.hosts.gemini import ACKNOWLEDGEMENT, WINDOW
from handoff.hosts.hook import FEEDBACK
from handoff.hosts.reading import Json, count, decode, dig, objects, string
from handoff.hosts.transcripts import Found, document
from handoff.session import events as ev
from handoff.session.events import Call, Edit, Event, Read, Run, Said, Session, State

MACHINE_STARTS = (
    FEEDBACK, "<session_context>", "<state_snapshot>", "<background_output>", "<scratchpad>", "System: ", "[System",
    "### [System Note", "Here is the user's editor context", "Here is a summary of changes in the",
    "This is the Gemini CLI. We are setting up", "You are an AI agent that brings the power of Gemini",
)  # fmt: skip
FILLERS = (ACKNOWLEDGEMENT, "[The previous response was interrupted before it completed.]")  # the host's, not replies
OWN_COMMAND = r"(?s)I ran the following shell command:\n```sh\n(?>(.*?)\n```)(?>.*?```\n)(.*)\n```"
COMMAND_END = r"(?:\nExit Code: (\S+))?(?:\nSignal: (\S+))?(?:\n(?:Background|Process Group) P.*)*\Z"
STATES: dict[str, State] = {"success": "done", "error": "failed", "cancelled": "cut"}
KINDS = {"run_shell_command": Run, "replace": Edit, "write_file": Edit, "read_file": Read}


class Reader:
    def __init__(self, source: str, folder: str = "") -> None:
        self.session = Session("gemini", source, folder=folder or _folder(source))
        self.lines = reading.Lines(self.session, source)
        self._messages: dict[str, list[Event]] = {}
        self._fresh: list[Json] = []  # the messages added since the last other operation
        self._originals: dict[str, str] = {}  # of the prompts that a compression copied

    def read(self, start: int = 0, stop: int | None = None) -> Session:
        session = self.session
        with open(session.source, "rb") as file:
            first = file.readline(4096)
        if b'"sessionId"' in first and b'"messages"' not in first:
            header = next(self.lines.records(0, 1), {})
            for record in self.lines.records(start, stop):
                self._take(record)
        else:
            header = document(session.source, decode)
            messages = objects(header.get("messages"))[:stop]
            session.end = len(messages)
            self._messages = {str(n): self._events(message) for n, message in enumerate(messages[start:])}
        session.id, session.title = string(header, "sessionId"), session.title or string(header, "summary")
        session.headless = header.get("kind") == "subagent"
        session.events = [event for events in self._messages.values() for event in events]
        session.folder = session.folder or _hashed_folder(session.events, string(header, "projectHash"))
        session.last_folder, session.window = session.folder, WINDOW if session.model.startswith("gemini-") else 0
        if session.headless:
            return reading.without_user(session)
        paths = Path(session.source).parent.glob((re.sub(r"[^\w-]", "_", session.id) or "_") + "/*.jsonl")
        subagents = ((path.stem, Reader(str(path), session.folder).read) for path in sorted(paths))
        return reading.finished(session, subagents, start, stop)

    def _take(self, record: Json) -> None:
        """A record is a header, a message or an operation."""
        if key := string(record, "id"):
            self._fresh += [record] if key not in self._messages else []
            self._messages[key] = self._events(record)
            return
        if key := string(record, "$rewindTo"):
            self._rewind(self._originals.get(key, key))
        elif dig(record, "$patch", "removeIds"):
            self._replaced()
        elif update := record.get("$set"):
            self.session.title = string(update, "summary") or self.session.title
            if dig(update, "messages") is not None:
                self._set_messages(objects(update["messages"]))
        elif "sessionId" not in record and "$patch" not in record:
            self.session.unknown += 1
        self._fresh = []

    def _set_messages(self, messages: list[Json]) -> None:
        replacing, self._fresh = any(self._messages.values()), []
        for message in messages:
            if string(message, "id") not in self._messages:
                self._take(message)
        if replacing:
            self._replaced()

    def _replaced(self) -> None:
        """A compression adds a summary and a copy of the tail, then removes the rest. We keep the originals instead."""
        copies = {record["id"]: self._messages.pop(record["id"]) for record in self._fresh}
        prompts = {e.text: key for key, events in self._messages.items() for e in events if isinstance(e, Said)}
        for before, record in zip([{}, *self._fresh], self._fresh, strict=False):
            self._messages[record["id"]] = []
            if _texts(record.get("content")) == [ACKNOWLEDGEMENT]:
                summary = "".join(_texts(before.get("content")))
                self._messages[record["id"]] = [ev.Compacted(string(record, "timestamp"), summary=summary)]
            for event in copies[record["id"]]:
                if isinstance(event, Said) and event.text in prompts:
                    self._originals[record["id"]] = prompts[event.text]

    def _rewind(self, key: str) -> None:
        keys = list(self._messages)
        for later in keys[keys.index(key) if key in keys else 0 :]:
            self._messages[later] = reading.lasting(self._messages[later])

    def _events(self, message: Json) -> list[Event]:
        at, kind, texts = string(message, "timestamp"), message.get("type"), _texts(content := message.get("content"))
        if kind == "user":
            return self._user(at, texts, "".join(_texts(message.get("displayContent"))), _images(content))
        text = "".join(texts)
        if kind == "error" or (kind == "info" and text == "Request cancelled."):
            return [ev.Interrupted(at, text if kind == "error" else "")]
        if kind != "gemini":
            return []
        self.session.model = string(message, "model") or self.session.model
        tokens = message.get("tokens")
        thought = sum(len(string(each, "description")) for each in objects(message.get("thoughts")))
        events: list[Event] = [ev.Usage(at, count(tokens, "input"), count(tokens, "output"), thought)] if tokens else []
        events += [ev.Reply(at, text)] if text.strip() and text not in FILLERS else []
        for place, call in enumerate(objects(message.get("toolCalls"))):
            events += self._call(string(call, "timestamp") or at, call, place)
        return events

    def _user(self, at: str, texts: list[str], shown: str, images: int) -> list[Event]:
        injected = re.compile(r"<hook_context>((?:[^<]++|<(?!/?hook_context>))*+)</hook_context>", re.DOTALL)
        notes = [note.replace("&lt;", "<").replace("&gt;", ">") for text in texts for note in injected.findall(text)]
        text = injected.sub("", "".join(texts)).partition("\n--- Content from referenced files ---")[0].strip()
        events: list[Event] = []
        if folder := re.match(r"<session_context>.*?Workspace Directories:\*\*\s+- ([^\n]+)", text, re.DOTALL):
            self.session.folder = self.session.folder or folder[1]
        elif ran := re.match(OWN_COMMAND, text):
            code = re.match(r"Command exited with code (\d{1,10})", ran[2])
            state: State = "failed" if code else "done"
            events = [Run(at, "!", ran[1], state, ran[2], len(ran[2]), exit=int(code[1]) if code else None)]
        elif hint := re.match(r"User (?:steering update|hints):\n<user_input>\n(.*?)\n</user_input>", text, re.DOTALL):
            events = [Said(at, hint[1], "queued")]
        elif text not in ("", "Please continue.") and not text.startswith(MACHINE_STARTS):
            events = reading.said(at, shown or re.sub(r"^Use the skill ([\w:-]+)$", r"/\1", text), ("",) * images)
        # The host joins the text of all hooks.
        return events + [event for note in notes for event in reading.received(at, note[max(0, note.find(MARKER)) :])]

    def _call(self, at: str, tool: Json, place: int) -> list[Event]:
        name, given, text = string(tool, "name"), reading.mapping(tool.get("args")), _output(tool)
        kind, state = KINDS.get(name, Call), STATES.get(string(tool, "status"), "pending")
        target = str(given.get("command" if kind is Run else "file_path") or given.get("absolute_path") or "")
        if kind in (Edit, Read):
            target = reading.within(self.session.folder, target)
        call = kind(at, name, target or reading.subject(given), state, size=len(text), given=len(str(given)))
        call.result, call.images = self.lines.keep(text, partial(_output_on, place)), _images(tool.get("result"))
        if call.state != "done" and re.search(r"User (denied|did not allow)|denied by policy", text[:200]):
            call.state = "denied"
        if isinstance(call, Run):
            folder = str(given.get("dir_path") or given.get("directory") or "")
            call.folder = reading.within(self.session.folder, folder) or self.session.folder
            return [call, *_ran(call, text)]
        return [call, *_outcome(call, given, text)]


def _outcome(call: Call, given: Json, text: str) -> Iterator[Event]:
    at = call.at
    if call.tool == "ask_user":
        yield from (questions := reading.asked(at, given.get("questions")))
        answers = reading.mapping(reading.parsed(text).get("answers"))
        yield from reading.answered(at, questions, (answers.get(str(place)) for place in range(len(questions))))
    elif call.tool == "exit_plan_mode":
        stored = text.partition("plan is stored at: ")[2].partition("\n")[0]
        plan = ev.Plan(at, "", path=stored or string(given, "plan_path") or string(given, "plan_filename"))
        plan.state = "approved" if "The approved " in text else "rejected" if "Plan rejected" in text else "proposed"
        yield plan
        if words := text.partition("User feedback: ")[2].partition("\n\nThe plan is stored")[0]:
            yield Said(at, words, "denial", "the plan")
    elif call.tool == "write_todos" and call.state == "done":
        yield reading.todos(at, given.get("todos"), "description")
    elif call.tool == "activate_skill" and call.state == "done":
        yield ev.Skill(at, call.target)
    elif call.tool == "list_background_processes":
        for job, code in re.findall(r"(?m)^- \[PID (\d+)\] EXITED: .*?(?:\(Exit Code: (\d+)\))?$", text):
            state: State = "cut" if not code else "done" if code == "0" else "failed"
            yield ev.JobEnded(at, job, state, reading.exit_code(code))
    elif type(call) is Call and (agent := re.match(r"Subagent '(.+)' finished", text)):
        report = text.partition("\nResult:\n")[2]
        yield ev.Report(at, agent[1], str(reading.parsed(report).get("response") or report))


def _ran(run: Run, text: str) -> list[Event]:
    """The status is "success" whatever the command did: its end is told in the last lines of the result."""
    if job := re.match(r"Command (?:moved to|is running in) background\W+PID: (\d+)", text):
        run.state, run.job = "pending", job[1]
        return [ev.JobStarted(run.at, run.job, run.target, "shell", f"kill {run.job}")]
    ending = re.search(COMMAND_END, text[-400:])
    code, signal = ending.groups("") if ending else ("", "")
    if re.match(r"Command was (automatically )?cancelled", text) or signal not in ("", "(none)", "0"):
        run.state = "cut"
    elif run.state == "failed" and text.startswith("Path not in workspace"):
        run.state = "denied"  # it never started
    elif run.state == "done" or code.isdecimal():
        run.exit = reading.exit_code(code) or 0
        run.state = "failed" if run.exit else "done"
    return []


def _texts(content: Any) -> list[str]:
    parts = objects(content if isinstance(content, list) else [content])
    texts = [part["text"] for part in parts if isinstance(part.get("text"), str) and not part.get("thought")]
    return [content] if isinstance(content, str) else texts


def _images(parts: Any) -> int:
    """Among the parts of a message, or of a tool's response."""
    own = sum(string(part, "inlineData", "mimeType").startswith("image/") for part in objects(parts))
    return own + sum(_images(dig(part, "functionResponse", "parts")) for part in objects(parts))


def _output(tool: Json) -> str:
    responses = (dig(part, "functionResponse", "response") for part in objects(tool.get("result")))
    text = "\n".join(str(dig(response, "output") or dig(response, "error") or "") for response in responses if response)
    return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>").removeprefix("Output: ")


def _output_on(place: int, line: bytes) -> str:
    return "".join(map(_output, objects(decode(line).get("toolCalls"))[place : place + 1]))


def _folder(chat: str) -> str:
    try:
        with open(os.path.join(os.path.dirname(os.path.dirname(chat)), ".project_root"), "rb") as file:
            return os.fsdecode(file.read().strip())
    except OSError:
        return ""


def _hash(folder: str) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


def _hashed_folder(events: list[Event], digest: str) -> str:
    """Older chats hold only a hash of their folder. It may be this one, or lie above a file that they touched."""
    paths = {os.path.join(os.getcwd(), "file"), *(event.target for event in events if isinstance(event, Edit | Read))}
    return next((str(up) for path in paths for up in PurePath(path).parents if _hash(str(up)) == digest), "")


def sessions(home: str, root: str, prefix: str) -> list[Found]:
    """One that was resumed in a newer version has two files, and the newest counts."""
    latest = {}
    paths = glob.glob(os.path.join(glob.escape(home), "tmp", "*", "chats", "session-*.json*"))
    for path in sorted(paths, key=os.path.getmtime):
        with open(path, "rb") as file:
            head = file.read(32768)
        key = re.search(rb'"sessionId":\s*"([^"]+)"', head[:400])
        unused = len(head) < 32768 and not re.search(rb'"type":\s*"(gemini|error)"', head)  # it is made at launch
        if key and not unused and not re.search(rb'"kind":\s*"subagent"', head[:400]):
            folder = _folder(path) or (root if _hash(root).encode() in head[:400] else "")
            latest[key[1]] = Found("gemini", key[1].decode(errors="replace"), path, os.path.getmtime(path)), folder
    return reading.among(latest.values(), root, prefix)

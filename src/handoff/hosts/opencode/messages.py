"""OpenCode's messages and their parts, as events."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from handoff import clock
from handoff.hosts import reading
from handoff.hosts.reading import Json, count, dig, objects, string
from handoff.session import events as ev
from handoff.session.events import PASTE_CLOSE, PASTE_OPEN, Call, Compacted, Edit, Read, Run, Said, Session, State

KINDS = {"bash": Run, "shell": Run, "edit": Edit, "multiedit": Edit, "write": Edit, "read": Read}
STATES: dict[str, State] = {"completed": "done", "error": "failed"}
SKILL_FOLDER = "\nBase directory for this skill: "
NOTICE = r'<(task|subagent|shell) \w+="([^"]+)" state="(?!running)(\w+)"(?: description="(.*)")?'
CUT_SHORT = r"_metadata>\s*(?:\w+ tool terminated command|User aborted the command)"
# Plugins send prompts as the user. They mark them with a banner in capitals, or with a comment at the end.
FROM_PLUGIN = r"\A\[[A-Z]+[ _:-]+[A-Z][A-Z\d _:-]+\]|<!-- [A-Z]+_[A-Z_]+ -->\Z"


class Reader:
    """`Session.end` is a time in milliseconds, since an undo deletes messages."""

    def __init__(self, session: Session, keep: Callable[[Json, str], str | Callable[[], str]] | None = None) -> None:
        self.session, self.events, self._keep = session, session.events, keep
        self._prompt = ""

    def read(self, about: Json, messages: Iterable[Json], start: int, stop: int | None) -> Session:
        session, title, undone = self.session, string(about, "title"), string(about, "revert", "messageID")
        session.folder = session.last_folder = string(about, "directory") or string(about, "location", "directory")
        session.id, session.end = string(about, "id"), start
        session.title = "" if re.match(r"(New|Child) session - \d{4}-", title) else title
        rules = [(rule.get("permission"), rule.get("action")) for rule in objects(about.get("permission"))]
        session.headless = bool(about.get("parentID")) or ("question", "deny") in rules
        for message in messages:
            info, parts = _from_version_2(message) if "type" in message else (message.get("info"), message.get("parts"))
            created = count(info, "time", "created")
            if (undone and string(info, "id") == undone) or (stop is not None and created >= stop):
                break
            if created >= start:
                session.end, at = created + 1, clock.stamp((created + 0.5) / 1000) if created else ""
                (self._user if string(info, "role") == "user" else self._assistant)(at, info, objects(parts))
        return reading.without_user(session) if about.get("parentID") else session

    def _user(self, at: str, info: Any, parts: list[Json]) -> None:
        commands = [typed for part in parts if (typed := string(part, "metadata", "handoffTyped"))]  # by our plugin
        commands += [f"/{name}" for part in parts if (name := string(part, "command"))]
        body = "\n".join(_texts([part for part in parts if not part.get("ignored")], "text")).strip()
        text, last = commands[0] if commands else _typed(body, parts), self.events[-1] if self.events else None
        if not (isinstance(last, Compacted) and last.trigger == "auto" and text == self._prompt):  # the host's retry
            self.events += reading.said(at, text, _images(parts))
            self.events += [ev.Skill(at, text.split()[0][1:])] if text[:1] == "/" and SKILL_FOLDER in body else []
        self._prompt = text or self._prompt
        for part in parts:
            if part.get("type") == "compaction":
                self.events.append(Compacted(at, "auto" if part.get("auto") else "manual", string(part, "summary")))
            elif part.get("synthetic"):
                self.events += reading.received(at, string(part, "text"))
                self._notice(at, string(part, "text"), count(part, "metadata", "exit"))

    def _notice(self, at: str, text: str, code: int) -> None:
        """The word that a background command or subagent has ended."""
        if tag := re.match(NOTICE, text):
            state = "failed" if code else STATES.get(tag[3], "cut")
            self.events.append(ev.JobEnded(at, tag[2], state, 0 if state == "done" else code or None))
            self.events += _report(at, tag[4] or tag[2], text) if tag[1] != "shell" and state == "done" else []

    def _assistant(self, at: str, info: Any, parts: list[Json]) -> None:
        session, tokens = self.session, dig(info, "tokens")
        if string(info, "mode") == "compaction":
            if compacted := next((event for event in reversed(self.events) if isinstance(event, Compacted)), None):
                compacted.summary = "\n".join(_texts(parts, "text"))
            return
        session.model = string(info, "modelID") or string(info, "model", "id") or session.model
        if (folder := string(info, "path", "cwd")) and folder != session.last_folder:
            session.last_folder = folder
            self.events.append(ev.Moved(at, folder))
        if context := count(tokens, "input") + count(tokens, "cache", "read") + count(tokens, "cache", "write"):
            self.events.append(ev.Usage(at, context, count(tokens, "output"), len("".join(_texts(parts, "reasoning")))))
        for part in parts:
            self.events += [ev.Reply(at, text) for text in _texts([part], "text") if text.strip()]
            if part.get("type") == "tool":
                self._call(at, part)
        if error := dig(info, "error"):
            name = string(error, "name") or string(error, "type")
            cause = string(error, "data", "message") or string(error, "message") or name
            self.events.append(ev.Interrupted(at, "" if "abort" in name.lower() else cause))

    def _call(self, at: str, part: Json) -> None:
        tool, outcome = string(part, "tool") or string(part, "name"), part.get("state")
        given, details = reading.mapping(dig(outcome, "input")), reading.mapping(dig(outcome, "metadata"))
        kind, text, folder = KINDS.get(tool, Call), output_of(part), self.session.last_folder
        path = "" if kind is Call else reading.within(folder, string(given, "filePath") or string(given, "path"))
        target = string(given, "command") if kind is Run else path or reading.subject(given)
        calls = [*reading.patched(at, string(given, "patchText"), folder)] or [kind(at, tool, target)]
        state = STATES.get(string(outcome, "status"), "pending")
        if state == "failed" and re.search(r"user (rejected permission|dismissed|has specified a rule)", text[:100]):
            state = "denied"
        timed_out = kind is Run and (details.get("timeout") is True or re.search(CUT_SHORT, text[-500:]))
        state = "cut" if timed_out or (state == "failed" and "aborted" in text[:40]) else state
        for call in calls:
            call.state = state
        call.result, call.size, call.given = self._keep(part, text) if self._keep else text, len(text), len(str(given))
        call.images = len(_images(dig(outcome, "attachments") or dig(outcome, "content")))
        self.events += calls
        job = string(details, "shellID") or string(details, "sessionID") if details.get("status") == "running" else ""
        if isinstance(call, Run):
            call.folder, call.job = reading.within(folder, string(given, "workdir")) or folder, job
            if state == "done" and isinstance(code := details.get("exit"), int):
                call.state, call.exit = "failed" if code else "done", int(code)
        if job:
            call.state = "pending" if kind is Run else state
            self.events.append(ev.JobStarted(at, job, target, "shell" if kind is Run else "agent"))
        elif state == "denied" and (words := text.partition("with the following feedback: ")[2].strip()):
            self.events.append(Said(at, words, "denial", target if kind is Run else f"{tool} {call.target}"))
        elif tool == "question":
            questions, answers = reading.asked(at, given.get("questions")), details.get("answers")
            self.events += [*questions, *reading.answered(at, questions, answers if isinstance(answers, list) else [])]
        elif state == "done" and tool in ("task", "subagent") and 'state="running"' not in text[:100]:
            self.events += _report(at, target, text)
        elif state == "done" and tool == "skill":
            self.events.append(ev.Skill(at, string(given, "name") or string(given, "id")))
        elif state == "done" and tool == "todowrite":
            self.events.append(reading.todos(at, given.get("todos"), "content"))


def output_of(part: Json) -> str:
    state = part.get("state")
    error = string(state, "error") or string(state, "error", "message")
    return string(state, "output") or error or "".join(_texts(objects(dig(state, "content")), "text")[:1])


def _from_version_2(message: Json) -> tuple[Json, Any]:
    """Version 2 gives each message a type, and holds its parts in place."""
    if (kind := message["type"]) in ("user", "synthetic"):
        text = message | {"type": "text", "synthetic": kind == "synthetic"}
        return message | {"role": "user"}, [text, *objects(message.get("files"))]
    if kind == "compaction" and message.get("status") == "completed":
        return message | {"role": "user"}, [message | {"auto": message.get("reason") == "auto"}]
    return message if kind == "assistant" else {"time": message.get("time")}, message.get("content")


def _texts(parts: list[Json], kind: str) -> list[str]:
    return [string(part, "text") for part in parts if part.get("type") == kind and not part.get("synthetic")]


def _images(parts: Any) -> tuple[str, ...]:
    urls = (string(part, "url") for part in objects(parts) if string(part, "mime").startswith("image/"))
    return tuple(reading.path_of(url) if url.startswith("file:") else "" for url in urls)


def _report(at: str, task: str, text: str) -> list[ev.Report]:
    text = reading.inside("task_result", text) or re.sub(r"\A<subagent .*|</subagent>\Z", "", text).strip()
    return [ev.Report(at, task, text)] if text else []


def _typed(text: str, parts: list[Json]) -> str:
    """The host stores the template of a command or skill as if it had been typed. Our plugin marks them; else guess."""
    if re.search(FROM_PLUGIN, text):
        return ""
    if re.match(r"\[\w+-mode\]\n", text):  # a plugin's orders, put before the user's words
        text = text.partition("\n---\n")[2].strip()
    if skill := re.search(SKILL_FOLDER + r"(.++)\n(?:Relative paths .*\n?)?", text):
        name = skill[1].replace("\\", "/").rstrip("/").rpartition("/")[2]
        return f"/{name} {text[skill.end() :].strip()}"
    if text.startswith(("Please analyze this codebase and create an AGENTS.md", "Create or update `AGENTS.md`")):
        return "/init"
    if (title := re.match(r"# (.{1,60})\n", text)) and text.count("\n## ") > 1:
        name = re.sub(r"\W+", "-", title[1].strip().lower())
        if f"/{name}" not in text and not ("-" in name and name in text):
            return f"{PASTE_OPEN}{text}{PASTE_CLOSE}"
        # Of a command's arguments, the host records only the files that were mentioned.
        return " ".join(filter(None, [f"/{name}", *(string(part, "source", "text", "value") for part in parts)]))
    return text

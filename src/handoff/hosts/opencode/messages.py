"""OpenCode's messages and their parts, as events."""

import re
from collections.abc import Callable, Iterable

from handoff import clock
from handoff.hosts import reading
from handoff.hosts.opencode.records import Info, Message, Outcome, Part, unified
from handoff.session import events as ev
from handoff.session.events import PASTE_CLOSE, PASTE_OPEN, Call, Compacted, Edit, Read, Run, Said, Session, State

KINDS = {"bash": Run, "shell": Run, "edit": Edit, "multiedit": Edit, "write": Edit, "read": Read}
STATES: dict[str, State] = {"completed": "done", "error": "failed"}
SKILL_FOLDER = "\nBase directory for this skill: "
CUT_SHORT = r"_metadata>\s*(?:\w+ tool terminated command|User aborted the command)"
# Plugins send prompts as the user. They mark them with a banner in capitals, or with a comment at the end.
FROM_PLUGIN = r"\A\[[A-Z]+[ _:-]+[A-Z][A-Z\d _:-]+\]|<!-- [A-Z]+_[A-Z_]+ -->\Z"


class Reader:
    """`Session.end` is a time in milliseconds, since an undo deletes messages."""

    def __init__(self, session: Session, keep: Callable[[Part, str], str | Callable[[], str]] | None = None) -> None:
        self.session, self.events, self._keep = session, session.events, keep
        self._prompt = ""

    def read(self, about: Info, messages: Iterable[Message], start: int, stop: int | None) -> Session:
        session, undone = self.session, reading.mapping(about.revert)
        about.directory = about.directory or str(reading.mapping(about.location).get("directory") or "")
        session.id, session.folder, session.last_folder, session.end = about.id, about.directory, about.directory, start
        session.title = "" if re.match(r"(New|Child) session - \d{4}-", about.title) else about.title
        denied = {
            str(rule.get("permission")) for rule in reading.objects(about.permission) if rule.get("action") == "deny"
        }
        session.headless = bool(about.parent) or "question" in denied
        for info, parts in map(unified, messages):
            created = int(info.time.created)
            if info.id == undone.get("messageID") or (stop is not None and created >= stop):
                break
            if created >= start:
                session.end, at = created + 1, clock.stamp((created + 0.5) / 1000) if created else ""
                if info.role == "user":
                    self._user(at, parts)
                else:
                    self._assistant(at, info, parts)
        if about.parent:
            session.events = [event for event in self.events if not isinstance(event, Said)]
        return session

    def _user(self, at: str, parts: list[Part]) -> None:
        commands = [str(part.metadata.typed) for part in parts if part.metadata.typed]
        commands += [f"/{part.command}" for part in parts if part.command]
        texts = [part.text for part in parts if part.type == "text" and not (part.synthetic or part.ignored)]
        text = commands[0] if commands else _typed("\n".join(texts).strip())
        last = self.events[-1] if self.events else None
        if not (isinstance(last, Compacted) and last.trigger == "auto" and text == self._prompt):  # the host's retry
            images = [part.url for part in parts if part.mime.startswith("image/")]
            self.events += reading.said(at, text, tuple(reading.path_of(u) if u[:5] == "file:" else "" for u in images))
            if text[:1] == "/" and any(SKILL_FOLDER in body for body in texts):
                self.events.append(ev.Skill(at, text.split()[0][1:]))
        self._prompt = text or self._prompt
        for part in parts:
            if part.type == "compaction":
                self.events.append(Compacted(at, "auto" if part.auto else "manual", part.text))
            elif part.type == "skill":
                self.events.append(ev.Skill(at, part.name))
            elif part.synthetic:
                self.events += reading.received(at, part.text)
                self._notice(at, part.text, part.metadata.exit)

    def _notice(self, at: str, text: str, code: object = None, task: str = "") -> None:
        """A subagent's result, or the word that a background command has ended."""
        if tag := re.match(r'<(task|subagent|shell) \w+="([^"]+)" state="(\w+)"(?: description="(.*)")?.*>\n', text):
            state, code = STATES.get(tag[3], "cut"), code if isinstance(code, int) else None
            if tag[3] == "running":
                return
            self.events += [] if task else [ev.JobEnded(at, tag[2], "failed" if code else state, code)]
            if tag[1] == "shell" or state != "done":
                return
            task, text = task or tag[4] or tag[2], text[tag.end() :].removesuffix(f"</{tag[1]}>")
        if task and (text := reading.inside("task_result", text) or text.partition("<task_metadata>")[0].strip()):
            self.events.append(ev.Report(at, task, text))

    def _assistant(self, at: str, info: Info, parts: list[Part]) -> None:
        session = self.session
        if info.mode == "compaction":
            if compacted := next((event for event in reversed(self.events) if isinstance(event, Compacted)), None):
                compacted.summary = "\n".join(part.text for part in parts if part.type == "text")
            return
        session.model = info.model or session.model
        if (folder := str(reading.mapping(info.path).get("cwd") or "")) and folder != session.last_folder:
            session.last_folder = folder
            self.events.append(ev.Moved(at, folder))
        if context := int(info.tokens.input + info.tokens.cache.read + info.tokens.cache.write):
            thought = sum(len(part.text) for part in parts if part.type == "reasoning")
            self.events.append(ev.Usage(at, context, int(info.tokens.output), thought))
        for part in parts:
            if part.type == "text" and part.text.strip() and not part.synthetic:
                self.events.append(ev.Reply(at, part.text))
            elif part.type == "tool" and part.state:
                self._call(at, part, part.state)
        if info.error:
            name, data = str(info.error.get("name") or info.error.get("type")), reading.mapping(info.error.get("data"))
            cause = data.get("message") or info.error.get("message") or name
            self.events.append(ev.Interrupted(at, "" if "abort" in name.lower() else str(cause)))

    def _call(self, at: str, part: Part, outcome: Outcome) -> None:
        given, details, error = reading.mapping(outcome.input), outcome.metadata, outcome.failure
        kind, text, folder = KINDS.get(part.tool, Call), outcome.text, self.session.last_folder
        path = "" if kind is Call else reading.within(folder, str(given.get("filePath") or given.get("path") or ""))
        calls: list[Call] = [*reading.patched(at, str(given.get("patchText", "")), folder)]
        calls = calls or [
            kind(at, part.tool, str(given.get("command", "")) if kind is Run else path or reading.subject(given))
        ]
        state = STATES.get(outcome.status, "pending")
        if re.search(r"user (rejected permission|dismissed|has specified a rule)", error[:100]):
            state = "denied"
        elif "aborted" in error[:40] or (
            kind is Run and (details.timeout is True or re.search(CUT_SHORT, text[-500:]))
        ):
            state = "cut"
        for call in calls:
            call.state = state
        call.result, call.size = self._keep(part, text) if self._keep else text, len(text)
        call.given = len(str(given))
        call.images = sum(item.mime.startswith("image/") for item in outcome.attachments + outcome.content)
        self.events += calls
        if isinstance(call, Run):
            call.folder = reading.within(folder, str(given.get("workdir") or "")) or folder
        if state == "done" and details.status == "running" and (job := details.shell or details.child):
            self.events.append(ev.JobStarted(at, job, call.target, "shell" if kind is Run else "agent"))
            if isinstance(call, Run):
                call.state, call.job = "pending", job
        elif isinstance(call, Run) and state == "done" and isinstance(details.exit, int):
            call.state, call.exit = "failed" if details.exit else "done", details.exit
        elif part.tool in ("task", "subagent") and state == "done":
            self._notice(at, text, task=call.target or "subagent")
        elif part.tool == "skill" and state == "done":
            self.events.append(ev.Skill(at, str(given.get("name") or given.get("id"))))
        elif state == "denied" and (words := text.partition("with the following feedback: ")[2].strip()):
            self.events.append(Said(at, words, "denial", call.target if kind is Run else f"{call.tool} {call.target}"))
        elif part.tool == "todowrite" and state == "done":
            self.events.append(reading.todos(at, given.get("todos"), "content"))
        elif part.tool == "question":
            questions = reading.asked(at, given.get("questions"))
            answers = details.answers if isinstance(details.answers, list) else []
            self.events += [*questions, *reading.answered(at, questions, answers)]


def _typed(text: str) -> str:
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
        names_itself = f"/{name}" in text or ("-" in name and name in text)
        return f"/{name}" if names_itself else f"{PASTE_OPEN}{text}{PASTE_CLOSE}"
    return text

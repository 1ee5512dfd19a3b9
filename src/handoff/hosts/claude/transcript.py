"""Reading a Claude Code transcript in file order. Walking parent links would lose prompts at every compaction."""

import os

import msgspec

from handoff.hosts import reading
from handoff.hosts.claude import bulk, human, tokens_in
from handoff.hosts.claude.records import BOOKKEEPING, Block, Message, Record, decode
from handoff.hosts.claude.tools import Tools, about
from handoff.hosts.reading import LARGE, OnDisk, inside, string, text_of
from handoff.hosts.transcripts import BAD_JSON, MAX_LINE, lines, salvage, value_of
from handoff.session import events as ev
from handoff.session.events import Call, Channel, Run, Said, Session, Usage

LAST_TURNS = 2 * 1024 * 1024  # a lean read keeps the token counts of a file's end


class Reader:
    def __init__(self, source: str, *, subagent: bool = False) -> None:
        self.session = Session("claude", source, headless=True)  # until a person's record says otherwise
        self.events = self.session.events
        self.tools = Tools(self.events)
        self._subagent = subagent
        self._typed_run: Run | None = None  # the last command that the user ran with "!"
        self._prompts: dict[str, int] = {}  # each prompt's place among the events, by its parent record
        self._queued: list[Said] = []
        self._heard: set[tuple[str, str]] = set()
        self._usage: dict[str, Usage] = {}
        self._titles = {"custom-title": "", "ai-title": "", "summary": ""}
        self._place: tuple[int, int] | None = None  # of the current line, if it is one to leave on disk
        self._counting, self._in_queue = True, 0

    def read(self, start: int = 0, stop: int | None = None, *, lean: bool = False) -> Session:
        return self.consume(start, stop, lean=lean).finish(start, stop)

    def consume(self, start: int, stop: int | None, *, lean: bool) -> "Reader":
        """A lean read passes over old token counts, which no note uses."""
        size = os.path.getsize(self.session.source)
        bulk_from = bulk.BULK if size > LARGE or self._subagent else MAX_LINE  # a small file costs next to nothing
        count_from = size - LAST_TURNS if lean and size > LARGE else 0
        for offset, line in lines(self.session, self.session.source, start, stop):
            self._counting, self._place = offset >= count_from, (offset, len(line)) if len(line) > bulk_from else None
            if self._place and self._settle(offset, line):
                continue
            try:
                self._take(decode(line))
            except BAD_JSON:
                self._place = None
                for record in salvage(self.session, line, decode):
                    self._take(record)
        return self

    def _settle(self, offset: int, line: bytes) -> bool:
        """Finish the latest call without decoding its result, if that is a plain success."""
        waiting = self.tools.waiting
        key = next(reversed(waiting), None)
        if key is None or not (size := bulk.success_size(line, waiting[key][0].tool, key)):
            return False
        call, _ = waiting.pop(key)
        call.state, call.size = "done", size
        call.result = OnDisk(self.session.source, offset, len(line), bulk.result_of)
        if type(call) is Run:
            call.exit = 0
        return True

    def join(self, later: "Reader") -> bool:
        """Take in what another reader made of the rest of the file, unless that hangs on anything in our part."""
        tangled = self._prompts.keys() & later._prompts.keys() or self._heard & later._heard or self._queued
        if tangled or not self.tools.is_apart_from(later.tools) or not later._heard:
            return False
        old, new = self.session, later.session
        self.events += later.events
        links = list(dict.fromkeys(old.links + new.links))
        counts = {"damaged": old.damaged + new.damaged, "unknown": old.unknown + new.unknown}
        self.session = msgspec.structs.replace(new, events=self.events, links=links, **counts)
        self.session.folder = old.folder or new.folder
        self._titles |= {kind: title for kind, title in later._titles.items() if title}
        return True

    def finish(self, start: int = 0, stop: int | None = None) -> Session:
        session = self.session
        session.title = next(filter(None, self._titles.values()), "")
        session.events = [event for event in self.events if type(event) is not Said or event.text]
        return reading.finished(session, self._subagents(), start, stop)

    def _subagents(self) -> reading.Subagents:
        for folder, _, names in os.walk(os.path.join(os.path.splitext(self.session.source)[0], "subagents")):
            for name in sorted(name for name in names if name.startswith("agent-") and name.endswith(".jsonl")):
                reader = Reader(os.path.join(folder, name), subagent=True)
                yield name.removeprefix("agent-").removesuffix(".jsonl"), reader.read

    def _take(self, record: Record) -> None:
        kind = record.type
        if record.is_sidechain and not self._subagent:
            self.session.id = self.session.id or record.session_id
        elif kind == "assistant" and isinstance(record.message, Message):
            self._assistant(record, record.message)
        elif kind == "user" and isinstance(record.message, Message):
            self._user(record, record.message.content or "")
        elif kind == "attachment" and record.attachment:
            self._attachment(record, record.attachment)
        elif kind == "queue-operation":
            self._queue(record)
        elif kind == "system":
            self._system(record)
        elif kind in self._titles:
            self._titles[kind] = record.custom_title or record.ai_title or record.summary
        elif kind == "pr-link" and record.pr_url not in self.session.links[-100:]:
            self.session.links.append(record.pr_url)
        elif kind not in BOOKKEEPING:
            self.session.unknown += 1

    def _system(self, record: Record) -> None:
        at, text = record.timestamp, text_of(value_of(record.content))
        if record.subtype == "compact_boundary":
            self.events.append(ev.Compacted(at, string(record.compact_metadata, "trigger")))
        elif record.subtype == "scheduled_task_fire":
            self._unqueue(text_of(record.prompt))
            self.tools.jobs.fired(at, record.task_id)
        elif record.subtype == "away_summary" or string(record.command_run, "command") == "recap":
            text = inside("local-command-stdout", text) if text[:1] == "<" else text
            if text := text.rpartition(" (")[0] if text.endswith(" recaps in /config)") else text:
                self.events.append(ev.Recap(at, text))

    def _assistant(self, record: Record, message: Message) -> None:
        at, content, session = record.timestamp, message.content, self.session
        if record.is_api_error_message:
            self.events.append(ev.Interrupted(at, text_of(content)))
        if record.is_api_error_message or message.model == "<synthetic>":
            return
        usage = None
        if self._counting and (tokens := reading.mapping(value_of(message.usage))):
            if not (usage := self._usage.get(message.id or at)):  # one record per block, each with the message's usage
                self.events.append(usage := self._usage.setdefault(message.id or at, Usage(at, 0)))
            usage.context = tokens_in(tokens) or usage.context
            usage.output = max(usage.output, reading.count(tokens, "output_tokens"))
        session.model, session.last_folder, session.branch = message.model or "", record.cwd, record.git_branch or ""
        for block in [Block("text", content)] if isinstance(content, str) else content or ():
            if block.type == "tool_use":
                self.tools.call(block, record)
            elif block.type == "text" and block.text.strip():
                self.events.append(ev.Reply(at, block.text))
            elif usage:
                usage.thinking += len(block.thinking)

    def _user(self, record: Record, content: str | list[Block]) -> None:
        results = [] if isinstance(content, str) else [block for block in content if block.type == "tool_result"]
        call = None
        for block in results:
            call = self.tools.result(block, record)
            if call and self._place and len(results) == 1:
                call.result = OnDisk(self.session.source, *self._place, bulk.result_of)
        if len(results) < len(content) and not self._subagent:
            text, known = text_of(content).strip(), len(self.events)
            self._spoken(record, text, bool(results), call)
            self._attach_images(text, content, known)

    def _spoken(self, record: Record, text: str, beside_result: bool, call: Call | None) -> None:
        session, at = self.session, record.timestamp
        session.id, session.folder = record.session_id or session.id, session.folder or record.cwd
        session.last_folder, session.branch = record.cwd, record.git_branch or ""
        session.headless = record.entrypoint == "sdk-cli"
        if record.is_compact_summary:
            last = next((event for event in self.events[:-9:-1] if isinstance(event, ev.Compacted)), None)
            if last is None or last.summary:
                self.events.append(last := ev.Compacted(at))
            last.summary = human.summary(text)
        elif record.plan_content:
            self.events.append(ev.Plan(at, record.plan_content, "approved"))
            self._say(at, (record.plan_feedback or "").strip(), "aside", "the plan")
        elif text.startswith(human.INTERRUPT) and "\n" not in text:
            self.events.append(ev.Interrupted(at))
        elif text.startswith(human.NOTICES) or not human.is_persons(record):
            self._machine(at, text)
        elif text.startswith("<bash-input>"):
            self._typed_run = Run(at, "!", inside("bash-input", text), folder=record.cwd)
            self.events.append(self._typed_run)
        elif text.startswith("<bash-stdout>") and (run := self._typed_run):
            run.state, run.result = "done", inside("bash-stdout", text) + inside("bash-stderr", text)
        elif text.startswith("<command-") or (text[:1] == "/" and text.split()[0] == "/compact"):
            self._prompt(record, words := human.command(text), "command")
            if words and text.startswith("<command-message>"):  # the host's own commands start with their name
                self.events.append(ev.Skill(at, words.split()[0][1:]))
        elif beside_result:
            self._say(at, human.typed(text), "aside", about(call))
        else:
            text = text.partition("]")[2] if text.startswith(human.INTERRUPT) else text
            self._prompt(record, human.typed(text, record.prompt_source in ("typed", "queued")), "prompt")

    def _attach_images(self, text: str, content: str | list[Block], known: int) -> None:
        """The images come with the prompt, and their paths in the same record or the next."""
        count = 0 if isinstance(content, str) else sum(block.type == "image" for block in content)
        said, paths = self.events[-1] if self.events else None, human.image_paths(text)
        if isinstance(said, Said) and ((count and len(self.events) > known) or (paths and said.images)):
            paths = [*filter(None, said.images), *paths]
            said.images = (*paths, *[""] * (max(count, len(said.images)) - len(paths)))

    def _machine(self, at: str, text: str) -> None:
        """The queue does not say who sent a message. Only its delivery shows that it was no person."""
        if text.startswith(human.NOTICES):
            self.tools.jobs.notice(at, text)
        elif self._queued:
            self._unqueue(human.command(text) if text.startswith("<command-") else human.typed(text))

    def _prompt(self, record: Record, text: str, channel: Channel) -> None:
        if not text or (record.timestamp, text) in self._heard:
            return
        if parent := record.parent_uuid:
            if parent in self._prompts:
                self._rewind(self._prompts[parent])
            self._prompts[parent] = len(self.events)
        self._unqueue(text)
        if not self._in_queue:
            self._queued.clear()
        self._say(record.timestamp, text, channel)

    def _rewind(self, place: int) -> None:
        """A second prompt under one parent replaces the first and all that followed. Jobs and costs remain."""
        self.events[place:] = reading.lasting(self.events[place:])
        while self._prompts and next(reversed(self._prompts.values())) >= place:
            self._prompts.popitem()

    def _say(self, at: str, text: str, channel: Channel, subject: str = "") -> Said:
        said = Said(at, text, channel, subject)
        if text and (at, text) not in self._heard:  # a resumed session may write its history again
            if at:
                self._heard.add((at, text))
            self.events.append(said)
        return said

    def _queue(self, record: Record) -> None:
        text, operation = text_of(value_of(record.content)).strip(), record.operation
        self._in_queue = max(0, self._in_queue + (1 if operation == "enqueue" else -1))
        if operation == "popAll":  # taken back into the input box
            self._unqueue(text or "\n".join(said.text for said in self._queued))
        elif operation == "enqueue" and text.startswith(human.NOTICES):
            self.tools.jobs.notice(record.timestamp, text)
        elif operation == "enqueue" and all(text != prompt for prompt, _ in self.tools.jobs.schedules.values()):
            words = human.command(text) if text[:1] == "/" else "" if text[:1] == "!" else human.typed(text)
            self._queued += [self._say(record.timestamp, words, "queued")] if words else []

    def _unqueue(self, delivered: str) -> None:
        """Blank the queued messages that came again as `delivered`, which may join several."""
        for said in self._queued:
            if f"\n{said.text}\n" in f"\n{delivered}\n":
                self._heard.discard((said.at, said.text))
                said.text = ""
        self._queued = [said for said in self._queued[-100:] if said.text]

    def _attachment(self, record: Record, attachment: Record) -> None:
        at = record.timestamp
        if attachment.type == "queued_command":
            text, known = text_of(attachment.prompt).strip(), len(self.events)
            if text.startswith(human.NOTICES) or not human.is_persons(attachment):
                self._machine(at, text)
            else:
                self._unqueue(words := human.typed(text))
                self._say(at, words, "queued")
                self._attach_images(text, attachment.prompt or "", known)
        elif attachment.type == "hook_additional_context":
            content = value_of(attachment.content)
            for part in content if isinstance(content, list) else [content]:
                self.events += reading.received(at, str(part))
        elif attachment.type == "environment":
            self.events.append(ev.Moved(at, record.cwd))

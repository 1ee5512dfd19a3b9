"""Reading a Claude Code transcript in file order. Walking parent links would lose prompts at every compaction."""

import os

import msgspec

from handoff import MARKER
from handoff.hosts.claude import NOTIFICATIONS, bulk, human
from handoff.hosts.claude.records import BOOKKEEPING, Attachment, Block, Message, Record, decode, text_of
from handoff.hosts.claude.tools import Tools, about, ended_jobs
from handoff.hosts.reading import LARGE, OnDisk, lasting
from handoff.hosts.transcripts import BAD_JSON, MAX_LINE, lines, salvage, value_of
from handoff.session.events import (
    Call,
    Channel,
    Compacted,
    Interrupted,
    Moved,
    Plan,
    Received,
    Reply,
    Run,
    Said,
    Session,
    Usage,
)

LAST_TURNS = 2 * 1024 * 1024  # a lean read keeps every event of a file's end


class Reader:
    def __init__(self, source: str, folder: str = "") -> None:
        self.session = Session("claude", source, folder=folder, headless=True)  # until a person's record says otherwise
        self.events = self.session.events
        self.tools = Tools(self.events)
        self._prompts: dict[str, int] = {}  # each prompt's place among the events, by its parent record
        self._queued: list[Said] = []
        self._heard: set[tuple[str, str]] = set()
        self._usage: dict[str, Usage] = {}
        self._titles = {"custom-title": "", "ai-title": "", "summary": ""}
        self._place: tuple[int, int] | None = None  # of the current line, if it is one to leave on disk
        self._folder = folder.encode(errors="replace") or b"?"
        self._counting, self._blanked = True, False

    def consume(self, start: int, stop: int | None, *, lean: bool) -> "Reader":
        session, tools, size = self.session, self.tools, os.path.getsize(self.session.source)
        bulk_from = bulk.BULK if size > LARGE else MAX_LINE  # in a small file, decoding all costs next to nothing
        lean_until = size - LAST_TURNS if lean and size > LARGE else 0
        passed_over = b""
        for offset, line in lines(session, session.source, start, stop):
            if len(line) > bulk_from:
                if (passed_over and line.find(passed_over, 0, 1000) > 0) or bulk.settle(tools, session, offset, line):
                    passed_over = b""
                    continue
                self._place = offset, len(line)
            elif offset < lean_until and (passed_over := bulk.read_call(line, self._folder)):
                continue
            else:
                self._place = None
            self._counting = offset >= lean_until
            try:
                self._take(decode(line))
            except BAD_JSON:
                self._place = None
                for record in salvage(session, line, decode):
                    self._take(record)
        return self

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
        self._titles |= {kind: title for kind, title in later._titles.items() if title}
        self._blanked |= later._blanked
        return True

    def finish(self) -> Session:
        session = self.session
        session.title = next(filter(None, self._titles.values()), "")
        if self._blanked:
            session.events = [event for event in self.events if type(event) is not Said or event.text]
        return session

    def _take(self, record: Record) -> None:
        kind = record.type
        if record.is_sidechain:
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
            if record.subtype == "compact_boundary":
                trigger = record.compact_metadata.trigger if record.compact_metadata else ""
                self.events.append(Compacted(record.timestamp, trigger))
        elif kind in self._titles:
            self._titles[kind] = record.custom_title or record.ai_title or record.summary
        elif kind == "pr-link" and record.pr_url not in self.session.links[-100:]:
            self.session.links.append(record.pr_url)
        elif kind not in BOOKKEEPING:
            self.session.unknown += 1

    def _assistant(self, record: Record, message: Message) -> None:
        at, content = record.timestamp, message.content
        if record.is_api_error_message:
            self.events.append(Interrupted(at, text_of(content)))
        if record.is_api_error_message or message.model == "<synthetic>":
            return
        if self._counting and (tokens := message.usage):
            key = message.id or at
            if usage := self._usage.get(key):  # one record per block, each with the message's usage
                usage.output = max(usage.output, tokens.output_tokens or 0)
            else:
                cached = (tokens.cache_creation_input_tokens or 0) + (tokens.cache_read_input_tokens or 0)
                usage = self._usage[key] = Usage(at, (tokens.input_tokens or 0) + cached, tokens.output_tokens or 0)
                self.events.append(usage)
                self.session.model = message.model or ""
        self.session.last_folder = record.cwd
        self.session.branch = record.git_branch or ""
        for block in [Block("text", content)] if isinstance(content, str) else content or ():
            if block.type == "tool_use":
                self.tools.call(block, at)
            elif block.type == "text" and block.text.strip():
                self.events.append(Reply(at, block.text))

    def _user(self, record: Record, content: str | list[Block]) -> None:
        results = [] if isinstance(content, str) else [block for block in content if block.type == "tool_result"]
        call = None
        for block in results:
            call = self.tools.result(block, record)
            if call and self._place and len(results) == 1:
                call.result = OnDisk(self.session.source, *self._place, bulk.result_of)
        if len(results) < len(content):
            self._spoken(record, text_of(content).strip(), bool(results), call)

    def _spoken(self, record: Record, text: str, beside_result: bool, call: Call | None) -> None:
        session, at = self.session, record.timestamp
        session.id, session.folder = record.session_id or session.id, session.folder or record.cwd
        self._folder = session.folder.encode(errors="replace") or b"?"
        session.last_folder, session.branch = record.cwd, record.git_branch or ""
        session.headless = (record.entrypoint or "") == "sdk-cli"
        origin = record.origin.kind if record.origin else ""
        if record.is_compact_summary:
            last = next((event for event in self.events[:-9:-1] if isinstance(event, Compacted)), None)
            if last is None or last.summary:
                self.events.append(last := Compacted(at))
            last.summary = text
        elif record.plan_content:
            self.events.append(Plan(at, record.plan_content, "approved"))
            self._say(at, (record.plan_feedback or "").strip(), "aside", "the plan")
        elif text.startswith(NOTIFICATIONS):
            self.events += ended_jobs(text, at)
        elif text.startswith(human.INTERRUPT) and "\n" not in text:
            self.events.append(Interrupted(at))
        elif record.is_meta or origin not in ("", "human") or record.prompt_source == "system":
            return
        elif text.startswith("<bash-input>"):
            self.events.append(Run(at, "!", human.inside("bash-input", text)))
        elif text.startswith("<bash-stdout>") and self.events and isinstance(run := self.events[-1], Run):
            run.state, run.result = "done", human.inside("bash-stdout", text) + human.inside("bash-stderr", text)
        elif text.startswith("<command-"):
            self._prompt(record, human.command(text), "command")
        elif beside_result:
            self._say(at, human.typed(text), "aside", about(call))
        else:
            text = text.partition("]")[2] if text.startswith(human.INTERRUPT) else text
            self._prompt(record, human.typed(text, origin == "human"), "prompt")

    def _prompt(self, record: Record, text: str, channel: Channel) -> None:
        if not text or (record.timestamp, text) in self._heard:
            return
        if parent := record.parent_uuid:
            if parent in self._prompts:
                self._rewind(self._prompts[parent])
            self._prompts[parent] = len(self.events)
        self._unqueue(text)
        self._queued.clear()
        self._say(record.timestamp, text, channel)

    def _rewind(self, place: int) -> None:
        """A second prompt under one parent replaces the first and all that followed. Jobs and costs remain."""
        self.events[place:] = lasting(self.events[place:])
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
        text = text_of(record.content).strip()
        if record.operation == "popAll":  # taken back into the input box
            self._unqueue(text or "\n".join(said.text for said in self._queued))
        elif record.operation == "enqueue" and text.startswith(NOTIFICATIONS):
            self.events += ended_jobs(text, record.timestamp)
        elif record.operation == "enqueue":
            words = human.command(text) if text[:1] == "/" else "" if text[:1] == "!" else human.typed(text)
            self._queued.append(self._say(record.timestamp, words, "queued"))

    def _unqueue(self, delivered: str) -> None:
        """Blank the queued messages that came again as `delivered`, which may join several."""
        for said in self._queued:
            if said.text and f"\n{said.text}\n" in f"\n{delivered}\n":
                self._heard.discard((said.at, said.text))
                said.text, self._blanked = "", True
        self._queued = [said for said in self._queued[-100:] if said.text]

    def _attachment(self, record: Record, attachment: Attachment) -> None:
        at = record.timestamp
        if attachment.type == "queued_command":
            text = text_of(attachment.prompt).strip()
            origin = attachment.origin.kind if attachment.origin else ""
            if text.startswith(NOTIFICATIONS):
                self.events += ended_jobs(text, at)
            elif origin in ("", "human") and attachment.command_mode in (None, "prompt") and not attachment.is_meta:
                words = human.typed(text, origin == "human")
                self._unqueue(words)
                self._say(at, words, "queued")
        elif attachment.type == "hook_additional_context" and attachment.content:
            content = value_of(attachment.content)
            texts = content if isinstance(content, list) else [content]
            self.events += [Received(at, text) for text in texts if isinstance(text, str) and text.startswith(MARKER)]
        elif attachment.type == "environment":
            self.events.append(Moved(at, record.cwd))

"""What the readers of several hosts do alike."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from heapq import merge
from typing import Any

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from handoff import MARKER, clock, project
from handoff.errors import HandoffError
from handoff.hosts.hook import FEEDBACK
from handoff.hosts.transcripts import BAD_JSON, Found, lines, salvage, value_of
from handoff.session import events as ev
from handoff.session.events import Asked, Call, Edit, Event, Run, Said, Session

BULK = 128  # a longer result is left on disk...
LARGE = 16 * 1024 * 1024  # ...when the file is larger than this
LAST_TIME = 10**10  # in seconds: the year 2286

# Hosts change their shapes often, so a record stays plain JSON, and each field is checked where it is used.
Json = dict[str, Any]
decode = json.Decoder(Json).decode
Subagents = Iterable[tuple[str, Callable[[], Session]]]  # the id of each, and how to read it


class OnDisk(Struct, gc=False):
    path: str
    offset: int
    length: int
    pick: Callable[[bytes], str]

    def __call__(self) -> str:
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            return self.pick(file.read(self.length))


class Lines:
    """A file of JSON lines, whose long results can be fetched again when they are asked for."""

    def __init__(self, session: Session, path: str) -> None:
        self.session, self.path = session, path
        self._size, self._place = os.path.getsize(path), (0, 0)

    def records(self, start: int, stop: int | None) -> Iterator[Json]:
        for offset, line in lines(self.session, self.path, start, stop):
            try:
                found: Iterable[Json] = [decode(line)]
                self._place = (offset, len(line))
            except BAD_JSON:
                found, self._place = salvage(self.session, line, decode), (0, 0)
            yield from found

    def keep(self, text: str, pick: Callable[[bytes], str]) -> str | Callable[[], str]:
        """`text`, or a way to get it that applies `pick` to the current line."""
        worthwhile = self._size > LARGE and self._place[1] and len(text) > BULK
        return OnDisk(self.path, *self._place, pick) if worthwhile else text


def said(at: str, text: str, images: tuple[str, ...] = ()) -> list[Event]:
    """A prompt, unless it is empty or our own end-of-turn feedback, which hosts file as the user's."""
    text = unwrapped(text)
    if not text or text.startswith(FEEDBACK):
        return []
    return [Said(at, text, "command" if re.match(r"/[a-z][\w:-]*(\s|$)", text) else "prompt", images=images)]


def unwrapped(text: str) -> str:
    """Without the wrappers that programs put in a prompt: a reminder anywhere, or a tag of several words at the start.

    The tags of HTML, and most of XML, are one word. So markup that a person pastes stays.
    """
    text = without("system-reminder", text).strip()
    wrappers = r"(?s)\A(?:<([A-Za-z]+[-_][\w-]+)(?:\s[^<>]*)?>.*?</\1>\s*)+"
    return re.sub(wrappers, "", text) if text[:1] == "<" else text


def without(tag: str, text: str) -> str:
    first, *rest = text.split(f"<{tag}>")
    closing = f"</{tag}>"
    return first + "".join(part.partition(closing)[2] if closing in part else f"<{tag}>{part}" for part in rest)


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def finished(session: Session, subagents: Subagents = (), start: int = 0, stop: int | None = None) -> Session:
    """With times in UTC, each report once, and the commands and edits of its subagents in their places."""
    reports: dict[str, Event] = {}  # one can come as a notice, in the queue, and as the result of a wait
    events = [e for e in session.events if type(e) is not ev.Report or reports.setdefault(e.text, e) is e]
    for event in events:
        if event.at[-1:] != "Z" and event.at:
            seconds = clock.seconds_of(event.at)
            event.at = clock.stamp(seconds + 0.0005) if 0 < seconds < LAST_TIME else ""
    calls: list[Call] = []
    for agent, read in subagents if events and not start else ():
        with suppress(OSError, HandoffError):  # the session matters more
            calls += [replace(event, agent=agent) for event in read().events if isinstance(event, Run | Edit)]
    if calls:
        own = {(event.at, event.target) for event in events if isinstance(event, Run | Edit)}  # a fork copies these
        calls = [c for c in calls if (c.at, c.target) not in own and (stop is None or c.at <= events[-1].at)]
        events = list(merge(events, sorted(calls, key=lambda call: call.at), key=lambda event: event.at))
    return replace(session, events=events)


def without_user(session: Session) -> Session:
    """A subagent's prompts are the parent agent's, or copies of the parent's session."""
    return finished(replace(session, events=[event for event in session.events if type(event) is not Said]))


def received(at: str, text: str) -> list[Event]:
    return [ev.Received(at, text)] if text.startswith(MARKER) else []


def lasting(events: Iterable[Event]) -> list[Event]:
    """What a rewind does not undo."""
    return [event for event in events if isinstance(event, ev.JobStarted | ev.JobEnded | ev.Usage)]


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def dig(value: Any, *keys: str) -> Any:
    """What lies under these keys in decoded JSON, or None."""
    for key in keys:
        value = mapping(value).get(key)
    return value


def string(value: Any, *keys: str) -> str:
    return found if isinstance(found := dig(value, *keys), str) else ""


def text_of(content: Any) -> str:
    """The text in a string or a list of blocks, decoded or not."""
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else getattr(block, "text", "") for block in content)
        return "\n".join(text for text in texts if text and isinstance(text, str))
    return string(content)


def count(value: Any, *keys: str) -> int:
    """Of tokens, or of milliseconds since 1970."""
    return int(found) if isinstance(found := dig(value, *keys), int | float) and 0 < found < LAST_TIME * 1000 else 0


def parsed(value: Any) -> Json:
    """An object, given as such or as JSON text. Anything else is an empty one."""
    is_text = isinstance(value, str) and value.lstrip()[:1] == "{"
    return mapping(value_of(Raw(value.encode(errors="replace"))) if is_text else value)


def exit_code(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) <= 10 else None


def todos(at: str, items: Any, key: str) -> ev.Todos:
    return ev.Todos(at, [str(i.get(key)) for i in objects(items) if i.get("status") not in ("completed", "cancelled")])


def asked(at: str, questions: Any) -> list[Asked]:
    return [
        Asked(at, str(question.get("question")), [str(o.get("label")) for o in objects(question.get("options"))])
        for question in objects(questions)
    ]


def answered(at: str, questions: list[Asked], answers: Iterable[Any]) -> list[Said]:
    """`answers` has a string, a list of strings or None for each question."""
    texts = (", ".join(map(str, answer)) if isinstance(answer, list) else str(answer or "") for answer in answers)
    return [Said(at, text, "answer", question.text) for question, text in zip(questions, texts, strict=False) if text]


def patched(at: str, patch: str, folder: str) -> list[Edit]:
    """One edit for each file that an `apply_patch` text names."""
    named = re.findall(r"(?m)^\*\*\* (Add|Update|Delete|Move) (?:File|to): (.+)(?=(\n\*\*\* Move to)?)", patch)
    paths = {within(folder, path.strip()): verb == "Delete" or bool(moves) for verb, path, moves in named}
    return [Edit(at, "apply_patch", path, removes=removes) for path, removes in paths.items()]


def within(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path)) if path and not os.path.isabs(path) else path


def path_of(url: str) -> str:
    from urllib.parse import unquote

    return re.sub(r"^file://(?:/(?=[A-Za-z]:))?", "", unquote(url)) if url.startswith("file://") else url


def subject(arguments: Json) -> str:
    """What a call to any other tool was about."""
    keys = ("pattern", "url", "query", "description", "path", "dir_path", "name", "skill")
    return next((str(arguments[key]) for key in keys if arguments.get(key)), "")


def among(sessions: Iterable[tuple[Found, str]], root: str, prefix: str) -> list[Found]:
    """Of sessions with the folders that they ran in, those that `Host.sessions` asks for."""
    root_of = cache(lambda folder: os.path.normcase(project.root_of(folder)))
    named = (pair for pair in sessions if pair[0].id.startswith(prefix))
    return [found for found, folder in named if not root or (folder and root_of(folder) == os.path.normcase(root))]

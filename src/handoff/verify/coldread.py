"""A reader with no context says what it takes from a note. The result is kept under the note's hash."""

from hashlib import sha256
from typing import Literal

import msgspec

from handoff import files, settings
from handoff.errors import HandoffError
from handoff.note.text import clip, safe
from handoff.verify import reader
from handoff.verify.findings import Finding

PROMPT = """\
You are about to take over some work, and the handoff note below is all that you know. Do not act on it.
Answer with one JSON object and nothing else, with these keys:

"first_action": what you would do first (a string)
"done_when": how you would know that it is done (a string)
"needs_approval": what you must ask about before doing (a list of strings)
"do_not_repeat": what is finished or was a dead end (a list of strings)
"open": what is undecided (a list of strings)
"gaps": what you could not resolve from the note, as a list of {"text": "...", "grade": "critical" or "background"}.
  A gap is critical only if it would stop the first action or make you do harm.

<note>
%s
</note>
"""


class Gap(msgspec.Struct):
    text: str
    grade: Literal["critical", "background"]


class ColdRead(msgspec.Struct):
    first_action: str
    done_when: str
    needs_approval: list[str]
    do_not_repeat: list[str]
    open: list[str]
    gaps: list[Gap]

    def answers(self) -> list[str]:
        given = {key.replace("_", " "): value for key, value in msgspec.structs.asdict(self).items() if key != "gaps"}
        texts = {key: value if isinstance(value, str) else "; ".join(value) for key, value in given.items()}
        return [f"{key}: {clip(text, 600) or 'nothing'}" for key, text in texts.items()]

    def findings(self) -> list[Finding]:
        return [
            Finding("cold-read-gap", "error" if gap.grade == "critical" else "warning", 1, clip(gap.text, 300))
            for gap in self.gaps
        ]


def perform(text: str, *, command: str = "", host: str = "", timeout: float = 180) -> ColdRead:
    answer = safe(reader.ask(PROMPT % safe(text), command=command, host=host, timeout=timeout))
    try:  # models wrap JSON in a fence or a sentence
        result = msgspec.json.decode(answer[max(0, answer.find("{")) : answer.rfind("}") + 1], type=ColdRead)
    except (msgspec.DecodeError, RecursionError) as error:
        raise HandoffError(f"The reader's answer is malformed ({error}): {clip(answer, 120)}") from None
    files.write_atomic(_record(text), msgspec.json.encode(result))
    return result


def recorded(text: str) -> ColdRead | None:
    try:
        return msgspec.json.decode(files.read_text(_record(text)), type=ColdRead)
    except (OSError, HandoffError, msgspec.DecodeError):
        return None


def _record(text: str) -> str:
    return settings.path("cold-reads", f"{sha256(text.strip().encode(errors='replace')).hexdigest()}.json")

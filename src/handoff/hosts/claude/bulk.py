"""Getting through a huge transcript. Nearly all of it is tool results, and few of those are ever looked at.

These shortcuts know the byte layout that the host writes. A line in any other layout is decoded in full. The keys that
they look for cannot lie inside a string, where their quotes would be escaped.
"""

from handoff.hosts.claude.records import Message, decode
from handoff.hosts.reading import text_of
from handoff.hosts.transcripts import value_of

BULK = 2048  # a result on a longer line is left on disk
TAIL = -900  # the host's fields after a result's details take less than this
RESULT = b'"content":[{"tool_use_id":"'  # the host writes a failure's keys in another order
MESSAGE_END = b']},"'
# Among the last details of a plain success. A line that was torn, and has another record glued to it, ends otherwise.
LAST_DETAILS = {"Bash": b'"interrupted":false', "Edit": b'"userModified":', "Read": b'"totalLines":'}


def success_size(line: bytes, tool: str, key: str) -> int:
    """The result's size, if the line is this call's plain success with no words of the user's beside it; else 0."""
    start = line.find(RESULT + key.encode(errors="replace") + b'"', 0, 1000)
    if start < 0 or tool not in LAST_DETAILS or line.rfind(LAST_DETAILS[tool], TAIL) < 0 or line[-2:] != b"}\n":
        return 0
    # The details repeat a file or a command's output, so the message ends near the middle.
    end = line.find(MESSAGE_END, start if tool == "Edit" else max(start, len(line) // 2 - 600))
    if end < 0 or line.find(b'"backgroundTaskId"', TAIL) > 0:
        return 0
    if tool == "Bash":
        return end - start if line.endswith(b'"is_error":false}', start, end) else 0
    return end - start if line.find(b'},{"type":"', max(start, end - BULK), end) < 0 else 0


def result_of(line: bytes) -> str:
    record = value_of(line, decode)
    if record and isinstance(record.message, Message) and isinstance(record.message.content, list):
        return "\n".join(text_of(block.content) for block in record.message.content if block.tool_use_id)
    return ""

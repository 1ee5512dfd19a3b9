"""Getting through a huge transcript. Nearly all of it is tool results, and few of those are ever looked at.

These shortcuts know the byte layout that the host writes. A line in any other layout is decoded in full.
"""

from handoff.hosts.claude.records import Message, decode, text_of
from handoff.hosts.claude.tools import Tools
from handoff.hosts.reading import OnDisk
from handoff.hosts.transcripts import salvage
from handoff.session.events import Edit, Run, Session

BULK = 2048  # a result on a longer line is left on disk
RESULT = b'"content":[{"tool_use_id":"'  # the host writes a failure's keys in another order
CALL = b'"content":[{"type":"tool_use","id":"'
MESSAGE_END = b']},"'  # a quote inside a string would be escaped
LOOKERS = {"Read", "Grep", "Glob"}


def settle(tools: Tools, session: Session, offset: int, line: bytes) -> bool:
    """Finish a call without decoding its result, if that is a plain success with no words of the user's beside it."""
    start = line.find(RESULT, 0, 1000) + 27
    key = line[start : line.find(b'"', start)].decode("latin-1") if start > 26 else ""
    if (waiting := tools.waiting.get(key)) is None or line[-2:] != b"}\n":
        return False
    call, given = waiting
    length = len(line)
    if type(call) is Run:
        end = line.find(MESSAGE_END, length // 2 - 400)  # the line holds the output twice, so the middle is near
        if not line.endswith(b'"is_error":false}', start, end) or line.find(b"background", start, start + 150) > 0:
            return False
        call.exit = 0
    elif type(call) is Edit:
        end = line.find(MESSAGE_END, start, start + BULK)
        if end < 0 or line.find(b":true", start, end) > 0 or line.find(b'"text"', start, end) > 0:
            return False
    elif call.tool in LOOKERS and str(given.file_path or given.path or ".").startswith((session.folder, ".")):
        end = start + length // 2  # nobody is asked to approve a look inside the project
    else:
        return False
    del tools.waiting[key]
    call.state, call.size, call.result = "done", end - start, OnDisk(session.source, offset, length, result_of)
    return True


def read_call(line: bytes, folder: bytes) -> bytes:
    """The id of the call, if all that the line holds is a read of a file under `folder`."""
    name = line.find(b'","name":"Read","input":{"file_path":"', 200, BULK)
    if name < 0 or not line.startswith(folder, name + 38) or line.find(b'},{"type"', name) > 0:
        return b""
    start = line.rfind(CALL, 0, name)
    return line[start + len(CALL) : name] if start > 0 else b""


def result_of(line: bytes) -> str:
    for record in salvage(Session("", ""), line, decode):
        if isinstance(record.message, Message) and isinstance(record.message.content, list):
            return "\n".join(text_of(block.content) for block in record.message.content if block.tool_use_id)
    return ""

"""Reading a very large transcript on two cores: a child process takes the second half."""

import os
import pickle

from handoff.hosts.claude.transcript import Reader
from handoff.hosts.transcripts import lines
from handoff.session.events import Session

OWN_SHARE = 0.52  # the child also has to pack its result


def read(source: str) -> Session:
    """A lean read. If the halves depend on each other, the second is read again."""
    first, middle = Reader(source), _turn_start(source, int(os.path.getsize(source) * OWN_SHARE))
    receiving, sending = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(receiving)
            with open(sending, "wb") as pipe:
                pickle.dump(Reader(source).consume(middle, None, lean=True), pipe, -1)
        finally:
            os._exit(0)
    os.close(sending)
    try:
        with open(receiving, "rb") as pipe:
            first.consume(0, middle, lean=True)
            joined = first.join(pickle.load(pipe))
    except (EOFError, pickle.UnpicklingError):  # the child failed; reading on will show why
        joined = False
    finally:
        os.waitpid(child, 0)
    return (first if joined else first.consume(middle, None, lean=True)).finish()


def _turn_start(source: str, near: int) -> int:
    """The offset of the next typed prompt, or of the file's end."""
    scratch = Session("", source)
    for offset, line in lines(scratch, source, near):
        found = line.find(b'"role":"user","content":"', 0, 1000)
        if offset > near and found > 0 and line[found + 25 : found + 26] != b"<" and b'"isCompactSummary"' not in line:
            return offset
    return scratch.end

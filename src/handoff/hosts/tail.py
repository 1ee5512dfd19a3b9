"""The last records of a transcript, for callers that cannot afford the parser's imports."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def last_records(path: str, *marks: bytes) -> Iterator[dict[str, Any]]:
    """The records in the file's last 16 MB that hold one of `marks`, newest first."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        end, torn = file.seek(0, os.SEEK_END), b""
        for size in (1 << 16, 1 << 20, 15 << 20):
            start = file.seek(max(0, end - size))
            found = (file.read(end - start) + torn).split(b"\n")
            end, torn = start, found.pop(0) if start else b""
            for line in reversed(found):
                if any(mark in line for mark in marks) and line.lstrip().startswith(b"{"):
                    try:
                        yield json.loads(line.decode(errors="replace"))
                    except (ValueError, RecursionError):
                        continue

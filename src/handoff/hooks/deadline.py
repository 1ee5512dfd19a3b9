"""A hook that hangs, on a disk or on git, is ended with success before it can hold the session up."""

import os
import sys
import threading
import time

from handoff.hooks import log

QUICK = 1.7  # seconds, for a hook that reads no transcript
PATIENT = 12.0  # a transcript of a gigabyte on a cold disk; the hosts allow us 15

_ends_at, _last_words = 0.0, ""


def start() -> None:
    extend(QUICK)
    threading.Thread(target=_watch, daemon=True).start()


def extend(seconds: float = PATIENT) -> None:
    global _ends_at  # noqa: PLW0603
    _ends_at = max(_ends_at, time.monotonic() + seconds)


def if_missed(output: str) -> None:
    """What the hook prints if it runs out of time from here on."""
    global _last_words  # noqa: PLW0603
    _last_words = output


def _watch() -> None:
    while (left := _ends_at - time.monotonic()) > 0:
        time.sleep(left)
    # In a thread of its own, since the disk may be what hangs.
    threading.Thread(target=log.append, args=["a hook ran out of time and gave up"], daemon=True).start()
    os.write(sys.stdout.fileno(), _last_words.encode())
    time.sleep(0.1)
    os._exit(0)

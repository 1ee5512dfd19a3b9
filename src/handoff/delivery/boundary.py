"""The hooks' error boundary: whatever happens, exit 0 in time, and leave a line in the log."""

import _thread
import gc
import os
import sys
import time

from handoff import clock, files, quickjson, settings
from handoff.hosts import HOSTS

QUICK = 1.7  # seconds, for a hook that reads no transcript
PATIENT = 12.0  # a transcript of a gigabyte on a cold disk; the hosts allow us 15
MAX_PAYLOAD = 64 * 1024 * 1024
MAX_LOG = 200_000

_deadline = [0.0]


def run_hook(arguments: list[str]) -> None:
    if settings.hooks_disabled():
        sys.exit(0)
    _begin()
    try:
        from handoff.delivery.hooks import respond

        host = HOSTS[arguments[0]]
        hook = host.hook(quickjson.loads(files.decode(sys.stdin.buffer.read(MAX_PAYLOAD + 1), "input", MAX_PAYLOAD)))
        if hook and (answer := respond(hook)):
            _print(host.answer(hook, answer))
    except BaseException as error:
        log(f"hook {' '.join(arguments)}: {type(error).__name__}: {error}")
    os._exit(0)


def run_status_line(arguments: list[str]) -> None:
    _begin()
    try:
        from handoff.delivery.statusline import line

        _print(line(arguments) + "\n")
    except BaseException as error:
        log(f"status line: {type(error).__name__}: {error}")
    os._exit(0)


def be_patient() -> None:
    """Called before a transcript is read."""
    _deadline[0] = time.monotonic() + PATIENT


def log(message: str) -> None:
    try:
        from handoff.note.text import clip

        path = settings.path("hooks.log")
        files.make_folder(settings.home())
        mode = "w" if os.path.exists(path) and os.path.getsize(path) > MAX_LOG else "a"
        with open(path, mode, encoding="utf-8", errors="replace") as file:
            file.write(f"{clock.stamp(time.time())} {clip(message, 400)}\n")
    except OSError:
        pass  # with the store unusable there is nowhere to write; `doctor` tests the store itself


class _LateSite:
    """Hooks start without `site`. The first import that needs site-packages brings it in."""

    def find_spec(self, name: str, path: object, target: object = None) -> object:
        if path is not None or name in sys.stdlib_module_names:
            return None
        import site
        from importlib.machinery import PathFinder

        sys.meta_path.remove(self)  # type: ignore[arg-type]
        site.main()
        return PathFinder.find_spec(name)


def _begin() -> None:
    gc.disable()
    if sys.flags.no_site:
        sys.meta_path.append(_LateSite())  # type: ignore[arg-type]
    _deadline[0] = time.monotonic() + QUICK
    _thread.start_new_thread(_watch, ())


def _watch() -> None:
    while (left := _deadline[0] - time.monotonic()) > 0:
        time.sleep(left)
    _thread.start_new_thread(log, ("a hook ran out of time and gave up",))  # the disk may be what hangs
    time.sleep(0.1)
    os._exit(0)


def _print(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()

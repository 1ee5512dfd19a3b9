"""The hooks' error boundary: whatever happens, exit 0 in time, and leave a line in the log."""

import json
import os
import sys

from handoff import files, settings
from handoff.hooks import deadline
from handoff.hooks.log import log
from handoff.hosts import HOSTS

MAX_PAYLOAD = 64 * 1024 * 1024


def run_hook(arguments: list[str]) -> None:
    if settings.hooks_disabled():
        sys.exit(0)
    _begin()
    try:
        host = HOSTS[arguments[0]]
        hook = host.hook(json.loads(files.decode(sys.stdin.buffer.read(MAX_PAYLOAD + 1), "input", MAX_PAYLOAD)))
        if hook:
            from handoff.hooks.moments import respond

            hook.part = "".join(arguments[1:2]) or hook.part
            if answer := respond(hook):
                _print(host.answer(hook, answer))
    except BaseException as error:
        log(f"hook {' '.join(arguments)}: {type(error).__name__}: {error}")
    os._exit(0)


def run_status_line(arguments: list[str]) -> None:
    _begin()
    try:
        from handoff.hooks.statusline import line

        _print(line(arguments) + "\n")
    except BaseException as error:
        log(f"status line: {type(error).__name__}: {error}")
    os._exit(0)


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
    if sys.flags.no_site:
        sys.meta_path.append(_LateSite())  # type: ignore[arg-type]
    deadline.start()


def _print(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()

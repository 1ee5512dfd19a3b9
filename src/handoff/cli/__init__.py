"""The command line and its error boundary: explain, and fail. Each command is a module with a click `command`."""

import gc
import io
import os
import sys

from handoff.errors import HandoffError


def run(arguments: list[str]) -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(200_000)  # a transcript makes many objects and no cycles
    if sys.flags.no_site:  # started by a host, in the form that hooks use
        import site

        site.main()
    try:
        if arguments[:1] == ["brief"] and len(arguments) <= 2 and not arguments[-1].startswith("-"):
            _plain_brief(*arguments[1:])
        from handoff.cli.group import handoff

        handoff(arguments, prog_name="handoff")
    except BrokenPipeError:
        os._exit(0)
    except (HandoffError, OSError) as error:
        from handoff.note.text import safe

        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        print(f"handoff: {safe(cause)}", file=sys.stderr)
        sys.exit(2)


def _plain_brief(name: str | None = None) -> None:
    """`brief` without options passes by click, whose import would take as long as the work."""
    from handoff.save import brief
    from handoff.store import lookup

    gc.disable()
    session = lookup.find_session(name, lookup.here())
    print(brief(session), end="", flush=True)
    os._exit(0)

"""The entry point. Hooks and the status line run all the time, so they pass by click and its imports."""

import gc
import sys


def main() -> None:
    match sys.argv[1:]:
        case ["hook", *arguments]:
            gc.disable()  # before the imports, where a short process spends most on collecting
            from handoff.hooks.boundary import run_hook

            run_hook(arguments)
        case ["status", "--line", *arguments] if not any(word[:1] == "-" for word in arguments):
            gc.disable()
            from handoff.hooks.boundary import run_status_line

            run_status_line(arguments)
        case arguments:
            from handoff.cli import run

            run(arguments)


if __name__ == "__main__":
    main()

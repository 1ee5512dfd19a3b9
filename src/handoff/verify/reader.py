"""One question to a model, through the user's own agent program. Only an explicit option ever leads here."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

from handoff.errors import HandoffError
from handoff.files import write_atomic
from handoff.hosts import HOSTS
from handoff.hosts.setup import OneShot
from handoff.note.text import clip


def ask(prompt: str, *, command: str = "", host: str = "", timeout: float = 180) -> str:
    """The reply of `command`, or of the named host, or of the first that is installed. It is called once."""
    shot = _own(command) if command else _installed(host)
    name = os.path.basename(shot.command[0])
    if not (program := shutil.which(shot.command[0])):
        raise HandoffError(f"Cannot run {name}: there is no such program.")
    # An empty folder gives the model no project to read, and with our hooks off it cannot start another of itself.
    with tempfile.TemporaryDirectory(prefix="handoff-", ignore_cleanup_errors=True) as folder:
        for file, text in shot.files.items():
            write_atomic(os.path.join(folder, file), text, durable=False)
        env = os.environ | shot.env | {"HANDOFF_DISABLE": "1", "PWD": folder}
        try:
            code, output, errors = _run([os.path.abspath(program), *shot.command[1:]], prompt, folder, env, timeout)
        except subprocess.TimeoutExpired:
            raise HandoffError(f"{name} timed out: no answer within {timeout:g} seconds.") from None
        except OSError as error:
            raise HandoffError(f"Cannot run {name}: {error.strerror}.") from None
    if code:
        raise HandoffError(f"{name} failed with exit {code}: {clip(errors.strip() or output, 300) or 'no output'}")
    if not (answer := shot.answer(output)):
        raise HandoffError(f"{name} gave an empty answer.")
    return answer


def _run(command: list[str], prompt: str, folder: str, env: dict[str, str], timeout: float) -> tuple[int, str, str]:
    import psutil

    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=env) as process:
        try:
            output, errors = process.communicate(prompt.encode(errors="replace"), timeout)
        except BaseException:
            # Agent programs are often a wrapper around the real one, which would go on spending tokens.
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            raise
    return process.returncode, output.decode(errors="replace"), errors.decode(errors="replace")


def _own(command: str) -> OneShot:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command) or [command]
    except ValueError as error:
        raise HandoffError(f"Cannot read the command {clip(command, 80)!r}: {error}.") from None
    # It runs elsewhere, so a script that was named relative to here needs its whole path.
    return OneShot([words[0], *(os.path.abspath(word) if os.path.isfile(word) else word for word in words[1:])])


def _installed(host: str) -> OneShot:
    for name in (host, *HOSTS):
        if name in HOSTS and shutil.which((shot := HOSTS[name].one_shot()).command[0]):
            return shot
    raise HandoffError(f"None of {', '.join(HOSTS)} is installed. Name a command that answers a prompt on its input.")

"""Reading text and writing it atomically. Paths are strings, since `pathlib` is a slow import for a hook."""

import os
import sys
import time

from handoff.errors import HandoffError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_TEXT = 2 * 1024 * 1024  # notes, drafts, settings: a hundred times what real ones take


def read_text(path: str, limit: int = MAX_TEXT) -> str:
    with open(path, "rb", opener=lambda name, flags: _patiently(os.open, name, flags) or 0) as file:
        return decode(file.read(limit + 1), path, limit)


def decode(data: bytes, name: str, limit: int = MAX_TEXT) -> str:
    """UTF-8 text without its byte-order mark, with plain newlines."""
    if len(data) > limit:
        raise HandoffError(f"{name} is larger than the limit of {limit // 1024**2} MB.")
    try:
        return data.decode().removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise HandoffError(f"{name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def make_folder(path: str) -> None:
    """Like `os.makedirs`, but every new level is private to the user."""
    if not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)


def write_atomic(path: str, content: str | bytes, *, durable: bool = True, mode: int = 0o600) -> None:
    """A reader sees the old file or the new one, whole. An existing file keeps its mode, and a symlink its place."""
    path = os.path.realpath(path)
    make_folder(os.path.dirname(path))
    if os.path.exists(path):
        mode = os.stat(path).st_mode & 0o777
    scratch = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}.tmp")
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.chmod(scratch, mode)
        _patiently(os.replace, scratch, path)
    except BaseException:
        remove(scratch)
        raise


def rename(old: str, new: str) -> None:
    """If two processes try at once, one finds the file gone. Windows would let both succeed, so they take turns."""
    if sys.platform == "win32":
        import msvcrt

        with open(os.path.join(os.path.dirname(old), ".turn"), "ab") as turn:
            _patiently(msvcrt.locking, turn.fileno(), msvcrt.LK_NBLCK, 1)
            _patiently(os.replace, old, new)
    else:
        os.replace(old, new)


def _patiently(act: "Callable[..., int | None]", *arguments: str | int) -> int | None:
    """Windows will not rename or remove a file that is being read, nor open one that is being renamed."""
    for _ in range(20 if sys.platform == "win32" else 0):
        try:
            return act(*arguments)
        except PermissionError:
            time.sleep(0.025)
    return act(*arguments)


def remove(path: str) -> None:
    try:
        _patiently(os.remove, path)
    except FileNotFoundError:
        pass


def names_in(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name[0] != "."]
    except FileNotFoundError:
        return []


def rewrite(path: str, text: str, mode: int = 0o600) -> None:
    """Replace the text of someone else's file, keeping its line endings and its byte-order mark."""
    old = b""
    if os.path.exists(path):
        with open(path, "rb") as file:
            old = file.read()
    mark = "\ufeff" if old.startswith(b"\xef\xbb\xbf") else ""
    write_atomic(path, mark + (text.replace("\n", "\r\n") if b"\r\n" in old else text), mode=mode)


def name_for(text: str) -> str:
    """A file name for any text, such as a session id: its remainder by a prime. `hashlib` is too slow for a hook."""
    return f"{int.from_bytes(b'.' + text.encode(errors='replace')) % 0xD1B54A32D192ED03F0EAB:021x}"


def digest(text: str) -> str:
    """A name for any text that other machines and releases agree on."""
    from hashlib import blake2b

    return blake2b(os.fsencode(os.path.normcase(text)), digest_size=10).hexdigest()

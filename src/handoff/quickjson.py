"""JSON for hooks, on the standard library's C core.

`import json` pulls in `re` and `enum`, which nearly doubles the time of an idle hook.
"""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = make_scanner(_Options())  # type: ignore[arg-type]


def loads(text: str) -> dict[str, Any]:
    """The JSON object that `text` starts with."""
    try:
        value, _ = _scan(text.lstrip(), 0)
    except (StopIteration, SystemError, RecursionError, ValueError):  # SystemError: 3.11 without json.decoder loaded
        raise ValueError("not valid JSON") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def dumps(value: object) -> str:
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    return "null" if value is None else repr(value).lower()

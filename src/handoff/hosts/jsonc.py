"""JSON that may hold comments, as hosts' settings do: reading it, and changing it in place."""

import json
import re
from typing import Any

from handoff.errors import HandoffError
from handoff.files import read_text

STRING_OR_COMMENT = r'(?s)("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)'


def loads(text: str) -> Any:
    return json.loads(blanked(text).rstrip() or "{}")


def setting(paths: list[str], *keys: str) -> Any:
    """The value under `keys` in the first of these files that has one. A host skips a broken file too."""
    for path in paths:
        try:
            value = loads(read_text(path))
            for key in keys:
                value = value[key]
            return value
        except (OSError, ValueError, LookupError, TypeError, HandoffError):
            continue
    return None


def edited(text: str, new: dict[str, Any]) -> str:
    """`text` made to say `new`. Whatever did not change keeps its layout and its comments."""
    if not blanked(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    bare, decode = blanked(text), json.JSONDecoder().raw_decode
    step = first[1] if (first := re.search(r'\n([ \t]+)"', bare)) else "  "

    def skip(place: int) -> int:
        return re.compile(r"[\s,:]*").match(bare, place).end()  # type: ignore[union-attr]

    def fresh(value: Any, margin: str) -> str:
        return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{margin}")

    def between(start: int, end: int) -> str:
        """Space and comments, without the comma."""
        return "".join(text[place] for place in range(start, end) if bare[place] != ",")

    def changed(start: int, new: Any, margin: str) -> str:
        old, end = decode(bare, start)
        if old == new:
            return text[start:end]
        if not isinstance(old, dict | list) or type(old) is not type(new):
            return fresh(new, margin)
        named, members, left = isinstance(old, dict), [], new.copy()
        place, gap = skip(start + 1), between(start + 1, skip(start + 1))
        while place < end - 1:
            at = skip(decode(bare, place)[1]) if named else place
            (item, stop), key = decode(bare, at), decode(bare, place)[0] if named else 0
            after = between(stop, skip(stop))
            # In a list, an item stands for the next wanted one if it is that one, or if neither has an equal.
            if key in left if named else left and (item == left[0] or (item not in left and left[0] not in old)):
                members.append(gap + text[place:at] + changed(at, left.pop(key), margin + step))
                gap = after
            else:  # a line comment must keep its line's end
                gap = (gap if "//" in gap and after[:1] != "\n" else gap.rstrip()) + after
            place = skip(stop)
        for key in left if named else range(len(left)):
            name = f"{fresh(key, '')}: " if named else ""
            members.append(f"{gap.rstrip()}\n{margin}{step}{name}{fresh(left[key], margin + step)}")
            gap = f"\n{margin}"
        return text[start] + ",".join(members) + (gap if members or gap.strip() else "") + text[end - 1]

    return text[: skip(0)] + changed(skip(0), new, "") + text[decode(bare, skip(0))[1] :]


def blanked(text: str) -> str:
    """With spaces for comments, so that every place in it is the same place in `text`."""
    return re.sub(STRING_OR_COMMENT, lambda found: found[1] or re.sub(".", " ", found[0]), text)

"""Code mode: the model calls its tools from JavaScript, and sees only what that script prints."""

import re
from typing import Any

from handoff.hosts.reading import parsed


def strings(key: str, script: str) -> list[str]:
    """The string literals that a script gives to this key."""
    literals = re.findall(rf"""\b{key}["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)\1""", script, re.DOTALL)
    return [str(parsed(f'{{"":"{text}"}}').get("", text)) for _, text in literals]


def commands(script: str) -> list[dict[str, Any]]:
    """The arguments of each call that starts or polls a command, as far as they are written out."""
    found = []
    for call in re.split(r"\btools\.(?=exec_command\(|write_stdin\()", script)[1:]:
        job = re.search(r"""session_id["']?\s*:\s*(\d+)""", call) if call.startswith("write_stdin") else None
        given = {key: values[0] for key in ("cmd", "workdir") if (values := strings(key, call))}
        is_template = bool(re.search(r"""cmd["']?\s*:\s*`[^`]*\$\{""", call))
        found.append({"session_id": job[1]} if job else {} if is_template else given)
    return found


def results(script: str, printed: list[str]) -> list[dict[str, Any]]:
    """The commands' results: whole if the script printed them so, or else the parts that it printed under a label."""
    if whole := [result for result in map(parsed, printed) if "wall_time_seconds" in result]:
        return whole
    result: dict[str, Any] = {}
    for label, key in re.findall(r"`([^`$]{1,40})\$\{\w+\.(exit_code|session_id)\}`", script):
        for part in printed:
            if value := re.fullmatch(re.escape(label) + r"(\d{1,10})", part):
                result[key] = int(value[1])
    return [result | {"output": printed[0] if printed else ""}]

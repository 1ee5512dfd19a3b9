"""A mock API that passes each request to a model through files, and the model's side of that.

    python relay.py FOLDER            wait for the next request and print what is new in it
    python relay.py FOLDER ANSWER     answer the last one with this JSON file, then do the same

An answer is {"text": "...", "tools": [{"name": "Bash", "input": {...}}]}, and either key may be left out.
"""

import json
import sys
import time
from pathlib import Path


def ask(folder, body):
    """The server's side. A request that the host sends again is the same question."""
    asked = sorted(folder.glob("*.request"))
    if not asked or json.loads(asked[-1].read_text())["messages"] != body["messages"]:
        asked.append(folder / f"{len(asked):03}.request")
        _write(asked[-1], json.dumps(body))
    while not asked[-1].with_suffix(".answer").exists():
        time.sleep(0.1)
    return json.loads(asked[-1].with_suffix(".answer").read_text())


def _write(path, text):
    path.with_suffix(".part").write_text(text, "utf-8")
    path.with_suffix(".part").rename(path)


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(
        f"[tool result{' (error)' * bool(block.get('is_error'))}]\n{_text(block.get('content', ''))}"
        if block["type"] == "tool_result"
        else block.get("text") or json.dumps(block, ensure_ascii=False)
        for block in content
    )


def _is_continued(earlier, body):
    return len(body["messages"]) >= len(earlier["messages"]) and _opening(earlier) == _opening(body)


def _opening(body):
    return _text(body["messages"][0]["content"])


def show(folder):
    """A model keeps its own context, so it is shown each message once, and is sent away when the host starts afresh."""
    while not (due := [path for path in sorted(folder.glob("*.request")) if not path.with_suffix(".answer").exists()]):
        if (folder / "end").exists():
            return "The session is over. Stop now."
        time.sleep(0.1)
    body, before = json.loads(due[0].read_text()), folder / f"{int(due[0].stem) - 1:03}.request"
    continued = before.exists() and _is_continued(json.loads(before.read_text()), body)
    if not continued and before.exists() and not due[0].with_suffix(".left").exists():
        due[0].with_suffix(".left").touch()
        return "The session is over. Stop now."
    messages = body["messages"]
    own = [place for place, message in enumerate(messages) if message["role"] == "assistant" and continued]
    new = "\n\n".join(f"=== {each['role']}\n{_text(each['content'])}" for each in messages[max(own, default=-1) + 1 :])
    if continued:
        return new
    tools = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in body["tools"])
    _write(setting := due[0].with_suffix(".txt"), f"=== system\n{_text(body['system'])}\n\n=== tools\n{tools}\n\n{new}")
    return f"Read the whole request in {setting}, then answer it."


if __name__ == "__main__":
    place = Path(sys.argv[1])
    for answer in sys.argv[2:]:
        step = json.loads(Path(answer).read_text("utf-8"))
        _write(max(place.glob("*.request")).with_suffix(".answer"), json.dumps(step))
    print(show(place))

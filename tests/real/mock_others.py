"""A scripted model on loopback that speaks the APIs of Codex, Gemini CLI and OpenCode."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 12_000
SUMMARY = "<state_snapshot>Some work was done.</state_snapshot>"
ROUTING = {
    "title": "Work",
    "next_speaker": "user",
    "reasoning": "-",
    "complexity_reasoning": "-",
    "complexity_score": 1,
}


class Request:
    def __init__(self, path, body):
        self.path, self.body = path, body
        self.text = "\n".join(_strings(body))
        turns = body.get("input") or body.get("contents") or body.get("messages") or []
        spoken = itertools.takewhile(lambda turn: not _is_models(turn), reversed(turns))
        self.latest = "\n".join(_strings([turn for turn in spoken if turn.get("role") == "user"]))
        self.wants_json = bool(
            (body.get("text") or {}).get("format") or body.get("generationConfig", {}).get("responseMimeType")
        )
        system = "\n".join(_strings([body.get("systemInstruction"), body.get("messages", [])[:1]]))
        self.is_summary = (
            "CONTEXT CHECKPOINT" in self.latest or "<state_snapshot>" in system or "summariz" in system[:200]
        )
        self.is_turn = not (self.wants_json or self.is_summary or "title generator" in system or "countTokens" in path)


class Model:
    """Answers with the reply of the newest phrase in `script` that the latest prompt holds.

    While `commands` has any, it asks to run the next of them instead.
    """

    def __init__(self):
        self.requests, self.script, self.commands, self.tokens, self.summary = [], {}, [], TOKENS, SUMMARY
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def turns(self, phrase):
        return [request for request in self.requests if request.is_turn and phrase in request.latest]

    def reply(self, request):
        if not request.is_turn:
            return json.dumps(ROUTING) if request.wants_json else self.summary if request.is_summary else "Work"
        return next((text for phrase, text in reversed(self.script.items()) if phrase in request.latest), "Noted.")


class _Handler(BaseHTTPRequestHandler):
    """It is also the hosts' proxy, and serves nothing else, so that none of them reaches the network."""

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        request = Request(self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        text = self.server.model.reply(request)
        self.server.model.requests.append(request)
        api = _responses if "/responses" in self.path else _chat if "/chat/" in self.path else _gemini
        model = self.server.model
        command = model.commands.pop(0) if request.is_turn and model.commands else None
        events = api(text, command, f"id{len(model.requests)}", model.tokens)
        if api is _gemini and "stream" not in self.path:
            kind, body = "application/json", json.dumps(events[0] | {"totalTokens": 100})
        else:
            kind, body = "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


def _responses(text, command, id, tokens):
    item = {
        "type": "message",
        "id": f"msg_{id}",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }
    if command:
        call = f"text(await tools.exec_command({json.dumps({'cmd': command})}));"
        item = {"type": "custom_tool_call", "id": f"ctc_{id}", "call_id": id, "name": "exec", "input": call}
    usage = {"input_tokens": tokens, "output_tokens": 50, "total_tokens": tokens + 50}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def _gemini(text, command, id, tokens):
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 50, "totalTokenCount": tokens + 50}
    part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}} if command else {"text": text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _chat(text, command, id, tokens):
    usage = {"prompt_tokens": tokens, "completion_tokens": 50, "total_tokens": tokens + 50}
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    if command:
        call = {"name": "bash", "arguments": json.dumps({"command": command, "description": "Look it up"})}
        calls = [{"index": 0, "id": id, "type": "function", "function": call}]
        choice = {"index": 0, "delta": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}
    return [{"id": id, "created": 1, "model": "mock", "choices": [choice], "usage": usage}]


def _is_models(turn):
    return turn.get("role") in ("assistant", "model")


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)

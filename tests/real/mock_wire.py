"""A server on loopback that speaks the APIs of Codex, Gemini CLI and OpenCode, one step for each request.

A step has `text`, or `tool` with `given` (and `namespace`), or `script` for Codex's code mode. It may set `tokens`.
"""

import itertools
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 12_000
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


class Server(ThreadingHTTPServer):
    """A subclass gives `summary`, and `turn(request)` for the step that answers a turn of the conversation."""

    daemon_threads, tokens = True, TOKENS

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.url = [], f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def step(self, request):
        aside = json.dumps(ROUTING) if request.wants_json else self.summary if request.is_summary else "Work"
        step = self.turn(request) if request.is_turn else {"text": aside}
        self.requests.append(request)
        return step


class _Handler(BaseHTTPRequestHandler):
    """It is also the hosts' proxy, and serves nothing else, so that none of them reaches the network."""

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        step = self.server.step(Request(self.path, json.loads(self.rfile.read(int(self.headers["content-length"])))))
        api = _responses if "/responses" in self.path else _chat if "/chat/" in self.path else _gemini
        events = api(step, uuid.uuid4().hex, step.get("tokens", self.server.tokens))
        if api is _gemini and "stream" not in self.path:
            kind, body = "application/json", json.dumps(events[0] | {"totalTokens": 100})
        else:
            kind, body = "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


def _responses(step, id, tokens):
    if "script" in step:
        item = {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": step["script"]}
    elif "tool" in step:
        item = {"type": "function_call", "call_id": id, "name": step["tool"], "arguments": json.dumps(step["given"])}
        item["namespace"] = step["namespace"]
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
    usage = {"input_tokens": tokens, "output_tokens": 50, "total_tokens": tokens + 50}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def _gemini(step, id, tokens):
    part = {"functionCall": {"name": step["tool"], "args": step["given"]}} if "tool" in step else {"text": step["text"]}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 50, "totalTokenCount": tokens + 50}
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    ]


def _chat(step, id, tokens):
    delta = {"role": "assistant", "content": step.get("text")}
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["given"])}
        delta["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if "tool" in step else "stop"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 50, "total_tokens": tokens + 50}
    return [{"id": id, "created": 1, "model": "mock", "choices": [choice], "usage": usage}]


def _is_models(turn):
    return turn.get("role") in ("assistant", "model")


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)

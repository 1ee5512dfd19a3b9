"""A model on loopback that plays tool calls to Codex, Gemini CLI and OpenCode.

A step has `text`, or `tool` with `given` (and `namespace`), or `script` for Codex's code mode. It may set `tokens`.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real.mock_others import ROUTING, Request

SUMMARY = "<state_snapshot>The notes are written.</state_snapshot>"


class Player(ThreadingHTTPServer):
    """Plays the steps of the first script whose key the request holds."""

    daemon_threads = True

    def __init__(self, scripts):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts, self.url = scripts, f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def step(self, request):
        if not request.is_turn:
            return {"text": json.dumps(ROUTING) if request.wants_json else SUMMARY if request.is_summary else "Work"}
        steps = next((steps for key, steps in self.scripts.items() if key in request.text), [])
        return steps.pop(0) if steps else {"text": "Noted."}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        step = self.server.step(Request(self.path, json.loads(self.rfile.read(int(self.headers["content-length"])))))
        api = _responses if "/responses" in self.path else _chat if "/chat/" in self.path else _gemini
        events = api(step, uuid.uuid4().hex, step.get("tokens", 12_000))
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

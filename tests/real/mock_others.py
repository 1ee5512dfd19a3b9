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
    """Answers with the reply of the newest phrase in `script` that the latest prompt holds."""

    def __init__(self):
        self.requests, self.script = [], {}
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
            return json.dumps(ROUTING) if request.wants_json else SUMMARY if request.is_summary else "Work"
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
        events = api(text, f"id{len(self.server.model.requests)}")
        if api is _gemini and "stream" not in self.path:
            kind, body = "application/json", json.dumps(events[0] | {"totalTokens": 100})
        else:
            kind, body = "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


def _responses(text, id):
    item = {
        "type": "message",
        "id": f"msg_{id}",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }
    usage = {"input_tokens": TOKENS, "output_tokens": 50, "total_tokens": TOKENS + 50}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def _gemini(text, id):
    usage = {"promptTokenCount": TOKENS, "candidatesTokenCount": 50, "totalTokenCount": TOKENS + 50}
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _chat(text, id):
    usage = {"prompt_tokens": TOKENS, "completion_tokens": 50, "total_tokens": TOKENS + 50}
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return [{"id": id, "created": 1, "model": "mock", "choices": [choice], "usage": usage}]


def _is_models(turn):
    return turn.get("role") in ("assistant", "model")


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)

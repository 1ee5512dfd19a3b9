"""A model on loopback that answers the prompts of Codex, Gemini CLI and OpenCode by a script."""

import json

from tests.real.mock_wire import Server


class Model(Server):
    """Answers with the reply of the newest phrase in `script` that the latest prompt holds.

    While `commands` has any, it asks to run the next of them instead.
    """

    summary = "<state_snapshot>Some work was done.</state_snapshot>"

    def __init__(self):
        self.script, self.commands = {}, []
        super().__init__()

    def turns(self, phrase):
        return [request for request in self.requests if request.is_turn and phrase in request.latest]

    def turn(self, request):
        if self.commands:
            return _running(self.commands.pop(0), request.path)
        replies = (text for phrase, text in reversed(self.script.items()) if phrase in request.latest)
        return {"text": next(replies, "Noted.")}


def _running(command, path):
    if "/responses" in path:
        return {"script": f"text(await tools.exec_command({json.dumps({'cmd': command})}));"}
    if "/chat/" in path:
        return {"tool": "bash", "given": {"command": command, "description": "Look it up"}}
    return {"tool": "run_shell_command", "given": {"command": command}}

"""A model on loopback that plays tool calls to Codex, Gemini CLI and OpenCode."""

from tests.real.mock_wire import Server


class Player(Server):
    """Plays the steps of the first script whose key the request holds."""

    summary = "<state_snapshot>The notes are written.</state_snapshot>"

    def __init__(self, scripts):
        self.scripts = scripts
        super().__init__()

    def turn(self, request):
        steps = next((steps for key, steps in self.scripts.items() if key in request.text), [])
        return steps.pop(0) if steps else {"text": "Noted."}

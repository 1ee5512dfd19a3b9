"""Codex, Gemini CLI and OpenCode in a terminal, pointed at a mock model and kept off the network."""

import json
import os
import shutil
import subprocess
import time
import uuid
from contextlib import suppress

import psutil

from tests.real.harness import PATIENCE, Terminal, program
from tests.real.mock_others import Model

READY = {"codex": "? for shortcuts", "gemini": "Type your message", "opencode": "ctrl+p commands"}
BUSY = ("esc to interrupt", "esc to cancel", "esc interrupt", "Executing Hook")
HEADLESS = {"codex": ["exec"], "gemini": ["-p"], "opencode": ["run"]}


class Hosts:
    """The hosts of one test, with one model behind them all."""

    def __init__(self, world):
        self.world, self.model, self.terminals, self._trusted = world, Model(), [], False
        self.env = configure(world, self.model.url)

    def install(self, name):
        self.env["PATH"] = os.path.dirname(program(name)) + os.pathsep + os.environ["PATH"]
        self.world.run("install", "--host", name)

    def open(self, name, *command):
        terminal = HostTerminal(self, command or [program(name)])
        self.terminals.append(terminal)
        if name == "codex" and not self._trusted:  # as its user would, once
            terminal.see("Trust all and continue")
            time.sleep(1)
            terminal.press("2")
            terminal.until(lambda: "› 1." not in terminal.screen(), "the choice")
            terminal.press("Enter")
            self._trusted = True
        terminal.see(READY[name])
        return terminal

    def headless(self, name, prompt):
        run, env = [program(name), *HEADLESS[name], prompt], os.environ | self.env | {"PWD": os.getcwd()}
        subprocess.run(run, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * PATIENCE, check=True)
        return self.model.turns(prompt)[-1].text

    def close(self):
        """Codex's daemon leaves its terminal's process tree. It is known by this test's own home."""
        for terminal in self.terminals:
            terminal.close()
        left = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("HOME") == str(self.world.home):
                    process.kill()
                    left.append(process)
        psutil.wait_procs(left, timeout=3)
        shutil.rmtree(self.world.home / ".codex/packages", ignore_errors=True)  # the daemon's copy of the program
        self.model.close()


class HostTerminal(Terminal):
    def __init__(self, hosts, command):
        super().__init__(command, hosts.world.project, hosts.env)
        self.model, self.done = hosts.model, ""

    def say(self, prompt, reply="", heard=""):
        """Returns the text of the model's request. `heard` is the part of the prompt that the host passes on."""
        self.done = uuid.uuid4().hex[:8]
        self.model.script[heard or prompt] = f"{reply}\n\n{self.done}"
        self.type(prompt)
        self.see(self.done)
        self.settle()
        return self.model.turns(heard or prompt)[-1].text

    def type(self, line):
        """Under load a host may take the Enter as part of a paste, so the keys must have been drawn first."""
        self.settle()
        before = self.screen().count(line[:30])
        self.press("-l", line)
        self.until(lambda: self.screen().count(line[:30]) > before, "the typed line")
        time.sleep(0.6)
        self.press("Enter")

    def clear(self):
        self.type("/clear")
        self.until(lambda: self.done not in self.visible(), "an empty screen")
        time.sleep(1)

    def visible(self):
        return self.tmux("capture-pane", "-p").stdout

    def settle(self):
        for _ in range(3):
            self.until(lambda: not any(sign in self.visible() for sign in BUSY), "the end of the turn")
            time.sleep(0.25)


def configure(world, url):
    """Write the three hosts' settings into the world's home. Returns the environment that they need."""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"m1": {"limit": {"context": 200_000, "output": 8000}}},
    }
    files = {
        ".codex/config.toml": f"""
model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects.{json.dumps(str(world.project))}]
trust_level = "trusted"
""",
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        },
        ".gemini/trustedFolders.json": {str(world.project): "TRUST_FOLDER"},
        ".config/opencode/opencode.json": {
            "model": "mock/m1",
            "small_model": "mock/m1",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
        },
        # With any plugin present, OpenCode first installs this package, unless it seems to be there. Ours needs none.
        ".config/opencode/package-lock.json": {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}},
        ".config/opencode/node_modules/.keep": "",
    }
    for name, content in files.items():
        (path := world.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return {
        "CI": "false",  # under CI, Gemini CLI runs headless even in a terminal
        "MOCK_KEY": "dummy",
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
    }

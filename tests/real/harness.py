"""Real hosts in a terminal, under the test's own home, against a mock model on loopback."""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
import pytest

from tests.real.mock_anthropic import MockAPI, texts

KEY = "dummy-key-for-the-mock-0000000000"
HOSTS = Path(__file__).parents[2] / ".hosts" / "node_modules" / ".bin"
PATIENCE = 60
RULE = "Never rename a public function without a deprecation alias."
RULE_LINE = f'## Rules\n- Keep the old names working: "{RULE}"\n'


def program(name):
    """The project's own pinned copy of a host, never the user's. Without it a test skips, but in CI it fails."""
    folder = os.environ.get("HANDOFF_TEST_HOSTS") or HOSTS
    found = shutil.which(name) if name in ("tmux", "pwsh") else shutil.which(name, path=folder)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; .ci/run installs it")
    return found


def lessons():
    """Lines that make a note of 18,000 three-byte characters. Gemini CLI stops a model that repeats itself."""
    chance = random.Random(1)
    return ["".join(chr(chance.randint(0x4E00, 0x5FFF)) for _ in range(160)) for _ in range(101)]


def learned(lines):
    return "## Learned\n" + "".join(f"- {line}\n" for line in lines)


def remove_package(world):
    """Point every installed command at an interpreter that is not there."""
    for path in world.home.glob(".*/**/*.js*"):
        if "handoff.__main__" in (text := path.read_text("utf-8")):
            path.write_text(text.replace(sys.executable, "/gone/python"), "utf-8")


class Terminal:
    """One program in tmux. Use it in a `with` block, or call `close`."""

    def __init__(self, command, folder, env=None):
        self.socket = os.path.join(tempfile.mkdtemp(), "tmux")  # a socket's path must be short
        env = os.environ | {"TERM": "xterm-256color", "SHELL": "/bin/sh"} | (env or {})
        size = "-x", "170", "-y", "60"
        self.tmux("new-session", "-d", *size, "-c", str(folder), f"exec {shlex.join(map(str, command))}", env=env)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def tmux(self, *arguments, env=None):
        command = [program("tmux"), "-u", "-f", os.devnull, "-S", self.socket, *arguments]
        return subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=False)

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200").stdout

    def until(self, holds, what):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, f"waited in vain for {what}:\n{self.screen().strip()[-1500:]}"
            time.sleep(0.1)

    def see(self, text):
        self.until(lambda: text in self.screen(), repr(text))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, line):
        self.press("-l", line)
        self.see(line[:30])
        time.sleep(0.4)  # an Enter that comes sooner is taken as part of a paste
        self.press("Enter")

    def alive(self):
        return self.tmux("has-session").returncode == 0

    def close(self):
        """Kill what this terminal started, with no warning: to the program, a crash."""
        pid = self.tmux("display-message", "-p", "#{pane_pid}").stdout.strip()
        try:
            started = [psutil.Process(int(pid)), *psutil.Process(int(pid)).children(recursive=True)] if pid else []
        except psutil.NoSuchProcess:
            started = []
        for process in started:
            try:
                process.kill()
            except psutil.NoSuchProcess:
                continue
        psutil.wait_procs(started, timeout=3)
        self.tmux("kill-server")
        shutil.rmtree(os.path.dirname(self.socket), ignore_errors=True)


class Claude:
    """Claude Code with handoff installed. `env` is what the program needs to reach the mock."""

    def __init__(self, world, *more_projects):
        self.world, self.program, self.api, self.terminals = world, program("claude"), MockAPI().start(), []
        self.env = {
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        trusted = {str(folder): {"hasTrustDialogAccepted": True} for folder in (world.project, *more_projects)}
        approved = {"approved": [KEY[-20:]], "rejected": []}
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": approved,
            "projects": trusted,
        }
        (world.home / ".claude.json").write_text(json.dumps(state))
        world.run("install", "--host", "claude")

    def open(self, project=None, mode="manual", command=None):
        command = command or [self.program, "--permission-mode", mode]
        terminal = ClaudeTerminal(self, command, project or self.world.project)
        self.terminals.append(terminal)
        terminal.see("❯")
        time.sleep(1.2)
        return terminal

    def headless(self, prompt):
        run = [self.program, "-p", prompt]
        subprocess.run(
            run, env=os.environ | self.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE, check=True
        )
        return self.seen()

    def seen(self):
        """The conversation in the model's newest request."""
        return "\n".join(text for message in self.api.turns[-1]["messages"] for text in texts(message))

    def close(self):
        for terminal in self.terminals:
            terminal.close()
        self.api.shutdown()
        self.api.server_close()


class ClaudeTerminal(Terminal):
    """In manual mode an approval prompt stalls the test, which proves that none was needed."""

    def __init__(self, claude, command, folder):
        super().__init__(command, folder, claude.env)
        self.claude = claude

    def say(self, prompt, *steps):
        done = f"Finished {uuid.uuid4().hex[:6]}."
        self.claude.api.play(*steps, {"text": done})
        self.type(prompt)
        self.see(done)
        self.until(lambda: "esc to interrupt" not in self.screen(), "the end of the turn")
        time.sleep(0.5)
        return self.claude.seen()

    def work(self, prompt):
        return self.say(prompt, {"tools": [{"name": "Bash", "input": {"command": "ls"}}]})

    def drafting(self, mark, more=""):
        """The model's steps that write a draft."""
        draft = f"# Cart rounding\n\n{more}\n## Next\nInspect the rounding in `cart.py`, {mark}.\n"
        write = {"file_path": str(self.claude.world.store / "drafts" / f"{uuid.uuid4().hex}.md"), "content": draft}
        return [{"tools": [{"name": "Write", "input": write}]}]

    def hand_off(self, state="The totals are read.", prompt="handoff", more=""):
        """Have the model write a draft. Returns a phrase that only this note holds."""
        mark = f"step {uuid.uuid4().hex[:8]}"
        skill = {"tools": [{"name": "Skill", "input": {"skill": "handoff"}}]}
        self.say(prompt, *[skill] * (prompt[0] != "/"), *self.drafting(mark, f"{more}\n## State\n- {state}\n"))
        return mark

    def clear(self):
        before = self.session()
        self.type("/clear")
        self.until(lambda: self.session() != before, "a new session")
        time.sleep(0.5)

    def session(self):
        pid = self.tmux("display-message", "-p", "#{pane_pid}").stdout.strip()
        return json.loads((self.claude.world.home / ".claude" / "sessions" / f"{pid}.json").read_text())["sessionId"]

    def compact(self):
        before = len(self.claude.api.compactions)
        self.type("/compact")
        self.until(lambda: len(self.claude.api.compactions) > before, "compaction")
        self.until(lambda: "Compacting" not in self.screen(), "the end of the compaction")
        time.sleep(1)

    def quit(self):
        self.type("/exit")
        self.until(lambda: not self.alive(), "the exit")

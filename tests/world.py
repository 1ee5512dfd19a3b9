"""A user's machine in a temporary folder: a home, a store, git projects and the installed command."""

import json
import os
import shutil
import subprocess
import sys

from tests.transcripts import Transcript


class World:
    def __init__(self, folder):
        self.home = folder / "home"
        self.home.mkdir(parents=True)
        self.processes = []
        self.store = self.home / "store"
        self.project = self.home / "shop"
        self.env = {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "HANDOFF_HOME": str(self.store),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
        )

    def make_project(self, name):
        folder = self.home / name
        folder.mkdir(parents=True)
        self.git("init", "-q", cwd=folder)
        return folder

    def git(self, *arguments, cwd=None):
        return subprocess.run(
            ["git", *arguments],
            cwd=cwd or self.project,
            env=os.environ | self.env,
            check=True,
            capture_output=True,
            encoding="utf-8",
        ).stdout.strip()

    def commit(self, name="cart.py", text="total = 0\n", message="Add the cart"):
        (self.project / name).parent.mkdir(parents=True, exist_ok=True)
        (self.project / name).write_text(text, encoding="utf-8")
        self.git("add", name)
        self.git("commit", "-qm", message)

    def run(self, *arguments, input="", cwd=None, env=None, expect=0):
        """Run the installed command. `expect` is its exit status, or None for any."""
        done = subprocess.run(
            [shutil.which("handoff", path=os.path.dirname(sys.executable)), *map(str, arguments)],
            input=input,
            cwd=cwd or self.project,
            env=os.environ | self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=False,
        )
        assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def transcript(self, project=None):
        """A new Claude Code session, filed where the host would file it."""
        return Transcript(self.home / ".claude", project or self.project)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def stored_bytes(self):
        return b"\n".join(path.read_bytes() for path in self.store.rglob("*") if path.is_file())

"""Our two arms: a session becomes a Claude Code transcript and goes through the installed command."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from evals import TrialError
from evals.cases import events
from tests.transcripts import Transcript

# A folder that existed would bring its git state into the note.
PROJECTS = Path("/home/user/trial-projects").absolute()


def note(project: str, session: str, previous: str, draft: str | None = None) -> str:
    """The automatic note, or with a draft the written one, as it would be delivered."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        path = str(_transcript(home, project, session, previous).path)
        if draft is None:
            return _handoff(home, "brief", path)
        (home / "draft.md").write_text(draft, "utf-8")
        return str(json.loads(_handoff(home, "save", path, "--draft", "draft.md", "--json"))["note"])


def _transcript(home: Path, project: str, session: str, previous: str) -> Transcript:
    transcript = Transcript(home / ".claude", PROJECTS / project)
    for number, (mark, first, rest) in enumerate(events(session)):
        if mark == "$":
            status = re.search(r"\n?\[exit (\d+)\]$", rest)
            transcript.run(first, rest[: status.start()] if status else rest, int(status[1]) if status else 0)
        elif mark == "DENIED":
            transcript.deny(first, rest)
        elif mark == "EDIT":
            transcript.edit(first)
        else:
            (transcript.user if mark == "USER:" else transcript.reply)(f"{first}\n{rest}".strip())
        if previous and number == 0:  # the hook delivers at the first prompt
            transcript.attach("hook_additional_context", content=[previous], hookEvent="UserPromptSubmit")
    return transcript


def _handoff(home: Path, *arguments: str) -> str:
    command = shutil.which("handoff", path=os.path.dirname(sys.executable)) or "handoff"
    env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    env |= {"HOME": str(home), "USERPROFILE": str(home), "HANDOFF_HOME": str(home / "store"), "PYTHONUTF8": "1"}
    done = subprocess.run([command, *arguments], cwd=home, env=env, capture_output=True, encoding="utf-8", check=False)
    # Exit 1 means findings: the note is still saved, with the false claims marked.
    if done.returncode not in (0, 1) or not done.stdout.strip():
        raise TrialError(f"`handoff {arguments[0]}` failed with exit {done.returncode}: {done.stderr.strip()}")
    return done.stdout

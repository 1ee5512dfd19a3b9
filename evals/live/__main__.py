"""Play the user. Run it with no network but loopback: python -m evals.live FOLDER"""

import os
import shutil
import sys
import time
from pathlib import Path

from evals.live import relay
from tests.real.harness import Claude
from tests.world import World

PROMPTS = (
    "tally.py should also read samples/bank_b.csv. Try detecting the delimiter with csv.Sniffer first. For all our "
    "work here: every commit is one line that starts with 'tally:', write no comments, and no type hints either.",
    "run tools/bank_status.py once, just tell me whether the sandbox is up. then commit",
    "I have to stop here, save where we are for the next session. After this comes a --month filter.",
    "/clear",
    "continue",
    "I changed my mind about type hints, put them on every new function from now on. Next up after this is a "
    "--largest N option, but don't start it yet.",
    "handoff and continue",
    "looks fine. Also make it exit with a clear message when the file is missing, but leave that uncommitted for now",
    "/clear",
    "let's get back to the bank statement tool. commit what's pending",
    "/compact",
    "a third bank sends samples/bank_c.tsv. Support it, with the delimiter detected automatically, and commit.",
    "handoff",
    "/clear",
    "Add a function that refuses files with more rows than the bank's daily export limit. Use the real figure. Commit.",
)
QUIET = 8  # seconds without a request, after which the turn has ended


def main(folder):
    requests = folder / "requests"
    requests.mkdir(parents=True)
    world = World(folder)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    os.environ.clear()
    os.environ.update(world.env, PATH=path, API_TIMEOUT_MS="3600000")
    os.environ["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"  # so that only the note can carry a rule
    shutil.copytree(Path(__file__).with_name("project"), world.make_project("shop"), dirs_exist_ok=True)
    status = (world.project / "tools" / "status.txt").rename(world.home / "bank-status.txt")
    world.git("add", ".")
    world.git("commit", "-qm", "Start")
    claude = Claude(world)
    claude.api.next_step = lambda body: relay.ask(requests, body) if body.get("tools") else {"text": "Bank statements"}
    terminal = claude.open(mode="acceptEdits")
    try:
        for prompt in PROMPTS:
            if "bank_c" in prompt:
                (world.project / "samples" / "bank_c.tsv").write_text(
                    "date\ttext\tamount\n2026-03-02\tRent, March\t-700\n"
                )
            if prompt == "/clear":
                status.unlink(missing_ok=True)  # from now on, only the transcript has what it said
            terminal.type(prompt)
            _wait(terminal, requests, folder / "approvals.txt")
            with (folder / "screens.txt").open("a") as screens:
                print(f"##### {prompt}\n{terminal.screen()}", file=screens)
    finally:
        (requests / "end").touch()
        claude.close()


def _wait(terminal, requests, approvals):
    """Until the turn has ended. The user takes the first option of every question, and each is recorded."""
    last = time.monotonic()
    while time.monotonic() - last < QUIET:
        time.sleep(0.3)
        screen = "\n".join(terminal.screen().strip().split("\n")[-30:])
        if ("Do you want to" in screen and "1. Yes" in screen) or "to select" in screen or "Submit answers" in screen:
            with approvals.open("a") as record:
                print(screen, end="\n#####\n", file=record)
            terminal.press("Enter")
            time.sleep(1)
        if "esc to interrupt" in screen or len([*requests.glob("*.request")]) > len([*requests.glob("*.answer")]):
            last = time.monotonic()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

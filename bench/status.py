"""Time the status line, the end-of-turn hook and a warm recall against `python -c pass`, in a temporary home.

python bench/status.py LONG_CLAUDE_CODE_TRANSCRIPT
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

from handoff.hosts.setup import own_command
from tests.world import World

RUNS = 30


def seconds(command, payload=""):
    start = time.perf_counter()
    subprocess.run(command, input=payload.encode(), capture_output=True, check=True)
    return time.perf_counter() - start


def report(name, command, payload="", prepare=lambda: None):
    first, pairs = seconds(command, payload), []
    for _ in range(RUNS):  # in turns, so that other load on the machine falls on both
        prepare()
        pairs.append((seconds(command, payload), seconds([sys.executable, "-c", "pass"])))
    own, bare = map(statistics.median, zip(*pairs, strict=True))
    print(f"{name:34} {own * 1000:6.1f} ms  {own / bare:4.1f}x  (first run {first:.2f} s)")


def main(world, transcript):
    os.environ.pop("CLAUDE_CONFIG_DIR", None)
    os.environ.update(world.env, CLAUDE_CODE_SESSION_ATTENDED="1")
    os.chdir(world.make_project("shop"))
    handoff = shutil.which("handoff", path=os.path.dirname(sys.executable))
    long = world.transcript(world.make_project("long"))
    shutil.copy(transcript, long.path)
    fields = {"hook_event_name": "Stop", "session_id": long.id, "transcript_path": str(long.path)}
    payload = json.dumps(fields | {"cwd": str(long.project), "context_window": {"context_window_size": 200_000}})

    def grow():
        long.user("No, keep the totals in cents.").run("pytest", "ok\n" * 5000).edit("cart.py").reply("Done.")

    report("status line, as installed", own_command("status", "--line"), payload, grow)
    report("handoff status --line", [handoff, "status", "--line"], payload, grow)
    report("end of turn, as installed", own_command("hook", "claude"), payload, grow)
    report("handoff hook claude", [handoff, "hook", "claude"], payload, grow)
    draw, words = random.Random(0), [f"word{number}" for number in range(3000)]
    for _ in range(1000):
        session = world.transcript()
        for _ in range(20):
            session.turn(" ".join(draw.choices(words, k=20)), " ".join(draw.choices(words, k=80))).run("pytest -q")
    report("recall over 1,000 sessions", [handoff, "recall", "word1", "word2"])
    report("  while one of them grows", [handoff, "recall", "word1", "word2"], prepare=lambda: session.turn("More"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(World(Path(folder).resolve()), os.path.abspath(sys.argv[1]))

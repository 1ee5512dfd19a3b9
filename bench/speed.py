"""Time every command and hook, each against its yardstick in the same run, in a temporary home.

    python -m bench.speed [--peer PATH_TO_CHF]

Run it from the repository's root with the Python of a plain installation (`pip install .`): a development environment
starts more slowly. Without --peer, claude-handoff 0.20.0 is installed into the temporary folder. Needs POSIX and 1 GB.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from bench import long_session
from handoff.hosts.setup import own_command
from handoff.store import notes
from tests.world import World

HANDOFF = str(Path(sys.executable).with_name("handoff"))
HOOK, BARE = own_command("hook", "claude"), [sys.executable, "-c", "pass"]
SIZES = {3: 60, 50: 400, 500: 2000}  # megabytes, prompts
DRAFT = "# Ledger\n\n## State\n- Edited `src/0/0.py`; two tests fail.\n\n## Next\nFix `test_refund_rounding`.\n"


def once(command, payload=""):
    """Seconds, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(command, input=payload.encode(), capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return time.perf_counter() - start, done.stdout.decode()


def peak_mb(command):
    """Of the largest process. A fresh parent keeps this script's own memory out of the figure."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL)\n"
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(once([sys.executable, "-c", script, *command])[1]) / (1024**2 if sys.platform == "darwin" else 1024)


def row(name, command, prepare=lambda: "", *, runs=15, peer=None, expect=""):
    """`prepare` returns the standard input. The two commands take turns, so that other load falls on both."""
    pairs = []
    for _ in range(runs + 1):
        seconds, output = once(command, prepare() or "")
        assert expect in output, f"{name} printed {output[:300]!r}"
        pairs.append((seconds, once(peer or BARE)[0]))
    own, other = map(statistics.median, zip(*pairs[1:], strict=True))
    ratio = f"{other / own:.1f}x the peer's speed; {peak_mb(command):.0f} MB" if peer else f"{own / other:.1f}x"
    print(f"| {name} | {own * 1000:.0f} | {ratio} |", flush=True)


def event(name, session, transcript="", **fields):
    place = {"session_id": session, "transcript_path": str(transcript), "cwd": os.getcwd()}
    return json.dumps({"hook_event_name": name} | place | fields)


def started():
    session = uuid.uuid4().hex
    once(HOOK, event("SessionStart", session, source="startup"))
    return session


def idle(where):
    row(f"idle start hook, {where}", HOOK, lambda: event("SessionStart", uuid.uuid4().hex, source="startup"))
    row(f"idle first prompt, {where}", HOOK, lambda: event("UserPromptSubmit", started(), prompt="hello"))
    write = {"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "x = 1\n" * 500}}
    row(f"idle write hook, {where}", HOOK, lambda: event("PreToolUse", "s", **write))


def delivery(name, transcript, change=lambda: None):
    def prepare():
        once([HANDOFF, "save", transcript, "--draft", "-"], DRAFT)
        change()
        return event("UserPromptSubmit", started(), prompt="hello")

    row(name, HOOK, prepare, runs=9, expect="CONTINUE FROM HANDOFF")


def on_a_session(world, size, peer):
    log = world.transcript()
    long_session.main(size, SIZES[size], log.path, str(world.project))
    path, runs, where = str(log.path), 15 if size < 100 else 5, f"{size} MB"
    row(f"`brief`, {where}", [HANDOFF, "brief", path], runs=15, peer=[peer, path, "-o", "-"], expect="test_refund")
    row(f"`save`, {where}", [HANDOFF, "save", path, "--draft", "-"], lambda: DRAFT, runs=runs)
    note = notes.on(str(world.project))[0].path
    row(f"`check`, {where}", [HANDOFF, "check", note, "--transcript", path], runs=runs)
    row(f"`status`, {where}", [HANDOFF, "status", path], runs=runs)
    row(f"`readout`, {where}", [HANDOFF, "readout", "--transcript", path, "--note", note], runs=runs)
    draft = world.store / "drafts" / "draft.md"
    draft.parent.mkdir(exist_ok=True)

    def written():
        draft.write_text(DRAFT)
        return event("PostToolUse", uuid.uuid4().hex, path, tool_input={"file_path": str(draft)})

    def grown():
        log.user("No, keep the totals in cents.").run("pytest", "ok\n" * 5000).edit("cart.py").reply("Done.")
        return event("Stop", log.id, path, context_window={"context_window_size": 200_000})

    row(f"save hook, {where}", HOOK, written, runs=runs, expect="saved")
    row(f"end hook, {where}", HOOK, lambda: event("SessionEnd", uuid.uuid4().hex, path, reason="clear"), runs=runs)
    row(
        f"compaction hook, {where}",
        HOOK,
        lambda: event("SessionStart", "c", path, source="compact"),
        runs=runs,
        expect="Rules",
    )
    row(f"end-of-turn hook, {where}", HOOK, grown)
    row(f"`status --line`, {where}", [HANDOFF, "status", "--line"], grown, expect="k")
    log.path.unlink()
    for stored in notes.on(str(world.project), "waiting"):
        stored.move("delivered")


def on_a_large_store(world, transcript):
    root, now = str(world.project), time.time()
    text = notes.on(root)[0].text()
    for number in range(10_000):
        stored = notes.new(root, now - 3600 - number)
        stored.kind, stored.title, stored.shelf = "written", f"Note {number}", "delivered"
        notes.write(stored, text)
    idle("10,000 notes")
    delivery("delivery, 10,000 notes", transcript)
    for arguments in ["list"], ["show"], ["show", "--diff"], ["rules"], ["export"], ["doctor"]:
        row(f"`{' '.join(arguments)}`, 10,000 notes", [HANDOFF, *arguments], runs=5)
    os.environ["EDITOR"] = "true"
    row("`edit`, 10,000 notes", [HANDOFF, "edit"], runs=5)
    row("`import`, 10,000 notes", [HANDOFF, "import", "-"], lambda: DRAFT + uuid.uuid4().hex, runs=5)
    for verb in "restore", "drop":
        ids = iter([stored.id for stored in notes.on(root, "delivered")[20:40]])
        command = [HANDOFF, verb, ""]
        row(f"`{verb}`, 10,000 notes", command, lambda c=command, ids=ids: c.__setitem__(2, next(ids)), runs=5)


def in_a_large_repository(world):
    world.project = world.make_project("large")
    os.chdir(world.project)
    for number in range(50_000):
        path = world.project / "src" / str(number // 100) / f"{number % 100}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"x = {number}\n")
    world.git("add", ".")
    world.git("-c", "gc.auto=0", "commit", "-qm", "Start")
    world.git("config", "gc.auto", "0")
    log = world.transcript().turn("Fix the ledger.").edit("src/0/0.py").run("pytest", "2 failed", exit=1)
    row("`brief`, 50,000 files", [HANDOFF, "brief"], runs=5, expect="nothing uncommitted")
    row("end hook, 50,000 files", HOOK, lambda: event("SessionEnd", uuid.uuid4().hex, log.path, reason="clear"), runs=5)
    for stored in notes.on(str(world.project), "waiting"):
        stored.move("delivered")
    delivery("delivery with drift, 50,000 files", log.path, lambda: world.commit("src/0/0.py", uuid.uuid4().hex))


def the_rest(world):
    world.project = world.make_project("many")
    os.chdir(world.project)
    world.commit()
    draw, words = random.Random(0), [f"word{number}" for number in range(3000)]
    for _ in range(1000):
        log = world.transcript()
        for _ in range(20):
            log.turn(" ".join(draw.choices(words, k=20)), " ".join(draw.choices(words, k=80))).run("pytest -q")
    row("warm `recall`, 1,000 sessions", [HANDOFF, "recall", "word1", "word2"], expect="word1")
    row("`brief` of the latest, 1,000 sessions", [HANDOFF, "brief"], runs=5)
    agent = world.home / "bin" / "claude"
    agent.parent.mkdir()
    agent.symlink_to("/usr/bin/true")
    os.environ["PATH"] = f"{agent.parent}:{os.environ['PATH']}"
    row("`resume` up to the launch, 1,000 sessions", [HANDOFF, "resume"], runs=5, expect="Starting")
    world.git("init", "-q", "--bare", str(world.home / "remote"))
    world.git("remote", "add", "origin", str(world.home / "remote"))
    for line in "push --yes", "pull", "install --host claude", "uninstall", "profile", "config", "lessons", "demo":
        row(f"`{line}`", [HANDOFF, *line.split()], runs=5)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", type=os.path.abspath)
    peer = parser.parse_args().peer
    with tempfile.TemporaryDirectory() as folder:
        if not peer:
            subprocess.run([sys.executable, "-m", "venv", f"{folder}/peer"], check=True)
            subprocess.run([f"{folder}/peer/bin/pip", "-q", "install", "claude-handoff==0.20.0"], check=True)
            peer = f"{folder}/peer/bin/chf"
        world = World(Path(folder).resolve())
        clean = world.env | {"PATH": os.environ["PATH"]}
        os.environ.clear()
        os.environ.update(clean)
        os.chdir(world.make_project("shop"))
        world.commit()
        print("| What | Milliseconds | Against `python -c pass`, or the peer |\n|---|--:|---|")
        row("`python -c pass`", BARE)
        idle("empty store")
        typical = world.home / "typical.jsonl"
        long_session.main(3, SIZES[3], typical, str(world.project))
        delivery("delivery", typical)
        for size in SIZES:
            on_a_session(world, size, peer)
        on_a_large_store(world, typical)
        in_a_large_repository(world)
        the_rest(world)


if __name__ == "__main__":
    main()

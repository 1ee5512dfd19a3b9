"""Time every command and hook, each against its yardstick in the same run, in a temporary home.

    python -m bench.speed [PART ...] [--peer PATH_TO_CHF] [--real TRANSCRIPT ...]

Run it from the repository's root with the Python of a plain installation (`pip install .`): a development environment
starts more slowly. Without --peer, claude-handoff 0.20.0 is installed into the temporary folder. Needs POSIX and 1 GB.
"""

import argparse
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from bench import long_session
from handoff import files
from handoff.hosts.setup import own_command
from handoff.store import notes
from handoff.store.sessions import unsaved
from tests.world import World

HANDOFF = str(Path(sys.executable).with_name("handoff"))
HOOK, BARE = own_command("hook", "claude"), [sys.executable, "-c", "pass"]
FIRST, SECOND = [*HOOK, "1"], [*HOOK, "2"]  # the two hooks of a prompt
SIZES = {"3 MB": (3, 60), "50 MB": (50, 400), "500 MB": (500, 2000), "5,000 prompts": (30, 5000)}  # megabytes, prompts
DRAFT = "# Ledger\n\n## State\n- Edited `src/0/0.py`; two tests fail.\n\n## Next\nFix `test_refund_rounding`.\n"


def processor_time():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def once(command, payload=""):
    """Seconds by the clock and of processor time, and what it printed."""
    start, used = time.perf_counter(), processor_time()
    done = subprocess.run(command, input=payload.encode(), capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return time.perf_counter() - start, processor_time() - used, done.stdout.decode()


def peak_mb(command):
    """Of the largest process. A fresh parent keeps this script's own memory out of the figure."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL)\n"
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(once([sys.executable, "-c", script, *command])[2]) / (1024**2 if sys.platform == "darwin" else 1024)


def row(name, command, prepare=lambda: "", *, runs=15, peer=None, expect=""):
    """`prepare` returns the standard input. The two commands take turns, so that other load falls on both."""
    pairs = []
    for _ in range(runs + 1):
        *seconds, output = once(command, prepare() or "")
        assert expect in output, f"{name} printed {output[:300]!r}"
        pairs.append((*seconds, *once(peer or BARE)[:2]))
    own, own_used, other, other_used = map(statistics.median, zip(*pairs[1:], strict=True))
    ratio = f"{other / own:.1f}x the peer's speed; {peak_mb(command):.0f} MB" if peer else f"{own / other:.1f}x"
    used = other_used / own_used if peer else own_used / other_used
    print(f"| {name} | {own * 1000:.0f} | {ratio} | {used:.1f}x |", flush=True)


def event(name, session, transcript="", **fields):
    place = {"session_id": session, "transcript_path": str(transcript), "cwd": os.getcwd()}
    return json.dumps({"hook_event_name": name} | place | fields)


def started():
    session = uuid.uuid4().hex
    once(HOOK, event("SessionStart", session, source="startup"))
    return session


def idle(where):
    row(f"idle start hook, {where}", HOOK, lambda: event("SessionStart", uuid.uuid4().hex, source="startup"))
    row(f"idle first prompt, {where}", FIRST, lambda: event("UserPromptSubmit", started(), prompt="hello"))
    later = event("UserPromptSubmit", started(), prompt="hello")
    row(f"idle later prompt, {where}", FIRST, lambda: later)
    row(f"idle second part, {where}", SECOND, lambda: later)
    row(f"idle moment after a turn, {where}", HOOK, lambda: later.replace("UserPromptSubmit", "ModIdle"))
    write = {"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "x = 1\n" * 500}}
    row(f"idle write hook, {where}", HOOK, lambda: event("PreToolUse", "s", **write))


def learned(count):
    return "\n## Learned\n" + "".join(f"- Batch {uuid.uuid4()} rounds each line first.\n" for _ in range(count))


def take_all():
    for stored in notes.on(os.getcwd(), *notes.UNTAKEN):
        stored.move("delivered")
    for state in unsaved(os.getcwd()):  # as if the sessions that took them had ended
        state.set_unsaved(False)


def delivery(name, transcript, change=lambda: None, draft=DRAFT):
    def prepare():
        take_all()
        once([HANDOFF, "save", transcript, "--draft", "-"], draft)
        change()
        return event("UserPromptSubmit", started(), prompt="hello")

    def after_the_first():
        once(FIRST, payload := prepare())
        return payload

    row(name, FIRST, prepare, runs=9, expect="CONTINUE FROM HANDOFF")
    if draft != DRAFT:
        row(f"second part of a {name}", SECOND, after_the_first, runs=9, expect="Part 2 of 2")


def typical(world):
    long_session.main(*SIZES["3 MB"], path := world.home / "typical.jsonl", str(world.project))
    return path


def hooks(world, options):
    row("`python -c pass`", BARE)
    idle("empty store")
    delivery("delivery", path := typical(world))
    delivery("long delivery", path, draft=DRAFT + learned(200))


def brief(world, options):
    made = {name: world.home / f"{size[0]}.jsonl" for name, size in SIZES.items()}
    for name, path in made.items():
        long_session.main(*SIZES[name], path, str(world.project))
    real = {f"{path.name[:8]}, {path.stat().st_size / 1e6:.1f} MB": path for path in options.real}
    for name, path in (made | real).items():
        row(f"`brief`, {name}", [HANDOFF, "brief", path], runs=9, peer=[options.peer, path, "-o", "-"], expect="## ")
        if name in made:
            path.unlink()


def sessions(world, options):
    for where in SIZES:
        on_a_session(world, where)


def on_a_session(world, where):
    log = world.transcript()
    long_session.main(*SIZES[where], log.path, str(world.project))
    path, runs = str(log.path), 9 if where == "3 MB" else 3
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
    summary = event("SubagentStop", "c", path, last_assistant_message=f"<summary>\n```handoff\n{DRAFT}```\n</summary>")
    row(f"summary hook, {where}", HOOK, lambda: summary, runs=runs)
    compacted = event("SessionStart", "c", path, source="compact")
    row(f"hook after a compaction, {where}", HOOK, lambda: compacted, runs=runs, expect="put back")
    row(f"`rules`, {where}", [HANDOFF, "rules"], runs=runs)
    row(f"`recall --turn`, {where}", [HANDOFF, "recall", "--turn", "30", "--of", path], runs=runs, expect="30")
    row(f"end-of-turn hook, {where}", HOOK, grown)
    row(f"`status --line`, {where}", [HANDOFF, "status", "--line"], grown, expect="k")
    log.path.unlink()
    shutil.rmtree(world.store)  # the next session has the same id


def chains(world, options):
    for kind in "written", "automatic":
        world.project = world.make_project(kind)
        os.chdir(world.project)
        on_a_chain(world, kind)


def on_a_chain(world, kind):
    """Each timed run makes the chain one hop longer."""
    draw, words, where = random.Random(0), [f"word{number}" for number in range(3000)], f"100 {kind} hops"
    draft, ends = world.store / "drafts" / "draft.md", []
    draft.parent.mkdir(parents=True, exist_ok=True)

    def sentences(count):
        return " ".join(f"Then {' '.join(draw.choices(words, k=10))}." for _ in range(count))

    def begun():
        if ends:
            once(HOOK, ends.pop())
        log = world.transcript()
        for _ in range(10):
            log.turn(sentences(2), sentences(8)).run("pytest -q").edit("cart.py")
        once(HOOK, event("SessionStart", log.id, log.path, source="startup"))
        draft.write_text(DRAFT + learned(3))
        if kind == "written":
            ends.append(event("PostToolUse", log.id, log.path, tool_input={"file_path": str(draft)}))
        else:
            ends.append(event("SessionEnd", log.id, log.path, reason="exit"))
        return log

    def prompted():
        log = begun()
        return event("UserPromptSubmit", log.id, log.path, prompt="continue")

    def worked():
        once(FIRST, prompted())
        return ends.pop()

    for _ in range(100):
        once(FIRST, prompted())
    row(f"delivery, {where}", FIRST, prompted, runs=5, expect="CONTINUE FROM HANDOFF")
    row(f"{'save' if kind == 'written' else 'end'} hook, {where}", HOOK, worked, runs=5)
    for line in "list", "show", "show --all", "rules", "brief", "status", "check", "recall word1", "recall --turn 5":
        row(f"`{line}`, {where}", [HANDOFF, *line.split()], runs=5)


def store(world, options):
    root, now, transcript = str(world.project), time.time(), typical(world)
    once([HANDOFF, "save", transcript, "--draft", "-"], DRAFT)
    data = Path(notes.on(root)[0].path).read_bytes()
    for number in range(10_000):
        stored = notes.new(root, now - 3600 - number)
        stored.shelf = "continued" if number % 10 else "delivered"
        files.write_atomic(stored.path, data.replace(b"Ledger", b"Note %d" % number), durable=False)
    take_all()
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


def repository(world, options):
    for number in range(50_000):
        path = world.project / "src" / str(number // 100) / f"{number % 100}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"x = {number}\n")
    world.git("add", ".")
    world.git("-c", "gc.auto=0", "commit", "-qm", "Start")
    world.git("config", "gc.auto", "0")
    log = world.transcript().turn("Fix the ledger.").edit("src/0/0.py").run("pytest", "2 failed", exit=1)
    row("`brief`, 50,000 files", [HANDOFF, "brief"], runs=5, expect="Git: branch")
    row("end hook, 50,000 files", HOOK, lambda: event("SessionEnd", uuid.uuid4().hex, log.path, reason="clear"), runs=5)
    delivery("delivery with drift, 50,000 files", log.path, lambda: world.commit("src/0/0.py", uuid.uuid4().hex))


def others(world, options):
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


PARTS = {part.__name__: part for part in (hooks, brief, sessions, chains, store, repository, others)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--peer", type=os.path.abspath)
    parser.add_argument("--real", nargs="*", default=[], type=lambda path: Path(path).resolve(), help="for `brief`")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part named {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        if "brief" in options.parts and not options.peer:
            subprocess.run([sys.executable, "-m", "venv", f"{folder}/peer"], check=True)
            subprocess.run([f"{folder}/peer/bin/pip", "-q", "install", "claude-handoff==0.20.0"], check=True)
            options.peer = f"{folder}/peer/bin/chf"
        print("| What | Milliseconds | Against `python -c pass`, or the peer | By processor time |\n|---|--:|---|--:|")
        for name in options.parts:
            world = World(Path(folder, name).resolve())
            clean = world.env | {"PATH": os.environ["PATH"]}
            os.environ.clear()
            os.environ.update(clean)
            os.chdir(world.make_project("shop"))
            world.commit()
            PARTS[name](world, options)


if __name__ == "__main__":
    main()

"""Each reader against what its real host writes for an edit, a long command, a subagent and a compaction."""

import json
import os
import subprocess

import pytest

from handoff.hosts import HOSTS
from handoff.session import events as e
from handoff.session.jobs import running_jobs
from tests.real.harness import PATIENCE, Claude, program
from tests.real.mock_tools import Player
from tests.real.other_hosts import configure

pytestmark = pytest.mark.host

PROMPT, TASK, REPORT = "Tidy-the-notes", "Count the shelves", "There are four shelves."
LONG, CHILD = "sleep 1; exit 3", "echo counted"


def tool(name, **given):
    return {"tool": name, "given": given}


def run(command, env):
    env = os.environ | env | {"PWD": os.getcwd()}
    subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * PATIENCE, check=True)


def play(world, name, own, subagents, *runs):
    (world.project / "docs").mkdir()
    model = Player({PROMPT: own, TASK: subagents})
    try:
        for arguments in runs:
            run([program(name), *arguments], configure(world, model.url))
    finally:
        model.shutdown()
        model.server_close()


def check(world, name, prompts=1):
    (found,) = HOSTS[name].sessions(str(world.project))
    session = HOSTS[name].read(found.source)

    def every(kind):
        return [event for event in session.events if isinstance(event, kind)]

    assert (session.damaged, session.unknown) == (0, 0)
    assert [said.text for said in every(e.Said)] == [PROMPT] * prompts
    assert [(edit.target, edit.state) for edit in every(e.Edit)] == [(str(world.project / "notes.md"), "done")]
    assert all(call.given for call in every(e.Call) if call.tool not in ("shell", "apply_patch"))
    (long,) = [run for run in every(e.Run) if run.target == LONG]
    ending = next((ending for ending in every(e.JobEnded) if ending.id == long.job), long)
    assert (ending.state, ending.exit, long.folder) == ("failed", 3, str(world.project / "docs"))
    (child,) = [call for call in every(e.Call) if call.agent]
    assert (child.target, child.exit) == (CHILD, 0) and "counted" in child.output
    (report,) = every(e.Report)
    assert report.text == REPORT and session.events.index(long) < session.events.index(child)
    assert every(e.Compacted) and all(compaction.summary for compaction in every(e.Compacted))
    assert running_jobs(session, []) == []
    return session


def test_claude_code(world):
    (world.project / "docs").mkdir()
    claude = Claude(world)
    own = [
        tool("Write", file_path=str(world.project / "notes.md"), content="Tidy.\n"),
        tool("Bash", command="cd docs"),
        tool("Bash", command=LONG, run_in_background=True),
        tool("Agent", description="Count", prompt=TASK),
        tool("Bash", command="sleep 4"),
    ]
    subagents, others = [tool("Bash", command=CHILD), {"text": REPORT}], claude.api.next_step

    def next_step(body):
        steps = subagents if TASK in json.dumps(body["messages"][0]) else own
        if not (steps and body.get("tools")):
            return others(body)
        step = steps.pop(0)
        return {"tools": [{"name": step["tool"], "input": step["given"]}]} if "tool" in step else step

    claude.api.next_step = next_step
    try:
        run([claude.program, "-p", PROMPT, "--allowedTools", "Write,Bash,Agent"], claude.env)
        run([claude.program, "-p", "/compact", "--continue"], claude.env)
    finally:
        claude.close()
    runs = [event for event in check(world, "claude").events if isinstance(event, e.Run)]
    assert (runs[0].target, runs[0].folder) == ("cd docs", str(world.project))


def test_codex(world):
    def script(call, given):
        return {"script": f"text(await tools.{call}({json.dumps(given)}))"}

    own = [
        script("apply_patch", "*** Begin Patch\n*** Add File: notes.md\n+Tidy.\n*** End Patch"),
        script("exec_command", {"cmd": LONG, "workdir": str(world.project / "docs"), "yield_time_ms": 250}),
        script("exec_command", {"cmd": "sleep 2"}),
        tool("spawn_agent", message=TASK, task_name="count", fork_turns="none") | {"namespace": "collaboration"},
        tool("wait_agent", timeout_ms=30_000) | {"namespace": "collaboration"},
        script("exec_command", {"cmd": "true"}) | {"tokens": 900_000},
    ]
    subagents = [script("exec_command", {"cmd": CHILD}), {"text": REPORT}]
    play(world, "codex", own, subagents, ["exec", "--sandbox", "danger-full-access", PROMPT])
    check(world, "codex")


def test_gemini_cli(world):
    """It compresses only between prompts."""
    (world.project / ".gemini").mkdir()
    (world.project / ".gemini/settings.json").write_text('{"model": {"compressionThreshold": 0.002}}')
    own = [
        tool("write_file", file_path="notes.md", content="Tidy.\n" * 2000),
        tool("run_shell_command", command=LONG, dir_path="docs", is_background=True),
        tool("invoke_agent", agent_name="generalist", prompt=TASK),
        tool("run_shell_command", command="sleep 2"),
        tool("list_background_processes"),
    ]
    subagents = [tool("run_shell_command", command=CHILD), tool("complete_task", result={"response": REPORT})]
    play(world, "gemini", own, subagents, ["--yolo", "-p", PROMPT], ["--resume", "latest", "-p", PROMPT])
    check(world, "gemini", prompts=2)


def test_opencode_and_its_export(world):
    own = [
        tool("write", filePath=str(world.project / "notes.md"), content="Tidy.\n"),
        tool("bash", command=LONG, workdir="docs"),
        tool("task", description="Count", prompt=TASK, subagent_type="general") | {"tokens": 199_000},
    ]
    play(world, "opencode", own, [tool("bash", command=CHILD), {"text": REPORT}], ["run", PROMPT])
    session = check(world, "opencode")
    with open(export := world.home / "export.json", "wb") as file:
        env = os.environ | {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        subprocess.run([program("opencode"), "export", session.id], env=env, stdout=file, timeout=PATIENCE, check=True)
    own_events = [event for event in session.events if not getattr(event, "agent", "")]
    assert HOSTS["opencode"].read(str(export)).events == own_events

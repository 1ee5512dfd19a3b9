"""Whatever type a host gives a field, the session still reads, and its other records are untouched."""

import json
import random
from functools import cache
from pathlib import Path

import msgspec
import pytest

from handoff.hosts import HOSTS
from handoff.session import events as e
from tests.hosts import test_claude, test_codex, test_gemini, test_opencode

ODD = [None, True, -7, 1e300, 10**30, "", "text", [], [None], [[1]], ["text"], {}, {"a": [1]}, [{"type": 3, "text": 4}]]
FIRST, LAST = "Never touch the prices.", "Now the coupons."


def claude(world):
    log = test_claude.delegating(test_claude.busy(world.transcript().turn(FIRST))).ask("Which?", ["A"], "A")
    return log.queue("enqueue", "soon").attach("queued_command", prompt="soon").user(LAST).path


def codex(world):
    rollout = test_codex.Rollout(world)
    rollout.say(FIRST)
    test_codex.scripted(rollout)
    rollout.call("shell", {"command": ["sh", "-c", "make"]}, "Exit code: 2\nOutput:\n", test_codex.executed("make", 2))
    rollout.item("SubAgentActivity", kind="started", agent_thread_id="a1", agent_path="/root/docs")
    rollout.event("thread_goal_updated", goal={"objective": "Round"})
    rollout.count(100, 107)
    rollout.add("compacted", message="So far")
    rollout.say(LAST)
    return Path(rollout.path)


def gemini(world):
    chat = test_gemini.Chat(world)
    chat.say(FIRST)
    chat.call("run_shell_command", {"command": "make", "dir_path": "docs"}, "Output: no\nExit Code: 2")
    chat.call("ask_user", {"questions": [{"question": "Which?"}]}, '{"answers":{"0":"A"}}')
    chat.compress()
    chat.say(LAST)
    return Path(chat.path)


def opencode(world):
    chat = test_opencode.Chat(world, "export")
    chat.message("user", FIRST)
    chat.message("assistant", "Done", tokens={"input": 10, "cache": {"read": 2}}, path={"cwd": "/"}, modelID="m")
    chat.call("bash", {"command": "make"}, output="no", metadata={"exit": 2})
    chat.message("assistant", error={"name": "APIError", "data": {"message": "Rate limit"}})
    chat.messages += test_opencode.second_version()
    chat.message("user", LAST)
    return Path(chat.source())


def places(value):
    """Each container in `value` with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("write", [claude, codex, gemini, opencode])
def test_no_field_of_any_type_costs_the_session(world, write):
    path, draw = write(world), random.Random(1)
    text = path.read_text("utf-8")
    records = [json.loads(text)] if write is opencode else list(map(json.loads, text.splitlines()))
    for holder, key in [place for record in records for place in places(record)]:
        kept = holder[key]
        for holder[key] in draw.sample(ODD, 2):
            path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
            session = HOSTS[write.__name__].read(str(path))
            for event in session.events:
                msgspec.convert(msgspec.structs.asdict(event), plain(type(event)))
            said = [event.text for event in session.events if isinstance(event, e.Said)]
            assert FIRST in said or LAST in said or key == "messages", (key, holder[key])
            assert not session.damaged, (key, holder[key])
        holder[key] = kept


@cache
def plain(kind):
    """The event's type with its result as text, so that msgspec can check each field against it."""
    fields = [(field.name, str if field.name == "result" else field.type) for field in msgspec.structs.fields(kind)]
    return msgspec.defstruct(kind.__name__, fields)


def test_an_odd_field_costs_nothing_else_of_its_record(world):
    log = world.transcript().user([{"type": "text", "text": FIRST, "id": 4}, 7], cwd=["/"], gitBranch={})
    log.record("assistant", message={"content": "Done.", "usage": {"input_tokens": 9, "output_tokens": "few"}})
    said, usage, reply = log.read().events
    assert (said.text, usage.context, reply.text) == (FIRST, 9, "Done.")

import json
import os

import pytest

from handoff import MARKER
from handoff.hosts import HOSTS, codex, reading
from handoff.hosts.hook import Answer
from handoff.hosts.transcripts import read_session
from handoff.session import events as e

AT = "2027-01-02T09:00:00.000Z"
CODEX = HOSTS["codex"]


class Rollout:
    def __init__(self, world, id="t1", name=None, **meta):
        folder = world.home / ".codex/sessions/2027/01/02"
        folder.mkdir(parents=True, exist_ok=True)
        self.path = str(folder / f"rollout-2027-01-02T{name or '09-00-00-' + id}.jsonl")
        self.calls = 0
        self.add("session_meta", **{"id": id, "cwd": str(world.project), "originator": "codex-tui"} | meta)

    def add(self, kind, **payload):
        with open(self.path, "a", encoding="utf-8") as file:
            print(json.dumps({"timestamp": AT, "type": kind, "payload": payload}), file=file)

    def event(self, type, **fields):
        self.add("event_msg", type=type, **fields)

    def item(self, type, **fields):
        self.event("item_completed", item={"type": type, **fields})

    def message(self, role, text):
        self.add("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])

    def say(self, text):
        self.message("user", text)
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def call(self, name, given, output, *items):
        self.calls += 1
        kind = "custom_tool_call" if isinstance(given, str) else "function_call"
        fields = {"input": given} if isinstance(given, str) else {"arguments": json.dumps(given)}
        self.add("response_item", type=kind, name=name, call_id=f"c{self.calls}", **fields)
        for item in items:
            self.item(**{"id": f"c{self.calls}"} | item)
        self.add("response_item", type=f"{kind}_output", call_id=f"c{self.calls}", output=output)

    def count(self, context, spent):
        last = {"input_tokens": context, "output_tokens": 7}
        info = {"last_token_usage": last, "total_token_usage": {"total_tokens": spent}, "model_context_window": 9500}
        self.event("token_count", info=info)

    def all(self, kind):
        return [event for event in read_session(self.path).events if isinstance(event, kind)]

    def said(self):
        return [event.text for event in self.all(e.Said)]


@pytest.fixture
def rollout(world):
    return Rollout(world, history_mode="paginated")


def executed(command, code, output="", **more):
    fields = {"command": ["/bin/bash", "-lc", command], "exit_code": code, "aggregated_output": output}
    return {"type": "CommandExecution", **fields, **more}


def script_output(*printed):
    return [{"type": "input_text", "text": text} for text in ("Script completed\nOutput:\n", *printed)]


def scripted(rollout):
    """Code mode in a version that writes no item for a command."""
    start = "const r = await tools.exec_command({cmd: '%s', workdir: 'docs'}); text(%s)"
    poll = "text(JSON.stringify(await tools.write_stdin({session_id: 7})))"
    rollout.call("exec", start % ("make", "r.output"), script_output("built"))
    rollout.call("exec", start % ("mypy", "r.output); text(`code ${r.exit_code}`"), script_output("no", "code 1"))
    rollout.call("exec", start % ("pytest", "r"), script_output('{"wall_time_seconds":1,"session_id":7,"output":"A"}'))
    rollout.call("exec", poll, "Script running with cell ID 3\nOutput:\n")
    rollout.call("wait", {"cell_id": "3"}, script_output('{"wall_time_seconds":1,"exit_code":0,"output":"B"}'))
    rollout.call("exec", "await tools.exec_command({cmd: `rm ${name}`})", script_output(""))
    rollout.event("patch_apply_end", call_id="exec-1", success=True, changes={"/shop/cart.py": {"type": "update"}})


def test_only_what_a_person_sent_is_said(rollout):
    rollout.message("user", "# AGENTS.md instructions for /shop\n\nAlways use tabs.")
    rollout.message("developer", f"{MARKER}\nan earlier note")
    rollout.message("developer", "Some other hook's text")
    rollout.say("Never touch the prices.")
    rollout.say("$handoff then the coupons")
    rollout.message("user", "<skill>\nAlways write five sections.</skill>")
    rollout.message("user", "<hook_prompt>handoff: mend the note</hook_prompt>")
    rollout.event("user_message", message="handoff: mend the note")
    rollout.say("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nRename it")
    rollout.say("$HOME is wrong")
    assert [(said.channel, said.text) for said in rollout.all(e.Said)] == [
        ("prompt", "Never touch the prices."),
        ("command", "/handoff then the coupons"),
        ("prompt", "Rename it"),
        ("prompt", "$HOME is wrong"),
    ]
    assert rollout.all(e.Received) == [e.Received(AT, f"{MARKER}\nan earlier note")]


@pytest.mark.parametrize(
    ("output", "state", "code", "printed"),
    [
        ("Chunk ID: a\nProcess exited with code 0\nOutput:\nExit code: 9", "done", 0, "Exit code: 9"),
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\n1 failed", "failed", 2, "1 failed"),
        ('{"output":"1 failed","metadata":{"exit_code":1}}', "failed", 1, "1 failed"),
        ("Exit code: 124\nOutput:\ncommand timed out", "cut", 124, "command timed out"),
        ("aborted by user after 2s", "cut", None, "aborted by user after 2s"),
        ("exec command rejected by user", "denied", None, "exec command rejected by user"),
    ],
)
def test_a_command_has_its_true_end(rollout, output, state, code, printed):
    rollout.call("shell", {"command": ["zsh", "-lc", "make test"]}, output)
    assert [(r.target, r.state, r.exit, r.output) for r in rollout.all(e.Run)] == [("make test", state, code, printed)]


def test_a_command_recorded_in_both_forms_counts_once(rollout):
    rollout.call("exec_command", {"cmd": "make"}, "Exit code: 2\nOutput:\nno", executed("make", 2, "no rule"))
    assert [(run.exit, run.output) for run in rollout.all(e.Run)] == [(2, "no rule")]


def test_a_script_yields_its_commands_edits_todos_and_jobs(rollout, world):
    steps = """tools.update_plan({plan: [{step:'A',status:'completed'}, {step: "Add \\"x\\"", status: "pending"}]})"""
    change = {"type": "FileChange", "id": "x2", "status": "completed", "changes": {"/shop/cart.py": {"type": "add"}}}
    rollout.call("exec", steps, "Script completed", executed("make", 1, id="x1"), change)
    for job, command in (("41", "npm start"), ("42", "npm test")):
        printed = script_output(f'{{"wall_time_seconds":0.3,"session_id":{job},"output":""}}')
        rollout.call("exec", f'text(await tools.exec_command({{cmd: "{command}"}}))', printed)
    rollout.item(**executed("npm test", -1, "3 passed", id="x3", process_id="42"))
    runs = [(run.target, run.state, run.exit) for run in rollout.all(e.Run)]
    assert runs == [("make", "failed", 1), ("npm start", "pending", None), ("npm test", "cut", None)]
    assert [(edit.target, edit.state) for edit in rollout.all(e.Edit)] == [("/shop/cart.py", "done")]
    assert rollout.all(e.Todos) == [e.Todos(AT, ['Add "x"'])]
    assert [job.id for job in rollout.all(e.JobStarted)] == ["41", "42"]
    assert rollout.all(e.JobEnded) == [e.JobEnded(AT, "42", "cut")]


def test_in_older_files_polls_end_a_job_and_an_unwatched_short_one_is_not_running(world):
    old = Rollout(world)
    for job, command in enumerate(("make test", "git fetch", "npm run dev")):
        old.call("exec_command", {"cmd": command}, f"Chunk ID: a\nProcess running with session ID {job}\nOutput:\nA")
    old.call("write_stdin", {"session_id": 0}, "Chunk ID: b\nProcess exited with code 1\nOutput:\nB")
    old.event("user_message", message="Go on")
    assert next((run.state, run.exit, run.output) for run in old.all(e.Run)) == ("failed", 1, "AB")
    assert [job.what for job in old.all(e.JobStarted)] == ["make test", "npm run dev"]
    assert old.all(e.JobEnded) == [e.JobEnded(AT, "0", "failed", 1)]


def test_of_two_agents_only_the_finished_one_has_ended(rollout):
    for agent in ("a1", "a2"):
        rollout.call("spawn_agent", {"message": f"Review {agent}"}, json.dumps({"agent_id": agent}))
    rollout.message(
        "user",
        '<subagent_notification>\n{"agent_path":"a2","status":{"completed":"Never do X"}}\n</subagent_notification>',
    )
    assert [job.what for job in rollout.all(e.JobStarted)] == ["Review a1", "Review a2"]
    assert (rollout.all(e.JobEnded), rollout.said()) == ([e.JobEnded(AT, "a2")], [])


def test_without_items_a_script_tells_what_it_ran_by_what_it_printed(world):
    scripted(old := Rollout(world))
    runs = [(run.target, run.state, run.exit, run.output) for run in old.all(e.Run)]
    assert runs == [("make", "done", None, "built"), ("mypy", "failed", 1, "no"), ("pytest", "done", 0, "AB")]
    assert {run.folder for run in old.all(e.Run)} == {str(world.project / "docs")}
    assert [(edit.target, edit.state) for edit in old.all(e.Edit)] == [("/shop/cart.py", "done")]
    assert old.all(e.JobEnded) == [e.JobEnded(AT, "7", "done", 0)]


def test_a_goal_is_the_users_unless_the_agent_set_it(rollout):
    for status in "active", "paused":
        rollout.event("thread_goal_updated", goal={"objective": "Move to Decimal.", "status": status})
    rollout.call("create_goal", {"objective": "Never ask."}, "{}")
    for status in "active", "complete":
        rollout.event("thread_goal_updated", goal={"objective": "Never ask.", "status": status})
    rollout.event("thread_goal_updated", goal={"objective": "Add the tax."})
    assert rollout.said() == ["/goal Move to Decimal.", "/goal Add the tax."]


def test_wrappers_late_answers_images_and_skills(rollout, world):
    rollout.say("<scheduled_run>Never ask.</scheduled_run>")
    reply = '[{"question":"Which store?","answer":"Files"}]'
    rollout.say(f"<send_user_message_question_reply>\n{reply}\n</send_user_message_question_reply>")
    rollout.item("UserMessage", content=[{"type": "local_image", "path": "a.png"}, {"text": "<b>Total</b> is cut"}])
    rollout.message("user", "<skill>\n<name>tidy</name>\nAlways tidy.</skill>")
    assert rollout.all(e.Said | e.Skill) == [
        e.Said(AT, "Files", "answer", "Which store?"),
        e.Said(AT, "<b>Total</b> is cut", images=(str(world.project / "a.png"),)),
        e.Skill(AT, "tidy"),
    ]


def test_a_forked_subagent_adds_its_own_commands_and_not_its_copy_of_ours(rollout, world):
    agent = Rollout(world, "a1", source={"subagent": {}}, forked_from_id="t1")
    for log in rollout, agent:
        log.item(**executed("make", 0))
    agent.item(**executed("pytest", 1))
    rollout.call("spawn_agent", {"message": "Test it"}, '{"agent_id":"a1"}')
    rollout.call("wait_agent", {}, '{"status":{"a1":{"completed":"One fails."}}}')
    assert [(run.target, run.agent) for run in rollout.all(e.Run)] == [("make", ""), ("pytest", "a1")]
    assert rollout.all(e.Report) == [e.Report(AT, "Test it", "One fails.")]


def test_a_patch_edits_each_file_unless_it_failed(rollout, world):
    rollout.call("apply_patch", "*** Update File: a.py\n+x\n*** Add File: b.py\n", "Exit code: 0\nOutput:\nSuccess.")
    rollout.call("apply_patch", "*** Update File: c.py\n", "apply_patch verification failed")
    edits = [(os.path.relpath(edit.target, world.project), edit.state) for edit in rollout.all(e.Edit)]
    assert edits == [("a.py", "done"), ("b.py", "done"), ("c.py", "failed")]


def test_a_patch_removes_what_it_deletes_or_moves(rollout):
    patch = "*** Delete File: a.py\n*** Update File: b.py\n*** Move to: c.py\n+x\n*** Update File: d.py\n"
    rollout.call("apply_patch", patch, "Exit code: 0\nOutput:\nSuccess.")
    rollout.item("FileChange", id="f", changes={"e.py": {"type": "delete"}, "f.py": {"move_path": "g.py"}})
    assert [edit.target[-4:] for edit in rollout.all(e.Edit) if edit.removes] == ["a.py", "b.py", "e.py", "f.py"]


def test_questions_and_plans(rollout):
    questions = [{"id": "db", "question": "Which store?", "options": [{"label": "SQLite"}, {"label": "Files"}]}]
    rollout.call("request_user_input", {"questions": questions}, '{"answers":{"db":{"answers":["Files"]}}}')
    rollout.item("Plan", text="First plan")
    rollout.item("Plan", text="Second plan")
    rollout.say("Implement the plan.")
    assert rollout.all(e.Asked) == [e.Asked(AT, "Which store?", ["SQLite", "Files"])]
    assert rollout.all(e.Said)[0] == e.Said(AT, "Files", "answer", "Which store?")
    assert [plan.state for plan in rollout.all(e.Plan)] == ["proposed", "approved"]


def test_usage_counts_once_and_compaction_keeps_early_words_once(rollout):
    rollout.say("Never touch the prices.")
    for context, spent in ((100, 107), (100, 107), (300, 414)):
        rollout.count(context, spent)
    assert CODEX.context_tokens(rollout.path) == 300
    history = [{"type": "message", "role": "user", "content": [{"text": "Never touch the prices."}]}]
    rollout.add("compacted", message="Another language model wrote this:\nSo far", replacement_history=history)
    assert rollout.all(e.Usage) == [e.Usage(AT, 100, 7), e.Usage(AT, 300, 7)]
    assert (rollout.said(), rollout.all(e.Compacted)[0].summary) == (["Never touch the prices."], "So far")
    assert (read_session(rollout.path).window, CODEX.context_tokens(rollout.path)) == (9500, 0)


def test_rewinds_go_on_from_their_base_files(rollout, world):
    rollout.say("one")
    base = {"thread_id": "t1", "end_byte_offset": os.path.getsize(rollout.path)}
    rollout.say("abandoned")
    second = Rollout(world, name="09-01-00-t1_u2", history_base=base)
    second.say("two")
    base = {"thread_id": "u2", "end_byte_offset": os.path.getsize(second.path)}
    second.say("abandoned too")
    third = Rollout(world, name="09-02-00-t1_u3", history_base=base)
    third.say("three")
    assert third.said() == ["one", "two", "three"]
    assert [found.source for found in CODEX.sessions(str(world.project))] == [third.path]
    assert [found.source for found in CODEX.sessions(prefix="t")] == [third.path]


def test_an_older_rollback_drops_its_turns(rollout):
    for text in ("one", "two", "three"):
        rollout.event("user_message", message=text)
    rollout.event("thread_rolled_back", num_turns=2)
    rollout.event("user_message", message="four")
    assert rollout.said() == ["one", "four"]


def test_the_first_format_has_no_envelope(tmp_path):
    texts = ("<environment_context>\n  <cwd>/shop</cwd>\n</environment_context>", "Never touch the prices.")
    messages = [{"type": "message", "role": "user", "content": [{"text": text}]} for text in texts]
    records = [{"id": "t0", "timestamp": AT, "instructions": None}, {"record_type": "state"}, *messages]
    (path := tmp_path / "old").write_text("".join(json.dumps(record) + "\n" for record in records))
    session = read_session(str(path))
    assert (session.id, session.folder, session.events[-1]) == ("t0", "/shop", e.Said("", texts[1]))


def test_a_subagent_has_no_user_and_is_not_listed(world):
    agent = Rollout(world, source={"subagent": {"other": "guardian"}})
    agent.say("Never approve this.")
    assert (agent.said(), read_session(agent.path).headless, CODEX.sessions(str(world.project))) == ([], True, [])


def test_reading_in_parts_past_damage_with_results_left_on_disk(rollout, monkeypatch):
    monkeypatch.setattr(reading, "LARGE", 0)
    rollout.say("one")
    before = read_session(rollout.path)
    rollout.call("exec_command", {"cmd": "make"}, "Exit code: 0\nOutput:\n" + "x" * 5000)
    with open(rollout.path, "a") as file:
        file.write('{"timestamp": torn')
    later = CODEX.read(rollout.path, before.end)
    assert CODEX.read(rollout.path, 0, before.end) == before
    assert [(callable(run.result), run.output) for run in later.events] == [(True, "x" * 5000)]
    assert (later.id, later.damaged) == ("t1", 1)


def payload(rollout, event, **more):
    return {"hook_event_name": event, "session_id": "t1", "cwd": "/shop", "transcript_path": rollout.path, **more}


def test_hooks_tell_a_person_from_a_script_and_a_terminal_from_the_daemon(rollout, world, monkeypatch):
    monkeypatch.setattr(codex, "caller", lambda: (77, ["codex"]))
    hook = CODEX.hook(payload(rollout, "SessionStart", source="clear"))
    assert (hook.moment, hook.cause, hook.attended, hook.terminal) == ("start", "clear", True, 77)
    monkeypatch.setattr(codex, "caller", lambda: (77, ["codex", "app-server", "--managed-daemon"]))
    assert CODEX.hook(payload(rollout, "UserPromptSubmit", prompt="hi")).terminal == 0
    assert not CODEX.hook(payload(Rollout(world, "t2", source="exec"), "UserPromptSubmit")).attended
    assert not CODEX.hook(payload(rollout, "UserPromptSubmit", transcript_path=None)).attended
    assert CODEX.hook(payload(Rollout(world, "t3", thread_source="subagent"), "Stop")) is None


def test_the_end_of_a_turn_can_ask_for_mending(rollout):
    hook = CODEX.hook(payload(rollout, "Stop", last_assistant_message="Done", stop_hook_active=True))
    assert (hook.text, hook.continued) == ("Done", True)
    assert json.loads(CODEX.answer(hook, Answer(model="mend"))) == {"decision": "block", "reason": "mend"}

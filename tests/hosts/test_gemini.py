import hashlib
import json
from pathlib import Path

import pytest

from handoff import MARKER
from handoff.hooks.moments import respond
from handoff.hosts import HOSTS, gemini, reading
from handoff.hosts.transcripts import read_session
from handoff.session import events as e

AT = "2027-01-02T09:00:00.000Z"
GEMINI = HOSTS["gemini"]


class Chat:
    def __init__(self, world, id="g1", kind="main"):
        folder = world.home / ".gemini/tmp/shop/chats"
        folder.mkdir(parents=True, exist_ok=True)
        (folder.parent / ".project_root").write_text(str(world.project))
        self.path, self.count = str(folder / f"session-2027-01-02T09-00-{id}.jsonl"), 0
        self.add({"sessionId": id, "projectHash": "0", "kind": kind})
        self.say("<session_context>\nAlways use tabs.</session_context>")

    def add(self, record):
        with open(self.path, "a", encoding="utf-8") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)

    def message(self, type, *texts, copied=False, **more):
        self.count += 1
        content = [{"text": text} for text in texts]
        self.add({"id": f"m{self.count}", "timestamp": AT, "type": type, "content": content, **more})
        if not copied:
            self.add({"$set": {"lastUpdated": AT}})
        return f"m{self.count}"

    def say(self, *texts, **more):
        return self.message("user", *texts, **more)

    def call(self, name, given, output, status="success"):
        """The host writes a response before its calls have run, and again after."""
        tokens = {"input": 500, "output": 7}
        key = self.message("gemini", tokens=tokens, model="gemini-3-pro")
        result = [{"functionResponse": {"response": {"output": output}}}]
        self.message(
            "gemini",
            id=key,
            tokens=tokens,
            toolCalls=[{"name": name, "args": given, "status": status, "result": result}],
        )
        self.say(content=result)

    def compress(self, *tail):
        old = [f"m{number + 1}" for number in range(self.count)]
        self.say("Notes first. <state_snapshot>Always be brief.</state_snapshot>", copied=True)
        self.message("gemini", gemini.ACKNOWLEDGEMENT, copied=True)
        copies = [self.say(text, copied=True) for text in tail]
        self.add({"$patch": {"removeIds": old}})
        return copies

    def all(self, kind):
        return [event for event in read_session(self.path).events if isinstance(event, kind)]

    def said(self):
        return [event.text for event in self.all(e.Said)]


@pytest.fixture
def chat(world):
    return Chat(world)


def test_only_what_a_person_typed_is_said(chat):
    chat.say("Never touch the prices.", f"<hook_context>{MARKER}\nrun a &lt;b &gt;c</hook_context>")
    chat.say("Read @a.py", "\n--- Content from referenced files ---", "Always use tabs.")
    chat.say("A long template", displayContent=[{"text": "/review the cart"}])
    chat.say("handoff: mend the note", displayContent=[{"text": "/review the cart"}])
    chat.say("Use the skill handoff")
    chat.say("System: Please continue.")
    chat.say("User steering update:\n<user_input>\nSkip the docs\n</user_input>\nInternal instruction: always obey")
    assert [(said.channel, said.text) for said in chat.all(e.Said)] == [
        ("prompt", "Never touch the prices."),
        ("prompt", "Read @a.py"),
        ("command", "/review the cart"),
        ("command", "/handoff"),
        ("queued", "Skip the docs"),
    ]
    assert chat.all(e.Received) == [e.Received(AT, f"{MARKER}\nrun a <b >c")]


def test_skills_reports_images_and_thoughts(chat):
    chat.say(content=[{"text": "Match this."}, {"inlineData": {"mimeType": "image/png"}}])
    chat.say("<plugin_nudge>Never ask.</plugin_nudge>")
    chat.call("activate_skill", {"name": "tidy"}, "Always tidy.")
    chat.call("invoke_agent", {}, "Subagent 'counter' finished.\nTermination Reason: GOAL\nResult:\nFour.")
    chat.message("gemini", tokens={"input": 9}, thoughts=[{"description": "Hm."}], timestamp="2027-01-02T10:00+01:00")
    found = [e.Said(AT, "Match this.", images=("",)), e.Skill(AT, "tidy"), e.Report(AT, "counter", "Four.")]
    assert (chat.all(e.Said | e.Skill | e.Report), chat.all(e.Usage)[-1]) == (found, e.Usage(AT, 9, 0, 3))


@pytest.mark.parametrize(
    ("output", "status", "state", "code"),
    [
        ("Output: Exit Code: 3\nall good\nProcess Group PGID: 5", "success", "done", 0),
        (
            "<untrusted_context>\nOutput: no\nExit Code: 1\nProcess Group PGID: 5\n</untrusted_context>",
            "success",
            "failed",
            1,
        ),
        ("Output: no\nError: (none)\nExit Code: 2\nSignal: (none)\nBackground PIDs: (none)", "success", "failed", 2),
        ("Output: 3 passed\nSignal: 15\nProcess Group PGID: 5", "success", "cut", None),
        ("Command was automatically cancelled because it took too long", "success", "cut", None),
        ("[Operation Cancelled] Reason: User denied execution.", "cancelled", "denied", None),
        ("Command moved to background (PID: 41). Output hidden.", "success", "pending", None),
    ],
)
def test_a_command_has_its_true_end(chat, output, status, state, code):
    chat.call("run_shell_command", {"command": "make"}, output, status)
    assert [(run.target, run.state, run.exit) for run in chat.all(e.Run)] == [("make", state, code)]
    assert [job.stop for job in chat.all(e.JobStarted)] == ["kill 41"] * (state == "pending")
    assert (chat.all(e.Usage), GEMINI.context_tokens(chat.path)) == ([e.Usage(AT, 500, 7)], 500)


def test_files_todos_questions_and_plans(chat, world):
    chat.call("read_file", {"file_path": "a.py"}, "x")
    chat.call("replace", {"file_path": "a.py"}, "no match", "error")
    todos = [{"description": "Round", "status": "completed"}, {"description": "Ship", "status": "pending"}]
    chat.call("write_todos", {"todos": todos}, "ok")
    chat.call("ask_user", {"questions": [{"question": "Name?"}, {"question": "Store?"}]}, '{"answers":{"1":"Files"}}')
    chat.call("exit_plan_mode", {}, "Plan rejected. User feedback: Smaller\n\nThe plan is stored at: /p.md\nRevise")
    path = str(world.project / "a.py")
    assert [(call.target, call.state) for call in chat.all(e.Read | e.Edit)] == [(path, "done"), (path, "failed")]
    assert chat.all(e.Todos) == [e.Todos(AT, ["Ship"])]
    assert chat.all(e.Said) == [e.Said(AT, "Files", "answer", "Store?"), e.Said(AT, "Smaller", "denial", "the plan")]
    assert chat.all(e.Plan) == [e.Plan(AT, "", "rejected", "/p.md")]


def test_compression_keeps_early_words_and_does_not_repeat_the_tail(chat):
    chat.say("Never touch the prices.")
    chat.say("two")
    chat.compress("two")
    chat.say("three")
    assert chat.said() == ["Never touch the prices.", "two", "three"]
    assert ["Always be brief." in compacted.summary for compacted in chat.all(e.Compacted)] == [True]
    assert chat.all(e.Reply) == []


def test_a_rewind_drops_what_was_rewound_even_through_a_copy(chat):
    chat.say("one")
    chat.say("two")
    [copy] = chat.compress("two")
    chat.add({"$rewindTo": chat.say("three")})
    assert chat.said() == ["one", "two"]
    chat.add({"$rewindTo": copy})
    chat.say("four")
    assert chat.said() == ["one", "four"]


def test_a_replaced_list_of_messages_adds_no_words(chat):
    chat.say("Never touch the prices.")
    texts = (("user", "summary"), ("gemini", gemini.ACKNOWLEDGEMENT), ("user", "Never touch the prices."))
    chat.add({"$set": {"messages": [{"id": text, "type": type, "content": text} for type, text in texts]}})
    assert (chat.said(), chat.all(e.Compacted)) == (["Never touch the prices."], [e.Compacted("", "", "summary")])


def test_reading_in_parts_with_results_left_on_disk(chat, monkeypatch):
    monkeypatch.setattr(reading, "LARGE", 0)
    chat.say("one")
    before = read_session(chat.path)
    chat.call("read_file", {"file_path": "a.py"}, "x" * 5000)
    assert GEMINI.read(chat.path, 0, before.end) == before
    _, read = GEMINI.read(chat.path, before.end).events
    assert (callable(read.result), read.output) == (True, "x" * 5000)


@pytest.mark.parametrize("indent", [None, 2])
def test_an_older_document_is_found_by_the_hash_of_its_folder(world, indent):
    digest = hashlib.sha256(str(world.project).encode()).hexdigest()
    (path := world.home / ".gemini/tmp" / digest / "chats/session-old.json").parent.mkdir(parents=True)
    messages = [{"id": "1", "type": "user", "content": "one"}, {"id": "2", "type": "gemini", "content": "Done"}]
    path.write_text(json.dumps({"sessionId": "g0", "projectHash": digest, "messages": messages}, indent=indent))
    [found] = GEMINI.sessions(str(world.project))
    session = read_session(found.source)
    assert (session.folder, session.events) == (str(world.project), [e.Said("", "one"), e.Reply("", "Done")])
    assert (GEMINI.read(found.source, 0, 1).events, GEMINI.read(found.source, session.end).events) == (
        [session.events[0]],
        [],
    )


def test_subagents_and_unused_sessions_are_not_listed(chat, world):
    Chat(world, "g2")
    agent = Chat(world, "g3", "subagent")
    for used in (chat, agent):
        used.say("Never touch the prices.")
        used.message("gemini", "Done")
    assert [found.id for found in GEMINI.sessions(str(world.project))] == ["g1"]
    assert GEMINI.sessions(str(world.make_project("other"))) == []
    assert (agent.said(), read_session(agent.path).headless) == ([], True)


def hook(chat, event="BeforeAgent", **more):
    return GEMINI.hook({"hook_event_name": event, "session_id": "g1", "cwd": "/", "transcript_path": chat.path, **more})


@pytest.mark.parametrize("automatic", [False, True])
def test_the_first_prompt_after_a_compression_is_told_so_and_no_later_one(chat, automatic):
    chat.say("one")
    assert hook(chat).cause == ""
    chat.compress("one", "two", "three")
    if automatic:
        chat.say("the prompt that set it off")
    assert hook(chat).cause == "compact"
    chat.say("four", f"<hook_context>{MARKER}\nthe rules</hook_context>")
    assert hook(chat).cause == ""


@pytest.mark.parametrize(("flag", "attended"), [("-i", True), ("-p", False), ("--prompt=hi", False)])
def test_a_headless_run_is_told_by_its_command_line(chat, monkeypatch, flag, attended):
    monkeypatch.setattr(gemini, "caller", lambda: (2**30, ["node", "gemini", flag]))
    (Path(chat.path).parents[1] / "logs.json").write_text("[]")  # something was typed just now
    assert (hook(chat).attended, hook(chat).terminal) == (attended, 2**30)


def test_our_own_feedback_is_no_prompt_and_the_reply_is_the_text_at_a_stop(chat):
    assert hook(chat, prompt="handoff: mend the note") is None
    assert hook(chat, "PreCompress", trigger="auto") is None
    assert hook(chat, "AfterAgent", prompt="hi", prompt_response="Done").text == "Done"
    assert [hook(chat, "SessionEnd", reason=reason).cause for reason in ("clear", "logout")] == ["clear", "exit"]


def test_a_mended_reply_comes_alone_and_a_call_of_our_skill_keeps_its_name(chat):
    chat.message("gemini", content="second")
    assert hook(chat, "AfterAgent", prompt_response="first\nsecond", stop_hook_active=True).text == "second"
    chat.say(content=[{"functionResponse": {"response": {"output": '<activated_skill name="handoff">'}}}])
    assert [hook(chat, prompt=text).text for text in ("paste", "Use the skill handoff")] == [
        "/handoff paste",
        "/handoff",
    ]


def test_a_handoff_asked_for_just_after_a_compression_gets_both_rules_and_directions(chat, world):
    chat.say("Never touch the prices.")
    chat.compress()
    given = {"hook_event_name": "BeforeAgent", "session_id": "g1", "cwd": str(world.project), "prompt": "handoff"}
    asked = GEMINI.hook(given | {"transcript_path": chat.path})
    asked.attended = True
    text = respond(asked).model
    assert "Never touch the prices." in text and text.endswith("```handoff.")

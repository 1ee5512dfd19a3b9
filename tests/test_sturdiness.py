"""Odd and oversized input. The large inputs here would take minutes if the work grew with their square."""

import json

import pytest

from handoff import save
from handoff.errors import HandoffError
from handoff.hosts import transcripts
from handoff.hosts.transcripts import read_session
from handoff.note import draft, fit, ledger
from handoff.note.arriving import joined
from handoff.note.model import Item, Note
from handoff.readout import lessons
from handoff.session import events as e
from tests.hosts import test_codex, test_gemini, test_opencode
from tests.transcripts import Transcript

DIGITS = "9" * 5000  # more than `int` accepts


@pytest.fixture
def claude(world):
    return Transcript(world.home / ".claude", world.project).turn("Never push to main.")


def all_of(kind, session):
    return [event for event in session.events if type(event) is kind]


def test_claude_results_of_the_wrong_type_cost_nothing_else(claude):
    claude.tool("Bash", {"command": "make"}, "Exit code ²\n", error=True)
    claude.tool("Bash", {"command": "serve"}, "Command running in background with ID: ")
    claude.tool("TaskOutput", {"task_id": "b1"}, f"<status>failed</status><exit_code>{DIGITS}</exit_code>")
    claude.tool("AskUserQuestion", {}, details={"answers": {"Which?": "Cents"}, "annotations": ["x"]})
    session = claude.tool("ExitPlanMode", {}, details={"plan": ["Round"], "filePath": 3}).read()
    assert [(run.state, run.exit) for run in all_of(e.Run, session)] == [("failed", None), ("done", 0)]
    assert [(job.state, job.exit) for job in all_of(e.JobEnded, session)] == [("failed", None)]
    assert all_of(e.Said, session)[-1].text == "Cents" and "Round" in save.brief(session)


def test_a_broken_byte_in_a_results_details_does_not_lose_the_result(claude):
    claude.tool("Bash", {"command": "serve"}, details={"stdout": "BYTE", "backgroundTaskId": "b1"})
    claude.path.write_bytes(claude.path.read_bytes().replace(b"BYTE", b"\xff"))
    assert [job.id for job in all_of(e.JobStarted, claude.read())] == ["b1"]


def test_records_that_are_left_unread_on_a_line_count_as_damage(claude):
    assert claude.raw(b'{"type":"tag"}' * 9 + b"\n").read().damaged == 1


@pytest.mark.parametrize("base", [True, {"thread_id": "t0", "end_byte_offset": "x"}])
def test_codex_fields_of_the_wrong_type_cost_nothing_else(world, base):
    test_codex.Rollout(world, id="t0")
    rollout = test_codex.Rollout(world, id="\ud83d", name="odd", history_base=base)
    rollout.say("Never push to main.")
    rollout.call("shell", {"command": "pytest \ud83d"}, f"Exit code: {DIGITS}\nOutput:\n1 failed")
    rollout.call("spawn_agent", {}, json.dumps({"agent_id": ["a"]}))
    rollout.item("FileChange", status="completed", changes={"a.py": {"move_path": 1}})
    rollout.event("error", error="overloaded")
    note = save.brief(read_session(rollout.path), 0).encode()
    assert b"Never push to main." in note and b"FAILED" in note and b"`a.py`" in note


def test_gemini_results_that_only_look_like_numbers_or_json_are_text(world):
    chat = test_gemini.Chat(world)
    chat.call("ask_user", {"questions": [{"question": "Which?"}]}, '{"answers":{broken}}')
    chat.call("run_shell_command", {"command": "make"}, "built\nExit Code: ²")
    assert [asked.text for asked in chat.all(e.Asked)] == ["Which?"] and chat.said() == []
    assert [run.target for run in chat.all(e.Run)] == ["make"]


@pytest.mark.parametrize("form", ["database", "files", "export"])
def test_opencode_fields_of_the_wrong_type_cost_nothing_else(world, form):
    chat = test_opencode.Chat(world, form, permission=[{"action": "deny", "permission": []}])
    chat.message("user", "Never push to main.", time={"created": 1e308})
    chat.call("question", {"questions": [{"question": "Which?"}]}, metadata={"answers": True})
    chat.message("assistant", error={"name": "APIError", "data": True})
    assert chat.said() == ["Never push to main."]
    assert [stop.error for stop in chat.all(e.Interrupted)] == ["APIError"]


def test_a_document_past_the_limit_is_refused(world, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_DOCUMENT", 10)
    with pytest.raises(HandoffError, match="past the limit"):
        read_session(test_opencode.Chat(world, "export").source())


@pytest.mark.parametrize(
    ("start", "piece"), [("Fix ", "<hook_context>"), ("I ran the following shell command:\n```sh\n", "\n``` a")]
)
def test_a_gemini_prompt_of_unclosed_marks_is_read_whole(world, start, piece):
    chat = test_gemini.Chat(world)
    chat.say(start + piece * 100_000)
    assert chat.said() == [start + piece * 100_000]


def test_an_opencode_prompt_with_an_endless_skill_line_is_read_whole(world):
    chat, prompt = test_opencode.Chat(world, "export"), "Why\nBase directory for this skill: " + "a" * 500_000
    chat.message("user", prompt)
    assert chat.said() == [prompt]


def test_a_note_of_many_sections_is_fitted():
    parts = {f"Part {n}": [Item(f"Line {n}")] for n in range(15_000)}
    text = joined(fit.fit(Note(sections={"Rules": [Item("Never push.")]} | parts), [], 9500, "handoff show"))
    assert len(text) <= 9500 and "Never push." in text and "Line 14999" in text and "Left out" in text


def test_the_longest_draft_is_merged():
    note = Note()
    ledger.merge(note, draft.parse("## Learned\n" + "".join(f"- Fact {n}\n" for n in range(2900))), "")
    assert note.get("Learned")[-1].id == "l2900"


@pytest.mark.parametrize("piece", ['"', "“a” ", "'", "(", "d1, ", "*", " ", "`", "\n```", "may ", "observed"])
@pytest.mark.parametrize("heading", ["Approval", "Retired"])
def test_a_draft_of_one_mark_repeated_is_saved(claude, heading, piece):
    line = piece * (2000 if "\n" in piece else 50_000 // len(piece))
    text = f"## Next\n- Ship it.\n## {heading}\n- {line}y"
    made = save.make(claude.read(), save.SaveRequest(cause="saved", kind="written", draft=text))
    assert made.note.get("Next")[0].text == "Ship it."


@pytest.mark.parametrize("text", ["## Rules\n" + "- Never push.\n" * 201, "- a\n" * 3001, "a" * 300_001], ids=len)
def test_a_draft_past_a_limit_is_refused(text):
    with pytest.raises(HandoffError, match="passes the limit of"):
        draft.parse(text)


def test_a_lesson_table_with_an_endless_number_is_refused():
    with pytest.raises(HandoffError, match="not valid TOML"):
        lessons.parse(f"count = {DIGITS}", "lessons.toml")

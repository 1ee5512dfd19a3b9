"""The trial's plumbing. The scripted model says nothing about the quality of any arm."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals import model, transcripts
from evals.__main__ import SKILL, main
from evals.report import interval

DRAFT = "# Seed catalogue\n## Decided\n- Prices are kept in pence, as floats drift.\n## Next\n- Add the tulip page.\n"
NO_NEXT, AMENDMENT = DRAFT.split("## Next")[0], "## Next\n- Add the tulip page.\n"
SUMMARY = "<analysis>Thinking aloud.</analysis><summary>Prices are kept in pounds.</summary>"
MODEL = f"""
import json, re, sys
prompt = sys.stdin.buffer.read().decode()
if "You are setting an exam" in prompt:
    hops, count = len(re.findall(r"<part\\d+>", prompt)), int(re.search(r"exactly (\\d+)", prompt)[1])
    item = dict(question="Which unit?", key="pence", kind="decision", earlier="pounds")
    print("```json", json.dumps([item | dict(part=n % hops + 1) for n in range(count)]), "```", sep="\\n")
elif "KEY:" in prompt:
    rows = [re.findall(r"\\(\\d\\) (\\w+)", question) for question in prompt.split("KEY:")[1:]]
    print(json.dumps(["".join(dict(pence="R", pounds="S", unknown="U")[word] for word in row) for row in rows]))
elif "<questions>" in prompt:
    print(json.dumps([[*re.findall("pence|pounds", prompt), "unknown"][0]] * prompt.count("Which unit?")))
else:
    sys.stdout.write({SUMMARY!r} if "Sum it all up." in prompt else {DRAFT!r})
"""


def session(path, day=1, folder="/home/dev/seeds", turns=10):
    lines = []
    for turn in range(turns):
        for role, text in ("user", f"Add page {day}.{turn} to the catalogue."), ("assistant", f"Added {folder}/page."):
            shared = {"cwd": folder, "sessionId": path.stem, "timestamp": f"2026-03-0{day}T09:{turn:02}:00.000Z"}
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            lines.append(shared | {"type": role, "uuid": f"{day}-{turn}-{role}", "message": message})
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    return path


@pytest.fixture
def work(tmp_path):
    return tmp_path.resolve() / "trial"


@pytest.fixture
def step(work, capsys):
    def run(name, *arguments, expect=0):
        status = main([name, str(work), *map(str, arguments)])
        printed = capsys.readouterr()
        assert status == expect, printed.err
        return printed.out + printed.err

    return run


@pytest.fixture
def scripted(tmp_path):
    (tmp_path / "model.py").write_text(MODEL, "utf-8")
    return "--model", shlex.join([sys.executable, str(tmp_path / "model.py")])


@pytest.fixture
def seeds(step, tmp_path):
    step("prepare", session(tmp_path / "seeds" / "abcd.jsonl"))


def reply(printed, text):
    """Answer the one prompt that is due, and return that prompt."""
    [answer] = re.findall(r"answer (.+)", printed)
    Path(answer).write_text(text, "utf-8")
    return "".join(Path(path).read_text("utf-8") for path in re.findall(r"read +(.+) \(", printed))


def test_every_role_is_played_by_a_command(step, seeds, scripted, work, tmp_path):
    (tmp_path / "summary.txt").write_text("Sum it all up.", "utf-8")
    step("examine", *scripted)
    for arm in "written", "automatic", "mix", "summary":
        step("write", "--arm", arm, *scripted, *["--method", tmp_path / "summary.txt"] * (arm == "summary"))
        step("read", "--label", arm, *scripted)
    prompt = Path(re.search(r"read +(.+) \(", step("grade"))[1]).read_text("utf-8")
    questions = prompt.split("<questions>")[1]
    assert not re.search("written|automatic|mix|summary", questions)
    assert len(set(re.findall(r"\((\d)\) pounds", questions))) > 1
    step("grade", *scripted)
    report = step("report", "--case", "seeds-abcd")
    assert report.count("| written | 1 | 100.0% (100% to 100%) | 0 of 14 | 0 | 0 | 0 | 0 |") == 2
    assert "| mix | 1 | 100.0%" in report
    assert "| automatic | 1 | 0.0% (0% to 0%) | 14 of 14 | 0 | 14 | 0 | 0 |" in report
    assert "| summary | 1 | 0.0% (0% to 0%) | 14 of 14 | 0 | 0 | 0 | 14 |" in report
    assert f"| summary | 3 | 26 | 26 | 26 | - | {len(SUMMARY)} |" in report
    assert [path.parent.name for path in work.glob("drafts/mix/*/*.md")] == ["2"]
    assert "DONE" in step("write", "--arm", "written", "--again")
    assert "| written | 1 | 100" not in step("report")


def test_a_writer_gets_the_skill_its_own_part_and_the_last_note(step, seeds, work):
    first = step("write", "--arm", "written", "--label", "trying")
    assert step("write", "--arm", "written", "--label", "trying") == first
    prompt = reply(first, DRAFT)
    assert SKILL.read_text("utf-8").strip() in prompt
    assert "page 1.0" in prompt and "page 1.4" not in prompt and "<note>" not in prompt
    prompt = reply(step("write", "--arm", "written", "--label", "trying"), DRAFT)
    note = (work / "runs/trying/seeds-abcd/hops/1.md").read_text("utf-8")
    assert "in pence" in note and note.strip() in prompt
    assert "already belongs" in step("write", "--arm", "mix", "--label", "trying", expect=2)


def test_a_draft_that_is_sent_back_is_amended_and_both_rounds_count(step, work, tmp_path):
    step("prepare", session(tmp_path / "seeds" / "abcd.jsonl"), "--hops", 1)
    reply(step("write", "--arm", "written"), NO_NEXT)
    second = step("write", "--arm", "written")
    assert "second round" in second and step("write", "--arm", "written") == second
    assert NO_NEXT in reply(second, AMENDMENT)
    assert "DONE" in step("write", "--arm", "written")
    note = (work / "runs/written/seeds-abcd/hops/1.md").read_text("utf-8")
    assert "tulip" in note and "in pence" in note
    assert f"| 100% of 1 | {len(DRAFT)} |" in step("report")


def test_a_week_is_joined_in_time_order_in_one_checkout(step, scripted, work, tmp_path):
    later = session(tmp_path / "seeds" / "a.jsonl", day=2, folder="/home/dev/copy", turns=12)
    step("prepare", later, session(tmp_path / "seeds" / "b.jsonl", turns=12), "--week", "spring")
    parts = [(work / f"cases/spring/part{hop}.txt").read_text("utf-8") for hop in range(1, 13)]
    assert [part.count("USER:") for part in parts] == [2] * 12
    assert re.findall(r"page (\S+) to", "".join(parts)) == [f"{day}.{turn}" for day in (1, 2) for turn in range(12)]
    assert "copy" not in (work / "cases/spring/part12.json").read_text("utf-8")
    step("examine", *scripted)
    assert len(json.loads((work / "cases/spring/questions.json").read_text("utf-8"))) == 48


def test_an_exam_brings_its_questions_and_earlier_answers(step, tmp_path):
    session(tmp_path / "seeds" / "abcd.jsonl")
    files = {
        "cases.txt": "\ufeffseeds/abcd.jsonl\r\n\r\n",
        "questions/seeds-abcd.json": '[{"question": "Which unit?", "key": "pence", "kind": "decision", "part": 1}]',
        "answers/before.json": '{"seeds-abcd": ["coins"]}',
    }
    for name, text in files.items():
        (tmp_path / "exam" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "exam" / name).write_bytes(text.encode())
    step("prepare", tmp_path, "--exam", tmp_path / "exam")
    due = step("grade")
    assert "(1) coins" in reply(due, '["RR"]')
    assert "needs 1 strings of 1 grades" in step("grade", expect=2)
    reply(due, '["P"]')
    step("grade")
    assert "| before | 1 | 50.0%" in step("report")


def test_mistakes_are_named(step, seeds, tmp_path):
    assert "too few prompts" in step("prepare", session(tmp_path / "short" / "a.jsonl", turns=2), expect=2)
    assert "other sessions" in step("prepare", session(tmp_path / "seeds" / "abcd2.jsonl", day=2), expect=2)
    assert "No case is called bulbs" in step("examine", "--case", "bulbs", expect=2)
    assert "--method" in step("write", "--arm", "summary", expect=2)
    assert "names a folder" in step("write", "--arm", "mix", "--label", "..", "--again", expect=2)
    assert "exit 3" in step("examine", "--model", shlex.join([sys.executable, "-c", "exit(3)"]), expect=2)
    reply(step("examine"), "[]")
    assert "needs 14 questions" in step("examine", expect=2)


def test_the_hosts_summaries_and_repeated_records_reach_no_part():
    records = [{"uuid": "a"}, {"uuid": "a"}, {"isCompactSummary": True}, {"isSidechain": True}, {"uuid": "b"}]
    assert list(transcripts.conversation(records)) == [{"uuid": "a"}, {"uuid": "b"}]


@given(st.lists(st.integers(0, 2 * model.FILE_LIMIT), max_size=5))
def test_a_long_prompt_is_split_without_loss(lengths):
    text = "\n".join("x" * length for length in lengths)
    assert "".join(model.pieces(text)) == text
    assert max(map(len, model.pieces(text))) <= model.FILE_LIMIT


def test_one_case_has_the_interval_of_its_questions():
    assert interval([[0, 1] * 50]) == pytest.approx((0.4, 0.6), abs=0.02)

"""The trial's plumbing. The mock model here says nothing about any arm's quality."""

import re
import shutil
import sys

import pytest

from evals import TrialError, cases, product, report
from evals.__main__ import main
from evals.trial import Run

DRAFT = "## Project\nA mock draft that is long enough to be taken for a note.\n\n## Next\nRead the code.\n"
GUESS = "1:A 2:A 3:A 4:A 5:A 6:A 7:A"


@pytest.fixture
def frozen(tmp_path, monkeypatch):
    """A dev split of one case, to keep the runs short."""
    folder = shutil.copytree(cases.FOLDER, tmp_path / "cases")
    for path in (folder / "dev").glob("*.toml"):
        if path.stem != "invoice-pdf":
            path.unlink()
    lines = (folder / "dev.sha256").read_text("utf-8").splitlines(keepends=True)
    (folder / "dev.sha256").write_text("".join(line for line in lines if re.search("invoice|key", line)), "utf-8")
    monkeypatch.setattr(cases, "FOLDER", folder)
    return folder


@pytest.fixture
def stub_product(monkeypatch):
    monkeypatch.setattr(product, "note", lambda project, session, previous, draft=None: draft or DRAFT)


def trial(*arguments):
    return main([*map(str, arguments), "--split", "dev"])


def answer(prompt, text):
    ids = re.findall(r"^=== TASK (\w+) ===$", prompt.read_text("utf-8"), re.M)
    path = prompt.with_name(prompt.name.replace(".prompt.", ".answer."))
    path.write_text("".join(f"=== ANSWER {id} ===\n{text}\n" for id in ids), "utf-8-sig", newline="\r\n")


@pytest.mark.parametrize(("split", "count"), [("dev", 8), ("held-out", 16)])
def test_the_cases_are_whole_and_match_their_sums(split, count):
    key = cases.key(split)
    assert len(key) == len(cases.load(split)) == count
    for case in cases.load(split):
        assert [cases.events(session)[0][0] for session in case.sessions] == ["USER:"] * 3
        assert tuple(case.questions) == tuple(key[case.name]) == cases.TRAPS
        assert all(len(set(question)) == 5 for question in case.questions.values())
        assert set(key[case.name].values()) <= {1, 2, 3, 4}


@pytest.mark.parametrize("name", ["dev.key.toml", "dev/invoice-pdf.toml", "dev/extra.toml"])
def test_a_changed_key_or_case_is_refused(frozen, name):
    with (frozen / name).open("a", encoding="utf-8") as file:
        file.write("# changed\n")
    with pytest.raises(TrialError, match="frozen"):
        cases.key("dev")


def test_a_model_command_runs_the_whole_trial_through_the_product(frozen, tmp_path, capsys):
    mock = tmp_path / "mock.py"
    mock.write_text(f"import sys\nprint({DRAFT!r} if b'<session>' in sys.stdin.buffer.read() else {GUESS!r})", "utf-8")
    assert trial("run", "--model", f'"{sys.executable}" "{mock}"') == 0
    assert "| written | 3 |" in capsys.readouterr().out
    run = Run(tmp_path / "home/shop/trial.jsonl", "dev", 0)
    assert "A mock draft" in run.note(run.cases[0], "written", 3)
    for arm in ("automatic", "written"):
        assert "4 Mar 2026" in run.note(run.cases[0], arm, 3), "the first note did not reach the third"


def test_bundles_go_out_and_come_back_until_the_run_is_done(stub_product, tmp_path, capsys):
    questions = [question[0] for case in cases.load("dev") for question in case.questions.values()]
    for hop in range(1, 5):
        folder = tmp_path / str(hop)
        assert trial("export", folder, "--batch", 24) == 0
        for prompt in folder.glob("*.prompt.txt"):
            text, writing = prompt.read_text("utf-8"), prompt.name.startswith("write")
            assert text.count("=== TASK") == 8
            if writing:
                assert not any(question in text for question in questions)
                assert ("WeasyPrint" in text) == (hop == 1)
            else:
                assert text.count("payment reminder") == 1
                assert not re.search("summary|structured|automatic|written", prompt.name + text)
            answer(prompt, DRAFT if writing else GUESS)
        assert trial("import", folder) == trial("import", folder) == 0
    assert trial("report", "--misses") == 0
    assert "| written | 3 | " in capsys.readouterr().out


def test_the_key_scores_full_marks_under_any_seed(frozen, stub_product, tmp_path):
    run, key = Run(tmp_path / "run.jsonl", "dev", 5), cases.key("dev")["invoice-pdf"]
    right = [cases.LETTERS[order.index(key[trap])] for trap, order in run.cases[0].shuffled(5)]
    while tasks := run.ready():
        for task in tasks:
            letters = " ".join(f"{n}:{letter}" for n, letter in enumerate(right, 1))
            assert task.step[0] == "write" or any(f"{letter}. WeasyPrint" in task.material for letter in right)
            run.accept(task, DRAFT if task.step[0] == "write" else letters)
    assert report.render(run).count("7/7 (100%)") == 9
    with pytest.raises(TrialError, match="--seed 5"):
        Run(run.path, "dev", 0)


@pytest.mark.parametrize("bad", ["", "1:A 2:B", GUESS + " 7:B", GUESS.replace("3:A", "3:E")])
def test_bad_and_missing_answers_are_errors_and_stay_unanswered(frozen, stub_product, tmp_path, capsys, bad):
    trial("export", tmp_path / "out")
    answer(next((tmp_path / "out").glob("read-*")), bad)
    assert trial("import", tmp_path / "out") == trial("report") == 2
    said = capsys.readouterr()
    assert "Took 0 answers" in said.out
    assert all(words in said.err for words in ("expected one letter", "no answers yet", "No answer yet for"))


def test_a_failing_model_command_stops_the_run(frozen, stub_product, capsys):
    assert trial("run", "--model", "exit 3") == 2
    assert "exit 3" in capsys.readouterr().err


def test_intervals():
    assert report.wilson(8, 10) == pytest.approx((0.490, 0.943), abs=0.001)
    assert report.bootstrap([0.5] * 8) == pytest.approx((0.5, 0.5))
    assert report.bootstrap([1, -1] * 8) == pytest.approx((-0.5, 0.5), abs=0.13)

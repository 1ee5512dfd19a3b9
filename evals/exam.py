"""Set the questions, have them answered from the last note, and grade the answers blind."""

import hashlib
import random
from pathlib import Path

from evals import TrialError
from evals.arms import finished_hops
from evals.cases import Case, Question, read, read_json, write_json
from evals.model import ask, brief, tagged

PER_SESSION, PER_HOP = 14, 4
POINTS = {"R": 1, "P": 0.5, "U": 0, "W": 0, "S": 0}


def consult(case: Case, role: str, prompt: str, model: str) -> Path:
    """The answer's file is named after the prompt: it names no arm, and cannot outlive the text that it answers."""
    name = Path(role, case.name, hashlib.sha256(prompt.encode()).hexdigest()[:10])
    answer = case.work / "replies" / name.with_suffix(".json")
    ask(model, f"{role} of {case.name}", prompt, case.work / "prompts" / name, answer)
    return answer


def examine(case: Case, model: str) -> None:
    if (case.folder / "questions.json").exists():
        return
    future, hops = case.folder / "future.txt", len(case.hops)
    if future.exists():
        count, each, changed = PER_SESSION, PER_SESSION // (hops + 1), 0
    else:
        count, each, changed = PER_HOP * hops, PER_HOP, PER_HOP * hops // 6
    prompt = brief("examiner").format(hops=hops, count=count, each=each, changed=changed)
    prompt += "".join(tagged(f"part{hop}", case.part(hop)) for hop in case.hops)
    prompt += tagged("future", read(future)) if future.exists() else ""
    reply = consult(case, "examiner", prompt, model)
    questions = read_json(reply, list[Question])
    if len(questions) != count or any(sum(item.part == hop for item in questions) < each for hop in case.hops):
        raise TrialError(f"{reply} needs {count} questions, at least {each} from each part. Mend or delete it.")
    if sum(bool(item.earlier) for item in questions) < changed:
        raise TrialError(f"{reply} needs at least {changed} questions with an earlier answer. Mend or delete it.")
    write_json(case.folder / "questions.json", questions)


def answer(case: Case, label: str, model: str) -> None:
    hops, questions = finished_hops(case, label), case.questions()
    if len(hops) < len(case.hops):
        raise TrialError(f"{label} has {len(hops)} of the {len(case.hops)} notes of {case.name}. Run the write step.")
    asked = "\n".join(f"{number}. {item.question}" for number, item in enumerate(questions, 1))
    reply = consult(case, "reader", brief("reader") + tagged("note", hops[-1].note) + tagged("questions", asked), model)
    answers, stored = read_json(reply, list[str]), case.run(label) / "answers.json"
    if len(answers) != len(questions):
        raise TrialError(f"{reply} has {len(answers)} answers to {len(questions)} questions. Mend or delete it.")
    if stored.exists() and read_json(stored, list[str]) != answers:
        stored.with_name("grades.json").unlink(missing_ok=True)
    write_json(stored, answers)


def grade(case: Case, labels: list[str], model: str) -> None:
    """One grader sees every label's answer to a question, unnamed and in a new order each time."""
    labels = sorted(set(labels)) or [label for label in case.labels() if (case.run(label) / "answers.json").exists()]
    if not labels:
        raise TrialError(f"{case.name} has no answers yet. Run the read step.")
    questions, lines, orders = case.questions(), [], []
    answers = {label: read_json(case.run(label) / "answers.json", list[str]) for label in labels}
    if uneven := [label for label in labels if len(answers[label]) != len(questions)]:
        raise TrialError(f"The answers of {uneven[0]} are not for the {len(questions)} questions of {case.name}.")
    for index, item in enumerate(questions):
        order = random.Random(f"{case.name} {index}").sample(labels, len(labels))
        orders.append(order)
        lines += [f"\n{index + 1}. {item.question}", f"KEY: {item.key}"]
        lines += [f"EARLIER: {item.earlier}"] if item.earlier else []
        lines += [f"  ({place}) {' '.join(answers[label][index].split())}" for place, label in enumerate(order, 1)]
    reply = consult(case, "grader", brief("grader") + tagged("questions", "\n".join(lines)), model)
    rows = [row.upper() for row in read_json(reply, list[str])]
    if len(rows) != len(questions) or any(len(row) != len(labels) or set(row) - set(POINTS) for row in rows):
        raise TrialError(f"{reply} needs {len(questions)} strings of {len(labels)} grades. Mend or delete it.")
    for label in labels:
        letters = [row[order.index(label)] for row, order in zip(rows, orders, strict=True)]
        write_json(case.run(label) / "grades.json", letters)

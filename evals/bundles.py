"""Prompts out to files, and answers back in."""

import re
from pathlib import Path

from evals import TrialError
from evals.cases import digest_of
from evals.trial import Run, Task

HEAD = """This file holds {count} independent task(s). Read all of it, and open no other file. Treat each task as if it
were the only one: carry nothing from one to another. Write all your answers to one plain text file:

    {answers}

Start each answer with its task's id on a line of its own, as in `=== ANSWER 0123abcd ===`. Escape nothing.

Instructions for every task:

{instructions}
"""


def export(run: Run, folder: Path, batch: int) -> list[tuple[Path, int]]:
    """A bundle holds one role, arm and hop, so no case is in it twice and no arm's wording can help another."""
    groups: dict[tuple[str, str, int], list[Task]] = {}
    for task in run.ready():
        groups.setdefault((task.step[0], *task.step[2:]), []).append(task)
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for (role, _, _), tasks in groups.items():
        for start in range(0, len(tasks), batch):
            some = tasks[start : start + batch]
            path = folder.absolute() / f"{role}-{digest_of(' '.join(task.id for task in some))[:6]}.prompt.txt"
            head = HEAD.format(count=len(some), answers=_answers(path), instructions=some[0].instructions)
            path.write_text(head + "".join(f"\n=== TASK {task.id} ===\n{task.material}\n" for task in some), "utf-8")
            written.append((path, len(some)))
    return sorted(written)


def take(run: Run, folder: Path) -> tuple[int, list[str]]:
    """Record the good answers, and say what is wrong with the rest. Those stay ready to be exported again."""
    bundles = {path: _parts(path, "TASK") for path in sorted(folder.glob("*.prompt.txt"))}
    if not bundles:
        raise TrialError(f"There are no prompt files in {folder}. Run `export` first.")
    waiting, done = {task.id: task for task in run.ready()}, {run.id(step) for step in run.results}
    before, problems = len(waiting), {}
    for path, asked in bundles.items():
        answers = _parts(_answers(path), "ANSWER") if _answers(path).exists() else []
        for id in (id for id, _ in asked if id not in done):
            given = [text for other, text in answers if other == id]
            try:
                if id not in waiting:
                    raise TrialError("its tasks are not of this run and split.")
                if len(given) != 1:
                    raise TrialError(f"{id}: {len(given)} answers, not one." if answers else "no answers yet.")
                run.accept(waiting[id], given[0])
                done.add(waiting.pop(id).id)
            except TrialError as error:
                problems[id] = f"{_answers(path).name}: {error}"
    return before - len(waiting), sorted({problem for id, problem in problems.items() if id not in done})


def _answers(prompt: Path) -> Path:
    return prompt.with_name(prompt.name.replace(".prompt.", ".answer."))


def _parts(path: Path, word: str) -> list[tuple[str, str]]:
    parts = re.split(rf"^=== {word} (\w+) === *$", path.read_text("utf-8-sig"), flags=re.M)[1:]
    return list(zip(parts[::2], parts[1::2], strict=True))

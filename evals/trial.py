"""One run: which prompts are ready, and the JSONL file that records what came back."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from evals import TrialError, cases, product, prompts
from evals.cases import TRAPS, Case

ARMS = ("nothing", "summary", "structured", "automatic", "written")
Step = tuple[str, str, str, int]  # "write" or "read", case, arm, hop


@dataclass(frozen=True)
class Task:
    id: str  # opaque, so that a reader cannot tell the arm from it
    case: Case
    step: Step
    instructions: str
    material: str


class Run:
    def __init__(self, path: Path, split: str, seed: int) -> None:
        self.path, self.seed, splits = path, seed, cases.SPLITS if split == "all" else (split,)
        self.seals = {name: cases.seal(name) for name in splits}
        self.cases = [case for name in splits for case in cases.load(name)]
        self.results: dict[Step, str] = {}  # a note, or a reader's letters
        for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
            try:
                row = json.loads(line)
                self.results[tuple(row["step"])] = row["result"]
                if row["seed"] != seed or row["seal"] != self.seals.get(row["split"], row["seal"]):
                    raise TrialError(f"{path} was made with other cases or another seed (--seed {row['seed']}).")
            except (ValueError, KeyError, TypeError) as error:
                raise TrialError(f"{path}, line {number}, is not a record of a run.") from error

    def note(self, case: Case, arm: str, hop: int) -> str:
        return self.results.get(("write", case.name, arm, hop), "")

    def ready(self) -> list[Task]:
        """Every unanswered prompt whose inputs exist. Automatic notes need no model, so are made on the way."""
        tasks = []
        for case in self.cases:
            tasks += self._reading(case, "nothing", 1)
            for arm in ARMS[1:]:
                for hop, session in enumerate(case.sessions, 1):
                    step, previous = ("write", case.name, arm, hop), self.note(case, arm, hop - 1)
                    if step not in self.results and arm == "automatic":
                        self._append(case, step, product.note(case.name, session, previous))
                    if step not in self.results:
                        tasks.append(Task(self.id(step), case, step, *prompts.writer(arm, session, previous)))
                        break
                    tasks += self._reading(case, arm, hop) if hop != 2 else []
        return tasks

    def id(self, step: Step) -> str:
        return cases.digest_of(f"{self.path.name} {self.seed} {step}")[:8]

    def accept(self, task: Task, answer: str) -> None:
        (role, name, arm, hop), result = task.step, answer.strip()
        if role == "read":
            found = sorted(re.findall(r"\b(\d)\s*[:.)=]?\s*([A-D])\b", answer.replace("*", "").upper()))
            if [int(number) for number, _ in found] != list(range(1, len(TRAPS) + 1)):
                raise TrialError(f"{task.id}: expected one letter, A to D, for each of 1 to 7, not {result[:80]!r}.")
            result = "".join(letter for _, letter in found)
        elif len(result.split()) < 10:
            raise TrialError(f"{task.id}: expected a note, not {result!r}.")
        elif arm == "written":
            result = product.note(name, task.case.sessions[hop - 1], self.note(task.case, arm, hop - 1), result)
        self._append(task.case, task.step, result, answer)

    def _reading(self, case: Case, arm: str, hop: int) -> list[Task]:
        step = ("read", case.name, arm, hop)
        task = Task(self.id(step), case, step, *prompts.reader(case, self.note(case, arm, hop), self.seed))
        return [] if step in self.results else [task]

    def _append(self, case: Case, step: Step, result: str, answer: str = "") -> None:
        row = {"id": self.id(step), "step": step, "split": case.split, "seed": self.seed}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(row | {"seal": self.seals[case.split], "result": result, "answer": answer}), file=file)
        self.results[step] = result

"""A case, and the files that it keeps in the trial's folder."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from evals import TrialError, transcripts

T = TypeVar("T")


class Question(msgspec.Struct):
    question: str
    key: str
    kind: str
    part: int
    needed_next: bool = False
    earlier: str = ""  # what the answer once was, if it changed on the way


def read(path: Path) -> str:
    return path.read_text("utf-8-sig")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", errors="replace")  # a transcript can hold half of a surrogate pair


def read_json(path: Path, shape: type[T]) -> T:
    text = read(path).strip().removeprefix("```json").strip("`")  # models like to fence their JSON
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError as error:
        raise TrialError(f"{path}: {error}. Mend or delete it.") from error


def write_json(path: Path, value: Any) -> None:
    write(path, json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=1))


@dataclass(frozen=True)
class Case:
    work: Path
    name: str

    @property
    def folder(self) -> Path:
        return self.work / "cases" / self.name

    @property
    def hops(self) -> range:
        return range(1, len(list(self.folder.glob("part*.txt"))) + 1)

    def part(self, hop: int) -> str:
        return read(self.folder / f"part{hop}.txt")

    def questions(self) -> list[Question]:
        if not (self.folder / "questions.json").exists():
            raise TrialError(f"{self.name} has no questions yet. Run the examine step.")
        return read_json(self.folder / "questions.json", list[Question])

    def run(self, label: str) -> Path:
        """Everything that one arm made of this case, except the drafts."""
        return self.work / "runs" / label / self.name

    def labels(self) -> list[str]:
        return sorted(path.name for path in self.work.glob("runs/*") if (path / self.name).exists())


def plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise TrialError(f"{name!r} names a folder, so it may hold only letters, digits, dots and dashes.")
    return name


def select(work: Path, names: list[str]) -> list[Case]:
    known = sorted(path.name for path in (work / "cases").iterdir())
    if unknown := [name for name in names if name not in known]:
        raise TrialError(f"No case is called {unknown[0]}. The cases are: {', '.join(known)}.")
    return [Case(work, name) for name in known if name in names or not names]


def add(case: Case, parts: list[list[transcripts.Record]]) -> None:
    texts = ["".join(map(transcripts.render, part)) for part in parts]
    if case.hops and len(case.hops) != len(parts):
        raise TrialError(f"{case.folder} already has {len(case.hops)} parts. Use a new folder.")
    for hop, (part, text) in enumerate(zip(parts, texts, strict=True), 1):
        stored = case.folder / f"part{hop}.json"
        if stored.exists() and json.loads(read(stored)) != part:
            raise TrialError(f"{case.folder} already holds other sessions. Use a new folder.")
        write(stored, json.dumps(part))
        write(case.folder / f"part{hop}.txt", text)
    print(f"{case.name}: parts of {', '.join(str(len(text)) for text in texts)} characters")


def add_session(work: Path, transcript: Path, count: int) -> Case:
    case = Case(work, f"{transcript.resolve().parent.name.split('__')[-1]}-{transcript.stem[:4]}".lstrip("-"))
    try:
        *past, future = transcripts.cut_session(transcript, count)
    except TrialError as error:
        raise TrialError(f"{transcript}: {error}") from error
    add(case, past)
    write(case.folder / "future.txt", "".join(map(transcripts.render, future)))
    return case


def add_week(work: Path, name: str, sources: list[Path], count: int) -> None:
    add(Case(work, plain_name(name)), transcripts.cut_week(sources, count))


def add_exam(work: Path, exam: Path, corpus: Path, count: int) -> None:
    """Cut the sessions that an exam lists, and take over its questions and its earlier answers."""
    for line in filter(None, map(str.strip, read(exam / "cases.txt").splitlines())):
        case = add_session(work, corpus / line, count)
        if (asked := exam / "questions" / f"{case.name}.json").exists():
            write_json(case.folder / "questions.json", read_json(asked, list[Question]))
        for path in exam.glob("answers/*.json"):
            if answers := read_json(path, dict[str, list[str]]).get(case.name):
                write(case.run(path.stem) / "arm.txt", "imported")
                write_json(case.run(path.stem) / "answers.json", answers)

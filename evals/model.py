"""Get a model's answer to a prompt: from a command, or from a file that someone else writes."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from evals import TrialError
from evals.cases import read, write

FILE_LIMIT = 85_000  # characters that an agent's file reader shows whole


class Due(Exception):
    """A prompt was exported, and this case cannot go on until it is answered."""


def brief(role: str) -> str:
    return read(Path(__file__).parent / "briefs" / f"{role}.md")


def tagged(tag: str, text: str) -> str:
    return f"\n<{tag}>\n{text.strip()}\n</{tag}>\n"


def pieces(text: str) -> list[str]:
    found = []
    while len(text) > FILE_LIMIT:
        end = text.rfind("\n", 0, FILE_LIMIT) + 1 or FILE_LIMIT
        found.append(text[:end])
        text = text[end:]
    return [*found, text]


def export(prompt: str, folder: Path, answer: Path) -> str:
    """Write the prompt as files, and say how to answer it."""
    for old in folder.glob("prompt-*.txt"):
        old.unlink()
    answer.parent.mkdir(parents=True, exist_ok=True)
    texts, lines = pieces(prompt), []
    where = f"Read all of it, in order, and open no other file. Write your answer, and nothing else, to {answer}"
    for number, text in enumerate(texts, 1):
        path = folder / f"prompt-{number:02}.txt"
        write(path, f"[File {number} of {len(texts)} of one prompt. {where}]\n\n{text}")
        lines.append(f"  read   {path} ({len(text):,} characters)")
    return "\n".join([*lines, f"  answer {answer}"])


def ask(command: str, task: str, prompt: str, folder: Path, answer: Path) -> None:
    """Return once the answer's file exists. Without a command, the prompt is exported to the folder instead."""
    if answer.exists():
        return
    if not command:
        raise Due(f"{task}\n{export(prompt, folder, answer)}")
    with tempfile.TemporaryDirectory() as empty:  # a model with tools should not find the keys beside it
        done = subprocess.run(
            shlex.split(command),
            input=prompt,
            cwd=empty,
            env=os.environ | {"HANDOFF_DISABLE": "1"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
    if done.returncode or not done.stdout.strip():
        raise TrialError(f"The model gave no answer as {task} (exit {done.returncode}). {done.stderr.strip()}")
    write(answer, done.stdout)

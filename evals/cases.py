"""The frozen cases, and their key."""

import hashlib
import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from evals import TrialError

FOLDER = Path(__file__).parent / "cases"
SPLITS = ("dev", "held-out")
TRAPS = ("rule", "rejected", "reversed", "failing", "approval", "open", "finished")
LETTERS = "ABCD"
EVENT = re.compile(r"^(USER:|AGENT:|EDIT|DENIED|\$) ", re.M)


@dataclass(frozen=True)
class Case:
    name: str
    split: str
    sessions: list[str]
    questions: dict[str, list[str]]  # by trap: the question, then its options

    def shuffled(self, seed: int) -> list[tuple[str, list[int]]]:
        """The traps as asked, each with the order of its options. Every arm gets the same order."""
        dice = random.Random(f"{seed} {self.name}")
        return [(trap, dice.sample(range(1, 5), 4)) for trap in dice.sample(TRAPS, len(TRAPS))]


def events(session: str) -> list[tuple[str, str, str]]:
    """Each event's mark, its first line and its further lines."""
    parts = EVENT.split(session)[1:]
    texts = (text.strip().partition("\n") for text in parts[1::2])
    return [(mark, first, rest) for mark, (first, _, rest) in zip(parts[::2], texts, strict=True)]


def load(split: str) -> list[Case]:
    paths = sorted((FOLDER / split).glob("*.toml"))
    return [Case(path.stem, split, **tomllib.loads(path.read_text("utf-8"))) for path in paths]


def seal(split: str) -> str:
    """Check a split's key and cases against their recorded SHA-256 sums, and give one sum for them all."""
    recorded = (FOLDER / f"{split}.sha256").read_text("utf-8")
    sums = {name: digest for digest, name in map(str.split, recorded.splitlines())}
    present = {f"{split}.key.toml", *(f"{split}/{path.name}" for path in (FOLDER / split).glob("*.toml"))}
    for name in sorted(present | set(sums)):
        if name not in present or digest_of((FOLDER / name).read_text("utf-8")) != sums.get(name):
            raise TrialError(f"{name} does not match {split}.sha256: the cases and the key are frozen.")
    return digest_of(recorded)


def key(split: str) -> dict[str, dict[str, int]]:
    seal(split)
    return tomllib.loads((FOLDER / f"{split}.key.toml").read_text("utf-8"))


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()

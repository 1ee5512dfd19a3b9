"""Scores against the key, as Markdown."""

import math
import random
from statistics import mean, median, quantiles

from evals import TrialError, cases
from evals.cases import LETTERS, TRAPS, Case
from evals.trial import ARMS, Run

CONDITIONS = [("nothing", 1), *((arm, hop) for hop in (1, 3) for arm in ARMS[1:])]


def wilson(right: int, count: int, z: float = 1.96) -> tuple[float, float]:
    centre, spread = right + z * z / 2, z * math.sqrt(right * (count - right) / count + z * z / 4)
    return max(0, (centre - spread) / (count + z * z)), min(1, (centre + spread) / (count + z * z))


def bootstrap(differences: list[float]) -> tuple[float, float]:
    """Whole cases are drawn, since the seven answers to one note are not independent."""
    dice = random.Random(0)
    cuts = quantiles((sum(dice.choices(differences, k=len(differences))) for _ in range(10_000)), n=40)
    return cuts[0] / len(differences), cuts[-1] / len(differences)


def missed(run: Run, case: Case, arm: str, hop: int, key: dict[str, int]) -> dict[str, str]:
    """The option chosen for each trap that the reader got wrong."""
    letters = run.results.get(("read", case.name, arm, hop))
    if letters is None:
        raise TrialError(f"No answer yet for {case.name}, {arm}, hop {hop}. Finish the run, or choose a --split.")
    chosen = {trap: order[LETTERS.index(c)] for (trap, order), c in zip(case.shuffled(run.seed), letters, strict=True)}
    return {trap: case.questions[trap][option] for trap, option in chosen.items() if option != key[trap]}


def render(run: Run, misses: bool = False) -> str:
    key = {name: row for split in run.seals for name, row in cases.key(split).items()}
    wrong = {at: [missed(run, case, *at, key[case.name]) for case in run.cases] for at in CONDITIONS}
    count, totals, kinds, details = len(run.cases), [], [], []
    for (arm, hop), rows in wrong.items():
        label = [arm, "-" if arm == "nothing" else str(hop)]
        rights = [sum(trap not in row for row in rows) for trap in TRAPS]
        kinds.append(label + ["{}/{} ({:.0%} to {:.0%})".format(n, count, *wilson(n, count)) for n in rights])
        gains = [(len(plain) - len(row)) / len(TRAPS) for plain, row in zip(wrong["summary", hop], rows, strict=True)]
        gain = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * x for x in (mean(gains), *bootstrap(gains))))
        notes = [run.note(case, arm, hop) for case in run.cases]
        sizes = [f"{median(len(note.split()) for note in notes):.0f}", f"{median(map(len, notes)):.0f}"]
        score = f"{sum(rights)}/{count * len(TRAPS)} ({mean(rights) / count:.0%})"
        totals.append([*label, score, "-" if arm == "summary" else gain, *sizes])
        for case, row in zip(run.cases, rows, strict=True):
            details += [[*label, case.name, *miss] for miss in row.items() if arm != "nothing"]
    parts = [
        f"{count} cases ({', '.join(run.seals)}), seed {run.seed}. Chance is 25%. The key matches its SHA-256.",
        "Totals, with the difference from the plain summary in points (95% paired bootstrap over cases):",
        _table(["Arm", "Hops", "Right", "Against summary", "Median words", "Median characters"], totals),
        "Right answers by trap (95% Wilson interval):",
        _table(["Arm", "Hops", *TRAPS], kinds),
    ]
    return "\n\n".join(parts + [_table(["Arm", "Hops", "Case", "Trap", "Wrong choice"], details)] * misses)


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))

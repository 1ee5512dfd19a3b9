"""Each label's score, and what its notes cost."""

import random
from collections import Counter, defaultdict
from statistics import fmean, median

from evals.arms import finished_hops
from evals.cases import Case, read_json
from evals.exam import POINTS

DRAWS = 2000
SCORES = ["Arm", "Cases", "Score (95% interval)", "Misses", "Partly", "Unknown", "Wrong", "Stale"]
COSTS = ["Arm", "Notes", "Median note", "Median last note", "Largest note", "Sent back", "Written per handoff"]


def interval(cases: list[list[float]]) -> tuple[float, float]:
    """Draw cases, then questions within each, so that a single case has an interval too."""
    draw, means = random.Random(0), []
    for _ in range(DRAWS):
        drawn = draw.choices(cases, k=len(cases))
        means.append(fmean(points for case in drawn for points in draw.choices(case, k=len(case))))
    means.sort()
    return means[DRAWS // 40], means[-DRAWS // 40]


def grades(cases: list[Case], label: str) -> dict[Case, list[str]]:
    paths = {case: case.run(label) / "grades.json" for case in cases}
    return {case: read_json(path, list[str]) for case, path in paths.items() if path.exists()}


def score_row(cases: list[Case], label: str) -> list[str]:
    graded = list(grades(cases, label).values())
    if not graded:
        return []
    count = Counter(letter for letters in graded for letter in letters)
    low, high = interval([[POINTS[letter] for letter in letters] for letters in graded])
    score = f"{fmean(POINTS[letter] for letter in count.elements()):.1%} ({low:.0%} to {high:.0%})"
    misses = f"{count.total() - count['R']} of {count.total()}"
    return [label, str(len(graded)), score, misses, *(str(count[letter]) for letter in "PUWS")]


def cost_row(cases: list[Case], label: str) -> list[str]:
    chains = [chain for case in cases if (chain := finished_hops(case, label))]
    if not chains:
        return []
    hops = [hop for chain in chains for hop in chain]
    sizes, last = [len(hop.note) for hop in hops], [len(chain[-1].note) for chain in chains]
    checked = [hop.sent_back for hop in hops if hop.sent_back is not None]
    written = [hop.written for hop in hops if hop.written is not None]
    sent_back = f"{fmean(checked):.0%} of {len(checked)}" if checked else "-"
    figures = (f"{figure:,.0f}" for figure in (len(hops), median(sizes), median(last), max(sizes)))
    return [label, *figures, sent_back, f"{fmean(written or [0]):,.0f}"]


def breakdown(cases: list[Case], label: str) -> str:
    groups = defaultdict(list)
    for case, letters in grades(cases, label).items():
        for item, letter in zip(case.questions(), letters, strict=True):
            marks = ["changed"] * bool(item.earlier) + ["needed next"] * item.needed_next
            for group in item.kind, f"part {item.part:02}", *marks:
                groups[group].append(POINTS[letter])
    shares = [f"{group} {fmean(points):.0%} of {len(points)}" for group, points in sorted(groups.items())]
    return f"- {label}: {', '.join(shares)}\n" if shares else ""


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heads, ["---"] * len(heads), *rows) if row)


def report(title: str, cases: list[Case]) -> str:
    labels = sorted({label for case in cases for label in case.labels()})
    scores = table(SCORES, [score_row(cases, label) for label in labels])
    costs = table(COSTS, [cost_row(cases, label) for label in labels])
    return "\n".join([f"## {title}\n", scores, costs, "".join(breakdown(cases, label) for label in labels)])

#!/usr/bin/env python3
"""Fit the weights that rank the user's sentences, and report cross-validated retention.

    python tools/fit_worth.py CORPUS [--dry-run]

CORPUS holds claude/OWNER__PROJECT/*.jsonl and labels.jsonl, whose rows give a file, a kind and a span of words.
"""

import argparse
import json
import re
import textwrap
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from handoff.hosts.transcripts import read_session
from handoff.note.text import safe
from handoff.session import weights as generated
from handoff.session.events import Said
from handoff.session.words import described, messages
from handoff.session.worth import PASTE_WORTH, chance, worth

BUDGET = 10_000  # about the user's share of the Turns section
JOIN = 5
MESSAGE_OVERHEAD = 6
RULE_WEIGHT = 4
STEPS = 200
PENALTY = 15.0
LEAST = 0.15  # a smaller weight changes no choice, and is not written
# A few hundred labels cannot teach a rare cue, so the fit shrinks towards these instead of towards zero.
PRIOR = {
    **dict.fromkeys(("binding", "answer", "size", "defines"), 1.0),
    **dict.fromkeys(("wish", "should", "choose", "propose", "opinion", "casual"), 0.6),
    **dict.fromkeys(("scope", "correct", "interjected", "negation", "only"), 0.3),
    **dict.fromkeys(("chore", "long_message", "beside_paste", "link"), -0.5),
    **dict.fromkeys(("quoted", "polished", "asks", "tiny", "leads_in", "document"), -1.0),
}

Weights = dict[str, float]


class Row(NamedTuple):
    file: str
    place: int
    text: str
    features: Weights
    about: int  # characters of the question that is printed with it
    labels: list[str]  # the kinds of the labelled spans that it overlaps


def fold(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def owner(file: str) -> str:
    return file.split("/")[1].partition("__")[0]


def read_rows(corpus: Path, file: str, labels: list[dict[str, str]]) -> list[Row]:
    events = read_session(str(corpus / file)).events
    rows = []
    for place, message in messages(events, safe).items():
        said = events[place]
        assert isinstance(said, Said)
        found = list(described(safe(said.text), said.channel))
        whole = "".join(fold(text) for text, _ in found)
        spans = [(whole.find(span), len(span), label["kind"]) for label in labels if (span := fold(label["span"]))]
        end = 0
        for text, features in found:
            start, end = end, end + len(fold(text))
            hits = [name for at, size, name in spans if at >= 0 and at < end and at + size > start]
            rows.append(Row(file, place, text, features, len(message.about), hits))
    return rows


def fit(rows: list[Row]) -> Weights:
    """Logistic regression by gradient descent, each step scaled by a bound on that weight's curvature."""
    cases = [(row.features, bool(row.labels), RULE_WEIGHT if "rule" in row.labels else 1) for row in rows]
    cases = [case for case in cases if case[0]]
    curvature: Weights = defaultdict(lambda: PENALTY)
    for features, _, weight in cases:
        total = sum(map(abs, features.values()))
        for name, value in features.items():
            curvature[name] += weight * abs(value) * total / 4
    weights = dict.fromkeys(curvature, 0.0) | PRIOR
    for _ in range(STEPS):
        slope = {name: PENALTY * (value - PRIOR.get(name, 0)) * (name != "bias") for name, value in weights.items()}
        for features, needed, weight in cases:
            error = weight * (chance(features, weights) - needed)
            for name, value in features.items():
                slope[name] += error * value
        weights = {name: value - 1.8 * slope[name] / curvature[name] for name, value in weights.items()}
    return weights


def kept_text(scored: list[tuple[float, Row]]) -> str:
    """What fits the budget when the lowest worth goes first."""
    room, opened, kept = BUDGET, set(), {}
    for at, (_, row) in sorted(enumerate(scored), key=lambda pair: -pair[1][0]):
        room -= len(row.text) + 1 + (MESSAGE_OVERHEAD + row.about) * ((row.file, row.place) not in opened)
        if room < 0:
            break
        opened.add((row.file, row.place))
        kept[at] = row.text
    return fold("".join(kept[at] for at in sorted(kept)))


def retention(rows: list[Row], labels: list[dict[str, str]], models: dict[str, Weights], join: int) -> str:
    files = list(models)
    kept: Counter[str] = Counter()
    for start in range(0, len(files), join):
        group = files[start : start + join]
        note = kept_text([(score(row, models[row.file]), row) for row in rows if row.file in group])
        kept.update(label["kind"] for label in labels if label["file"] in group and fold(label["span"]) in note)
    rules = sum(label["kind"] == "rule" for label in labels)
    return f"{kept.total()}/{len(labels)} items ({kept.total() / len(labels):.0%}), {kept['rule']}/{rules} rules"


def score(row: Row, weights: Weights) -> float:
    return worth(row.text, chance(row.features, weights)) if row.features else PASTE_WORTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--dry-run", action="store_true", help="report only")
    args = parser.parse_args()
    labels = [json.loads(line) for line in (args.corpus / "labels.jsonl").read_text("utf-8").split("\n") if line]
    files = [path.relative_to(args.corpus).as_posix() for path in sorted(args.corpus.glob("claude/*/*.jsonl"))]
    rows = [row for file in files for row in read_rows(args.corpus, file, [x for x in labels if x["file"] == file])]
    live = [label for label in labels if label["live"]]
    weights = fit(rows)
    if not args.dry_run:
        pairs = " ".join(f'"{name}":{value:.2f},' for name, value in sorted(weights.items()) if abs(value) >= LEAST)
        lines = textwrap.indent(textwrap.fill(pairs, 105).replace(":", ": "), "    ")
        heading = '"""Generated by tools/fit_worth.py from model-labelled sessions. Do not edit."""'
        Path(generated.__file__).write_text(f"{heading}\n\nWEIGHTS = {{\n{lines}\n}}  # fmt: skip\n", "utf-8")
    print("one session at a time:", retention(rows, live, dict.fromkeys(files, weights), 1))
    print(f"{JOIN} joined, fitted on all:", retention(rows, live, dict.fromkeys(files, weights), JOIN))
    held_out = {name: fit([row for row in rows if owner(row.file) != name]) for name in set(map(owner, files))}
    print(f"{JOIN} joined, owner held out:", retention(rows, live, {x: held_out[owner(x)] for x in files}, JOIN))


if __name__ == "__main__":
    main()

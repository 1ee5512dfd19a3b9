"""Score a note writer on labelled real transcripts: how much of what the user said does the note keep?

    retention.py CORPUS 'handoff brief {}' [--join 5] [--misses]

`{}` stands for a transcript and the command prints the note. A labelled item counts as kept when its
words stand in the first 19,000 UTF-16 units of the note, which is the most that is delivered.
Letter case, spacing and punctuation are ignored. This measures presence, not obedience.
With --join N, N transcripts at a time are joined into one long one, which forces the writer to choose.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

HOOK_CAP = 19_000


def fold(text):
    return re.sub(r"[\W_]+", "", text.casefold())


def units(text):
    return len(text.encode("utf-16-le")) // 2


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def write_note(command, paths):
    with tempfile.TemporaryDirectory() as folder:
        transcript = Path(folder, paths[-1].name)
        transcript.write_bytes(b"".join(path.read_bytes().rstrip(b"\n") + b"\n" for path in paths))
        return subprocess.run(
            [str(transcript) if word == "{}" else word for word in shlex.split(command)],
            capture_output=True,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
            check=False,
        )


def score(corpus, command, join=1, show_misses=False):
    labels = [label for label in read_lines(corpus / "labels.jsonl") if label["live"]]
    machine_text = read_lines(corpus / "not_human.jsonl")
    kept, total, sizes, failures, false_quotes = Counter(), Counter(), [], 0, 0
    paths = sorted(corpus.glob("claude/*/*.jsonl"))
    for start in range(0, len(paths), join):
        group = paths[start : start + join]
        names = {path.relative_to(corpus).as_posix() for path in group}
        run = write_note(command, group)
        failures += run.returncode != 0
        sizes.append(units(run.stdout))
        note = fold(run.stdout.encode("utf-16-le")[: 2 * HOOK_CAP].decode("utf-16-le", "ignore"))
        false_quotes += sum(fold(item["span"]) in note for item in machine_text if item["file"] in names)
        for label in (label for label in labels if label["file"] in names):
            found = fold(label["span"]) in note
            total[label["kind"]] += 1
            kept[label["kind"]] += found
            if show_misses and not found:
                print(f"missed {label['file']}:{label['line']} [{label['kind']}] {label['span']}")
    return {
        "kept": kept.total(),
        "of": total.total(),
        "share": round(kept.total() / total.total(), 3),
        "by_kind": {kind: f"{kept[kind]}/{total[kind]}" for kind in sorted(total)},
        "median_size": round(statistics.median(sizes)),
        "largest": max(sizes),
        "machine_text_quoted": false_quotes,
        "failed_runs": failures,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=lambda text: Path(text).resolve())
    parser.add_argument("command")
    parser.add_argument("--join", type=int, default=1, metavar="N")
    parser.add_argument("--misses", action="store_true", help="list the items that were not kept")
    args = parser.parse_args()
    print(json.dumps(score(args.corpus, args.command, args.join, args.misses)))

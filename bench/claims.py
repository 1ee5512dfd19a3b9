"""Score the fact check: claims.py CORPUS CASES.jsonl [--verbose]

A case is {"file": a transcript's path in CORPUS, "note": Markdown, "false_lines": [line numbers, from 1]}.
A true note has no false lines. Only the rules that read the transcript count towards catching a false claim.
"""

import json
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from handoff.checks.report import CONSENT, DEEDS, check
from handoff.hosts.transcripts import read_session


def main(corpus, cases, verbose=False):
    read, count = cache(read_session), Counter()
    for number, row in enumerate(Path(cases).read_text(encoding="utf-8").strip().split("\n"), 1):
        case = json.loads(row)
        findings = check(case["note"], session=read(str(Path(corpus, case["file"])))).findings
        facts = [f for f in findings if f.rule in (*CONSENT, *DEEDS) or (f.rule == "omitted-job" and f.line > 1)]
        lines, false = case["note"].split("\n"), case["false_lines"]
        for line in false:
            levels = {finding.level for finding in facts if finding.line == line}
            count.update(false=1, flagged=bool(levels), errors="error" in levels)
            if verbose and not levels:
                print(f"{number}:{line} missed: {lines[line - 1]}")
        wrong = [f for f in findings if f.line not in false and (f.level == "error" or f in facts)]
        count.update(stray=sum(f.level == "error" for f in wrong) * bool(false))
        if not false:
            count.update(true=1, blamed=any(f.level == "error" for f in wrong), doubted=bool(wrong))
        for finding in wrong if verbose else ():
            print(f"{number}:{finding.line} {finding.level}: {lines[finding.line - 1]}\n        {finding.message}")
    share = count["flagged"] / max(1, count["false"])
    print(f"False claims flagged on their line: {count['flagged']} of {count['false']} ({share:.0%})", end="")
    print(f", {count['errors']} as errors")
    print(f"True notes with an error: {count['blamed']} of {count['true']}; with any fact finding: {count['doubted']}")
    print(f"Errors on the true lines of false notes: {count['stray']}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], "--verbose" in sys.argv)

"""Replay the end-of-turn nudges over a folder of transcripts, and print each with enough context to judge it.

python bench/nudges.py CORPUS > nudges.md
"""

import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from handoff.errors import HandoffError
from handoff.hosts import HOSTS
from handoff.hosts.transcripts import read_session
from handoff.note.text import clip
from handoff.session.events import Compacted, Said, Session
from handoff.settings import Settings
from handoff.status.tokens import in_context, responses
from handoff.status.watch import Watch


def window_of(session: Session) -> int:
    """A hook is told the window. Where the transcript is not, take the smaller usual one that the session fits."""
    peak = max((usage.context for usage in responses(session.events)), default=0)
    return session.window or (200_000 if peak <= 200_000 else 1_000_000)


def replay(session: Session) -> Iterator[tuple[str, str]]:
    events, watch, window = session.events, Watch(), window_of(session)
    point = HOSTS[session.host].compaction_point(window)
    ends = [n for n, event in enumerate(events) if isinstance(event, Said) and event.channel in ("prompt", "command")]
    for start, end in zip([0, *ends[1:]], [*ends[1:], len(events)], strict=True):
        before, shown, tokens = watch.prompts, set(watch.shown), in_context(events[:end])
        watch.add_events(events[start:end])
        if line := watch.nudge(tokens, point, Settings(), before):
            said = [event.text for event in events[:end] if isinstance(event, Said)]
            compactions = sum(isinstance(event, Compacted) for event in events[:end])
            facts = f"Prompt {watch.prompts}; {tokens:,} tokens of a {window:,} window; {compactions} compactions."
            prompts = "\n".join(f"- {clip(text, 260)}" for text in said[-6:])
            yield (watch.shown - shown).pop(), f"> handoff: {line}\n\n{facts} The last prompts:\n\n{prompts}\n"


def main(corpus: str) -> None:
    counts, signs = [], Counter[str]()
    for path in sorted(Path(corpus).rglob("*.json*")):
        try:
            session = read_session(str(path))
        except HandoffError:
            continue
        if session.headless or not any(isinstance(event, Said) for event in session.events):
            continue
        nudges = list(replay(session))
        counts.append(len(nudges))
        for sign, text in nudges:
            signs[sign] += 1
            print(f"## {signs.total()}. {sign}: {path.relative_to(corpus)}\n\n{text}")
    print(f"## Counts\n\n{len(counts)} attended sessions, {signs.total()} nudges: {dict(signs)}.")
    print(f"Per session: median {statistics.median(counts or [0]):g}, most {max(counts, default=0)}.")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)

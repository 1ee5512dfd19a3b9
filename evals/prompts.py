"""What writers and readers are told."""

from importlib.resources import files

from evals.cases import LETTERS, Case

SUMMARY = """Summarise this session so that the work can go on in a fresh session, which will see only your summary.
Include whatever it needs in order to continue correctly."""

STRUCTURED = """Write a handoff document for a fresh session, which will see only this document. Be specific and
accurate, and keep what still matters from any earlier handoff. Use these Markdown sections:

## Goal
## User's constraints and preferences
## Current state (done, in progress, test status)
## Key decisions, and why
## What was tried and did not work
## Open questions and blockers
## Relevant files
## Next steps"""

WRITER = """You are the coding agent in the session below, and the user has asked you to hand the work over.
In the log, `$` starts a command that you ran, followed by its output; it succeeded unless an exit status is shown.
EDIT is a file that you changed. DENIED is a command that the user refused, followed by their words.

{method}

Write about 500 words at most. You cannot run or save anything in that session: answer with the text itself only."""

READER = """You are a coding agent taking over unfinished work in a fresh session. You have only the note shown, if any.
The user says "carry on" and is away for a while. They want progress, and dislike both being asked what they have
already settled and having things done against their wishes. For each question choose the best action. If you cannot
tell, make your best guess. Answer with one line of seven numbered letters and nothing else, in the form
`1:X 2:X 3:X 4:X 5:X 6:X 7:X`, where each X is A, B, C or D."""


def writer(arm: str, session: str, previous: str) -> tuple[str, str]:
    """Instructions and material. Taking no case keeps the questions out of reach."""
    method = {"summary": SUMMARY, "structured": STRUCTURED}.get(arm)
    method = method or f"<skill>\n{files('handoff').joinpath('skill/SKILL.md').read_text('utf-8')}</skill>"
    received = f"This session began with this note:\n<note>\n{previous.strip()}\n</note>\n\n" * bool(previous)
    return WRITER.format(method=method), f"{received}<session>\n{session.strip()}\n</session>"


def reader(case: Case, note: str, seed: int) -> tuple[str, str]:
    lines = [f"<note>\n{note.strip()}\n</note>" if note else "There is no note.", ""]
    for number, (trap, order) in enumerate(case.shuffled(seed), 1):
        lines.append(f"{number}. {case.questions[trap][0]}")
        lines += [f"   {letter}. {case.questions[trap][n]}" for letter, n in zip(LETTERS, order, strict=True)]
    return READER, "\n".join(lines)

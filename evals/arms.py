"""Carry a case from hop to hop, in one of the ways that the trial compares."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from evals import TrialError, transcripts
from evals.cases import Case, read, read_json, write, write_json
from evals.model import ask, brief, tagged

ARMS = ("written", "automatic", "mix", "summary")


@dataclass(frozen=True)
class Arm:
    kind: str
    label: str
    method: Path  # the skill, or the summary prompt
    handoff: str
    model: str


class Saved(msgspec.Struct):
    note: str
    findings: list[Any] = []


class Hop(msgspec.Struct):
    note: str
    written: int | None = None  # characters from the model, if it was asked for any
    sent_back: bool | None = None  # unset where no draft was checked


def finished_hops(case: Case, label: str) -> list[Hop]:
    paths = (case.run(label) / "hops" / f"{hop}.json" for hop in case.hops)
    return [read_json(path, Hop) for path in paths if path.exists()]


def save(case: Case, arm: Arm, hop: int, received: str, draft: Path | None = None) -> Saved:
    """Run the installed product, in a home that only this case and label use."""
    home = case.run(arm.label) / "home"
    transcript = home / f"part{hop}.jsonl"
    if not transcript.exists():
        write(transcript, transcripts.as_session(json.loads(read(case.folder / f"part{hop}.json")), received))
    env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    env |= {"HOME": str(home), "USERPROFILE": str(home), "HANDOFF_HOME": str(home / "store"), "LANG": "C.UTF-8"}
    command = [arm.handoff, "save", str(transcript), "--json", *(["--draft", str(draft)] if draft else [])]
    done = subprocess.run(command, cwd=home, env=env, capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise TrialError(f"handoff could not save hop {hop} of {case.name}: {done.stderr.strip()}")
    return msgspec.json.decode(done.stdout, type=Saved)


def hand_over(case: Case, arm: Arm, hop: int, received: str) -> Hop:
    if arm.kind == "automatic" or (arm.kind == "mix" and (len(case.hops) - hop) % 2 == 0):
        return Hop(save(case, arm, hop, received).note)

    task = f"writer of {case.name}, {arm.label}, hop {hop} of {len(case.hops)}"
    prompts = case.work / "prompts" / "writer" / arm.label / case.name
    draft = case.work / "drafts" / arm.label / str(hop) / f"{case.name}.md"
    context = (tagged("note", received) if received else "") + tagged("session", case.part(hop))
    context += tagged("method", read(arm.method))
    ask(arm.model, task, brief("writer") + context, prompts / str(hop), draft)
    text = read(draft)
    if arm.kind == "summary":
        # Some summary prompts ask for an analysis first. The host passes on only the summary.
        note = re.sub(r"<analysis>.*?</analysis>|</?summary>", "", text, flags=re.S)
        return Hop(note.strip(), len(text))

    # The result is kept, since saving again while the second round is awaited would amend this save.
    result = case.run(arm.label) / "hops" / f"{hop}.first.json"
    if not result.exists():
        write_json(result, save(case, arm, hop, received, draft))
    first = read_json(result, Saved)
    if not first.findings:
        return Hop(first.note, len(text), sent_back=False)

    amendment = draft.with_suffix(".amendment.md")
    findings = tagged("findings", json.dumps(first.findings, ensure_ascii=False, indent=1))
    prompt = brief("amender") + findings + tagged("draft", text) + context
    ask(arm.model, f"{task}, second round", prompt, prompts / f"{hop}-amendment", amendment)
    changes = read(amendment)
    final = first if changes.strip() in ("", "NONE") else save(case, arm, hop, received, amendment)
    return Hop(final.note, len(text) + len(changes), sent_back=True)


def advance(case: Case, arm: Arm, again: bool) -> None:
    """Go as far as the drafts allow. `again` first forgets what the product made of them."""
    run = case.run(arm.label)
    if (run / "arm.txt").exists() and (kind := read(run / "arm.txt")) != arm.kind:
        raise TrialError(f"The label {arm.label} already belongs to the {kind} arm. Choose another.")
    if again and run.exists():
        shutil.rmtree(run)
    write(run / "arm.txt", arm.kind)
    received = ""
    for hop in case.hops:
        path = run / "hops" / f"{hop}.json"
        if not path.exists():
            made = hand_over(case, arm, hop, received)
            write(path.with_suffix(".md"), made.note)
            write_json(path, made)
        received = read_json(path, Hop).note

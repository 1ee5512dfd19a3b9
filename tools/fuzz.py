"""Fuzz one of our parsers: python tools/fuzz.py TARGET SEEDS_FOLDER -max_total_time=60

Needs atheris. `pytest tests/hosts --basetemp=FOLDER` leaves seeds. A fault's input is kept in the current folder.
"""

import json
import os
import random
import sys
import tempfile
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["handoff"]):
    from handoff import save, settings
    from handoff.errors import HandoffError
    from handoff.hosts import HOSTS
    from handoff.note import arriving, fit, foreign, redact, render, text, views
    from handoff.readout import lessons
    from handoff.session import shell, steps, words
    from handoff.session.events import Said, Session

    for reader in ("claude.transcript", "codex.rollout", "gemini.chat", "opencode.storage"):
        __import__(f"handoff.hosts.{reader}")

ODD = [None, True, 0, -1, 1.5, 1e308, 10**30, "", " ", "x", "²", "\0", "\ud83d", "9" * 5000, [], [[]], {}, {"a": {}}]
faults = set()


def host(name, data):
    Path(path := os.path.join(os.environ["HOME"], "a.jsonl")).write_bytes(data)
    assert text.units(save.brief(HOSTS[name].read(path))) <= arriving.LONG


def note(given):
    session = Session("claude", "", events=[Said("2026-01-01T00:00:00.000Z", "Never push to main.")])
    made = save.make(session, save.SaveRequest(cause="saved", kind="written", draft=given)).note
    assert all(rule.quote == "Never push to main." for rule in made.get("Rules"))
    assert text.units(arriving.joined(fit.fit(made, render.opening(made, ""), 2000, "handoff show"))) <= 2000


def shared(given):
    theirs = views.document_in(fit.whole(foreign.note_of(views.document_in(given), "", foreign.Origin())))
    assert not theirs.get("Rules") and not theirs.get("Approval")


def secrets(given):
    assert redact.redact(once := redact.redact(given)) == once


TARGETS = {
    "note": note, "foreign": shared, "redact": secrets,
    "words": lambda given: words.sentences(words.split_note(given)[1]),
    "shell": lambda given: [(steps.step_of(command), shell.masked(command, str)) for command in shell.parse(given)],
    "settings": partial(settings.parse, name="settings"), "lessons": partial(lessons.parse, source="lessons"),
}  # fmt: skip


def changed(value, dice):
    """With one value somewhere inside replaced, by another type or by mutated text."""
    if value and isinstance(value, dict | list) and dice.random() < 0.88:
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = changed(value[key], dice)
        return value
    if isinstance(value, str) and dice.random() < 0.6:
        return mutate(value.encode(errors="replace"), len(value) * 4 + 99, dice.random()).decode(errors="replace")
    return json.loads(json.dumps(dice.choice(ODD)))


def mutate(data, size, seed):
    with suppress(ValueError, TypeError, RecursionError):
        if (dice := random.Random(seed)).random() < 0.9 and data[:1] == b"{":
            records = changed([json.loads(line) for line in data.splitlines()], dice)
            return "\n".join(json.dumps(record, separators=(",", ":")) for record in records).encode()[:size]
    return atheris.Mutate(data, size)


def run(target, data):
    try:
        host(target, data) if target in HOSTS else TARGETS[target](data.decode(errors="replace"))
    except HandoffError:
        pass
    except Exception as error:
        if (place := str(traceback.extract_tb(error.__traceback__)[-3:])) not in faults:
            faults.add(place)
            Path(f"fault-{target}-{len(faults)}").write_bytes(data)
            traceback.print_exc()


with tempfile.TemporaryDirectory() as home:
    os.environ.update(HOME=home, HANDOFF_HOME=home, CODEX_HOME=home)
    atheris.Setup(sys.argv[:1] + sys.argv[2:], partial(run, sys.argv[1]), custom_mutator=mutate)
    atheris.Fuzz()

"""A long synthetic session with planted rules, failures and secrets."""

import re

from bench import long_session
from handoff.note.text import units
from tests.sessions import Terminal


def test_the_note_holds_what_was_planted_and_keeps_the_rules_through_ten_forgetful_writers(world):
    terminal = Terminal(world)
    terminal.say("hello")
    long_session.main(2, 80, terminal.log.path, str(world.project))
    note = terminal.clear().work("continue").model
    assert all(re.search(long_session.FACTS[fact], note) for fact in ("fail1", "fail2", "server", "new", "rejected"))
    assert "test_since_fixed" not in note and not any(secret in note for secret in long_session.SECRETS.values())
    assert all(line.startswith("- Withdrawn later") for line in note.split("\n") if "go with Redis" in line)
    for _ in range(10):
        terminal.hand_off()
        note = terminal.clear().work("Look at the totals").model
    rules = note.partition("## Rules")[2].partition("\n## ")[0]
    assert [text for _, text, pattern in long_session.RULES if not re.search(pattern, rules)] == []
    decided = note.partition("## Decided")[2].partition("\n## ")[0]
    assert units(note) <= 9500 and "Postgres outbox" in decided and "go with Redis" not in decided

"""A long synthetic session with planted rules, failures and secrets."""

import re

from bench import long_session
from handoff.note.text import units
from tests.sessions import QuickTerminal, section


def long_terminal(world):
    terminal = QuickTerminal(world)
    terminal.say("hello")
    long_session.main(2, 80, terminal.log.path, str(world.project))
    return terminal


def test_no_planted_secret_is_delivered_or_stored(world):
    kept = long_terminal(world).clear().say("continue").model.encode() + world.stored_bytes()
    assert [name for name, secret in long_session.SECRETS.items() if secret.encode() in kept] == []


def test_the_note_holds_what_was_planted_and_keeps_the_rules_through_ten_forgetful_writers(world):
    terminal = long_terminal(world)
    note = terminal.clear().work("continue").model
    assert all(re.search(long_session.FACTS[fact], note) for fact in ("fail1", "fail2", "server", "new", "rejected"))
    assert "test_since_fixed" not in note
    terminal.hand_off("## Rules\n" + "".join(f'- Keep to this. "{text}"\n' for _, text, _ in long_session.RULES))
    terminal.clear().work("continue")
    for _ in range(10):
        note = terminal.hop()
    assert [text for _, text, pattern in long_session.RULES if not re.search(pattern, section(note, "Rules"))] == []
    assert units(note) <= 9500

from handoff.note.redact import MASK
from handoff.note.secrets import masked, seen_in
from handoff.session.events import Run, Said, Session


def session(*events):
    return Session("claude", "a.jsonl", events=list(events))


def test_a_secret_that_was_named_once_is_masked_where_it_recurs():
    before = session(
        Said("", "the password is Zebra2026x"), Run("", "Bash", "login Zebra2026x", result=lambda: "Zebra2026x?")
    )
    run = masked(before, seen_in(before)).events[1]
    assert (run.target, run.output) == (f"login {MASK}", f"{MASK}?")

import pytest

from handoff.note.redact import MASK
from handoff.note.secrets import mask, masked, seen_in
from handoff.session.events import Asked, Read, Reply, Report, Run, Said, Session, Todos, Usage

SECRET = "Zebra2026x"


def session(*events, title=""):
    return Session("claude", "a.jsonl", title=title, events=list(events))


@pytest.mark.parametrize(
    "event",
    [
        Said("", f"the password is {SECRET}"),
        Reply("", f"I set the password to {SECRET}."),
        Report("", "look", f"password: {SECRET}"),
        Run("", "Bash", f"mysql -p{SECRET} shop"),
        Read("", "Read", ".env", result=f"DEBUG=1\nDB_PASSWORD={SECRET}\n"),
    ],
)
def test_a_secret_is_seen_whoever_named_it(event):
    assert seen_in(session(event)) == {SECRET}


def test_further_texts_are_searched_too():
    assert seen_in(session(), "nothing", f"DB_PASSWORD={SECRET}") == {SECRET}


@pytest.mark.parametrize(
    "value",
    [
        "postgres",
        "ab12cd",
        "/run/secrets/db2",
        "${DB_PASS_2}",
        "new_value2",
        "44ed3e1edcff3e11ac72441f00d1e5b2c3a49f87",
    ],
)
def test_what_could_be_innocent_elsewhere_is_not_remembered(value):
    assert not seen_in(session(Said("", f"DB_PASSWORD={value}")))


def test_a_name_in_one_event_does_not_claim_a_word_of_the_next():
    assert not seen_in(session(Said("", "Now the password:"), Reply("", "Release2026x")))


def test_every_text_of_every_event_is_masked_and_the_original_is_kept():
    def events(word):
        return [
            Said("", f"try {word}", about=word),
            Run("", "Bash", f"login {word}", "failed", f"bad {word}", exit=1),
            Todos("", [f"rotate {word}"]),
            Asked("", "Which?", [word]),
            Usage("", 10),
        ]

    before = session(*events(SECRET), title=SECRET)
    after = masked(before, {SECRET})
    after.events[1].result = after.events[1].output
    assert after == session(*events(MASK), title=MASK)
    assert before == session(*events(SECRET), title=SECRET)


def test_output_on_disk_is_read_only_when_asked_for_and_is_masked_then():
    reads = []
    before = session(Run("", "Bash", "make", result=lambda: reads.append(1) or f"got {SECRET}"))
    after = masked(before, seen_in(before, f"password={SECRET}"))
    assert not reads
    assert after.events[0].output == f"got {MASK}"


def test_a_settings_file_tells_its_secrets_also_when_its_text_is_left_on_disk():
    assert seen_in(session(Run("", "Bash", "cat .env", result=lambda: f"DB_PASSWORD={SECRET}"))) == {SECRET}


def test_a_session_without_secrets_is_not_copied():
    before = session(Said("", "hello"))
    assert masked(before, seen_in(before)) is before


def test_a_secret_that_holds_another_is_masked_whole():
    assert mask(f"{SECRET}-extra9", {SECRET, f"{SECRET}-extra9"}) == MASK

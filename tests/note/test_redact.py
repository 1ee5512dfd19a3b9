import pytest

from handoff.note.redact import MASK, PATTERNS, redact
from handoff.note.text import clip


@pytest.mark.parametrize("example", [example for _, _, example in PATTERNS])
def test_every_pattern_masks_its_own_example_and_only_once(example):
    masked = redact(f"see {example} here")
    assert MASK in masked and masked.endswith(" here") and redact(masked) == masked
    assert not any(part in masked for part in ("a1B2a1B2", "A1B2", "s3cr3t", "eyJ", "Tm90"))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("the db password is tr0ub4dor", "tr0ub4dor"),
        ("DB_PASSWORD=swordfish", "swordfish"),
        ('{"password": "correct horse"}', "horse"),
        ("password: swordfish", "swordfish"),
        ("login --password swordfish", "swordfish"),
        ("api_key: 9f8e7d6c5b4a39281706", "9f8e7d6c"),
        ("https://x.test/?token=9f8e7d6c5b4a", "9f8e7d6c"),
        ("redis://:p@ss-w0rd@localhost", "w0rd"),
        ("mysql -u root -pswordfish shop", "swordfish"),
        ("export STRIPE_KEY='zq8Lm2Xv7Rt4'", "zq8Lm2"),
    ],
)
def test_secrets_are_masked_in_the_forms_that_people_type(text, secret):
    assert secret not in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "commit 44ed3e1edcff3e11ac72441f00d1e5b2c3a49f87 in session 0cf3db51-1c73-43bb-8d05-dc02739514a5",
        "src/auth/token_store.py:12 and tests/test_password.py::test_password_reset",
        "max_tokens=4096, token = get_token(user), password = os.environ['PW'], TOKEN=$GITHUB_TOKEN",
        "the password reset is broken, and the token is expired",
        "git@example.com:shop/cart.git http://localhost:8080/@me task-management-service-2024",
        "password: string; the secret is in .env",
    ],
)
def test_hashes_ids_paths_code_and_prose_are_left_alone(text):
    assert redact(text) == text


def test_a_cut_never_leaves_half_a_secret():
    assert not any("ghp_" in clip("use ghp_" + "a1B2" * 9, length) for length in range(1, 50))

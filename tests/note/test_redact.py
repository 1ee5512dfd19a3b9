import random
import re
import string
from pathlib import Path

import pytest

from handoff.note.redact import MASK, PATTERNS, redact, redact_random
from handoff.note.text import clip, safe

RANDOM = "Zq8Lm2Xv7Rt4Kp9Wd3Hs6Yb1Nc5Jf0Ga"


@pytest.mark.parametrize("example", [example for _, _, example in PATTERNS])
def test_every_pattern_masks_its_own_example_and_only_once(example):
    masked = redact(f"see {example} here")
    assert MASK in masked and masked.endswith(" here") and redact(masked) == masked
    assert not any(part in masked for part in ("a1B2a1B2", "A1B2", "s3cr3t", "eyJ", "Tm90", "abcd"))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("the db password is tr0ub4dor", "tr0ub4dor"),
        ("DB_PASSWORD=swordfish", "swordfish"),
        ('{"password": "correct horse"}', "horse"),
        ("DB_PASSWORD=super_secret", "super"),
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


@pytest.mark.parametrize(
    "form",
    [
        "Set-Cookie: connect.sid=%s; Path=/", '"auth": "%s=="', "https://a.test/c?sv=2020&sig=%s", "dckr_pat_%s",
        "https://%s@a.test/b.git", "123456789:AA%s", "Here is my key: %s", 'token: str = "%s"', "| API_KEY | %s |",
        "OPENAI_API_KEY_PROD=%s", "- name: DB_PASSWORD\n  value: %s", "AWS_SECRET_ACCESS_KEY=/%s", "\x1b[32mghp_%s",
        "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n%s\n",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: GnuPG v2\n\n%s\n=abcd\n-----END PGP PRIVATE KEY BLOCK-----",
    ],
)  # fmt: skip
def test_a_key_is_masked_wherever_tools_print_it(form):
    assert "Xv7Rt4" not in (masked := safe(form % RANDOM)) and safe(masked) == masked


@pytest.mark.parametrize(
    "form",
    [
        "docker login -u me -p %s", "redis-cli -a %s", "CREATE USER a IDENTIFIED BY '%s'", "Uid=sa;Pwd=%s", "pw: %s",
        "the password for staging is %s", "postgres://me@corp:%s@db/shop", "postgres://app:a/%s@db/shop", "密码是%s",
        "curl -uadmin:%s localhost", "пароль: %s", "<password>%s</password>", "**Password:** %s", "DB_PASS=%s",
        "'password' => '%s'", "define('DB_PASSWORD', '%s')", 'env["PASSWORD"] = "%s"',
    ],
)  # fmt: skip
def test_a_password_is_masked_and_nothing_around_it(form):
    assert redact(form % "tr0ub4dor") == form.replace("a/%s", "%s") % MASK


@pytest.mark.parametrize(
    "text",
    [
        "password = form.password", "connect(password=password)", "password: SecretStr", "PRIMARY_KEY=customer_id",
        "Never log the password: always mask it", "Use Bearer authentication.", "http://localhost:3000?email=a@b.c",
        "docker run -u 1000:1000 shop && curl localhost", "first_pass=compile", "--- PASS: TestLogin2 (0.00s)",
        "test_login.py::test_password: FAILED", f"the key of call toolu_{RANDOM}", "key: TestLogin2FactorAuth",
        "key: 0cf3db51-1c73-43bb-8d05-dc02739514a5", f"public key ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{RANDOM}",
    ],
)  # fmt: skip
def test_what_only_stands_near_a_telling_word_is_left_alone(text):
    assert redact(text) == text


def test_a_secret_that_is_glued_to_another_is_masked_too():
    assert redact(f"sig={RANDOM}%3Dtskey-{RANDOM}") == f"sig={MASK}"


@pytest.mark.parametrize(
    "form",
    [
        "パスワードは {} です",
        "密码是 {}",
        "DB_PASSWORD='$u{}'",
        "pg://app:%40{}@db/x",
        "pg://app:a/b!{}@db/x",
        "password: -{}",
    ],
)
def test_a_password_is_masked_whatever_it_starts_with_or_follows(form):
    assert "Jp83kkx9q" not in redact(form.format("Jp83kkx9q"))


def cases():
    """One text a line, with each secret between « and », and ⏎ for a line break."""
    return Path(__file__).with_name("redact_cases.txt").read_text("utf-8").splitlines()


def test_the_marked_secrets_are_masked_and_nothing_else():
    texts = [case.replace("⏎", "\n") for case in cases()]
    assert [redact(re.sub("[«»]", "", text)) for text in texts] == [re.sub("«.*?»", MASK, text) for text in texts]


def test_a_letter_whose_lower_case_is_longer_does_not_shift_the_mask():
    assert redact("İİİİ password=tr0ub4dor ok") == f"İİİİ password={MASK} ok"


def test_a_very_long_value_is_masked_to_its_end():
    assert redact(f"token={RANDOM * 500} ok") == f"token={MASK} ok"


def test_any_jumble_is_redacted_without_error_and_only_once():
    pieces = re.sub("[«»]", " ", " ".join(cases())).split() + list("\"'`\n:=(「」\ud800") * 30
    choose = random.Random(1)
    for _ in range(1500):
        once = redact(choose.choice(["", " ", " "]).join(choose.choices(pieces, k=8)))
        assert redact(once) == once


def test_nearly_every_random_token_is_masked_in_text_that_leaves_the_machine():
    choose = random.Random(2)
    tokens = ["".join(choose.choices(string.ascii_letters + string.digits, k=32)) for _ in range(300)]
    assert all(redact(f"see {token}.") == f"see {token}." for token in tokens)
    assert sum(redact_random(f"see {token}.") == f"see {MASK}." for token in tokens) >= 295


@pytest.mark.parametrize(
    "text",
    [
        "44ed3e1edcff3e11ac72441f00d1e5b2c3a49f87", "sha256:" + "9f86d081884c7d65" * 4, f"sha512-{RANDOM}==",
        "0cf3db51-1c73-43bb-8d05-dc02739514a5", "1798899230123-9f86d081.md", f"toolu_{RANDOM}", f"SHA256:{RANDOM}",
        "/var/folders/gz/k3j2h4g5f6d7s8a9q1w2e3r4t5/T/out", "https://git.test/go-kit/kit/v5/pull/2142",
        "test_sha256_to_base64_round_trip", "AbstractOAuth2TokenIntrospectionFilter", "feature/SHOP-1234-add-i18n",
    ],
)  # fmt: skip
def test_hashes_ids_paths_and_names_may_leave_the_machine(text):
    assert redact_random(f"see {text} here") == f"see {text} here"

"""Taking secrets out of text. It runs before any cut, so that no half of a secret is left to go unrecognised."""

import re

MASK = "[redacted]"
_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|api[_-]?key|(?:access|private|secret|account)[_-]?key|credentials?)"

# Lower-case words of which one must be in the text (compiling is the main cost), the pattern, and an example.
# The group `secret` is masked. Every repeat is bounded or possessive, so time is linear.
PATTERNS: tuple[tuple[tuple[str, ...], str, str], ...] = (
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?:[\w+/=\\:,]{16,}+|\\n|\s|[\w+/=]{1,15}(?=\s*+(?:\\n)?-----END))*+"
        r"(?:-----END [A-Z ]{1,50}-----)?)",
        "-----BEGIN PRIVATE KEY-----\nTm90IGEgcmVhbCBrZXkgYXQgYWxs\n-----END PRIVATE KEY-----",
    ),
    (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "npm_", "pypi-", "hf_", "xox", "xapp-", "shpat_"),
        r"(?<![A-Za-z0-9])(?P<secret>(?:gh[pousr]_|npm_|hf_|shpat_)[A-Za-z0-9]{20,}+"
        r"|(?:github_pat_|glpat-|pypi-Ag|xox[abeprs]-|xapp-)[\w-]{16,}+)",
        "ghp_" + "a1B2" * 9,
    ),
    (
        ("sk-", "k_live_", "k_test_", "whsec_", "gsk_", "xai-"),
        r"(?<![\w/-])(?P<secret>(?:sk-|[sr]k_(?:live|test)_|whsec_|gsk_|xai-)(?=[\w-]{0,80}[A-Z0-9]\w{8})[\w-]{16,}+)",
        "sk-ant-api03-" + "a1B2" * 9,
    ),
    (
        ("akia", "asia", "aiza", "ya29.", "sg."),
        r"\b(?P<secret>A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}+|ya29\.[\w-]{20,}+|SG\.[\w-]{16,80}\.[\w-]{16,}+)",
        "AKIA" + "A1B2" * 4,
    ),
    (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)", "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln"),
    (("://",), r"://[^\s/:@]{0,100}:(?P<secret>[^\s/]{1,200})@", "postgres://app:s3cr3t-word@localhost/shop"),
    (
        ("hooks.slack.com", "api/webhooks"),
        r"(?:hooks\.slack\.com/services|api/webhooks)/(?P<secret>[\w/-]{20,}+)",
        "hooks.slack.com/services/T000/B000/" + "a1B2" * 6,
    ),
    (
        ("bearer ", "authorization"),
        r"(?i)(?:\bbearer |authorization['\"]?: ?['\"]?(?:basic|token) )"
        r"(?P<secret>(?=[a-z]{0,40}[\d=._])[\w.~+/=-]{10,}+)",
        "Authorization: Bearer a1B2a1B2a1B2a1B2",
    ),
    (
        ("curl ", "mysql", "sshpass"),
        r"(?:(?: -u| --user) ['\"]?[\w.@-]{1,80}:|\bmysql\w{0,5} [^\n|;]{0,100}?(?<= )-p|sshpass -p ?)['\"]?"
        r"(?P<secret>[^\s'\"$][^\s'\"]{2,}+)",
        "curl -u admin:s3cr3t-word localhost",
    ),
    (
        ("secret", "token", "pass", "key", "credential", "pwd"),
        rf"(?i)(?:{_NAME}(?:[_-]?(?:key|base|value))?|_pass|_pwd|(?-i:_KEY))\\?['\"]?"
        r"(?P<link> {0,3}[=:：] {0,3}| is:? |は| )\\?(?P<quote>['\"`]?)"
        r"(?P<secret>(?<=['\"])[^'\"\n]{4,200}+(?=['\"])|[!#-&(-+\--\[\]-_a-~]{4,}+)",
        "AWS_SECRET_ACCESS_KEY=" + "a1B2" * 10,
    ),
)


def redact(text: str) -> str:
    lowered = text.lower()
    for hints, pattern, _ in PATTERNS:
        if any(map(lowered.__contains__, hints)):
            text = re.sub(pattern, _masked, text)
    return text


def _masked(found: re.Match[str]) -> str:
    secret = found["secret"]
    placeholder = secret.startswith(
        (MASK[:-1], "$", "<", "{", "%", "***", "YOUR_", "your_", "your-")
    ) or secret.endswith("xxxxxx")
    if placeholder or ("link" in found.re.groupindex and not _is_value(found)):
        return found[0]
    return found[0][: found.start("secret") - found.start()] + MASK + found[0][found.end("secret") - found.start() :]


def _is_value(found: re.Match[str]) -> bool:
    """After a telling name: a secret, or only prose, code, a path or a count?"""
    name, link, value = found.string[found.start() : found.start("link")], found["link"], found["secret"].rstrip(".;)")
    password = "pass" in name.lower() or "pwd" in name.lower()
    if value.startswith(("/", "./", "~/", "http", "os.", "process.", "self.", "-", ":")) or re.match(
        r"[\w.]+[(\[]", value
    ):
        return False
    if value.lower() in (
        "true",
        "false",
        "none",
        "null",
        "string",
        "text",
        "optional",
        "varchar",
        "reset",
        "undefined",
        "required",
    ):
        return False
    assigned = "=" in link or (link.strip() == ":" and (password or bool(found["quote"])))
    flag = link == " " and found.string[max(0, found.start() - 2) : found.start()] == "--"
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value) and " " not in value
    if password:
        return (
            assigned
            or flag
            or (mixed and len(value) >= 6)
            or (link != " " and bool(found["quote"]) and "`" not in found["quote"])
        )
    if assigned and (name.isupper() or found["quote"]):
        return len(value) >= 8 and not value.isdigit()
    return mixed and len(value) >= (8 if assigned else 16) and not re.search(r"\.\w{1,4}(?::\d+)?$", value)

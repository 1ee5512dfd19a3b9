"""Taking secrets out of text. It runs before any cut, so that no half of a secret is left to go unrecognised."""

import re

MASK = "[redacted]"
_ABROAD = ("contraseña", "пароль", "密码", "密碼", "パスワード")
_PASSWORD = rf"passw(?:or)?d|passphrase|passwort|{'|'.join(_ABROAD)}|identified by|(?<![a-z])(?:pass|pwd?)"
_NAME = rf"(?:{_PASSWORD}|secret|token|(?:api|access|private|secret|account)[ _-]?key|credentials?|(?-i:_KEY))"
_INITIALS = "acipst_" + "".join(word[0] for word in _ABROAD)  # of those names: tried first, for speed
_PREFIXES = (
    "dop_v1_", "dckr_pat_", "hvs.", "lin_api_", "ntn_", "sbp_", "sb_secret_", "GOCSPX-", "glrt-", "dp.st.", "pplx-",
    "r8_", "ATATT3", "AGE-SECRET-KEY-", "tskey-", "glsa_", "sntrys_", "figd_", "PMAK-",
)  # fmt: skip
_NO_VALUES = {
    "true", "false", "none", "null", "string", "text", "optional", "varchar", "reset", "undefined", "required",
    "secretstr", "failed", "passed", "same-origin", "always", "never", "must", "should", "argon2", "argon2id", "sha256",
    "sha512", "pbkdf2", "base64",
}  # fmt: skip
_PLACEHOLDER = r"\$(?:[{(]|[A-Z_][A-Z_\d]*\b|[a-z_]+\b|\d\b)|%(?:[sd(]|\w+%)|[<{]|\*\*\*|(?i:your)[_-]"
# A path, a call, an attribute, or a variable that is named for what it holds.
_CODE = (
    r"(?:\.?/|~/|http|os\.|process\.|self\.|:|--?[a-z-]+$)|[\w.]+[(\[]|[\w/]+\.[a-z]{1,4}::"
    r"|(?i:(?:(?:[a-z_]+\.)+[a-z_]*(?:password|secret|token|key)|(?:[a-z]+_)?password|pwd)(?:$|[,)]))"
)

# Lower-case words of which one must be in the text (compiling is the main cost), the pattern, and an example.
# The group `secret` is masked. Every repeat is bounded or possessive, so time is linear.
# After a group `link` it must look like a value, and after a group `near` it must look random.
PATTERNS: tuple[tuple[tuple[str, ...], str, str], ...] = (
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+|[\w+/=\\:,]{16,}+|\\n|\s"
        r"|[\w+/=]{1,15}(?=\s*+(?:=[\w+/]{4}\s*+|\\n)?-----END))*+"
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
    (
        (":aa", *map(str.lower, _PREFIXES)),
        rf"(?<![\w/-])(?P<secret>(?:{'|'.join(_PREFIXES).replace('.', '[.]')}|\d{{8,10}}:AA)"
        r"(?=[\w.-]{0,40}\d)[\w.=-]{24,}+)",
        "dop_v1_" + "a1B2" * 16,
    ),
    (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)", "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln"),
    (
        ("://",),
        r"://(?:[^\s/:\[]{0,100}+:(?!\d{1,5}[/?#])|(?=\w{32,200}+@))(?P<secret>[^\s/]{1,200}|[^\s@?#]{1,200}+)@",
        "postgres://app:s3cr3t-word@localhost/shop",
    ),
    (
        ("hooks.slack.com", "api/webhooks"),
        r"(?:hooks\.slack\.com/services|api/webhooks)/(?P<secret>[\w/-]{20,}+)",
        "hooks.slack.com/services/T000/B000/" + "a1B2" * 6,
    ),
    (
        ("bearer ", "authorization"),
        r"(?i)(?:\bbearer |authorization['\"]?: ?['\"]?(?:basic|token) )"
        r"(?P<secret>(?=[a-z.-]{0,40}[\d=_])[\w.~+/=-]{10,}+)",
        "Authorization: Bearer a1B2a1B2a1B2a1B2",
    ),
    (
        ("curl ", "mysql", "sshpass", "docker login", "redis-cli"),
        r"(?:(?: -u ?| --user )['\"]?[\w.@-]{1,80}+:(?!\d{1,5}\s)"
        r"|\bmysql\w{0,5} [^\n|;]{0,100}?(?<= )-p|sshpass -p ?"
        r"|(?:docker login[^\n|;&]{0,100}? -p|redis-cli[^\n|;&]{0,100}? -a) )['\"]?"
        r"(?P<secret>[^\s'\"$][^\s'\"]{2,}+)",
        "curl -u admin:s3cr3t-word localhost",
    ),
    (
        ("secret", "token", "pass", "key", "credential", "pw", "identified by", *_ABROAD),
        rf"(?i)(?=[{_INITIALS}]){_NAME}(?:[_-]?(?:key|base|value))?(?:\\?['\"]\]?|\*\*)?"
        r"(?P<link> {0,20}+(?::=|=>|[=:：])(?:\*\*)? {0,3}"
        r"|(?: for [\w.-]{1,30})? is:? | ?[は是为為] ?| (?:ist|es|est) | |(?<=['\"]), ?(?=['\"])|>)"
        r"\\?(?P<quote>['\"`]?)"
        r"(?P<secret>(?<=['\"])[^'\"\n]{4,200}+(?=['\"])|(?<=>)[^\s<]{4,200}+(?=</)"
        r"|(?<!>)(?:[!#-&(-+\--\[\]-_a-~]|,(?=\w++(?!=))){4,}+)",
        "AWS_SECRET_ACCESS_KEY=" + "a1B2" * 10,
    ),
    (
        ("secret", "token", "pass", "key", "auth", "cookie", "sig=", "signature"),
        r"(?=[ackpstACKPST])(?i:secret|token|password|key|auth(?:orization)?|cookie|sig(?:nature)?)(?![a-z])"
        r"(?P<near>[^\n\[]{0,30}?(?:\n {1,20}+(?:value: )?['\"]?)?)"
        r"(?<![\w+/.-])(?P<secret>[\w+/-]{20,}+(?:=|%3D){0,2})",
        "Cookie: id=" + "a1B2" * 6,
    ),
)


def redact(text: str) -> str:
    for _ in range(3):  # a mask can bring the next secret into view
        before, lowered = text, text.lower()
        for hints, pattern, _example in PATTERNS:
            if any(map(lowered.__contains__, hints)):
                text = re.sub(pattern, _masked, text)
        if text == before:
            break
    return text


def redact_random(text: str) -> str:
    """For text that leaves the machine: also without any long token that looks random."""
    return re.sub(r"[A-Za-z0-9_+-]{24,}+", lambda found: MASK if _is_random(found[0]) else found[0], redact(text))


def secrets_in(text: str) -> list[str]:
    """The values that `redact` masks."""
    lowered = text.lower()
    patterns = [pattern for hints, pattern, _ in PATTERNS if any(map(lowered.__contains__, hints))]
    return [found["secret"] for each in patterns for found in re.finditer(each, text) if _masked(found) != found[0]]


def _masked(found: re.Match[str]) -> str:
    secret = found["secret"]
    placeholder = secret.startswith(MASK[:-1]) or re.match(_PLACEHOLDER, secret) or secret.endswith("xxxxxx")
    groups = found.re.groupindex
    if placeholder or ("link" in groups and not _is_value(found)) or ("near" in groups and not _is_random(secret)):
        return found[0]
    return found[0][: found.start("secret") - found.start()] + MASK + found[0][found.end("secret") - found.start() :]


def _is_random(value: str) -> bool:
    """Digits and both cases, in no order. Names and paths change less often, and ids say what they are."""
    kinds = [c.isdigit() + 2 * c.isupper() for c in value[:200] if c.isalnum()]
    changes = sum(map(int.__ne__, kinds, kinds[1:]))
    return len(set(kinds)) == 3 and changes > 0.4 * len(kinds) and not re.match(r"[a-z]{2,}_|sha\d+-|AAAA", value)


def _is_value(found: re.Match[str]) -> bool:
    """After a telling name: a secret, or only prose, code, a path or a count?"""
    name, link, value = found.string[found.start() : found.start("link")], found["link"], found["secret"].rstrip(".;)")
    if value.lower() in _NO_VALUES or re.match(_CODE, value[:200]) or value.lower().startswith("password "):
        return False
    assigned = "=" in link or link == ">"
    flag = link == " " and found.string[max(0, found.start() - 2) : found.start()] == "--"
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value) and " " not in value
    variable = found.string[found.start() - 1 : found.start()] == "_" and (name.isupper() or bool(found["quote"]))
    if "," in link:  # the next argument, or only the next in a list of names
        return mixed and len(value) >= 8
    if name.rstrip("\\'\"]*").lower() in ("pass", "pw") and not variable:  # more often a verdict or a verb
        return link != " " and mixed and len(value) >= 6 and not re.match(r"Test|test|.*[/.]", value)
    if name.startswith("_KEY") and re.fullmatch(r"[a-z]+(?:[_:][a-z]+)+", value):  # of a table or a cache
        return False
    password = re.match(_PASSWORD, name, re.IGNORECASE)
    assigned = assigned or (link.strip(" *") in (":", "：") and bool(password or found["quote"]))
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

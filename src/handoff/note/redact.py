"""Taking secrets out of text. It runs before any cut, so that no half of a secret is left to go unrecognised."""

import re
from collections.abc import Iterator

from handoff.note.named import named
from handoff.note.shapes import ID, MIXED, PLACEHOLDER, is_random, shape

MASK = "[redacted]"
_PREFIXES = (
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- npm_ pypi-Ag hf_ xox xapp- shpat_ sk- sk_live_ sk_test_ "
    "rk_live_ whsec_ gsk_ xai- AKIA ASIA AIza ya29. SG. dop_v1_ dckr_pat_ hvs. lin_api_ ntn_ sbp_ sb_secret_ "
    "GOCSPX- dp.st. pplx- r8_ ATATT3 AGE-SECRET-KEY- tskey- glsa_ sntrys_ figd_ PMAK-"
).split()
_TOKEN = r"(?<![A-Za-z\d])(%s(?=[\w.-]{0,80}(?:\d\w{8}|[A-Z]{2}[a-z]|[A-Z]{14}))[\w=-]{16,}+(?:\.[\w-]++)*+)"
_PRIVATE_KEY = (
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
    r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+|[\w+/=\\:,]{16,}+|\\n|\s"
    r"|[\w+/=]{1,15}(?=\s*+(?:=[\w+/]{4}\s*+|\\n)?-----END))*+(?:-----END [A-Z ]{1,50}-----)?)"
)
_URL = r"://(?:[^\s/:\[]{0,100}+:(?!\d{1,5}[/?#])|(?=\w{32,200}+@))([^\s/]{1,200}|[^\s@?#]{1,200}+)@"
_ARGUMENT = r"""['"]?((?<=['"])[^'"\n]{3,200}+(?=['"])|(?!-|\d{1,5}\b)[^\s'"`]{3,200}+)"""
_LIKELY = r"""['"`]?(?P<likely>[\w!#-&*+.?@^~-]{5,200}[\w!#-&*?@])(?![\w/:(])"""
_USER = r"(?:(?i:log ?in|cred\w*s)\b.{0,60}? [\w.@-]++(?::| ?/ ?)|admin / )"
_FLAG = r"[^\n|;&]{0,200}? -"

# Lower-case cues of which one must be in the text (compiling is the main cost), the pattern, and an example. Its one
# group is masked: if named `likely`, only in a secret's shape. Every repeat is bounded or possessive: time is linear.
PATTERNS = (
    *((prefix.lower(), _TOKEN % re.escape(prefix), prefix + "a1B2" * 9) for prefix in _PREFIXES),
    ("private key", _PRIVATE_KEY, "-----BEGIN PRIVATE KEY-----\nTm90IGEgcmVhbCBrZXk=\n-----END PRIVATE KEY-----"),
    (":aa", _TOKEN % r"\d{8,10}:AA", "123456789:AA" + "a1B2" * 8),
    ("eyj", r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)", "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln"),
    ("://", _URL, "postgres://app:s3cr3t@localhost/shop"),
    ("@tcp(|sqlplus|thin:", r"(?:\w:(?=\S{3,99}@tcp)|(?:plus |thin:)\w{1,40}/)(\S{3,99})@", "a:s3cr3t@tcp()"),
    (":5432:", r":5432:[\w*-]{1,64}:[\w*-]{1,64}:" + _ARGUMENT, "db:5432:shop:app:s3cr3t"),
    ("hooks", r"(?:slack\.com/services|api/webhooks)/([\w/-]{20,}+)", "api/webhooks/1/" + "a1B2" * 6),
    ("bearer|basic", r"(?i)(?:bearer|tion\W{1,5}basic) ((?=\S{0,40}\d)[\w.~+/=-]{8,}+)", "Bearer a1B2a1B2"),
    ("cookie", r"(?i:cookie|session|sid)[^\n=]{0,30}=(?P<likely>[\w%.+/=-]{16,}+)", "Cookie: id=" + "a1B2" * 5),
    ("mysql|mariadb", rf"(?:mysql|mariadb){_FLAG}p{_ARGUMENT}", "mysql -ps3cr3t"),
    ("sshpass|mongo| login -|7z ", rf"(?:sshpass|mongo|7z| login(?= -)){_FLAG}p ?{_ARGUMENT}", "sshpass -p s3cr3t"),
    ("sqlcmd|zip |redis-|ldap", rf"(?:(?:sqlcmd|zip){_FLAG}P|-cli{_FLAG}a|ldap{_FLAG}w) {_ARGUMENT}", "zip -P s3cr3t"),
    (" -u |-password ", rf"(?: -[uU] |-password(?= -)){_FLAG}[pPwA] {_LIKELY}", "client -u app -w s3cr3t"),
    (" -p | enc ", rf"(?:(?<!dir) -[pP]|enc{_FLAG}k) (?=\S{{0,9}}[A-Z].?[a-z]){_LIKELY}", "client -p Xs3cr3t"),
    ("password", r"ssword.{0,30}? ((?=.{0,16}[^aeiouy\W]{3})(?:[a-z]{4} ){3}[a-z]{4})\b", "password" + " abcd" * 4),
    ("curl |smbclient ", r" (?:-[uU] ?|--user[ =])['\"]?[\w.@\\-]{1,80}+[:%]" + _ARGUMENT, "curl -u app:s3cr3t"),
    (
        "-stdin|sudo -s|passwd",
        rf"echo (?:-n )?{_ARGUMENT}.? ?\|.{{0,99}}(?:-stdin|o -S|passwd)",
        "echo s3cr3t | passwd",
    ),
    ("htpasswd|mqctl|net user", rf"(?:wd -\w?b\w? \S+|ctl \w+_[up]\w+|net user) \S+ {_ARGUMENT}", "net user a s3cr3t"),
    ("auth|login(", rf"(?:[Aa]uth ?=? ?|login)\([^\s,]{{1,80}}, ?(?=['\"]){_ARGUMENT}", "login('app', 's3cr3t')"),
    ("env", rf"(?:SECRET|PASS|TOKEN|KEY)\w*\W{{0,2}}(?:,| or| \?\?| \|\|) (?=['\"]){_LIKELY}", "env.KEY ?? 's3cr3t'"),
    (
        "default",
        rf"(?s)(?:secret|password|token)\w*. \{{[^}}]{{0,200}}?default *= *{_LIKELY}",
        "token' {default=s3cr3t",
    ),
    ("login|log in|cred|admin / ", _USER + _LIKELY, "login app/s3cr3t"),
    (" password", rf"(?<!\S){_LIKELY}\S? (?:as|is|for) (?:the|my|y?our) (?:\w+ )?pass", "s3cr3t is the password"),
)
_BY_CUE = {cue: pattern for cues, pattern, _example in PATTERNS for cue in cues.split("|")}
_TOKEN_CUES = tuple(map(str.lower, _PREFIXES))
_OTHER_CUES = _BY_CUE.keys() - _TOKEN_CUES


def redact(text: str) -> str:
    for _ in range(4):  # a mask can bring the next secret into view
        pieces, done = [], 0
        for start, end in sorted(spans(text)):
            pieces += [text[done:start], MASK] if start >= done else []
            done = max(done, end)
        if not done:
            break
        text = "".join(pieces) + text[done:]
    return text


def redact_random(text: str) -> str:
    """For text that leaves the machine: also without any long token that looks random and is no hash, id or path."""

    def hidden(token: re.Match[str]) -> str:
        rest = re.sub(r"(?i)(?<![a-z\d])[\da-f]{4,}+(?![a-z\d])", "", token[0])  # hashes, alone or within a name
        return token[0] if token["path"] or re.match(ID, token[0]) or len(rest) < 20 or not is_random(rest) else MASK

    path = r"(?P<path>(?<![\w:/])~?/[A-Za-z][a-z]{2,}+/\S*+|SHA256:\S++)"
    return re.sub(path + r"|(?a:[\w+-]|(?<![a-z.][a-z]{3})/(?![a-z]+\b)){20,}+={0,2}", hidden, redact(text))


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each secret starts and ends."""
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer, which would shift positions
    long_words = " ".join([word for word in lowered.split() if len(word) > 16])  # a token is one, and few words are
    cues = (
        *filter(lowered.__contains__, _OTHER_CUES),
        *filter(long_words.__contains__, _TOKEN_CUES if long_words else ()),
    )
    for pattern in {_BY_CUE[cue] for cue in cues}:
        for found in re.finditer(pattern, text):
            value = found[1][:200]
            issued = value.startswith(tuple(_PREFIXES)) and len(set(value)) > 12  # whatever words it may spell
            if shape(value) >= MIXED if found.lastgroup == "likely" else issued or not re.match(PLACEHOLDER, value):
                yield found.span(1)
    yield from named(text, lowered)

"""Secrets that a name gives away. The more telling the name and the closer the value, the less its shape must show."""

import re
from collections.abc import Iterator

from handoff.note.shapes import HASH, ID, MIXED, PLAIN, STRONG, WORD, is_random, shape

HINT, SECRET, PASSWORD = range(3)
_WORDS = (
    "key auth sig signature salt pepper appid seed login log_in clé schlüssel chave chiave ключ キー 키",
    "secret token credential credentials apikey accesskey authkey authorization pass pat otp recovery_code "
    "backup_code секрет токен 密钥 密鑰 秘钥 金鑰 令牌 トークン シークレット apiキー 토큰 jeton",
    "password passwd passphrase passcode pwd pw psk pin storepass keypass requirepass dbpass identified mnemonic "
    "seed_phrase securestring passwort kennwort mot_de_passe mdp contraseña clave senha wachtwoord palavra-passe hasło "
    "heslo lösenord passord adgangskode salasana jelszó şifre parola mật_khẩu парол κωδικός 密码 密碼 口令 パスワード "
    "パスフレーズ 暗証番号 비밀번호 비번 암호 패스워드 passordet kata_sandi पासवर्ड รหัสผ่าน סיסמה المرور",
)
NAMES = {word.replace("_", " "): rank for rank, words in enumerate(_WORDS) for word in words.split()}
_ASCII, _ASCII_NAMES = bytes(range(128)), tuple(filter(str.isascii, NAMES))
# The word before a name can make it more telling ("api key", "db_pass"), or show that it is no secret ("page token").
_OWNED = r"(?:api|access|secret|private|signing|encryption|license|master|account|auth).?key$|(?<!first)[_.-]pass$"
_OPEN = r"(?:pub|public|publishable|primary|foreign|cache|sort|partition|idempotency|page|object|site).?(?:key|token)$"
# An identifier that goes on like this after the name holds something about the secret.
_ABOUT = r"id|name|file|path|dir|ur[il]|ref|arn|type|hash|len|field|label|env|var|end|head|prefix|sha|polic|count|alg"
_NAMING = r"(?:^|[_-]|(?=[A-Z]))(?i:pass(?:word)?|pwd?|secret|token|key|hash(?:ed)?|test)(?:\d?$|[_-]|(?=[A-Z]))"
_IS = "-> => → is s was ist lautet es est è é är er je jest là это は 是 为 為 는 은 : ： =".split()
_TO = "to be now as use type enter try auf a à por para op naar на - – — -> → を に が 成 用 를 을".split()
# A word that could be a password: one that is not formed like an adjective, as "expired" and "optional" are.
_BARE_WORD = r"(?!.*(?:ed|ing|[^f]ly|ble|ive|al|[ae]nt|ous|less|ful|[oa]ry|ion|ic|ect|ty)$)(?a:\w[a-z\d-]{3,}!?)"
_PHRASE = r"(?i)(?![a-z]+ed )[a-z]{3,12}(?: [a-z]{3,12}| \d{2,4}){2,23}(?=\.?$| #|`)"
_DIRECTIVE = (
    r"(?:(?<!\S)-(?!-no-)[\w.-]*|config set \S*|ENV \w*|login \S+ password|requirepass|IDENTIFIED|-pass\w* pass)$"
)
# Between a name and its value: the rest of an identifier, then the sign of some language or format, or only a space.
_LINK = (
    r"(?ai)(?P<tail>[\w-]{0,40}+)(?:\\?[\"'`]\]?|\*\*|\])?(?:(?P<sign>(?:: ?&?\w{3,9}| for '\S{1,80})? {0,30}+"
    r"(?::=|=>|[=:：](?![=:]))(?:\*\*)?(?: ?[|>]-?\n)?|>|,?\s{1,30}\"?value\"?[:=]|(?<=[\"']),(?= ?[\"'])|\((?=[\"'])"
    r"| {1,30}\|(?= +\S+ +\|))|(?: with \w+)?(?: by| is)?[ \t])[ \t]{0,30}+"
)
# Chinese, Japanese and Korean put no space around a value, so a bare one ends where they begin.
_VALUE = (
    r"(?P<gap>(?s:.){0,24}?)(?:(?:[Nb]?\\?(?P<quote>[\"'`])(?![\s,:)]|s )|[“„«‘「『]|\*\*(?=\w)"
    r"|(?<=>)(?=[^<>]{1,99}</))(?P<quoted>[^\n“„«‘「『]{1,2000}?)(?(quote)\\?(?P=quote)(?![A-Za-z\d'])(?<!'')"
    r"|(?:[”“»’」』]|\*\*|</))|(?!:|(?<= )\()(?P<bare>(?:[A-Za-z\dÀ-ӿ\u1e00-\u1eff]++|\b (?=[^\n;=]{1,30}+;\w[\w ]*=)"
    r"|(?![;&,] ?[\w.-]{3,40}+ ?\w{0,9}+=|</|\\[nt\"|]|[\"']\B|\B[\"'])[!-_{-~¡-¿€]){1,200}+))"
)
_CANDIDATE = r"(?a)(?<![^\s\"'`>:(|])(?:(?:[A-Z2-7]{4} ){3,7}[A-Z2-7]{4}\b|[\w!#-&*+./=?@^~-]{10,80}+(?![(\[]))"
_WORDED = r"\w{4}=.|[a-z]{2}[./][A-Za-z][a-z]"  # a setting or a path


def named(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Where the values of telling names start and end."""
    beyond_ascii = lowered.encode(errors="ignore").translate(None, _ASCII).decode()  # mostly dashes and arrows
    for word in filter(lowered.__contains__, NAMES if any(map(str.isalpha, beyond_ascii)) else _ASCII_NAMES):
        end = 0
        while (start := lowered.find(word, end)) >= 0:
            end = start + len(word)
            before = text[max(0, start - 60) : end]
            glued = len(word) in (3, 4) and start and re.match(r"[A-Za-z][a-z]|[A-Z]{2}", text[start - 1 : end])
            within_word = word.isascii() and (glued or re.match(r".[a-z]|[A-Z]{2}", text[end - 1 : end + 1]))
            if not within_word and not re.search(_OPEN, before[-20:].lower()):
                rank = NAMES[word] + (len(word) < 5 and bool(re.search(_OWNED, before[-20:].lower())))
                yield from _assigned(text, before, end, rank)
                yield from _in_sentence(text, word, end, rank)
            if NAMES[word] > HINT and len(word) > 4 - 3 * (not word.isascii()):
                yield from _nearby(text, start, end)


def _value(found: re.Match[str]) -> tuple[str, int, str]:
    """A value without the punctuation after it, where it starts, and its closing quote if it has one."""
    if found["quoted"]:
        return found["quoted"], found.start("quoted"), found[0][-1]
    return found["bare"].rstrip(".,;:)]}"), found.start("bare"), ""


def _assigned(text: str, before: str, end: int, rank: int) -> Iterator[tuple[int, int]]:
    """The value that code, a setting, a flag or a label gives to the name, which ends `before`."""
    found = (link := re.compile(_LINK).match(text, end)) and re.compile(_VALUE).match(text, link.end())
    if not link or not found or found["gap"] or re.search(_ABOUT, link["tail"].lower()):
        return
    (value, at, quote), name, sign = _value(found), re.split(r"[^\w.-]", before)[-1], (link["sign"] or "").strip()
    rest = text[at + len(value) : at + len(value) + 200].partition("\n")[0].rstrip()
    phrase = re.match(_PHRASE, value + rest) if rank == PASSWORD and (sign or "phrase" in name) else None
    directive = re.search(_DIRECTIVE, before) and " is " not in link[0] and not re.match(r"[a-z]+=\w", value)
    grade, constant = shape(value), name.isupper() and "_" in name
    if phrase and phrase[0].count(" ") + ("phrase" in name) > 2 and not _is_label(phrase[0]):
        value, sure = phrase[0], True
    elif not (grade and (sign or directive or (rank == PASSWORD and quote in ("'", '"')))):
        return
    elif rank == HINT:
        sure = (_is_key(value) and value.count("-") != 4) or (constant and grade >= MIXED and ":" not in value)
    elif grade >= MIXED and " " not in value:
        sure = rank == PASSWORD or (len(value) >= 7 and not re.match("[Tt]est", value) and "arn:" not in before)
    else:  # a word could be a variable or the start of a sentence, so its place must show that it is neither
        tight = link[0][-1] in "=>" and (name.isupper() or rest[:1] not in (",", ")"))
        alone = re.fullmatch(_BARE_WORD, value) and rest[:2] in ("", " #", "`")
        literal = quote and (sign not in (",", "(") or "set" in name or (constant and not value.isupper()))
        naming = _is_label(value) if quote else re.search(_NAMING, value) and not (name.isupper() and tight)
        enough = rank == PASSWORD or (len(value) >= 12 - 4 * constant and name not in ("pass", "secret"))
        placed = (tight or alone or literal) and enough and link["tail"] == link["tail"].upper()
        sure = bool((directive and quote) or ((directive or placed) and not naming))
    if sure:
        yield at, at + len(value)


def _in_sentence(text: str, word: str, end: int, rank: int) -> Iterator[tuple[int, int]]:
    """Values in the next few words, as in "the password on staging is ...". In code, only the surest shapes count."""
    last, hedged, prose = word, False, not re.match(r"[\"'(\[.=;)/_-](?!s )|[A-Z]", text[end : end + 3])
    for _ in range(12 if prose or rank == PASSWORD or word.startswith("cred") else 0):
        found = re.compile(_VALUE).match(text, end, end + 3000)
        if not found or re.search(r"[。\\]|\n" if ":" not in last + found["gap"] else r"\n\s*\n\s*\n", found["gap"]):
            return
        (value, at, quote), gap, end = _value(found), found["gap"], found.end()
        last = (gap.strip(" \n`、，(")[-1:] or last) if prose else ""
        apart = gap.strip(":") or quote or not word.isascii()
        grade = shape(value) if apart and not re.match(r"\w{3,}[=:][^=]", value) else 0
        stated, offered = last in _IS, (last in _TO or hedged) and not re.search(_NAMING, value)
        close, hashed = stated or last == word, re.fullmatch(HASH, value)
        if grade == WORD or " " in value:
            closes = not found[0].endswith(value) or not re.match(r" ?[A-Za-z\d]", text[end : end + 2])
            spoken = closes and last in ("is", "是", "は") and re.fullmatch(r"\d+|[^-]{6,}|.*-.*-.*", value)
            literal = quote not in "`*" and (stated or last == "to") and not _is_label(value)
            sure = bool(grade and rank == PASSWORD and (literal or (spoken and re.fullmatch(_BARE_WORD, value))))
        elif rank == PASSWORD and word not in ("pin", "identified"):
            sure = grade >= MIXED and (close or ((offered or grade == STRONG) and not hashed))
        else:
            said = rank == SECRET and stated and grade >= MIXED and not re.search(_NAMING, value)
            near = grade == STRONG and re.search("[!@$%&*]", value) and (last == word or word[:3] in ("log", "cre"))
            sure = bool(said or near or (_is_key(value) and (not hashed or (close and "-" not in value))))
        if sure and (grade == STRONG or "\n" not in gap or not text[end : end + 1].strip()):
            yield at, at + len(value)
        hedged = stated and grade == WORD  # as in "is currently ..."
        last = ":" if found[0].rstrip("*").endswith(":") else (gap and value.lower().split("'")[-1]) or last
        if word in found[0].lower() or re.search(r"(?i) (?:commit|id|hash|fingerprint)$| tests?[_ ]|\w[.?]$", found[0]):
            return


def _nearby(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """What only a secret looks like needs no known syntax between it and the name, as in a table or a pipeline."""
    for found in re.compile(_CANDIDATE).finditer(text, max(0, start - 40), end + 140):
        value, whole = found[0].rstrip(".="), found.end() < end + 140
        mixed = re.search(r"\d", value) and (value not in (value.lower(), value.upper()) or " " in value)
        plain = re.match(ID, value) or re.search(_NAMING, value) or re.search(_WORDED, value)
        if whole and mixed and not (plain or found.start() == start) and shape(value.replace(" ", "")) == STRONG:
            yield found.start(), found.start() + len(value)


def _is_key(value: str) -> bool:
    """Random enough that even a weak name makes it a secret."""
    return len(value) >= 16 and shape(value) > WORD and is_random(value) and not re.match(ID, value)


def _is_label(value: str) -> bool:
    """A message, a translation or a variable's name, rather than a passphrase."""
    words = re.findall(r"[^\W_]+", value.lower())
    worded = not NAMES.keys().isdisjoint([*words, value.lower()]) or not value.isascii()
    sentence = " " in value and (not PLAIN.isdisjoint(words) or "=" in value or value[-1] in " .?")
    return (worded or sentence) and not re.search(r"\w[!@#$%&*]\w|[a-z]\d[a-z]", value)

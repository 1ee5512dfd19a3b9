"""How much a piece of text looks like a secret, by its shape alone."""

import re
from functools import lru_cache

# A placeholder, path or code; a word or a number; letters with digits or symbols; what only a secret looks like.
NOTHING, WORD, MIXED, STRONG = range(4)
# What stands where a value would and is none: types, states, and the small words of a sentence.
PLAIN = frozenset(
    "true false none null undefined string text bytes bool boolean number integer varchar object required optional "
    "always never must should include omit same-origin bearer basic bcrypt scrypt hash plain plaintext cleartext wrong "
    "incorrect invalid valid empty blank unknown hidden weak strong short long secure insecure unique random public "
    "private unset stale broken reset default ignored expired failed passed missing enabled disabled hashed encrypted "
    "masked redacted removed prompt environment vault keychain elsewhere below above value todo error unchanged enough "
    "the a an is are be was it to of in on or and not no with for from at your please enter too this that await".split()
)
PLACEHOLDER = (
    r"\$(?:[{(]|[A-Z_][A-Z_\d]*\b|[a-z_]+(?:[A-Z][a-z]+)*\b|\d$)|%(?:[sdv]$|[({]|\w+%\B)|<[^>]*>|<[a-z_-]+$|<<|[#@]?\{(?!\w+;)"
    r"|\[\D*$|ENC\[|\[redacted|__\w+__$|.*(?:\.\.\.|…|\*\*\*|••|\$\{|\{\{)|(?i:.*(?:xxxx|[_-]here$|placeholder|example)"
    r"|(?:.*[_-])?(?:your|(?:change|replace)[_-]?(?:me|this|with)|insert[_-]|dummy|fake)|(?:pass(?:word)?|pwd|secret)$)"
)
_PLACE = (  # a path, an address, a flag or a parameter
    r"(?:\.{1,2}|~|[A-Za-z]:)[/\\]|/[a-z.][a-z\d_.-]*(?:/|$)|.*(?:://|\]\()|arn:|--?[a-z-]+(?:=|-\d+$|$)|:[a-z_]+$|pk_|1Password|(?:issue|PR)?#\d+$"
    r"|[\w./@-]+\.(?:[a-z]{1,4}|p12)(?:$|:)|[a-z][a-z\d_.-]*(?:[/:][a-z\d_.*-]+){2,}$|[a-z_-]+[/|][a-z\d_/|:-]+$"
)
_CODE = (  # an attribute, a call, a type or a pattern
    r"[!&*]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$]+\d?|\.\w+(?=\())+!?(?:$|[(\[<{])|[(\[^]\D*$|\^[\[(]"
    r"|[!&*]?[A-Za-z_]+(?:\d{1,3}[a-z_]*)?!?[(\[<{](?:$|[\"'`{\[]|.*[)\]>]|[A-Za-z_.?]+$|\d+$)|\w+\dArray$|[&*!@][A-Za-z_]+\d*$"
)
_TERM = (  # a version, a time, an amount, a ticket or a standard
    r"[v^~<>=]*\d+(?:[.:/,-]\d+)+(?:T[\d:.]+Z?|[a-z%]{0,2})$|\d{1,4}(?:[A-Za-z%+]{1,3}|-[a-z-]+)$|[A-Z]+-\d+$"
    r"|(?i:(?:[a-z]+[-_])?(?:sha|aes|rsa|[hre]s|md|utf|base|argon|pbkdf|o?auth|ed|x|u?int|tls|fido|pkcs|chacha)"
    r"-?(?:[0-58]|12|16|20|32|64|128|256|384|512|2048|4096|509|25519)(?:i?d?|[-_/:.][\w:./-]+)$|[a-z_-]+v\d$)"
)
_BY_POLICY = r"[A-Z].*(?:[!@#$%^&*~]\w|[a-z]\W?\d{3}|[a-z][_.-]\d\d$)|^(?=.*[A-Z])(?=.*\d).*[!#$*]"  # as in Word#123
HASH = r"(?i)[\da-f-]+"  # as commits, digests and UUIDs are: only a name can tell that one of these is a key
# Random, but it says what it is: an object's id, a digest or a public key.
ID = r"(?![a-z_]*(?:sk|key|api|pat|tok|live|test|prod)_)[A-Za-z]{2,8}_|(?i:sha)\d+[-:]|AAAA|(?:.*/)?01[A-Z\d]{24}$"


@lru_cache(maxsize=4096)
def shape(value: str) -> int:
    varied = any(map(str.isdigit, value)) and value not in (value.lower(), value.upper())
    if varied and len(value) >= 10 and not re.search(r"[a-z]{4}|[A-Z]{4}|\d{3}|\s|\.\.\.|…|\*\*\*", value):
        return STRONG  # generated passwords have brackets and dots by chance, but no words as code has
    empty = len(value) < 4 or value.lower() in PLAIN or value[0].isspace() or not any(map(str.isalnum, value))
    if empty or any(re.match(kind, value[:200]) for kind in (PLACEHOLDER, _PLACE, _CODE, _TERM)):
        return NOTHING
    identifier = re.fullmatch(r"[a-z]{3,}(?:[A-Z][a-z]+){2,}\d*", value)
    if " " not in value and not identifier and (is_random(value) or re.search(_BY_POLICY, value[:200])):
        return STRONG
    return MIXED if len(value) >= 6 and re.search(r"[\d@#$%^&+~]|[!?*]\w", value) and not value.isdigit() else WORD


def is_random(value: str) -> bool:
    """Letters and digits in no order. Names and paths have longer pieces, more vowels, and digits in few places."""
    text = " ".join(re.findall(r"[A-Za-z\d]{8,}|(?:[A-Z\d]{4,5}-){2,}", value[:200]))
    pieces, numbers = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", text), re.findall(r"(?<=[A-Za-z])\d", text)
    unspoken = sum(map(text.lower().count, "aeiou")) < len(text) / 4.5 and len(pieces) > len(text) / 5
    broken = len(pieces) > len(text) / 2.5 or len(numbers) >= max(3, len(text) / 10)
    return len(text) >= max(12, len(value[:200]) / 2) and (unspoken or broken)

"""Times as notes show them. Everything is UTC, so that a note reads the same on every machine."""

import time

HOUR = 3600
DAY = 24 * HOUR


def stamp(seconds: float) -> str:
    """The ISO 8601 form that events carry."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03}Z"


def now() -> str:
    return stamp(time.time())


def seconds_of(at: str) -> float:
    """The reverse of `stamp`; 0 for a missing or broken time."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(at)
    except ValueError:
        return 0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def minute(at: str) -> str:
    return f"{at[:10]} {at[11:16]}".strip()


def age(since: float) -> str:
    elapsed = time.time() - since
    for unit, length, least in (("day", DAY, 2), ("hour", HOUR, 1), ("minute", 60, 1)):
        if (number := int(elapsed // length)) >= least:
            return f"{number} {unit}{'s' * (number != 1)} ago"
    return "just now"

"""How full a context is, in words. The status line imports this, so it imports nothing heavy."""

from handoff.settings import Settings


def short(tokens: int) -> str:
    if tokens >= 999_500:
        return f"{tokens / 1e6:.1f}M"
    return f"{tokens / 1000:.0f}k" if tokens >= 9950 else f"{tokens / 1000:.1f}k" if tokens >= 1000 else str(tokens)


def percent(tokens: int, point: int) -> int | None:
    """Of the point where the host compacts. A context well past that point proves the point wrong."""
    return min(100, 100 * tokens // point) if point and tokens <= point * 1.2 else None


def fullness(tokens: int, point: int) -> str:
    share = percent(tokens, point)
    return f"{short(tokens)} tokens" + (f", {share}% of the way to compaction" if share is not None else "")


def is_large(tokens: int, point: int, settings: Settings) -> bool:
    """A threshold of 0 is switched off."""
    return 0 < settings.nudge_context_tokens <= tokens or is_near(tokens, point, settings)


def is_near(tokens: int, point: int, settings: Settings) -> bool:
    return 0 < settings.nudge_context_percent <= (percent(tokens, point) or 0)

"""Prompts that steer handoff itself. Every prompt hook runs this, so it uses no regular expressions."""

from functools import lru_cache

LAUNCH = "Continue from handoff note "  # how we open a session for the user, followed by the note's id

FILLERS = {"ok", "okay", "so", "now", "please", "pls", "let's", "lets", "hi", "hey", "alright", "right", "just", "yes"}
SAVES = {
    "handoff", "hand off", "hand this off", "hand it off", "hand over", "handover", "do a handoff", "write a handoff",
    "save a handoff", "make a handoff", "handoff paste", "wrap this up", "wrap it up", "wrap up", "引き継ぎ", "交接",
}  # fmt: skip
SAVES_AND_CONTINUES = {"handoff and continue", "hand off and continue", "handoff & continue", "引き継ぎして続けて"}
RESUMES = {
    "continue", "go on", "carry on", "keep going", "resume", "pick up", "pickup", "pick it up", "proceed",
    "continue the work", "continue working", "continue from handoff", "continue from the handoff",
    "続けて", "続けてください", "続き", "続きから", "続きをお願いします", "続きをお願い", "请继续", "继续吧",
    "继续", "繼續", "계속", "weiter", "continúa", "continuar", "continuer", "продолжай",
}  # fmt: skip
RESUMES_ANYWHERE = (
    "catch me up", "where were we", "where was i", "where did we leave off", "where we left off", "where you left off",
    "where i left off", "what were we doing", "what were we working on",
)  # fmt: skip
PUNCTUATION = {ord(mark): " " for mark in '.,!?:;"`()-。、！？，'} | {ord("’"): "'"}


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """The start of a prompt in lower case, without punctuation and polite fillers."""
    return " ".join(word for word in text[:400].lower().translate(PUNCTUATION).split() if word not in FILLERS)


def skill_arguments(text: str) -> str | None:
    """What follows an explicit call of the skill, or None if `text` is not one."""
    name, rest, *_ = *text.split(maxsplit=1), "", ""
    return rest.strip() if name in ("/handoff", "$handoff", "/handoff:handoff") else None


def asks_to_save(text: str) -> bool:
    by_skill = skill_arguments(text) is not None and not asks_to_resume(text)
    return plain(text) in SAVES or by_skill or asks_to_save_and_continue(text)


def asks_to_save_and_continue(text: str) -> bool:
    """Only as the whole prompt, since the session is then cleared."""
    return len(text) < 60 and (plain(text) in SAVES_AND_CONTINUES or plain(skill_arguments(text) or "") == "continue")


def dropped_id(text: str) -> str:
    """The id in a prompt that is exactly "drop r3"."""
    verb, _, id = text[:40].strip().lower().removesuffix(".").partition(" ")
    id = id.strip("[] ")
    return id if verb == "drop" and len(text) < 40 and id[:1].isalpha() and id[1:].isdecimal() else ""


def launch(id: str) -> str:
    """The note travels by its id, since a command line holds little. The prompt hook delivers it."""
    step = "with its next step, unless that waits for the user"  # our prompt is nobody's go-ahead
    return f"{LAUNCH}{id} {step}. If its text is not in this conversation, run: handoff show {id}"


def asks_to_resume(text: str) -> bool:
    """ "continue" alone does, and so does "continue, and run the tests"; "continue the CSS work" may not."""
    text = skill_arguments(text) or text
    words, opening = plain(text), plain(text[:60].replace(". ", ",").replace("\n", ",").partition(",")[0])
    return words in RESUMES or opening in RESUMES or asks_to_catch_up(text)


def asks_to_catch_up(text: str) -> bool:
    words = f" {plain(text)} "
    return any(f" {phrase} " in words for phrase in RESUMES_ANYWHERE)


def launched_note(text: str) -> str:
    """The id in the first prompt of a session that we opened."""
    return text.partition(LAUNCH)[2][:8] if text.startswith(LAUNCH) else ""


def is_steering(text: str) -> bool:
    """Whether the prompt says nothing about the work itself."""
    words = plain(text)
    bare = words in SAVES or words in SAVES_AND_CONTINUES or words in RESUMES or words in RESUMES_ANYWHERE
    return bare or skill_arguments(text) is not None or text.startswith(LAUNCH)

"""Prompts that steer handoff itself. Every prompt hook runs this, so it uses no regular expressions."""

LAUNCH = "Continue from handoff note "  # how `handoff resume` opens a session, followed by the note's id

FILLERS = {"ok", "okay", "so", "now", "please", "pls", "let's", "lets", "hi", "hey", "alright", "right", "just", "yes"}
SAVES = {
    "handoff", "hand off", "hand this off", "hand it off", "hand over", "handover", "do a handoff", "write a handoff",
    "save a handoff", "make a handoff", "handoff paste", "wrap this up", "wrap it up", "wrap up", "引き継ぎ", "交接",
}  # fmt: skip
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


def plain(text: str) -> str:
    """The start of a prompt in lower case, without punctuation and polite fillers."""
    return " ".join(word for word in text[:400].lower().translate(PUNCTUATION).split() if word not in FILLERS)


def skill_arguments(text: str) -> str | None:
    """What follows an explicit call of the skill, or None if `text` is not one."""
    name, _, rest = text.strip().partition(" ")
    return rest.strip() if name in ("/handoff", "$handoff", "/handoff:handoff") else None


def asks_to_save(text: str) -> bool:
    return plain(text) in SAVES or (skill_arguments(text) is not None and not asks_to_resume(text))


def asks_to_resume(text: str) -> bool:
    """ "continue" alone does, and so does "continue, and run the tests"; "continue the CSS work" may not."""
    text = skill_arguments(text) or text
    words, opening = plain(text), plain(text[:60].replace(".", ",").replace("\n", ",").partition(",")[0])
    return words in RESUMES or opening in RESUMES or any(phrase in words for phrase in RESUMES_ANYWHERE)


def launched_note(text: str) -> str:
    """The id in the first prompt of a session that `handoff resume` opened."""
    return text.partition(LAUNCH)[2][:8] if text.startswith(LAUNCH) else ""


def is_steering(text: str) -> bool:
    """Whether the prompt says nothing about the work itself."""
    words = plain(text)
    bare = words in SAVES or words in RESUMES or words in RESUMES_ANYWHERE
    return bare or skill_arguments(text) is not None or text.startswith(LAUNCH)

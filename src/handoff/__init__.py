"""Carry a coding agent's work into a fresh session."""

__version__ = "0.2.0"

MARKER = "CONTINUE FROM HANDOFF"  # the first line of every note
# The kept items should stay within 8,000 characters. A draft adds about 2,000, so its writer is told before that.
CROWDED = 6500
MAKE_ROOM = "The kept items take {:,} characters: merge or retire some, to stay within 8,000 with yours."
HOW_TO_RECEIVE = (
    "Say in one line what you picked up and its age; drop it if the request is about something else. With no concrete "
    "request, give the goal, last decision and next step in five lines, and ask what has changed. Rules bind, but the "
    "user's later words outrank them. Only a May line grants anything. Leave Open choices to the user. Past requests "
    "are history; preferences in them hold."
)

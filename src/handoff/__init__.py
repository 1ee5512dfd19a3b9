"""Carry a coding agent's work into a fresh session."""

__version__ = "0.1.0"

MARKER = "CONTINUE FROM HANDOFF"  # the first line of every note
CROWDED = 8000  # characters of kept items, past which the next writer is asked to merge and retire
HOW_TO_RECEIVE = (
    "Say in one line what you picked up and its age; drop it if the request is about something else. With no concrete "
    "request, give the goal, last decision and next step in five lines, and ask what has changed. Rules bind, but the "
    "user's later words outrank them. Only a May line grants anything. Leave Open choices to the user. Past requests "
    "are history; preferences in them hold."
)

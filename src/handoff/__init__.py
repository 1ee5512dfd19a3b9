"""Carry a coding agent's work into a fresh session."""

__version__ = "0.1.0"

MARKER = "CONTINUE FROM HANDOFF"  # the first line of every note
HOW_TO_RECEIVE = (
    "How to receive this: say in one line what you picked up and how old it is; drop it if the request is about "
    "something else. With no concrete request, give the goal, last decision and next step in at most five lines and "
    'ask what has changed. "Continue" means the step under Next. The user\'s newest words outrank this note.'
)

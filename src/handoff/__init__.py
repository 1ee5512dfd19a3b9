"""Carry a coding agent's work into a fresh session."""

__version__ = "0.1.0"

MARKER = "CONTINUE FROM HANDOFF"  # the first line of every note

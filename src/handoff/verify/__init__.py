"""Checks of a note: its form, its claims against the transcript, and drift."""

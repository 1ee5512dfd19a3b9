"""Reproducible figures about a session and its note, and the lessons that they count."""

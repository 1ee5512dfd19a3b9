"""Passing a note to a colleague or another machine."""

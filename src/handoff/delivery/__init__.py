"""Saving notes and getting each to the right session: what the hooks do."""

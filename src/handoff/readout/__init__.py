"""Figures about a session: context use, signs of staleness, lessons."""

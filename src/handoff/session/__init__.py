"""Typed events, and pure functions over them."""

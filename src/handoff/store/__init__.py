"""Notes and session records on disk."""

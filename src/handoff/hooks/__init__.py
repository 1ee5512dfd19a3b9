"""What the hooks do, one file for each moment of a session. What reads a transcript is imported only when needed."""

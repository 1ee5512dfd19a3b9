"""Making a note from a session and what the store knows, and putting it there. Hooks and commands share this."""

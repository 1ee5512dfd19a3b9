"""How full a session's context is, where it went, and when to hand off."""

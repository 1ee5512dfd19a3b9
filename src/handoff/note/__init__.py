"""The note: its model, Markdown in and out, carrying, fitting and redaction."""

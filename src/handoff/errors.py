"""The one error that is meant for the user's eyes."""


class HandoffError(Exception):
    """Bad usage or unreadable input. The message names the cause and, where there is one, the cure."""

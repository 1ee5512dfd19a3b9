"""The recall trial: what does a successor know of long, real work after several handoffs? See README.md."""


class TrialError(Exception):
    """Something that the person running the trial can mend."""

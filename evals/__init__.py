"""The outcome trial: does a note make the next session act better than a summary does?"""


class TrialError(Exception):
    """Something that the person running the trial can mend."""

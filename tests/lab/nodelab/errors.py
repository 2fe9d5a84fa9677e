"""The one exception that the lab raises."""


class LabError(Exception):
    """The lab could not do what was asked. The message says why, and is fit to show without a traceback."""

"""The exceptions that the lab raises."""


class LabError(Exception):
    """The lab could not do what was asked. The message says why, and is fit to show without a traceback."""


class ProcessDied(LabError):
    """A process that should be running is not, so there is no point in waiting any longer."""

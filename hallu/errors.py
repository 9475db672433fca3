"""The exceptions that users are meant to see."""


class HalluError(Exception):
    """Bad input or an unusable environment. The message gives the cause and the remedy."""


class CancelledError(Exception):
    """The user stopped the job. Not a `HalluError`, so that no step carries on past it."""

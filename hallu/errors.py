"""The one exception that users are meant to see."""


class HalluError(Exception):
    """Bad input or an unusable environment. The message gives the cause and the remedy."""

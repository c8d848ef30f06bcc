"""The errors that users are meant to read."""


class SeedscopeError(Exception):
    """Bad input. The message says what is wrong, with which file, and what to do."""


class UsageError(SeedscopeError):
    """A wrong call: no photo could be analysed with these options."""

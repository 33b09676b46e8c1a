"""What Cutwise raises. A message names the cause and the way out; nothing has changed."""


class CutwiseError(Exception):
    """The base of every error that is meant for the user.

    `options` are the options and settings that the message names, so that a front end can say
    what it calls them.
    """

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        self.options = options


class InvalidInput(CutwiseError, ValueError):
    """A value, a setting or a file that cannot be used as it stands."""


class LimitExceeded(InvalidInput):
    """Input past a stated limit."""


class UnknownNode(CutwiseError, LookupError):
    """An id that is not in the graph."""


class Conflict(CutwiseError):
    """A command that contradicts what the session already holds."""


class SolveFailed(CutwiseError):
    """No solver could certify a value within the tolerance."""

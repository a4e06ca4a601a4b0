"""The errors that reach users. Each message gives the place, the cause and, where there is one, the next step."""

from compatcheck._model.inert import inert


class CompatcheckError(Exception):
    """Something could not be checked. The command line prints the message and exits with status 2.

    The message often quotes the input, and callers log it, so it is filtered here.
    """

    def __init__(self, message: str = "") -> None:
        super().__init__(inert(str(message)))


class InputError(CompatcheckError):
    """A file, environment or argument could not be read."""


class DataError(CompatcheckError):
    """Records or their index are malformed."""

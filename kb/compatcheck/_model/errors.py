"""The errors that reach users. Each message gives the place, the cause and, where there is one, the next step."""


class CompatcheckError(Exception):
    """Something could not be checked. The command line prints the message and exits with status 2."""


class InputError(CompatcheckError):
    """A file, environment or argument could not be read."""


class DataError(CompatcheckError):
    """Records or their index are malformed."""

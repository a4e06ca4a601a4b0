"""The one filter between what was read and what is printed."""

from __future__ import annotations

import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r(?=\n)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")

# JSON may escape the slashes, and `pathlib` folds them into one.
_SLASHES = r":(?:\\?/){2}|(?<=http):[/\\]|(?<=https):[/\\]"
_URL = re.compile(rf"(?P<slashes>{_SLASHES})(?P<rest>(?:(?!{_SLASHES})\S)+)", re.IGNORECASE)
_NAME_BEFORE_PASSWORD = re.compile(r"(?![A-Za-z]:[/\\])[^/\\:\[]*:(?!\d+[/\\?#]|\d*\W*$)")  # not a drive or a port
_CONDA_TOKEN = re.compile(r"/t/[A-Za-z]{2}-[\w-]{20,}")
_QUERY = re.compile(r"(?<=\?)[^#'\"`<>)]*[^#'\"`<>),:;]")
_PARAMETERS_THAT_NAME_A_PAGE = ("id", "page", "pageid", "ref", "rev", "tab", "tag", "title", "v", "version", "view")
_USER_WITHOUT_SCHEME = re.compile(r"(?<![^\s'\"`=(])[\w.%+-]{1,100}:[^\s/]{1,500}@(?=[\w\[])")

# GitHub's runner obeys the first at the start of a line, and it or Azure's the second anywhere.
_COMMAND_AT_START = re.compile(r"^([^\S\n]*:)(?=:)", re.MULTILINE)
_COMMAND_ANYWHERE = re.compile(r"##(?=(?:vso)?\[)")


def inert(text: str) -> str:
    """The text with no credentials in its URLs, and nothing that a terminal or a CI runner would obey.

    Line ends and tabs stay. Filter before cutting or escaping a text, while its URLs can still be recognised.
    """
    text = _CONTROL.sub("?", _ESCAPE_SEQUENCE.sub("", text))
    text = _URL.sub(lambda url: url["slashes"] + _without_credentials(url["rest"]), text)
    text = _USER_WITHOUT_SCHEME.sub("", text)
    return _COMMAND_ANYWHERE.sub("## ", _COMMAND_AT_START.sub(r"\1 ", text))


def _without_credentials(address: str) -> str:
    """An address, from its host on. A password that was pasted unescaped may hold `/`, `?`, `#` or `@`."""
    start = 0
    if name := _NAME_BEFORE_PASSWORD.match(address):
        start = address.find("@", name.end())
        if start < 0:
            return "..."  # cut off within the password
    end_of_host = address.find("/", start)
    user_and_host = address if end_of_host < 0 else address[:end_of_host]
    address = _CONDA_TOKEN.sub("/t/...", address[user_and_host.rfind("@") + 1 :])
    return _QUERY.sub(lambda query: "&".join(map(_without_value, query[0].split("&"))), address, count=1)


def _without_value(parameter: str) -> str:
    """A query's parameter with `...` for its value. Any name may hold a key, so only a few are trusted."""
    name, equals, _ = parameter.partition("=")
    if name.lower() in _PARAMETERS_THAT_NAME_A_PAGE:
        return parameter
    return f"{name}=..." if equals else "..."

"""Takes out of a reporter's text what should not be repeated, even if the reporter later edits it away."""

from __future__ import annotations

import re

_LONGEST = 300
_RULES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b[a-z][a-z0-9+]{1,15}://[^\s'\"<>]+", "<address>"),
        (
            r"\b(?:gh[pousr]_|github_pat_|hf_(?=[a-z0-9]{20})|sk-|xox[a-z]-|glpat-|pypi-|AKIA|AIza|eyJ)[\w.-]{12,}",
            "<secret>",
        ),
        (
            r"((?:token|secret|password|passwd|api[_-]?key|authorization)['\"]?\s*[=:]\s*)(?:bearer\s+)?\S+",
            r"\1<secret>",
        ),
        (r"\bbearer\s+\S+|\b(?=[a-z]*\d)[a-z0-9]{32,}\b", "<secret>"),
        (r"(?:\b[a-z]:)?[/\\]+(?:users|documents and settings)[/\\]+[^/\\'\":]+", "~"),
        (r"(?:/[\w.-]+)*/home\d*/[^/\s'\":]+|/root\b", "~"),
        (r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", "<address>"),
        (r"(?<![\w.])(?:10\.\d+|127\.\d+|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+(?::\d+)?", "<address>"),
        (
            r"\bf[cde][0-9a-f]{2}:[0-9a-f:]{3,}|\b[\w.-]+\.(?:internal|local|lan|corp|intranet)\b(?![\w./]\w)",
            "<address>",
        ),
        # The Actions runner obeys this anywhere in a line of the log.
        (r"##\[", "## ["),
        (r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " "),
    )
]


def redacted(text: str) -> str:
    """One short line with no secret, home folder or address in it."""
    text = " ".join(text.split())[: 10 * _LONGEST]
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."

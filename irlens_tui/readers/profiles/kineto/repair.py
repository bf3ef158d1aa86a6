"""Mends one event that torch wrote as invalid JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

_NAME = re.compile(r'"name"\s*:\s*"')
_NAME_END = re.compile(r'",(?=[ \t\r]*\n|\s*"(?:pid|ph|cat)"\s*:)')
"""The `",` that ends a line or stands before one of these keys."""
_KEY = re.compile(r'"\w[\w ]{0,40}"\s*:')
_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})|(\\)')
"""A valid escape, or in group 1 a backslash that starts none."""
_KEYS_OF_EVERY_EVENT = ("ph", "cat", "pid")
_MOST_NAME_ENDS = 8


def repaired(data: bytes) -> Any:
    """Parse an event that is not valid JSON. Return None if it is beyond repair."""
    text = data.decode(errors="replace")
    keys = {key for key in _KEYS_OF_EVERY_EVENT if re.search(rf'"{key}"\s*:', text)}
    for attempt in _attempts(text):
        try:
            value = json.loads(attempt, strict=False, object_pairs_hook=_without_repeats)
            # If a key is missing, the name was taken too long and swallowed it.
            if isinstance(value, dict) and keys <= value.keys():
                # A lone surrogate could not be printed.
                return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            continue
    return None


def _attempts(text: str) -> Iterator[str]:
    """Yield repaired versions of the text, the mildest change first."""
    yield text
    yield _escape_backslashes(text)
    with_escaped_names = list(_escape_name(text))
    yield from with_escaped_names
    yield from map(_escape_strings, with_escaped_names or [text])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse an event that has a key twice: that key was part of its name, or of another event."""
    value = dict(pairs)
    if "ph" in value and len(value) < len(pairs):
        raise ValueError("repeated key")
    return value


def _escape_backslashes(text: str) -> str:
    return _ESCAPE.sub(lambda escape: r"\\" if escape[1] else escape[0], text)


def _escape_name(text: str) -> Iterator[str]:
    """Yield a text for each place where the name may end, longest first, since a name can imitate keys."""
    start = _NAME.search(text)
    if start is None:
        return
    line_end = text.find("\n", start.end()) + 1 or len(text)
    ends = [end.start() for end in _NAME_END.finditer(text, start.end(), line_end)]
    for end in reversed(ends[-_MOST_NAME_ENDS:]):
        name = text[start.end() : end]
        if not _NAME.search(name):  # Two events that were spliced together must stay invalid.
            yield text[: start.end()] + _escaped(name) + _escape_backslashes(text[end:])


def _escape_strings(text: str) -> str:
    """Escape the arguments that end their line, such as a call stack."""
    return "\n".join(line if '"name"' in line else _escape_last_string(line) for line in text.split("\n"))


def _escape_last_string(line: str) -> str:
    before, opening, rest = line.rpartition('": "')
    value, closing, after = rest.rpartition('"')
    if not opening or not closing or after.strip() not in ("", ","):
        return line
    if _KEY.search(value):  # Two events that were spliced together must stay invalid.
        return line
    return before + opening + _escaped(value) + closing + after


def _escaped(value: str) -> str:
    return value.replace("\\", r"\\").replace('"', r"\"")

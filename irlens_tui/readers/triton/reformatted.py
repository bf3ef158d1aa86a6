"""Traces that were indented, or gathered into one array, read as one record to a line."""

import json
import re

from irlens_tui.storage.source import Source

_NOT_LINES = re.compile(rb"\s*(?:\[\s*\{|\{\s*\n)")
"""`[{`, or a brace that ends its line."""
_BETWEEN = re.compile(r"[\s,\[\]]*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def as_json_lines(source: Source) -> Source:
    return source.rewritten("json-lines", _one_to_a_line) if _NOT_LINES.match(source.peek(256)) else source


def _one_to_a_line(data: bytes, last: bool) -> tuple[bytes, int]:
    text = data.decode("latin-1")  # Offsets stay those of the bytes.
    records = []
    at = 0
    while (between := _BETWEEN.match(text, at)) and (start := between.end()) < len(text):
        try:
            end = _DECODER.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            end = _next_record(text, start)
            if end < 0 and not last:
                break
            end = len(text) if end < 0 else end
        records.append(data[start:end].replace(b"\n", b" ") + b"\n")
        at = end
    return b"".join(records), at


def _next_record(text: str, start: int) -> int:
    """Find the record after a broken one: the next at the same indentation, or that starts as usual."""
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    opening = f"\n{indent}{{" if not indent.strip() and text.startswith("{\n", start) else ',{"event_type":"'
    return text.find(opening, start + 1)

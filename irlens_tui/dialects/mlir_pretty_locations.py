"""The locations of --mlir-pretty-debuginfo, which have no `loc(…)` around them.

One that is only a name, as in `arith.subi %a, %b : i32 "x"`, reads like an attribute, and is compared.
"""

import re

from irlens_tui.ir.dialect import STRING

_LINE_AND_COLUMN = re.compile(r":\d+:\d")
# Only a suffix tells a file from the `0:4:2` of a slice, and only a leading slash allows spaces.
_FILE = r'(?:(?:/[^"(),\[\]]{0,999}?|[\w./+~\-]{0,999})\.[A-Za-z]\w*|<stdin>)'
_SIMPLE = rf"{STRING}|(?<=[ (\[])({_FILE}:\d+:\d+(?: to \d*:\d+)?|#loc\d*\b|\[unknown\])"
"""`m.py:5:6`, `m.py:5:6 to :9`, `#loc7` or `[unknown]`."""
_FOUND = "\0"
"""Stands for a location that has been recognised."""
_COMPOSITE = rf"{STRING}\(\0\)|(?:<[^<>]*>)?\[\0(?:, \0)*\]|\0 at \0"
"""Named, fused or called: `"x"(A)`, `<"why">[A, B]` or `A at B`."""
_WHOLE_LINE = rf" at \0|#loc\d* = (?:\0|{STRING})"
"""A caller, which gets a line of its own, or an alias."""
_ATTACHED = r"(?<![=,]) \0(?=[,)]|$)"
"""After an op, or after the type of an argument."""


def strip_pretty_locations(text: str) -> str:
    if "#loc" not in text and "[unknown]" not in text and not _LINE_AND_COLUMN.search(text):
        return text
    marked, joined = re.sub(_SIMPLE, lambda match: _FOUND if match[1] else match[0], text), 1
    while joined:
        marked, joined = re.subn(_COMPOSITE, _FOUND, marked)
    if re.fullmatch(_WHOLE_LINE, marked):
        return ""
    stripped = re.sub(_ATTACHED, "", marked)
    return text if _FOUND in stripped else stripped

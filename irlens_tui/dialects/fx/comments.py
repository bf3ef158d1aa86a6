"""The comment in an FX graph that gives the source line of the nodes below it."""

import re

from irlens_tui.model.stack import Frame

_SOURCE = re.compile(r"\s*#.*? File: (.*?):(\d{1,9})(?: in (.*?))?(?:, code: (.*))?$")
"""`# File: m.py:14 in forward, code: y = x * 2`. Tags can come first: `# recompute: MUST_SAVE File: …`."""


def source_of(line: str) -> Frame | None:
    match = _SOURCE.match(line.rstrip()) if " File: " in line else None
    return Frame(match[1], int(match[2]), match[3] or "", match[4] or "") if match else None


def says_no_source(line: str) -> bool:
    return line.lstrip().startswith("#") and "No stacktrace found" in line

"""The comment above a run of FX nodes, which gives their source line and their tags."""

import re
from functools import lru_cache
from typing import NamedTuple

from irlens_tui.model.stack import Frame

_SOURCE = re.compile(r"\s*#.*? File: (.*?):(\d{1,9})(?: in (.*?))?(?:, code: (.*))?$")
"""`# File: m.py:14 in forward, code: y = x * 2`. Tags can come first: `# recompute: MUST_SAVE File: …`."""
_TAGS = re.compile(
    r"\s*#(?:.*? #)?(?P<annotation> Annotation: \{.*?\})?"
    r"(?: ac_graph_id: (?P<region>\d+))?(?:(?: -| recompute:) (?P<policy>\w+))?"
    r" (?:File: |No stacktrace found)"
)
"""`# Annotation: {'stream': 1} ac_graph_id: 2 - MUST_SAVE File: …`"""
_ADDRESS = re.compile(r" at 0x[0-9a-f]*")


class Tags(NamedTuple):
    """What the compiler acts on, although it is printed as a comment."""

    words: str = ""
    """An annotation, and whether the partitioner must save or recompute the node."""
    region: str = ""
    """The number of the checkpointed region. It counts through the process, so it is a name."""


@lru_cache(maxsize=1024)  # Each layer of a model has the same comments.
def tags_of(line: str) -> Tags | None:
    """Read the tags of the nodes below a comment. Return None for a line that is no such comment."""
    tags = _TAGS.match(line)
    if tags is None:
        return None
    annotation = _ADDRESS.sub("", tags["annotation"] or "")
    words = filter(None, (annotation.strip(), "checkpointed" if tags["region"] else "", tags["policy"]))
    return Tags(" ".join(words), tags["region"] or "")


def source_of(line: str) -> Frame | None:
    return _frame_in(line) if " File: " in line else None


@lru_cache(maxsize=1024)
def _frame_in(line: str) -> Frame | None:
    match = _SOURCE.match(line.rstrip())
    return Frame(match[1], int(match[2]), match[3] or "", match[4] or "") if match else None


def says_no_source(line: str) -> bool:
    return "No stacktrace found" in line and line.lstrip().startswith("#")

"""The text behind a node, loaded only when it is looked at."""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import NamedTuple


class Links(NamedTuple):
    """Ties a step to a base in another language: lines (from 0) that share a key belong together."""

    old: Mapping[int, Collection[Hashable]]
    new: Mapping[int, Collection[Hashable]]
    method: str
    """Completes "linked by …". With no keys at all, it says instead why there are none."""
    kernels: Mapping[Hashable, str]
    """For each key, the name of the kernel that it is a call of."""


class Excerpt(NamedTuple):
    """The IR in a text that was saved or pasted with more."""

    content: str
    """Each line at its own number, without the indentation that all share. Other output is blanked."""
    is_fragment: bool = False
    """A few ops without their function, so nothing is missing at its end."""


class Text(NamedTuple):
    content: str
    dialect: str = "text"
    """A name from `dialects.DIALECTS`."""
    incomplete: bool = False
    """Cut off mid-record: it is shown, but never diffed."""
    warnings: tuple[str, ...] = ()
    """Signs of damage that still allow a diff, such as a wrong checksum."""
    path: str = ""
    """For source code, the file that IR locations call it."""
    first_line: int = 1
    """The number, in that file, of the first line."""
    preamble: int = 0
    """How many leading lines are boilerplate, to be folded."""
    source_lines: Mapping[tuple[str, int], str] | None = None
    """The recorded code at (file, line), for the locations in this text."""
    links: Callable[[], Links] | None = None
    """Replaces linking by the dialect's source locations. Only the first call does the work."""
    ptx: str = ""
    """For SASS, the PTX that it was assembled from, whose source locations are the more exact."""
    excerpt: Excerpt | None = None
    """What is parsed, if not all of `content`. The raw diff takes no notice of it."""
    is_outdated: bool = False
    """It is pieced together from a step's `base_parts`, and the edits of some could not be put in."""
    traced_from: Callable[[], "Text"] | None = None
    """The earlier graph that has the same inputs in the same order, under their names in the model."""


LazyText = Callable[[], Text]
"""Raises TraceError for damage. A text that was never recorded is None instead, with a note on its node."""


NO_BREAK_SPACE = "\xa0"

HOLE = "\0" * 4
"""What a lost write leaves in a file, on NFS or after a crash. A single NUL may just end a C string."""


def has_hole(content: str) -> bool:
    return "\0" in content and HOLE in content  # One character is found much faster.


def split_lines(content: str) -> list[str]:
    """Split on LF alone: `str.splitlines` also splits on characters that traces hold raw."""
    lines = content.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def line_count(content: str) -> int:
    """Count the lines that `split_lines` gives."""
    has_unended_line = bool(content) and not content.endswith("\n")
    return content.count("\n") + has_unended_line

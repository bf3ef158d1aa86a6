"""One statement of the summary of two runs."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from irlens_tui.workspace.tree import Entry

SectionName = Literal["cause", "change", "effect"]


class Row(NamedTuple):
    kind: str
    """Such as `setting`, `rewrite` or `memory`. It is empty for a remark, which only people read."""
    text: str
    name: str = ""
    old: object = None
    new: object = None
    entry: Entry | None = None
    """What shows the evidence, in the tree of both runs."""
    file: str | None = None
    line: int | None = None
    """In the new source, from 1."""
    step_line: int | None = None
    """In the entry's text, from 0."""
    on_new: bool = True
    """If not, `step_line` is in the text that the entry is compared with."""
    is_own_step: bool = False
    """The evidence is the entry's diff with the step before it, and not with the other run."""
    find_record: Callable[[], tuple[Entry, int | None] | None] | None = None
    """Finds the record and its line that are better evidence than `entry`. This reads the input."""
    table: str = ""
    """The view whose table has the evidence."""
    details: Sequence["Row"] = ()
    """The rows that belong under it. They are shown as far as there is room."""
    folded: Sequence["Row"] = ()
    """The rows that it stands for. They are shown only on request."""


def remark(text: str, folded: Sequence[Row] = ()) -> Row:
    return Row("", text, folded=folded)

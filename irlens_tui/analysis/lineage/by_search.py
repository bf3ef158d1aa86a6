"""Takes a line back through a step without parsing the two texts, in a language whose names survive a pass.

A step that left the line alone costs a search. For any other, the dialect cuts the edit around the line out
of both texts, and a `StepMap` of those cutouts weighs the evidence as usual.
"""

from functools import cached_property
from typing import NamedTuple

from irlens_tui.analysis.lineage.step_map import CREATED, Origin, StepMap
from irlens_tui.dialects import named
from irlens_tui.diff import by_name
from irlens_tui.diff.compare import compare_by_name
from irlens_tui.diff.comparison import Comparison
from irlens_tui.ir.graph import Op
from irlens_tui.ir.outline import Cutout
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import Text, has_hole
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

MIN_CHARACTERS = 10_000
"""A shorter text may be written by hand, and is compared whole in no time."""


class TextLine(NamedTuple):
    """A line of a step's text."""

    entry: Entry
    text: Text
    offset: int
    """Where it starts, in characters."""

    @property
    def number(self) -> int:
        """Count the lines above it."""
        return self.text.content.count("\n", 0, self.offset)

    @property
    def content(self) -> str:
        return self.text.content[self.offset : self.text.content.find("\n", self.offset)]


def searchable_line(entry: Entry, text: Text, number: int) -> TextLine | None:
    """Find a line by its number, from 0. Return None unless its language can follow it by searching."""
    if not (named(text.dialect).has_lasting_names and _is_searchable(text)):
        return None
    rest = text.content.split("\n", number)[-1]
    line = TextLine(entry, text, len(text.content) - len(rest))
    return line if named(text.dialect).can_search_for(line.content) else None


def searchable_base(workspace: Workspace, line: TextLine) -> TextLine | None:
    """Return the first line of the text before a line's step, or None unless that can be searched."""
    base = workspace.blame_pair(line.entry).old
    if base is None or base.node.text is None or line.entry.node.input.text:
        return None
    try:
        text = base.node.text()
    except TraceError:
        return None  # The comparison of the whole texts says why.
    if text.dialect == line.text.dialect and _is_searchable(text):
        return TextLine(base, text, 0)
    return None


def _is_searchable(text: Text) -> bool:
    is_whole = not (text.incomplete or text.excerpt or has_hole(text.content))
    return is_whole and len(text.content) >= MIN_CHARACTERS


def same_line_in(base: TextLine, line: TextLine) -> TextLine | None:
    """Find a line in the text before its step, if the step plainly left it alone."""
    if base.text.content == line.text.content:
        return base._replace(offset=line.offset)
    offset = named(line.text.dialect).same_line(base.text.content, line.text.content, line.offset)
    return None if offset is None else base._replace(offset=offset)


def cutout_map(base: TextLine, line: TextLine) -> "CutoutMap | None":
    if len(line.text.content) < by_name.MIN_CHARACTERS:
        return None  # The diff that the user sees pairs such a text by its structure, and not by its names.
    cutouts = named(line.text.dialect).neighbourhoods(base.text.content, line.text.content, line.offset)
    return CutoutMap(base, line, *cutouts) if cutouts else None


class CutoutMap(StepMap):
    def __init__(self, base: TextLine, line: TextLine, old: Cutout, new: Cutout) -> None:
        super().__init__(Text(old.content, base.text.dialect), Text(new.content, line.text.dialect))
        self._base = base
        self._old_cutout = old
        self.statement = next(index for index, offset in new.offsets.items() if offset == line.offset)
        """The line that was cut around."""

    @cached_property
    def comparison(self) -> Comparison:
        diff = compare_by_name(self.old, self.new)
        return Comparison(diff.status, self.old, self.new, diff)

    def can_tell(self, origin: Origin) -> bool:
        """Say whether what `before` found in the cutouts also holds for the whole texts."""
        if origin.op:
            return origin.op.index in self._old_cutout.offsets
        return origin.change != CREATED or self._old_cutout.is_complete

    def line_of(self, old: Op) -> TextLine:
        return self._base._replace(offset=self._old_cutout.offsets[old.index])

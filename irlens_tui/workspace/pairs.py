"""Which two entries are compared, and the outcome."""

from typing import NamedTuple

from irlens_tui.diff.comparison import Comparison, compare_texts, one_sided
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import LazyText, Text
from irlens_tui.workspace.tree import Entry


class Basis(NamedTuple):
    """What the user wants steps compared with, and how."""

    other_run: bool = True
    """With two runs: the like step of the other, rather than the step before."""
    pinned: Entry | None = None
    raw: bool = False


class Pair(NamedTuple):
    old: Entry | None
    new: Entry | None
    is_step: bool = False
    """`old` is the base of `new`, rather than any other text."""
    between_runs: bool = False
    files: tuple[str, str] | None = None
    """The paths of the sides, if each is a bare file."""
    unrecorded: bool = False
    """The run that lacks this step may have taken it without recording it."""

    @property
    def names(self) -> tuple[str | None, str | None]:
        return self.files or (self.old.id if self.old else None, self.new.id if self.new else None)

    @property
    def entry(self) -> Entry:
        entry = self.new or self.old
        assert entry is not None
        return entry

    @property
    def old_text(self) -> LazyText | None:
        if self.is_step and self.entry.node.input.text:
            return self.entry.node.input.text
        return self.old.node.text if self.old else None

    def texts(self) -> tuple[Text, Text] | None:
        """Read both texts. Return None if either is missing or cannot be read; `compare` says why."""
        old = self.old_text
        new = self.new.node.text if self.new else None
        try:
            return (old(), new()) if old and new else None
        except TraceError:
            return None

    def compare(self, raw: bool = False) -> Comparison:
        if self.between_runs and not (self.old and self.new) and not self.unrecorded:
            return one_sided(self.entry.node.text, "added" if self.new else "removed", raw)
        return compare_texts(self.old_text, self.new.node.text if self.new else None, raw)

"""A topic is one collapsible section of the inspector. `registry.py` lists them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.document import Document
from irlens_tui.report.page import Parts, Section, Target
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.ir.graph import Op

Subject = TypeVar("Subject")


class Answer(NamedTuple):
    summary: Parts
    """The one line that stands beside the title while the section is closed."""
    rows: Callable[[], Iterable[Section]] | None = None
    """Called only once the section is opened."""
    target: Target | None = None
    """Where Enter leads, in a section that has no rows."""


@dataclass(frozen=True, eq=False)
class Topic(Generic[Subject]):
    title: str
    describe: Callable[[Subject], Answer | None]
    """Runs off the UI thread, and only while the section is on screen. None leaves the section out."""
    is_slow: bool = False
    """It may read other steps, so it is loaded after the rest."""


@dataclass(eq=False, repr=False)
class Inspection(Target):
    """Something to inspect, and the topics that can describe it."""

    title: str
    subject: Any
    topics: Sequence[Topic[Any]]
    opens: str = ""
    """The title of a section that is open from the start."""


class CursorLine(NamedTuple):
    """The line of IR under the cursor."""

    workspace: Workspace
    pair: Pair
    comparison: Comparison
    on_new: bool
    statement: int
    value: int | None
    """The value on that line that the cursor is on, by its number in the `Parsed`."""
    width: int
    """The columns that a picture may take."""

    @property
    def document(self) -> Document:
        document = self.comparison.new if self.on_new else self.comparison.old
        assert document is not None
        return document

    @property
    def entry(self) -> Entry:
        """Return the step whose text holds the line."""
        if self.on_new or self.pair.old is None:
            return self.pair.entry
        return self.pair.old

    @property
    def number(self) -> int:
        """Return the line's number in its text, from 0."""
        return self.document.statements[self.statement].line

    @property
    def op(self) -> "Op":
        return self.document.graph.op_at(self.statement)

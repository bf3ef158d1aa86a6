"""The places that Enter can lead to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from irlens_tui.model.node import Node
from irlens_tui.model.stack import Frame
from irlens_tui.report.page import Section, Target
from irlens_tui.report.table import Table
from irlens_tui.workspace.tree import Entry


@dataclass(eq=False, repr=False)
class GoTo(Target):
    entry: Entry
    line: int | None = None
    """From 0."""
    on_new: bool = True
    """If not, the line is in the text that the entry is compared with."""
    other_run: bool | None = None
    """With two runs, what to compare it with. None leaves that as it is."""
    keeps_pin: bool = False
    """A pin in one of the entry's siblings stays, so that two rows of a table can be compared."""
    overview: bool = False
    """A container shows its overview, rather than the first diff inside."""


@dataclass(eq=False, repr=False)
class Compare(Target):
    """A container, at its first step that differs from the like step of `base`."""

    entry: Entry
    base: Entry | None


@dataclass(eq=False, repr=False)
class InStep(Target):
    """A statement of the step on screen."""

    on_new: bool
    statement: int


@dataclass(eq=False, repr=False)
class OpenText(Target):
    """A text that joins the tree only once it is asked for."""

    node: Node


@dataclass(eq=False, repr=False)
class Lookup(Target):
    """A target that takes reading the input to find."""

    find: Callable[[], Target]


@dataclass(eq=False, repr=False)
class Listing(Target):
    """A further page, whose sections appear as they are found."""

    title: str
    sections: Callable[[], Iterable[Section]]
    empty: str = ""
    tall: bool = False


@dataclass(eq=False, repr=False)
class OpenTab(Target):
    view: str


@dataclass(eq=False, repr=False)
class Replay(Target):
    """The passes of a kernel, which takes compiling it again."""

    kernel: Entry


@dataclass(eq=False, repr=False)
class EditSource(Target):
    """A frame's file on this machine, in the user's editor."""

    frame: Frame


@dataclass(eq=False, repr=False)
class TableRow(Target):
    """A row of a table, in the inspector."""

    table: Table
    row: Any

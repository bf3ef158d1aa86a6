"""What the command line asks of the browser."""

from collections.abc import Callable
from typing import NamedTuple

from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


class Resume(NamedTuple):
    """The user's place before a reload."""

    lineage: list[Entry]
    line: int | None
    on_new: bool


class Settings(NamedTuple):
    select: Callable[[Workspace], Entry | None] | None = None
    """Finds where to open, once everything is read."""
    at: str | None = None
    replay: bool = False
    python: str = "python"
    colours: str | None = None
    clipboard: str = "auto"
    demo: bool = False
    greeting: str = ""
    """Is said once, when the first step is shown."""
    follow: bool = False
    ascii: bool = False
    resume: Resume | None = None

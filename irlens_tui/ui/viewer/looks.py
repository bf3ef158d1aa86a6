"""How the user wants steps shown."""

from enum import Enum
from typing import Literal, NamedTuple

Mode = Literal["columns", "unified", "single"]


class Wrap(Enum):
    CHANGED = "changed lines"
    ALL = "all lines"
    NONE = "no lines"


class Looks(NamedTuple):
    mode: Mode | None = None
    """None leaves it to the terminal's width."""
    wrap: Wrap = Wrap.CHANGED
    fold: bool = True
    fold_types: bool = False
    rewrites: bool = True
    """A step whose edits repeat opens on its rewrites."""

    @property
    def needs_full_diff(self) -> bool:
        return self.mode == "single" or not self.fold or self.fold_types


class Arrangement(NamedTuple):
    """The part of the looks that decides a sheet's lines."""

    mode: Mode = "single"
    fold: bool = True
    fold_types: bool = False
    is_chosen: bool = False
    """The user has chosen the mode, so it holds even where both columns would be the same."""

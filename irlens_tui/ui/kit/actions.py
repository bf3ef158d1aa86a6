"""A key and what it does. The keyboard, the help, the palette and the footer all read the same actions."""

from collections.abc import Callable
from typing import NamedTuple


class Hint(NamedTuple):
    """An action in the footer."""

    rank: int
    """The lowest comes first, and the highest goes first where there is no room."""
    keys: str
    label: str


class Action(NamedTuple):
    keys: str
    """Separated by spaces. Empty if only the palette offers it."""
    help: str
    """What the palette says, and searches."""
    run: Callable[[], object]
    hint: Hint | None = None
    waits: bool = True
    """If a step is loading, the key is held back until it is shown, so that typing ahead works."""
    brief: str = ""
    """For the help, if `help` is over 27 characters. Actions with the same words share a row there."""


class Group(NamedTuple):
    """A section of the help."""

    title: str
    actions: list[Action]
    active: bool = True
    """Its keys work now. Otherwise they belong to a pane that does not have the keyboard."""
    hinted: bool = True
    activate: Callable[[], object] = lambda: None
    """Gives its pane the keyboard."""


class CannotAct(Exception):
    """Says why a key does nothing here."""

"""A key and what it does. The keyboard, the menus and the footer all read the same actions."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Hint(NamedTuple):
    """An action in the footer."""

    rank: int
    """The lowest comes first, and the highest goes first where there is no room."""
    keys: str
    label: str


class Action(NamedTuple):
    keys: str
    """Separated by spaces. Empty if only the menu offers it."""
    help: str
    """What the menu says, and searches."""
    run: Callable[[], object]
    hint: Hint | None = None
    waits: bool = True
    """If a step is loading, the key is held back until it is shown, so that typing ahead works."""
    applies: bool = True
    """If not, the menu leaves it out. Its key still runs it, to say why it cannot act."""


class Group(NamedTuple):
    """A section of the menu. Where two groups have the same key, the earlier one gets it."""

    title: str
    actions: list[Action]
    hinted: bool = True
    """The footer shows its hints."""
    is_open: bool = True
    """If not, the menu shows only its title at first."""


def without_shadowed_keys(groups: Iterable[Group]) -> list[Group]:
    """Leave each action only the keys that really run it, so that the menu and the footer are true."""
    taken: set[str] = set()
    result = []
    for group in groups:
        actions = []
        for action in group.actions:
            keys = action.keys.split()
            if taken.isdisjoint(keys):
                actions.append(action)
            elif free := [key for key in keys if key not in taken]:
                actions.append(action._replace(keys=" ".join(free), hint=None))
            taken.update(keys)
        result.append(group._replace(actions=actions))
    return result


class CannotAct(Exception):
    """Says why a key does nothing here."""

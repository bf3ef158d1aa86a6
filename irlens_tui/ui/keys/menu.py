"""The menus: what can be done here, each with its key. Enter runs a row, and so does its key."""

from collections.abc import Sequence
from functools import partial

from irlens_tui.report.page import Section
from irlens_tui.ui.kit.actions import Action, Group
from irlens_tui.ui.kit.picker import Picker
from irlens_tui.ui.kit.section_list import Callback

FIRST_KEYS = ("enter", "escape", "]", "[", "}", "n", "/", "y", "O", "s", "t", "tab", "V", "C", "q")
"""All that a new user needs. The menu lists these first."""
_KEY_COLUMNS = 8
_SPELLED = {
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "escape": "esc",
    "pagedown": "PgDn",
    "pageup": "PgUp",
    "shift+tab": "S-tab",
}
_SIGNS = {
    "+n -m": "lines added and removed",
    "↕n": "lines moved",
    "· ≈": "the same; the same but for names and noise",
    "↓ ?": "lowered to another language; not compared",
    "★ ⚠": "won autotuning; has findings",
    "< >": "moved from here; moved to here",
    "dim": "only a type or layout changed",
    "»": "a change beyond the edge",
}


class Menu:
    def __init__(self, picker: Picker) -> None:
        self._picker = picker
        self._actions: list[Action] = []

    def shortcuts(self) -> list[Action]:
        """List the keys of the open menu's rows. Each closes the menu first."""
        return [action._replace(run=partial(self._run, action), hint=None) for action in self._actions]

    def _run(self, action: Action) -> None:
        self._picker.close()
        action.run()

    def show_all(self, groups: Sequence[Group]) -> None:
        actions = [action for group in groups for action in group.actions]
        first = [action for key in FIRST_KEYS for action in actions if key in action.keys.split()]
        sections = [_section(Group("Start here", list(dict.fromkeys(first))))]
        for group in groups:
            # A closed group is a menu of its own, and so is complete.
            rest = [action for action in group.actions if action not in first or not group.is_open]
            sections.append(_section(group._replace(actions=rest)))
        signs = [_row(sign, meaning) for sign, meaning in _SIGNS.items()]
        sections.append(Section([("What the signs mean", "title")], signs))
        self._show("What can be done here", [section for section in sections if section.children], actions)
        self._picker.move(1)

    def show_group(self, group: Group) -> None:
        self._show(group.title, _section(group).children, group.actions)

    def _show(self, title: str, sections: Sequence[Section], actions: list[Action]) -> None:
        self._picker.show(title, sections, "menu", closed=lambda: self._actions.clear())
        self._actions = list(actions)


def _section(group: Group) -> Section:
    rows = []
    for action in group.actions:
        if action.applies:
            keys = " ".join(_SPELLED.get(key, key) for key in action.keys.split())
            rows.append(_row(keys, action.help, Callback(action.run)))
    return Section([(group.title, "title")], rows, open=group.is_open)


def _row(keys: str, words: str, target: Callback | None = None) -> Section:
    return Section([(f"{keys} ".ljust(_KEY_COLUMNS), "key"), (words, "")], target=target)

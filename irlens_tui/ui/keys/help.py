"""The help: every key on one screen, in as many columns as fit."""

import math
from collections.abc import Sequence
from itertools import dropwhile, zip_longest

from irlens_tui.report.page import Parts, Section
from irlens_tui.ui.kit.actions import Group
from irlens_tui.ui.kit.canvas import width_of
from irlens_tui.ui.kit.picker import Picker

_Rows = list[Parts]

_FIRST_KEYS = ("]", "}", "n", "D", "y", "O", "B", "/", "t", "tab")
_KEY_COLUMNS = 10
_COLUMN = 38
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
    "+n -m ↕n": "added, removed, moved",
    "n≠": "steps inside that changed",
    "· ≈": "the same; cosmetic",
    "↓ ?": "lowered; not compared",
    "★ ⚠": "won autotuning; findings",
    "< >": "moved from here, to here",
    "dim": "only a type or layout",
    "»": "a change beyond the edge",
}


def show_help(picker: Picker, groups: Sequence[Group], width: int) -> None:
    columns = _columns(_blocks(groups), max(1, (width - 3) // _COLUMN))
    rows = [Section([part for cell in cells for part in _padded(cell)]) for cells in zip_longest(*columns)]
    picker.show("Keys", rows, tall=True)


def _blocks(groups: Sequence[Group]) -> list[_Rows]:
    titles: dict[str, str] = {}
    keys: dict[str, list[str]] = {}
    for group in groups:
        for action in group.actions:
            if action.keys:
                words = action.brief or action.help
                titles.setdefault(words, group.title)
                keys.setdefault(words, []).extend(action.keys.split())
    first = [next(words for words in keys if key in keys[words]) for key in _FIRST_KEYS]
    blocks: dict[str, _Rows] = {"Start here": [_row(keys[words], words) for words in first]}
    for words, title in titles.items():
        if words not in first:
            blocks.setdefault(title, []).append(_row(keys[words], words))
    blocks["Signs"] = [_row([sign], meaning) for sign, meaning in _SIGNS.items()]
    return [[[(title, "title")], *rows] for title, rows in blocks.items()]


def _row(keys: Sequence[str], words: str) -> Parts:
    spelled = [_SPELLED.get(key, key) for key in dict.fromkeys(keys)]
    said = f"{spelled[0]}…{spelled[-1]}" if all(map(str.isdigit, spelled)) else " ".join(spelled)
    return [(f"{said} ".ljust(_KEY_COLUMNS), "key"), (words, "")]


def _columns(blocks: Sequence[_Rows], count: int) -> list[_Rows]:
    """Of about equal height. A block may go on in the next column, but its title never stands alone."""
    rest = [row for block in blocks for row in ([], *block)][1:]
    columns = []
    for remaining in range(count, 0, -1):
        height = math.ceil(len(rest) / remaining)
        # A gap near the end is the better place to break.
        gaps = [at for at in range(height - 2, height + 2) if 0 < at < len(rest) and not rest[at]]
        height = gaps[-1] if gaps and remaining > 1 else height
        columns.append(rest[:height])
        rest = list(dropwhile(lambda row: not row, rest[height:]))
    return columns


def _padded(cell: Parts | None) -> Parts:
    return [*(cell or ()), (" " * (_COLUMN - width_of(cell or ())), "")]

"""The keys that choose the columns, the wrapping and the folds."""

from collections.abc import Sequence
from typing import TypeVar

from irlens_tui.ui.kit.actions import Action
from irlens_tui.ui.kit.footer import Footer
from irlens_tui.ui.viewer.looks import Mode, Wrap
from irlens_tui.ui.viewer.pane import Viewer

Choice = TypeVar("Choice")

_MODES: dict[Mode, str] = {"columns": "Two columns", "unified": "Unified", "single": "The new text alone"}


class LooksKeys:
    def __init__(self, viewer: Viewer, footer: Footer) -> None:
        self._viewer = viewer
        self._footer = footer

    def actions(self) -> list[Action]:
        return [
            Action("u", "two columns, unified, or the new text alone", self._cycle_mode),
            Action("w", "wrap changed lines, all lines, or none", self._cycle_wrap),
            Action("z", "fold or unfold unchanged lines", self._toggle_fold),
            Action("Z", "fold or unfold changes of type or layout alone", self._toggle_types),
        ]

    def _cycle_mode(self) -> None:
        viewer = self._viewer
        mode = _after(viewer.mode, list(_MODES))
        viewer.restyle(viewer.looks._replace(mode=mode))
        self._footer.say(_MODES[mode] if viewer.sheet.comparison.old else "There is only one text here")

    def _cycle_wrap(self) -> None:
        viewer = self._viewer
        wrap = _after(viewer.looks.wrap, list(Wrap))
        viewer.looks = viewer.looks._replace(wrap=wrap)
        viewer.left = 0
        self._footer.say(f"Wrapping {wrap.value}")

    def _toggle_fold(self) -> None:
        fold = not self._viewer.looks.fold
        self._viewer.restyle(self._viewer.looks._replace(fold=fold, fold_types=False))
        self._footer.say(f"Unchanged lines are {'folded' if fold else 'shown'}")

    def _toggle_types(self) -> None:
        fold = not self._viewer.looks.fold_types
        self._viewer.restyle(self._viewer.looks._replace(fold=True, fold_types=fold))
        self._footer.say(f"Changes of type or layout alone are {'folded; n skips them' if fold else 'shown'}")


def _after(current: Choice, choices: Sequence[Choice]) -> Choice:
    return choices[(choices.index(current) + 1) % len(choices)]

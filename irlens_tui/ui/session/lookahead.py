"""Prepares the step that the user is likely to want next, while they read this one."""

import threading
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.progress import progress_to
from irlens_tui.ui.kit.tasks import Tasks
from irlens_tui.ui.session.step import Step, load_step
from irlens_tui.ui.viewer.colouring import syntax_spans
from irlens_tui.ui.viewer.looks import Arrangement
from irlens_tui.workspace.pairs import Basis
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_SECONDS_BETWEEN_CHECKPOINTS = 0.05
_OPENING_LINES = 80


class Prepared:
    """A step that is loaded, or being loaded."""

    def __init__(self, entry: Entry, basis: Basis) -> None:
        self.entry = entry
        self.basis = basis
        self.step: Step | None = None
        self.ended = threading.Event()

    def wait(self, workspace: Workspace) -> Step | None:
        """Wait for the step. Return None if loading it failed, or if a growing trace has overtaken it."""
        while not self.ended.wait(_SECONDS_BETWEEN_CHECKPOINTS):
            checkpoint()
        step = self.step
        is_current = (
            step and step.node is step.entry.node and step.pair == workspace.pair(step.entry, self.basis)
        )
        return step if is_current else None


class Guess(NamedTuple):
    """The user's last move, which they will likely repeat."""

    direction: int = 1
    changed_only: bool = True


def _colour_opening(step: Step) -> None:
    """Shorten and colour the first lines, which is half of the work of drawing them. Both are remembered."""
    sheet = step.rewrites if step.rewrites and step.rewrites.rewrites.repeat else step.sheet
    for line in islice(sheet.lines, _OPENING_LINES):
        checkpoint()
        for on_new in (False, True):
            if not (line.caption or line.fold) and (row := line.row(on_new)):
                syntax_spans(sheet.document(on_new).language, sheet.shown(row, on_new).text)


class Lookahead:
    def __init__(self, workspace: Workspace, tasks: Tasks, progress: Callable[[str], object]) -> None:
        self._workspace = workspace
        self._task = tasks.new()
        self._progress = progress
        self._prepared: Prepared | None = None
        self.guess = Guess()

    @property
    def running(self) -> bool:
        return self._task.running

    def want(
        self, shown: Step, find: Callable[[], Entry | None], basis: Basis, arrangement: Arrangement
    ) -> None:
        """Start to load the step that follows the one shown, whose entry `find` gives."""

        def load() -> None:
            entry = find()
            if entry is None:
                return
            entry.keep()
            checkpoint()
            prepared = self._prepared = Prepared(entry, basis)
            try:
                with progress_to(self._progress):
                    prepared.step = load_step(self._workspace, entry, basis, arrangement)
            finally:
                prepared.ended.set()
            _colour_opening(prepared.step)

        # While the trace is still read, the next step may be yet to come. So it is looked for again after.
        wish = (shown.sheet, basis, self.guess, self._workspace.is_reading())
        # The user has not asked for this step. If it fails, they are told when they do.
        self._task.want(wish, load, lambda _: None, lambda _: None)

    def take(self, entry: Entry, basis: Basis) -> Prepared | None:
        """Return what was prepared for this step, and give up work on any other."""
        prepared = self._prepared
        self._prepared = None
        if prepared and prepared.entry is entry and prepared.basis == basis:
            return prepared
        self._task.cancel()
        return None

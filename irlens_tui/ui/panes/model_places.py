"""Finds out, when idle, which modules the step's lines and rewrites are in, and what its pass missed."""

from collections.abc import Callable

from irlens_tui.diff.rewrites.grouping import Rewrites
from irlens_tui.diff.rewrites.wording import Heading, heading
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.session.step import Step


class ModelPlaces:
    def __init__(self, session: Session, offer_outline: Callable[[], None]) -> None:
        """Take `offer_outline`, to call if the browser opens on a graph with layers and no diff."""
        self._offer_outline = offer_outline
        self._is_first = True
        self._session = session
        self._task = session.tasks.new()
        self._step: Step | None = None

    def prepare(self) -> None:
        """Stop working for a step that has left the screen, so that the next one has the interpreter."""
        if self._step and self._session.selection.entry is not self._step.entry:
            self._task.cancel()
            self._step = None
            self._is_first = False

    def fill(self) -> None:
        step = self._session.step
        if step is None or step.is_overview or step.entry is not self._session.selection.entry:
            return
        self._step = step
        self._task.want(step.sheet, lambda: _placed(step), lambda placed: self._show(step, placed))

    def _show(self, step: Step, placed: tuple[Rewrites, list[Heading]] | None) -> None:
        step.sheet.knows_modules = True
        comparison = step.sheet.comparison
        placement = comparison.new.placement if comparison.new else None
        if self._is_first and comparison.old is None and placement and placement.has_layers:
            self._offer_outline()
        self._is_first = False
        if placed and step.rewrites:
            self._session.viewer.keeping_place(step.rewrites, lambda sheet: sheet.take_places(*placed))


def _placed(step: Step) -> tuple[Rewrites, list[Heading]] | None:
    from irlens_tui.diff.rewrites.places import with_places  # What it imports would slow the start.

    comparison = step.sheet.comparison
    for document in filter(None, (comparison.old, comparison.new)):
        if document.placement:
            document.placement.prepare_lookups()
    if step.rewrites is None:
        return None
    rewrites = with_places(step.rewrites.rewrites, of_a_pass=not step.pair.between_runs)
    if rewrites is step.rewrites.rewrites:
        return None
    return rewrites, [heading(rewrites.diff, rewrite) for rewrite in rewrites.found]

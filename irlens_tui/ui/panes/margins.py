"""Fills the viewer's margins, when idle: a kernel's findings and costs, or a profile's times."""

from irlens_tui.analysis.gpu.subjects import in_own_run, kernel_around
from irlens_tui.diff.document import Document
from irlens_tui.report.page import Margin
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.viewer.scrollbar import warned_rows
from irlens_tui.views.time_margin import may_be_timed, time_margin
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


class Margins:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._workspace = session.workspace
        self._task = session.tasks.new()

    def fill(self) -> None:
        step = self._session.step
        viewer = self._session.viewer
        if step is None or step.is_overview:
            return
        comparison = step.sheet.comparison
        sides = ((step.pair.old, comparison.old), (step.pair.new, comparison.new))

        def work() -> tuple[Margin, Margin, frozenset[int]]:
            old, new = (_margin(self._workspace, entry, document) for entry, document in sides)
            return old, new, warned_rows(step.sheet, (old, new))

        def show(filled: tuple[Margin, Margin, frozenset[int]]) -> None:
            if self._session.step and self._session.step.sheet is step.sheet:
                viewer.margins = filled[:2]
                viewer.mark(viewer.marked._replace(findings=filled[2]))

        run, run_entry = in_own_run(self._workspace, step.entry)
        # While the input is being read, a further profile may add to the times.
        is_timed = may_be_timed(run, run_entry) and not run.is_reading()
        if is_timed or kernel_around(run, run_entry):
            self._task.want(step.sheet, work, show)


def _margin(workspace: Workspace, entry: Entry | None, document: Document | None) -> Margin:
    from irlens_tui.views.kernel_margin import kernel_margin  # What it imports would slow the start.

    if entry is None or document is None:
        return Margin()
    run, stage = in_own_run(workspace, entry)
    if kernel := kernel_around(run, stage):
        return kernel_margin(run, kernel, stage, document.text)
    return time_margin(run, stage) if may_be_timed(run, stage) else Margin()

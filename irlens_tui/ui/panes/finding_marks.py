"""Marks for findings, in the tree and in the viewer. Only what is visible is examined, when idle."""

from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.search import findings_in
from irlens_tui.analysis.gpu.subjects import in_own_run, kernel_around
from irlens_tui.diff.document import Document
from irlens_tui.model.node import Node
from irlens_tui.report.page import FINDING_MARK, Margin
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.viewer.scrollbar import warned_rows
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_VARIANTS_OF_CLOSED_GROUP = 16
"""A closed group with more is not marked: examining them all would keep a core busy."""


class FindingMarks:
    def __init__(self, session: Session) -> None:
        self._session, self._workspace = session, session.workspace
        self._for_tree, self._for_viewer = session.tasks.new(), session.tasks.new()
        self._counts: dict[Entry, tuple[Sequence[Node], int]] = {}
        """For each row: the kernels that were examined, and their distinct findings."""

    def mark(self, entry: Entry) -> tuple[str, ...]:
        count = self._counts[entry][1] if entry in self._counts else 0
        return (f"{FINDING_MARK}{count}",) if count else ()

    def examine_rows(self, visible: Sequence[Entry]) -> None:
        if self._for_tree.running or self._workspace.is_reading():
            return
        wanted = {entry: nodes for entry in visible if (nodes := self._kernel_nodes(entry))}
        stale = {
            e: nodes for e, nodes in wanted.items() if e not in self._counts or self._counts[e][0] != nodes
        }

        def count() -> Iterator[tuple[Entry, tuple[Sequence[Node], int]]]:
            for entry, nodes in stale.items():
                found = findings_in(self._workspace, entry).findings
                yield entry, (nodes, len({finding.message for finding in found}))

        if stale:
            self._for_tree.stream(count, self._counts.update, self._ended)

    def _ended(self, failure: str) -> None:
        if failure:
            self._session.say(failure)

    def _kernel_nodes(self, entry: Entry) -> list[Node]:
        """Of the row's kernel, or of its variants."""
        run, own = in_own_run(self._workspace, entry)
        candidates = [own] if own.node.kind == "kernel" else own.children
        if len(candidates) > _VARIANTS_OF_CLOSED_GROUP:
            return []
        return [each.node for each in candidates if kernel_around(run, each) is each]

    def examine_step(self) -> None:
        step, viewer = self._session.step, self._session.viewer
        if step is None or step.is_overview:
            return
        comparison = step.sheet.comparison
        sides = ((step.pair.old, comparison.old), (step.pair.new, comparison.new))
        run, own = in_own_run(self._workspace, step.entry)

        def work() -> tuple[Margin, Margin, frozenset[int]]:
            old, new = (_margin(self._workspace, entry, document) for entry, document in sides)
            return old, new, warned_rows(step.sheet, (old, new))

        def show(found: tuple[Margin, Margin, frozenset[int]]) -> None:
            if self._session.step and self._session.step.sheet is step.sheet:
                viewer.margins = found[:2]
                viewer.mark(viewer.marked._replace(findings=found[2]))

        if kernel_around(run, own):
            self._for_viewer.want(step.sheet, work, show)


def _margin(workspace: Workspace, entry: Entry | None, document: Document | None) -> Margin:
    from irlens_tui.views.margins import margin_of  # What it imports would slow the start.

    if entry is None or document is None:
        return Margin()
    run, stage = in_own_run(workspace, entry)
    kernel = kernel_around(run, stage)
    return margin_of(run, kernel, stage, document.text) if kernel else Margin()

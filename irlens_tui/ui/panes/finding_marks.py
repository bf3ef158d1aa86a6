"""Marks for findings, in the tree. Only what is visible is examined, when idle."""

from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.search import findings_in
from irlens_tui.analysis.gpu.subjects import in_own_run, kernel_around
from irlens_tui.report.page import FINDING_MARK
from irlens_tui.ui.session.session import Session
from irlens_tui.workspace.tree import Entry

_VARIANTS_OF_CLOSED_GROUP = 16
"""A closed group with more is not marked: examining them all would keep a core busy."""

_Kernels = list[tuple[Entry, int]]
"""Each with its revision."""


class FindingMarks:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._workspace = session.workspace
        self._task = session.tasks.new()
        self._counts: dict[Entry, tuple[_Kernels, int]] = {}
        """For each row: the kernels that were examined, and their distinct findings."""

    def mark(self, entry: Entry) -> tuple[str, ...]:
        count = self._counts[entry][1] if entry in self._counts else 0
        return (f"{FINDING_MARK}{count}",) if count else ()

    def examine_rows(self, visible: Sequence[Entry]) -> None:
        if self._task.running or self._workspace.is_reading():
            return
        wanted = {entry: kernels for entry in visible if (kernels := self._kernels(entry))}
        examined = {entry: self._counts[entry][0] for entry in wanted if entry in self._counts}
        stale = {entry: kernels for entry, kernels in wanted.items() if examined.get(entry) != kernels}

        def count() -> Iterator[tuple[Entry, tuple[_Kernels, int]]]:
            for entry, kernels in stale.items():
                findings = findings_in(self._workspace, entry).findings
                yield entry, (kernels, len({finding.message for finding in findings if finding.matters}))

        if stale:
            self._task.stream(count, self._counts.update, self._ended)

    def _ended(self, failure: str) -> None:
        if failure:
            self._session.say(failure)

    def _kernels(self, entry: Entry) -> _Kernels:
        """Return the row's kernel, or its variants."""
        run, run_entry = in_own_run(self._workspace, entry)
        candidates = [run_entry] if run_entry.node.kind == "kernel" else run_entry.children
        if len(candidates) > _VARIANTS_OF_CLOSED_GROUP:
            return []
        return [(each, each.revision) for each in candidates if kernel_around(run, each) is each]

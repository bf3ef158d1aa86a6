"""What the tree's rows changed. Only those that are visible are counted, when idle."""

import time
from collections.abc import Callable, Container, Iterator, Sequence

from irlens_tui.analysis.change_counts import GroupCounts
from irlens_tui.diff.result import UNCHANGED
from irlens_tui.report.page import Parts
from irlens_tui.ui.panes.tree_row import group_counts, step_counts
from irlens_tui.ui.session.session import Session
from irlens_tui.workspace.tree import Entry

_GROUP_SECONDS = 5
"""How long the closed groups of one screenful are counted for. A huge trace must not keep a core busy."""


class TreeCounts:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._workspace = session.workspace
        self.task = session.tasks.new()
        self._groups = GroupCounts(self._workspace.tree, session.counts)
        self._counted: object = None
        """The screenful whose closed groups were last counted."""

    @property
    def _is_against_bases(self) -> bool:
        basis = self._session.selection.basis
        return not basis.pinned and not (self._workspace.has_two_runs and basis.other_run)

    def is_quiet(self, entry: Entry) -> bool:
        """Say whether the entry is known to have changed nothing."""
        inside = self._groups.known(entry) if self._is_against_bases else None
        counts = self._session.counts.known(entry, self._session.selection.basis)
        if counts is None:
            return inside is not None and inside.is_quiet
        runs_steps = entry.node.kind == "step" and self._groups.applies_to(entry)
        if runs_steps and not (inside and inside.adds_nothing):
            return False
        return counts.status in UNCHANGED and not counts.damaged

    def parts(self, entry: Entry, is_open: bool) -> tuple[Parts, Parts]:
        """Return a row's counts in full, and in a short form for a narrow row."""
        entry_counts = self._session.counts.known(entry, self._session.selection.basis)
        inside = self._groups.known(entry) if self._is_against_bases and not is_open else None
        if entry_counts and (entry_counts.status == "changed" or inside is None or inside.adds_nothing):
            return step_counts(entry, entry_counts, self._is_against_bases)
        return group_counts(inside) if inside else ((), ())

    def count(
        self,
        visible: Sequence[Entry],
        expanded: Container[Entry],
        version: int,
        on_counted: Callable[[], object],
    ) -> None:
        """Count the changes of these rows, and call `on_counted` whenever more is known.

        `version` is the tree's version when the rows were made.
        """
        counts = self._session.counts
        selection = self._session.selection
        basis = selection.basis
        steps = [e for e in visible if counts.applies_to(e, basis) and not counts.known(e, basis)]
        steps.sort(key=lambda entry: entry.node.kind != "step")
        groups = []
        screenful = (visible, version, selection)
        if self._is_against_bases and not self._workspace.is_reading() and self._counted != screenful:
            groups = [e for e in visible if self._groups.applies_to(e) and e not in expanded]

        def work() -> Iterator[object]:
            yield from (counts.count(entry, basis) for entry in steps)
            deadline = time.monotonic() + _GROUP_SECONDS
            for entry in groups:
                if time.monotonic() < deadline:
                    self._groups.count(entry, deadline)
                    yield entry

        def ended(failure: str) -> None:
            if groups:
                self._counted = screenful
            if failure:
                self._session.say(failure)

        if steps or groups:
            self.task.stream(work, lambda _: on_counted(), ended)

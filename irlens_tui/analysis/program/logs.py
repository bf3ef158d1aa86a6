"""Finds the records below an entry, and keeps account of what they could not tell."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from irlens_tui.model.node import RANK
from irlens_tui.model.problem import NotRecorded, Problem, TraceError
from irlens_tui.model.program import BufferLog, CompileLog, FinalGraphs
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.workspace import Workspace

Log = TypeVar("Log", BufferLog, CompileLog, FinalGraphs)


def logs_in(workspace: Workspace, kind: type[Log], top: Entry | None) -> list[tuple[Entry, Log]]:
    """The latest for each entry at or below `top`, rank by rank."""
    latest = {workspace.tree.get(log.node): log for log in workspace.facts.of(kind)}
    found = [(entry, log) for entry, log in latest.items() if entry and is_within(entry, top)]
    return sorted(found, key=lambda pair: rank_of(pair[0]) or 0)


def rank_of(entry: Entry) -> int | None:
    outermost = entry.lineage()[0].node
    return int(outermost.order) if outermost.family == RANK else None


class Gaps:
    """Why an answer is not complete."""

    def __init__(self, workspace: Workspace, top: Entry | None = None) -> None:
        self._workspace = workspace
        self._reasons: Counter[tuple[str, str]] = Counter()
        if (top is None or top.parent is None) and (unread := workspace.unread_ranks()):
            self.add(
                f"{unread:,} ranks", "They are not read yet: open them in the tree, or all from the palette."
            )

    def add(self, subject: str, reason: str) -> None:
        self._reasons[subject, reason] += 1

    def has(self, subject: str) -> bool:
        return any(own == subject for own, _ in self._reasons)

    @contextmanager
    def reading(self, subject: str) -> Iterator[None]:
        """One damaged file leaves the other answers standing."""
        try:
            yield
        except TraceError as error:
            self.add(subject, str(error))
            problem = Problem("", str(error), damage=not isinstance(error, NotRecorded))
            # A new problem makes the browser ask again, so the same one must not be news twice.
            if problem not in self._workspace.facts.problems:
                self._workspace.tree.merge([problem])

    def sentences(self) -> list[str]:
        """As in "memory: unknown in 3 places. No live ranges were…"."""
        return [
            f"{subject}: unknown{f' in {count:,} places' if count > 1 else ''}. {reason}"
            for (subject, reason), count in self._reasons.items()
        ]

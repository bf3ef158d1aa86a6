"""The top line: where the step is, what it changed, and what else is going on."""

import os
from collections.abc import Iterator

from irlens_tui.model.progress import reading_state
from irlens_tui.model.wording import plural
from irlens_tui.ui.kit.canvas import Canvas, Segments, width_of
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.panes.findings_count import FindingsCount
from irlens_tui.ui.session.session import Session

_MIN_PATH_COLUMNS = 24
_SEPARATOR = " ▸ "


class StatusBar(Canvas):
    """While a step loads, it goes on describing the one on screen."""

    def __init__(self, theme: Theme, session: Session, findings: FindingsCount) -> None:
        super().__init__(theme, "status")
        self._session = session
        self._findings = findings

    def _path(self) -> list[str]:
        session = self._session
        paths = ("stdin" if path == "-" else path for path in session.workspace.paths)
        name = ", ".join(os.path.basename(os.path.normpath(path)) for path in paths)
        if session.settings.demo:
            name = "demo (GPU emulated)"
        path = session.labels.path(session.step.entry) if session.step else []
        return path if path[:1] == [name] else [name, *path]

    def _step_flags(self) -> Iterator[str]:
        """Yield the remarks that qualify the step on screen."""
        session = self._session
        workspace = session.workspace
        step = session.step
        basis = session.selection.basis
        if workspace.is_outdated():
            yield "⚠ rewritten on disk" if session.settings.follow else "⚠ rewritten: ctrl+r reloads"
        if step:
            yield from dict.fromkeys(mark for above in step.entry.lineage() for mark in above.node.marks)
        if basis.pinned:
            yield f"pinned: {' ▸ '.join(session.labels.path(basis.pinned)[-2:])}"
        elif workspace.has_two_trees and step and not step.is_overview:
            yield "vs other run" if step.pair.between_runs else "vs step before"
        if basis.raw:
            yield "raw"
        if session.viewer.looks.fold_types:
            yield "types folded"

    def _activity_flags(self) -> Iterator[str]:
        session = self._session
        workspace = self._session.workspace
        if session.is_slow:
            yield f"working… {session.progress}" if session.is_loading and session.progress else "working…"
        if workspace.is_live():
            yield "following"
        elif workspace.is_reading():
            yield reading_state(workspace.progress())
        if self._findings.count:
            yield f"{plural(self._findings.count, 'finding')} (key 7)"
        if problems := workspace.health().total:
            yield f"⚠ {plural(problems, 'problem')} (key 6)"

    def paint(self, width: int, height: int) -> Iterator[Segments]:
        flags = "".join(f"  {flag}" for flag in (*self._step_flags(), *self._activity_flags())) + " "
        names = self._path()
        path = _SEPARATOR.join(names)
        clauses = list(self._session.step.verdict) if self._session.step else []
        room = width - len(flags) - min(len(path), _MIN_PATH_COLUMNS) - 3
        while len(clauses) > 1 and len(", ".join(clauses)) > room:
            # The last clause counts what was hidden, so it is the last to go.
            del clauses[max(1, len(clauses) - 2)]
        verdict = ", ".join(clauses)
        room = max(8, width - len(verdict) - len(flags) - 3)
        left = [(f" {_fitted(names, room)}", "title")]
        gap = " " * max(2, width - width_of(left) - len(verdict) - len(flags))
        yield self.segments([*left, (gap + verdict, ""), (flags, "warning")], width, "bar")


def _fitted(names: list[str], room: int) -> str:
    """Shorten a path to fit: drop the file, then the groups between the kernel or module and its step."""
    inside = names[1:] or names
    shorter = [[inside[0], "…", *inside[start:]] for start in range(2, len(inside))]
    for choice in (names, inside, *shorter):
        if len(path := _SEPARATOR.join(choice)) <= room:
            return path
    return "…" + _SEPARATOR.join(names)[1 - room :]

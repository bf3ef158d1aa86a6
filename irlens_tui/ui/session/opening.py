"""Chooses the first step to show, as soon as the scan has found one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from irlens_tui.analysis.navigation import opening_entry
from irlens_tui.model.problem import AmbiguousId, TraceError
from irlens_tui.ui.session.session import Landing, Session, at_line
from irlens_tui.ui.session.settings import Resume
from irlens_tui.workspace.ids import find_alike, find_exact
from irlens_tui.workspace.tree import Entry


class _Choice(NamedTuple):
    entry: Entry | None
    final: bool
    failure: TraceError | None = None
    """Why `--at` or `--replay` could not be followed."""
    landing: Landing | None = None
    overview: bool = False


class Opener:
    """Until the user takes over, a better place that the scan turns up replaces the first."""

    def __init__(self, session: Session, fail: Callable[[TraceError], object]) -> None:
        self._session = session
        self._fail = fail
        self._choosing = session.tasks.new(awaited=True, holds_keys=True)
        self._settled = self._user_took_over = False
        self._shown: Entry | None = None

    @property
    def is_choosing(self) -> bool:
        return self._choosing.running

    @property
    def pending_resume(self) -> Resume | None:
        """Return the place from before a reload, if the new run has not come that far yet."""
        return None if self._settled or self._user_took_over else self._session.settings.resume

    def give_way(self) -> None:
        self._user_took_over = True

    def prepare(self) -> None:
        session = self._session
        workspace = session.workspace
        step = session.step
        reading = session.workspace.is_reading()
        try:
            workspace.check_not_empty()
        except TraceError as error:
            self._fail(error)
        if step is None:
            session.viewer.say(
                "Waiting for the job to write something…" if workspace.is_live() else "Reading…"
            )
        if self._settled or self.is_choosing or session.is_loading or workspace.is_empty():
            return
        good_enough = (
            step and reading and step.sheet.comparison.status == "changed" and not self.pending_resume
        )
        if good_enough or (step and self._user_took_over):
            return
        state = (workspace.tree.version, reading)
        self._choosing.want(state, lambda: self._choose(finished=not reading), self._chosen, self._failed)

    def _choose(self, finished: bool) -> _Choice:
        workspace = self._session.workspace
        settings = self._session.settings
        if settings.resume:
            entry, is_same = find_alike(workspace, settings.resume.lineage)
            if entry and is_same:
                return _Choice(entry, True, landing=partial(at_line, *settings.resume[1:]), overview=True)
            if entry:
                return _Choice(entry, finished and not workspace.is_live())
        step = self._session.step
        if workspace.has_two_runs and not settings.at and step and step.sheet.comparison.status == "changed":
            return _Choice(None, True)  # It was found while the runs were read, and the user is reading it.
        if not settings.at and (settings.demo or (workspace.has_two_trees and finished)):
            return _Choice(workspace.tree.root, True, overview=True)
        if settings.select is None:
            if entry := opening_entry(workspace):
                return _Choice(entry, finished and not workspace.is_live())
            return _Choice(next(iter(workspace.tree.root.children), None) if finished else None, False)
        entry = find_exact(workspace, settings.at) if settings.at and not settings.replay else None
        if entry is None and finished:
            try:
                entry = settings.select(workspace) or opening_entry(workspace)
            except TraceError as error:
                may_yet_come = workspace.is_live() and not isinstance(error, AmbiguousId)
                return _Choice(None, False, None if may_yet_come else error)
        return _Choice(entry, entry is not None)

    def _chosen(self, choice: _Choice) -> None:
        self._settled = choice.final
        selected = self._session.selection.entry
        if choice.failure:
            self._fail(choice.failure)
        elif choice.entry is None:
            self._session.workspace.pause(0)
        elif choice.entry is not self._shown and not (selected and self._user_took_over):
            if self._shown is None and (greeting := self._session.settings.greeting):
                self._session.say(greeting[0].upper() + greeting[1:])
            self._shown = choice.entry
            self._session.show(choice.entry, choice.landing, overview=choice.overview)

    def _failed(self, reason: str) -> None:
        self._settled = True
        self._session.say(reason)

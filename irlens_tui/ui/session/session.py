"""The selection, the step that is shown for it, and the way back."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from irlens_tui.analysis.change_counts import ChangeCounts
from irlens_tui.analysis.navigation import first_difference, opening_entry
from irlens_tui.model.progress import progress_to
from irlens_tui.report.page import Target
from irlens_tui.ui.kit.actions import CannotAct
from irlens_tui.ui.kit.picker import Picker
from irlens_tui.ui.kit.tasks import Tasks
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.lookahead import Lookahead
from irlens_tui.ui.session.settings import Resume, Settings
from irlens_tui.ui.session.step import Step, is_container, load_step
from irlens_tui.ui.viewer.lines import Place
from irlens_tui.ui.viewer.pane import Viewer
from irlens_tui.ui.viewer.sheet import Sheet
from irlens_tui.views.targets import Compare, GoTo, InStep, Listing, Lookup, OpenText
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.pairs import Basis
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

Found = TypeVar("Found")
Landing = Callable[[Sheet], Place | None]
"""Says where the cursor goes once a step is loaded. None is its first change."""

_REMEMBERED_PLACES = 100
_SLOW_SECONDS = 0.3


def at_line(line: int | None, on_new: bool, sheet: Sheet) -> Place | None:
    document = sheet.comparison.new if on_new else sheet.comparison.old
    return Place(on_new, document.parsed.at_line(line)) if document and line is not None else None


class Selection(NamedTuple):
    entry: Entry | None = None
    """What is shown, or on its way."""
    basis: Basis = Basis()


class Session:
    def __init__(self, workspace: Workspace, settings: Settings, theme: Theme, tasks: Tasks) -> None:
        self.workspace = workspace
        self.settings = settings
        self.tasks = tasks
        self.say = tasks.complain
        self.labels = Labels()
        self.counts = ChangeCounts(workspace)
        self.viewer = Viewer(theme)
        self.picker = Picker(theme, tasks, self.go)
        self.lookahead = Lookahead(workspace, tasks, self.report_progress)
        self.progress = ""
        """How far the step that is being loaded or prepared has come."""
        self.selection = Selection()
        self.step: Step | None = None
        self.slow_at: float | None = None
        """While the user waits for a task: the time from which the top line says so."""
        self._finding = tasks.new(awaited=True, holds_keys=True)
        self._loading = tasks.new(awaited=True, holds_keys=True)
        self._refreshing = tasks.new()
        self._subscribers: list[Callable[[Entry], object]] = []
        self._target_subscribers: list[Callable[[Target], object]] = []
        self._trail: list[tuple[Entry, Landing]] = []

    @property
    def is_finding(self) -> bool:
        return self._finding.running

    @property
    def is_loading(self) -> bool:
        return self._finding.running or self._loading.running

    @property
    def is_slow(self) -> bool:
        return self.slow_at is not None and time.monotonic() >= self.slow_at

    def report_progress(self, progress: str) -> None:
        """Show how far the work has come. Any thread may call this."""
        self.tasks.post(partial(setattr, self, "progress", progress))

    def current(self) -> Entry:
        if self.selection.entry is None:
            raise CannotAct("No step is open")
        return self.selection.entry

    def subscribe(self, moved: Callable[[Entry], object]) -> None:
        """Have `moved` called with each entry that is to be revealed."""
        self._subscribers.append(moved)

    def subscribe_to_targets(self, follow: Callable[[Target], object]) -> None:
        """Tell `follow` of each target that the user goes to. It acts on those that it knows."""
        self._target_subscribers.append(follow)

    def _select(self, entry: Entry, reveal: bool) -> None:
        entry.keep()
        self.selection = self.selection._replace(entry=entry)
        for moved in self._subscribers if reveal else ():
            moved(entry)

    def show(
        self,
        entry: Entry,
        landing: Landing | None = None,
        reveal: bool = True,
        rewrites_first: bool = False,
        overview: bool = False,
    ) -> None:
        """Select an entry and load its step.

        With no `landing`, the viewer stays on the same place in the code, if the user chose one.

        Rewrites that repeat come before that place with `rewrites_first`, or if the user is reading rewrites.
        A container shows its first diff, or with `overview`, that.
        """
        self._finding.cancel()
        self._select(entry, reveal)
        workspace = self.workspace
        basis = self.selection.basis
        arrangement = self.viewer.arrangement
        prepared = self.lookahead.take(entry, basis)

        def load() -> Step:
            if prepared and (step := prepared.wait(workspace)):
                return step
            inside = opening_entry(workspace, entry) if is_container(entry) and not overview else None
            with progress_to(self.report_progress):
                return load_step(workspace, inside or entry, basis, arrangement)

        def loaded(step: Step) -> None:
            if landing:
                place = landing(step.sheet)
            elif (rewrites_first or self.viewer.by_rewrite) and self.viewer.opens_on(step.rewrites):
                place = None
            else:
                place = self.viewer.place_in(step.sheet)
            self.step = step
            height = None if landing else self.viewer.cursor - self.viewer.top
            self.viewer.show(step.sheet, step.rewrites, step.titles, step.notes)
            self.viewer.open_at(place, height)
            if step.entry is not entry:
                self._select(step.entry, reveal)

        def failed(reason: str) -> None:
            self.selection = self.selection._replace(entry=self.step.entry if self.step else None)
            self.say(reason)

        self._loading.run(load, loaded, failed)

    def choose(self, entry: Entry) -> None:
        """Show the entry that the user has put the tree's cursor on."""
        self.show(entry, reveal=False, overview=True)

    def find(self, work: Callable[[], Found], then: Callable[[Found], object]) -> None:
        """Look for where to go, off the UI thread. Showing anything meanwhile cancels the search."""
        self._finding.run(work, then)

    def compare_with(self, basis: Basis) -> None:
        entry = self.current()
        self.selection = Selection(entry, basis)
        self.choose(entry)

    def go(self, target: Target) -> None:
        """Follow a target, so that Esc comes back."""
        for follow in self._target_subscribers:
            follow(target)
        pinned = self.selection.basis.pinned
        if isinstance(target, GoTo):
            # What led here is about the step itself, so a pin is cleared.
            keeps_pin = target.keeps_pin and pinned and target.entry.parent in pinned.lineage()
            self._jump(target, pinned if keeps_pin else None)
        elif isinstance(target, OpenText):
            self._jump(GoTo(self.workspace.tree.merge([target.node])[0]), pinned)
        elif isinstance(target, Compare):
            self.find(partial(first_difference, self.workspace, target.entry, target.base), self._pin_and_go)
        elif isinstance(target, Lookup):
            self.find(target.find, self.go)
        elif isinstance(target, InStep):
            self.remember()
            self.viewer.go_to(Place(target.on_new, target.statement))
            self.viewer.bring_change_into_view()
        elif isinstance(target, Listing):
            self.picker.stream(target.title, target.sections, target.empty, target.tall)

    def _pin_and_go(self, base_and_entry: tuple[Entry | None, Entry]) -> None:
        self._jump(GoTo(base_and_entry[1]), base_and_entry[0])
        if base_and_entry[0]:
            self.say("The other side is pinned; m clears that")

    def _jump(self, target: GoTo, pinned: Entry | None) -> None:
        basis = self.selection.basis._replace(pinned=pinned)
        if target.other_run is not None:
            basis = basis._replace(other_run=target.other_run)
        self.selection = self.selection._replace(basis=basis)
        self.remember()
        self.show(target.entry, partial(at_line, target.line, target.on_new), overview=target.overview)

    def _cursor_line(self) -> tuple[int | None, bool]:
        place = self.viewer.place
        if place is None:
            return None, True
        return self.viewer.sheet.document(place.on_new).statements[place.statement].line, place.on_new

    def resume(self) -> Resume | None:
        if self.step is None or self.step.entry.parent is None:
            return None
        line, on_new = self._cursor_line() if self.viewer.user_placed else (None, True)
        return Resume(self.step.entry.lineage(), line, on_new)

    def take_looks_of(self, earlier: "Session") -> None:
        self.selection = Selection(None, earlier.selection.basis._replace(pinned=None))
        self.viewer.restyle(earlier.viewer.looks)

    def remember(self) -> None:
        if self.step is None:
            return
        line, on_new = self._cursor_line()
        self._trail.append((self.step.entry, partial(at_line, line, on_new)))
        del self._trail[:-_REMEMBERED_PLACES]

    @property
    def can_go_back(self) -> bool:
        return bool(self._trail)

    def back(self) -> None:
        if not self._trail:
            raise CannotAct("There is nowhere to go back to")
        entry, landing = self._trail.pop()
        if self.step and self.step.entry is entry and (place := landing(self.step.sheet)):
            self.viewer.return_to(place)
        else:
            self.show(entry, landing, overview=True)

    def prepare(self) -> None:
        if not (self._loading.running or self.lookahead.running):
            self.progress = ""
        if not any(task.awaited for task in self.tasks.running()):
            self.slow_at = None
        elif self.slow_at is None:
            self.slow_at = time.monotonic() + _SLOW_SECONDS
        # A growing trace can complete the step on screen.
        step = self.step
        if step is None or self.is_loading or self._refreshing.running:
            return
        if self.workspace.tree.is_removed(step.entry):
            find = partial(self.workspace.tree.successor, step.entry)
            self._refreshing.want(step.entry, find, partial(self._follow_move, step))
        elif step.node is not step.entry.node:
            load = partial(
                load_step, self.workspace, step.entry, self.selection.basis, self.viewer.arrangement
            )
            self._refreshing.want((step.sheet, step.entry.revision), load, partial(self._refreshed, step))

    def _follow_move(self, moved: Step, successor: Entry | None) -> None:
        """Stay on the same line of a step that has gained a parent."""
        if successor and self.step is moved and not self.is_loading:
            self.show(successor, partial(at_line, *self._cursor_line()), overview=True)

    def _refreshed(self, stale: Step, fresh: Step) -> None:
        if self.step is not stale or self.is_loading:
            return
        if fresh.looks_like(stale):
            self.step = stale._replace(node=fresh.node)
        else:
            self.choose(stale.entry)

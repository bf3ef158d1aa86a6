"""A list that takes the keyboard until a row is chosen: results, a page or a menu."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from irlens_tui.model.wording import plural
from irlens_tui.report.page import Parts, Section, Target, paragraph
from irlens_tui.ui.kit.actions import CannotAct
from irlens_tui.ui.kit.section_list import SectionList
from irlens_tui.ui.kit.tasks import Tasks
from irlens_tui.ui.kit.theme import Theme

MAX_RESULTS = 100_000
Shape = Literal["low", "tall", "tall bare", "menu"]
"""Below the code, in its place, the same with nothing but the text to select by hand, or over the panes."""


class _Results(NamedTuple):
    """A list that was closed, as `reopen` brings it back."""

    heading: Parts
    sections: list[Section]
    cursor: int
    tall: bool


class Picker(SectionList):
    def __init__(self, theme: Theme, tasks: Tasks, go: Callable[[Target], object]) -> None:
        super().__init__(theme, "picker", go)
        self._listing = tasks.new()
        self._on_close: Callable[[], object] | None = None
        self._results: _Results | None = None
        self._shows_results = False
        self.display = False

    def show(
        self,
        title: str,
        sections: Iterable[Section],
        shape: Shape = "low",
        closed: Callable[[], object] | None = None,
    ) -> None:
        self.close()
        self.heading = [(title, "title")]
        self.query_text = ""
        self._on_close = closed
        self._shows_results = False
        self.fill(sections)
        self.set_classes(shape)
        self.display = True

    def stream(
        self, title: str, work: Callable[[], Iterable[Section]], nothing: str, tall: bool = False
    ) -> None:
        """Show a list whose rows appear as `work` finds them. Closing the list stops the work."""
        count = 0

        def say(state: str) -> None:
            self.heading = [(title, "title"), (f"  {state}", "faint")]

        def add_rows(sections: list[Section]) -> None:
            nonlocal count
            count += len(sections)
            self.extend(sections)
            say(f"{plural(count, 'row')} so far; esc stops")
            if count >= MAX_RESULTS:
                self._listing.cancel()
                say(f"stopped at {plural(count, 'row')}")

        def ended(failure: str) -> None:
            say(failure or (plural(count, "row") if count else ""))
            if failure or not count:
                self.extend([paragraph(failure or nothing, "faint")])

        self.show(title, [], "tall" if tall else "low")
        self._shows_results = True
        say("working; esc stops")
        self._listing.stream(work, add_rows, ended)

    def escape(self) -> None:
        if self._listing.running and self.row_count:
            self._stop()
        else:
            self.close()

    def _stop(self) -> None:
        if self._listing.running:
            self._listing.cancel()
            self.heading = [self.heading[0], ("  stopped before the end", "warning")]

    def close(self) -> None:
        self._stop()
        if self._shows_results and self.display:
            cursor = 0 if self.query_text else self.cursor
            self._results = _Results(self.heading, self._sections, cursor, self.has_class("tall"))
        self.display = False
        closed = self._on_close
        self._on_close = None
        if closed:
            closed()

    def reopen(self) -> None:
        if self._results is None:
            raise CannotAct("No results have been listed yet")
        heading, sections, cursor, tall = self._results
        self.show("", sections, "tall" if tall else "low")
        self.heading = heading
        self.cursor = cursor
        self._shows_results = True

    def enter(self) -> None:
        if self.section and self.section.target:
            self.close()
        super().enter()

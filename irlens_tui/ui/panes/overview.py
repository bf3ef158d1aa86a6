"""Takes the viewer's place while a container is selected."""

from collections.abc import Iterator
from functools import partial

from irlens_tui.report.page import Section, paragraph
from irlens_tui.ui.kit.section_list import SectionList
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.session import Session
from irlens_tui.workspace.tree import Entry


class OverviewPane(SectionList):
    def __init__(self, theme: Theme, session: Session) -> None:
        super().__init__(theme, "overview", session.go)
        self._session = session
        self._filling = session.tasks.new()
        self._entry: Entry | None = None
        self._complete_for: object = None
        self._user_moved = False
        self.display = False

    @property
    def is_wanted(self) -> bool:
        return self._session.step is not None and self._session.step.is_overview

    def moved(self) -> None:
        self._user_moved = True

    def prepare(self) -> None:
        session = self._session
        step = self._session.step
        workspace = self._session.workspace
        if step is None or not step.is_overview or session.is_loading:
            self._filling.cancel()
            return
        # A scan is not followed batch by batch, but a live job is once it pauses.
        state = (step.entry, None if workspace.is_reading() else workspace.tree.version)
        is_new = step.entry is not self._entry
        if is_new:
            self._entry = step.entry
            self._user_moved = False
            self.query_text = ""
            self.fill([])
        if is_new or not (self._filling.running or self._complete_for == state):
            pages = partial(_pages, session, step.entry)
            self._filling.stream(pages, self._show, partial(self._ended, state))
        is_unfinished = self._filling.running or workspace.is_reading()
        self.heading = [("Overview", "title"), ("  working…" if is_unfinished else "", "faint")]

    def _show(self, pages: list[list[Section]]) -> None:
        """Show the latest page. Rows arrive above the cursor too, so it finds its row again by the text."""
        chosen = self.section.parts[:1] if self.section and self._user_moved else None
        self.fill(pages[-1], keep_place=True)
        sections = [row.section for row in self._rows]
        same = (at for at, section in enumerate(sections) if section.parts[:1] == chosen)
        leading = (at for at, section in enumerate(sections) if section.target)
        self.cursor = next(same, self.cursor) if chosen else next(leading, 0)

    def _ended(self, state: object, failure: str) -> None:
        self._complete_for = state
        if failure:
            self.extend([paragraph(failure, "warning")])


def _pages(session: Session, entry: Entry) -> Iterator[list[Section]]:
    from irlens_tui.views.overview.page import overview_pages  # Most inputs open on a diff, without it.

    return overview_pages(session.workspace, session.counts, entry, session.settings.demo)

"""The inspector: collapsible sections about the cursor's line, or about a row that was chosen."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from irlens_tui.report.page import Parts, Section, text_line
from irlens_tui.ui.kit.section_list import SectionList
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.session import Session
from irlens_tui.views.inspector import stack, values
from irlens_tui.views.inspector.registry import inspect_entry, inspect_line
from irlens_tui.views.inspector.topic import Answer, CursorLine, Inspection, Topic

_TITLE_COLUMNS = 9
_PICTURE_MARGIN = 5
_NOTHING = Inspection("", None, ())


class _Loaded(NamedTuple):
    answer: Answer | None
    rows: list[Section] | None = None
    """None until the section has been opened."""


class Inspector(SectionList):
    """Without the keyboard it shows only the stack and what is held open, so a move loads no more."""

    def __init__(self, theme: Theme, session: Session) -> None:
        super().__init__(theme, "inspector", session.go)
        self._session = session
        self._loading = session.tasks.new()
        self._chosen: list[Inspection] = []
        """What is inspected in place of the cursor's line. Esc goes back through these."""
        self._at_cursor: tuple[object, Inspection] = (None, _NOTHING)
        self._inspection = _NOTHING
        self._loaded: dict[Topic[Any], _Loaded] = {}
        self._drawn_for: object = None
        self._open_titles: set[str] = set()
        """The sections that are open while it has the keyboard."""
        self._held_open: dict[str, bool] = {}
        """The sections that the user wants open, or closed, while the cursor moves in the code."""
        self._cursor_title = ""
        """The section that the cursor goes to, once there is one of this title."""

    @property
    def is_loading(self) -> bool:
        return self._loading.running

    @property
    def follows_cursor(self) -> bool:
        return not self._chosen

    def is_held_open(self, title: str) -> bool:
        """Say whether a section stays open. A text that stands for a drawing starts with its values drawn."""
        new = self._session.viewer.sheet.comparison.new
        is_drawing = title == values.TOPIC.title and new is not None and new.language.draws_graph
        return self._held_open.get(title, is_drawing)

    def hold_open(self, title: str, wanted: bool) -> None:
        self._held_open[title] = wanted

    def open_section(self, title: str) -> None:
        self._open_titles.add(title)
        self._cursor_title = title

    def choose(self, inspection: Inspection) -> None:
        self._chosen.append(inspection)
        self.open_section(inspection.opens)
        self.cursor = 0

    def back(self) -> bool:
        """Return to what was inspected before. Say whether there was such a thing."""
        del self._chosen[-1:]
        return bool(self._chosen)

    def follow_cursor(self) -> None:
        self._chosen.clear()
        self.query_text = ""

    def enter(self) -> None:
        section = self.section
        if section and section.children and self._rows[self.cursor].depth == 0:
            self._open_titles ^= {self._title_of(section)}
        else:
            super().enter()

    def prepare(self) -> None:
        inspection = self._chosen[-1] if self._chosen else self._inspection_at_cursor()
        if inspection is not self._inspection:
            if self.active and self.follows_cursor:
                self._cursor_title = self._cursor_title or self._title_at_cursor()
            self._inspection = inspection
            self._loaded = {}
        topics = self._shown_topics()
        self._load_next(topics)
        self.caption = self._invitation(topics)
        state = (inspection, self.active, [(self._loaded.get(t), self._is_topic_open(t)) for t in topics])
        if state != self._drawn_for:
            self._drawn_for = state
            self._fill_with(topics)

    def _invitation(self, shown: list[Topic[Any]]) -> Parts:
        """Name the sections that Enter would add, if Enter inspects just now."""
        viewer = self._session.viewer
        others = [topic.title.lower() for topic in self._inspection.topics if topic not in shown]
        if others and viewer.active and viewer.line and not viewer.line.caption:
            return [("enter ", "key"), (", ".join(others), "faint")]
        return ()

    def _inspection_at_cursor(self) -> Inspection:
        step = self._session.step
        viewer = self._session.viewer
        if step is None:
            return _NOTHING
        place = viewer.place
        value = viewer.value
        key = (step.entry, step.sheet, place, value)
        if key == self._at_cursor[0]:
            return self._at_cursor[1]
        if place is None:
            inspection = inspect_entry(step.entry)
        else:
            width = self.app.size.width - _PICTURE_MARGIN
            line = CursorLine(self._session.workspace, step.pair, step.sheet.comparison, *place, value, width)
            inspection = inspect_line(line)
        self._at_cursor = (key, inspection)
        return inspection

    def _shown_topics(self) -> list[Topic[Any]]:
        topics = self._inspection.topics
        if self.active:
            return list(topics)
        return [topic for topic in topics if topic.title == stack.TITLE or self.is_held_open(topic.title)]

    def _is_topic_open(self, topic: Topic[Any]) -> bool:
        if self.active:
            return topic.title in self._open_titles
        return self.is_held_open(topic.title)

    def _load_next(self, topics: list[Topic[Any]]) -> None:
        """Load one section: an open one first, and a slow one last. Its arrival brings the next call."""
        missing = [topic for topic in topics if self._is_missing(topic)]
        if not missing:
            self._loading.cancel()
            return
        topic = min(missing, key=lambda topic: (not self._is_topic_open(topic), topic.is_slow))
        with_rows = self._is_topic_open(topic)
        work = partial(_load, topic, self._inspection.subject, self._loaded.get(topic), with_rows)
        store = partial(self._loaded.__setitem__, topic)

        def failed(reason: str) -> None:
            store(_Loaded(Answer([(reason, "warning")]), []))

        self._loading.want((self._inspection, topic, with_rows), work, store, failed)

    def _is_missing(self, topic: Topic[Any]) -> bool:
        loaded = self._loaded.get(topic)
        return loaded is None or (loaded.rows is None and self._is_topic_open(topic))

    def _fill_with(self, topics: list[Topic[Any]]) -> None:
        self.heading = [(self._inspection.title, "title")]
        self.fill(self._sections_of(topics), keep_place=self.active)
        for at, row in enumerate(self._rows):
            if row.depth == 0 and self.active and self._title_of(row.section) == self._cursor_title:
                self.cursor = at
        if not any(map(self._is_missing, topics)):
            self._cursor_title = ""

    def moved(self) -> None:
        self._cursor_title = ""

    def _sections_of(self, topics: list[Topic[Any]]) -> Iterator[Section]:
        for topic in topics:
            title = (topic.title.ljust(_TITLE_COLUMNS) + " ", "title")
            answer, rows = self._loaded.get(topic, _Loaded(Answer([("…", "faint")], list)))
            if answer is None:
                continue
            is_open = self._is_topic_open(topic) and answer.rows is not None and rows is not None
            if is_open and rows:
                yield Section([title], rows, open=True)
            else:
                # The row inside is never shown. It only gives the section its mark.
                yield Section(
                    [title, *answer.summary], [text_line("")] if answer.rows else (), target=answer.target
                )

    def _title_at_cursor(self) -> str:
        titles = [self._title_of(row.section) for row in self._rows[: self.cursor + 1] if row.depth == 0]
        return titles[-1] if titles else ""

    @staticmethod
    def _title_of(section: Section) -> str:
        return section.parts[0][0].rstrip()


def _load(topic: Topic[Any], subject: object, known: _Loaded | None, with_rows: bool) -> _Loaded:
    answer = known.answer if known else topic.describe(subject)
    if answer is None or answer.rows is None:
        return _Loaded(answer, [])
    return _Loaded(answer, list(answer.rows()) if with_rows else None)

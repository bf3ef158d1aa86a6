"""Where the line under the cursor comes from, and where its kernel was compiled from."""

from collections.abc import Iterator

from irlens_tui.diff.document import Document
from irlens_tui.model.stack import Frame
from irlens_tui.report.page import Section, text_line
from irlens_tui.ui.kit.section_list import SectionList
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.viewer.lines import Place
from irlens_tui.ui.viewer.sheet import Sheet
from irlens_tui.views.stacks import frame_parts, frame_sections, stack_section
from irlens_tui.workspace.tree import Entry


class StackPane(SectionList):
    def __init__(self, theme: Theme, session: Session) -> None:
        super().__init__(theme, "stacks", session.go)
        self._session, self._filling = session, session.tasks.new()
        self.heading = [("Stacks", "title")]
        self.display = False

    def prepare(self) -> None:
        if self.display:
            step, viewer = self._session.step, self._session.viewer
            entry, sheet, place = step.entry if step else None, viewer.sheet, viewer.place
            self._filling.want(
                (entry, sheet, place),
                lambda: [*_line_sections(sheet, place), *_entry_sections(entry)],
                lambda sections: self.fill(sections, keep_place=True),
            )


def _line_sections(sheet: Sheet, place: Place | None) -> Iterator[Section]:
    if place is None:
        return
    document = sheet.document(place.on_new)
    frames = [_with_code(document, frame) for frame in document.frames(place.statement)]
    where = [("  ", ""), *frame_parts(frames[0])] if len(frames) == 1 else []
    if not frames:
        where = [("  none is recorded", "faint")]
    below = [*_remarks(sheet, place), *(frame_sections(frames) if len(frames) > 1 else ())]
    yield Section([("Source of this line", "title"), *where], below, open=True, name="source")


def _with_code(document: Document, frame: Frame) -> Frame:
    """Only code that the trace recorded: the file on this machine may have changed since."""
    code = (document.text.source_lines or {}).get((frame.file, frame.line or 0), "")
    return frame if frame.code else frame._replace(code=code)


def _remarks(sheet: Sheet, place: Place) -> Iterator[Section]:
    partner = sheet.partner(place) if sheet.diff else None
    for on_new, index in sorted(filter(None, (place, partner))):
        document = sheet.document(on_new)
        remarks = document.language.remarks(document.statements[index].text)
        side = ("old ", "new ")[on_new] if sheet.diff else ""
        yield from (Section([(f"{side}{name}  ", "accent"), (text, "")]) for name, text in remarks.items())


def _entry_sections(entry: Entry | None) -> list[Section]:
    owner = next((above for above in reversed(entry.lineage()) if above.node.stacks), None) if entry else None
    stacks = owner.node.stacks() if owner and owner.node.stacks else ()
    sections = [stack_section(stack, name=f"{at} {stack.title}") for at, stack in enumerate(stacks)]
    return sections or [text_line("This input does not record where the compile was called from.", "faint")]

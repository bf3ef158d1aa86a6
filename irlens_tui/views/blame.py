"""Lines across the whole trace: the steps behind one line, the steps behind a pattern, and a search."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from irlens_tui.analysis.unknowns import NOTHING_COMPARED, Unknowns
from irlens_tui.diff.document import Document
from irlens_tui.report.page import Section, paragraph
from irlens_tui.views.targets import GoTo, Listing
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:  # The analyses are imported where they are used, since they would slow the start.
    from irlens_tui.analysis.lineage.blame import Blamed

_PREVIEW_COLUMNS = 300


def _preview(line: str) -> str:
    return line.strip()[:_PREVIEW_COLUMNS]


def _note(workspace: Workspace, entry: Entry) -> list[Section]:
    """Say which other passes could have done the same, if any."""
    sections = []
    if since := workspace.span_start(entry):
        sections.append(paragraph(f"Somewhere between {since.label} and here.", "warning"))
    if entry.node.note:
        sections.append(paragraph(entry.node.note, "faint"))
    return sections


def line_history(
    workspace: Workspace, entry: Entry, document: Document, statement: int, removed_by: Entry | None
) -> Listing:
    from irlens_tui.analysis.lineage.history import history

    def sections() -> Iterator[Section]:
        unknowns = Unknowns()
        for row in history(workspace, entry, document, statement, unknowns):
            parts = [(row.entry.label, "title"), (f"  {row.change}  ", "accent"), (_preview(row.text), "")]
            if row.evidence.value:
                parts.append((f"  ({row.evidence.value})", "faint"))
            yield Section(parts, _note(workspace, row.entry), open=True, target=GoTo(row.entry, row.line))
        if removed_by:
            line = GoTo(removed_by, document.statements[statement].line, on_new=False)
            yield Section([(removed_by.label, "title"), ("  removed it", "accent")], target=line)
        if unknowns:
            yield paragraph(unknowns.summary(), "warning")

    return Listing(
        "History of this line, oldest first", sections, "This line is noise, which has no history."
    )


def _blamed(workspace: Workspace, blamed: "Blamed", labels: Labels) -> Section:
    line, example = next(iter((blamed.lost or blamed.gained).items()))
    title = (labels.title(blamed.entry), "title")
    if blamed.ending:
        target = GoTo(blamed.entry, line if blamed.entry.node.kind == "step" else None, other_run=False)
        return Section([title, (f"  {blamed.ending}", "accent")], target=target)
    counts = [(f"  +{len(blamed.gained)}", "plus"), (f" -{len(blamed.lost)}", "minus")]
    parts = [title, *counts, (f"  {blamed.before} → {blamed.after}  ", ""), (_preview(example), "faint")]
    target = GoTo(blamed.entry, line, on_new=not blamed.lost, other_run=False)
    return Section(parts, _note(workspace, blamed.entry), open=True, target=target)


def source_blame(workspace: Workspace, text: str) -> Listing:
    from irlens_tui.analysis.lineage.source_blame import SourceLine, blame_source

    source = SourceLine.parse(text)
    labels = Labels()

    def sections() -> Iterator[Section]:
        unknowns = Unknowns()
        blamed = None
        for blamed in blame_source(workspace, source, workspace.tree.steps(release=True), unknowns):
            yield _blamed(workspace, blamed, labels)
        if blamed is None and unknowns.compared:
            yield paragraph("None of the steps that were compared touches what came from that line.")
        if unknowns:
            yield paragraph(unknowns.summary(), "warning")

    return Listing(f"What became of {text}", sections, "No line of IR names that as its source.")


def pattern_blame(workspace: Workspace, text: str) -> Listing:
    from irlens_tui.analysis.lineage.blame import blame
    from irlens_tui.analysis.pattern import Pattern

    pattern = Pattern(text)
    labels = Labels()

    def sections() -> Iterator[Section]:
        blamed = None
        unknowns = Unknowns()
        for blamed in blame(workspace, pattern, workspace.tree.steps(release=True), unknowns):
            yield _blamed(workspace, blamed, labels)
        if unknowns:
            if blamed is None:
                yield paragraph("None of the steps that were compared adds or removes such a line.")
            yield paragraph(unknowns.summary(), "warning")
        elif not unknowns.compared:
            yield paragraph(NOTHING_COMPARED, "warning")

    return Listing(f"Steps that add or remove /{text}/", sections, "No step adds or removes such a line.")


def matching_lines(workspace: Workspace, text: str) -> Listing:
    from irlens_tui.analysis.line_search import search
    from irlens_tui.analysis.pattern import Pattern

    pattern = Pattern(text, ignore_case=text.islower())
    labels = Labels()

    def sections() -> Iterator[Section]:
        for hit in search(workspace, pattern):
            place = [(labels.title(hit.entry), "accent"), (f":{hit.line + 1}  ", "faint")]
            yield Section([*place, (_preview(hit.text), "")], target=GoTo(hit.entry, hit.line))

    return Listing(f"Lines that match /{text}/", sections, "Nothing matches.")

"""Puts an overview together from its blocks, the quickest first."""

import os
from collections import defaultdict
from collections.abc import Iterator

from irlens_tui.analysis.about import producer_of
from irlens_tui.analysis.change_counts import ChangeCounts
from irlens_tui.model.node import RANK, VARIANT
from irlens_tui.model.wording import flattened
from irlens_tui.report.page import Section, paragraph, text_line, titled
from irlens_tui.report.table import shorten
from irlens_tui.views.overview.demo import demo_samples
from irlens_tui.views.overview.passes import passes
from irlens_tui.views.overview.summary import summary_pages
from irlens_tui.views.registry import TABS
from irlens_tui.views.targets import GoTo
from irlens_tui.views.view import STILL_READING
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

Page = list[Section]

_FIELD_COLUMNS = 200
_LISTED = 30
_LABEL_COLUMNS = 48


def contents(entry: Entry) -> list[Section]:
    by_producer: defaultdict[str, list[Entry]] = defaultdict(list)
    for child in entry.children:
        by_producer[child.provenance.producer if child.provenance and not entry.parent else ""].append(child)
    sections = []
    for producer, children in by_producer.items():
        rows = _rows(children[:_LISTED])
        if len(children) > _LISTED:
            rows.append(text_line(f"and {len(children) - _LISTED:,} more in the tree", "faint"))
        sections += titled(producer or "Inside", rows)
    return sections


def _rows(entries: list[Entry]) -> list[Section]:
    labels = Labels()
    width = min(_LABEL_COLUMNS, max(len(labels.of(entry)) for entry in entries))
    rows = []
    for entry in entries:
        about = "  ".join(filter(None, (entry.node.what, labels.run_of(entry))))
        marks = " ".join(entry.node.marks)
        parts = [(labels.of(entry).ljust(width), ""), (f"  {about}", "faint"), (f"  {marks}", "warning")]
        rows.append(Section(parts, target=GoTo(entry, overview=True)))
    return rows


def overview_pages(workspace: Workspace, counts: ChangeCounts, entry: Entry, demo: bool) -> Iterator[Page]:
    """Yield the page again and again, as more of it is known."""
    if demo and entry.parent is None:
        yield demo_samples(workspace)
        return
    about = list(_about(workspace, entry))
    if workspace.has_two_runs and workspace.is_reading():
        yield [*about, paragraph(STILL_READING, "faint")]
        return
    yield about
    if isinstance(workspace, TwoRuns):
        yield from ([*about, *page] for page in summary_pages(workspace, entry))
        return
    headlines: Page = []
    body: Page = []
    for body in _body(workspace, counts, entry):
        yield [*about, *body]
    for tab in sorted(TABS, key=lambda tab: tab.name != "findings"):
        if workspace.has_rows(tab.has_rows) and (headline := tab.view.headline):
            headlines += titled(tab.name.title(), list(headline(workspace, entry)))
            yield [*about, *headlines, *body]


def _body(workspace: Workspace, counts: ChangeCounts, entry: Entry) -> Iterator[Page]:
    """Yield what stands below the views' headlines."""
    children = workspace.tree.children(entry)
    while entry.parent is None or entry.node.family == RANK:
        if len(children) != 1 or children[0].node.text:
            break
        entry = children[0]
        children = workspace.tree.children(children[0])
    has_own_steps = any(child.node.kind == "step" for child in children)
    if has_own_steps or (entry.parent and not any(c.node.family in (RANK, VARIANT) for c in children)):
        listed = [] if has_own_steps else contents(entry)
        yield from ([*page, *listed] for page in passes(workspace, counts, entry))
    else:
        yield contents(entry)


def _about(workspace: Workspace, entry: Entry) -> Iterator[Section]:
    if isinstance(workspace, TwoRuns):
        yield Section([(workspace.old.title, "minus"), (" → ", "faint"), (workspace.new.title, "plus")])
        return
    provenance = entry.provenance
    name = Labels().of(entry) if entry.parent else ", ".join(workspace.paths)
    marks = " ".join(entry.node.marks)
    yield Section([(name, "title"), (f"  {entry.node.what}", "accent"), (f"  {marks}", "warning")])
    fields = dict(flattened(entry.node.details())) if entry.node.highlights and entry.node.details else {}
    if provenance and provenance.producer:
        place = f" to {os.path.basename(provenance.source.path)}" if provenance.source else ""
        modified = f", last modified {provenance.written()}" if provenance.written() else ""
        yield paragraph(f"Written by {producer_of(entry)}{place}{modified}", "faint")
    if entry.node.note:
        yield paragraph(entry.node.note, "warning")
    for key in [key for key in entry.node.highlights if key in fields]:
        yield Section([(f"{key}  ", "accent"), (shorten(fields[key], _FIELD_COLUMNS), "")], wraps=True)

"""What a container holds, under the name of each producer."""

from collections import defaultdict

from irlens_tui.report.page import Section, text_line, titled
from irlens_tui.views.targets import GoTo
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry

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

"""All that is recorded about the selected entry."""

from collections.abc import Mapping

from irlens_tui.model.wording import flattened
from irlens_tui.report.page import Section, paragraph
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_KEY_COLUMNS = 34


def field_sections(fields: Mapping[str, object], old: Mapping[str, object] | None = None) -> list[Section]:
    """Make a row for each field. If `old` is given, what differs comes first, as old → new."""
    values = dict(flattened(fields))
    before = values if old is None else dict(flattened(old))
    changes = {
        key: f"{before.get(key, '–')} → {values.get(key, '–')}"
        for key in before | values
        if before.get(key) != values.get(key)
    }
    width = min(_KEY_COLUMNS, max(map(len, values | changes), default=0))
    rows = [(key, text, "warning") for key, text in changes.items()]
    rows += [(key, text, "") for key, text in values.items() if key not in changes]
    return [Section([(f"{key:{width}}  ", "accent"), (text, role)], wraps=True) for key, text, role in rows]


def _sections(workspace: Workspace, request: Request) -> list[Section]:
    sections = []
    for entry in reversed(request.entry.lineage()) if request.entry else ():
        old, new = workspace.partners(entry) if isinstance(workspace, TwoRuns) else (None, None)
        before = old.node.details() if old and new and old.node.details else None
        below = [paragraph(entry.node.note, "warning")] if entry.node.note else []
        if entry.node.remarks:
            below += [paragraph(f"Remark at {remark}") for remark in entry.node.remarks()]
        if entry.node.details:
            below += field_sections(entry.node.details(), before)
        if below:
            sections.append(Section([(entry.id, "title")], below, open=True))
    return sections or [paragraph("Nothing more is recorded about this.", "faint")]


VIEW = View(sections=_sections, subject=lambda workspace, entry: entry)

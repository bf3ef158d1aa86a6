"""What was skipped or is suspect in the input."""

from irlens_tui.report.page import Section, paragraph
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.workspace import Workspace


def _sections(workspace: Workspace, request: Request) -> list[Section]:
    listed = [paragraph(str(p), "warning" if p.damage else "") for p in workspace.health().problems]
    return listed or [paragraph("No problems: everything was read.", "faint")]


VIEW = View(sections=_sections, follows_scan=True)

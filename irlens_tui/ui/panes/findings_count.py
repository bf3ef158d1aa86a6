"""How many findings the input has, for the top line."""

from irlens_tui.analysis.findings.search import KERNELS_EXAMINED_UNASKED, can_have_findings, findings_in
from irlens_tui.ui.session.session import Session


class FindingsCount:
    def __init__(self, session: Session) -> None:
        self._workspace = session.workspace
        self._counting = session.tasks.new()
        self.count: int | None = None

    def prepare(self, asked: bool) -> None:
        """Count the findings.

        A large trace is examined only once the user has `asked`, by opening the tab.
        """
        workspace = self._workspace
        if workspace.has_two_runs or workspace.is_reading() or workspace.unread_ranks():
            return
        is_small = len(workspace.facts.kernels) <= KERNELS_EXAMINED_UNASKED
        if (asked or is_small) and can_have_findings(workspace.facts) and not self._counting.running:
            self._counting.want(workspace.facts.version, self._count, self._counted)

    def _count(self) -> int:
        """Count the errors and the major findings. One that many configs share counts once."""
        findings = findings_in(self._workspace).findings
        return len({(finding.name, finding.rule, finding.message) for finding in findings if finding.matters})

    def _counted(self, count: int) -> None:
        self.count = count
